"""From a task's directives to the folders and files that must be there, and those that must not."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from ..._templates.folders import HOME, STANDARD_FOLDERS
from .directives import UNKNOWN_EDIT, Directive, DirectiveError, FileContent
from .document import WordDocument
from .media import MEDIA_FORMATS, MediaFile
from .plain_files import PlainFile
from .presentation import Presentation
from .workbook import Workbook

OFFICE_FILES: dict[str, type[Workbook | WordDocument | Presentation]] = {
    ".xlsx": Workbook,
    ".docx": WordDocument,
    ".pptx": Presentation,
}
_DOCUMENTS = PureWindowsPath(HOME, "Documents")
_KEPT = [PureWindowsPath(HOME, name) for name in STANDARD_FOLDERS]
# Windows drops a name's closing dots and spaces, so such a name means another path.
_NAME = re.compile(r'[^<>:"|?*\x00-\x1f]*[^<>:"|?*\x00-\x1f. ]')


@dataclass
class WorkedFile:
    """A file that steps work in. `path` is None for a new one."""

    path: PureWindowsPath | None
    extension: str
    directives: list[Directive] = field(default_factory=list)

    def at_the_start(self) -> FileContent:
        if office := OFFICE_FILES.get(self.extension):
            return office.holding(self.directives) if self.path else office()
        if self.extension in MEDIA_FORMATS:
            return MediaFile.holding(self.extension, self.directives)
        texts = [value for kind, value in self.directives if kind == "text"]
        return PlainFile(self.extension, tuple(dict.fromkeys(texts)))


class DesktopContents:
    """Raises DirectiveError.

    Attributes:
        absent: the paths to delete first.
        worked: the files that steps opened or started, in order.
        edits_are_known: every step says what it edits.
    """

    def __init__(self, directives: Iterable[Directive]) -> None:
        self.absent: list[PureWindowsPath] = []
        self.worked: list[WorkedFile] = []
        self.edits_are_known = True
        self._folders: list[PureWindowsPath] = []
        self._files: dict[PureWindowsPath, WorkedFile] = {}
        self._saved: set[PureWindowsPath] = set()
        self._folder = _DOCUMENTS
        for directive in directives:
            self._follow(directive)

    def folders(self) -> list[PureWindowsPath]:
        """The folders that setup has to make, since the Arena's upload makes none."""
        return list(dict.fromkeys([*self._folders, *(path.parent for path in self._files)]))

    def files(self) -> dict[PureWindowsPath, FileContent]:
        return {path: file.at_the_start() for path, file in self._files.items()}

    def _follow(self, directive: Directive) -> None:
        kind, value = directive
        if kind == "folder":
            self._folder = self._path(value)
            self._folders.append(self._folder)
        elif kind == "file":
            self._need(self._path(value))
        elif kind == "document":
            path = self._path(value)
            self._folder = path.parent
            self.worked.append(self._need(path))
        elif kind == "new":
            self.worked.append(WorkedFile(None, f".{value}"))
        elif kind == "absent":
            self._delete(self._path(value))
        elif kind == UNKNOWN_EDIT:
            self.edits_are_known = False
        else:
            if kind == "save_as":
                directive = Directive(kind, self._delete(self._path(value)))
                self._saved.add(directive.value)
            if self.worked:
                file = self.worked[-1]
                file.directives.append(directive)
                if kind == "tracks" and file.path:
                    # A player loads the subtitles that have the video's name.
                    self._need(file.path.with_suffix(".srt"))

    def _need(self, path: PureWindowsPath) -> WorkedFile:
        file = WorkedFile(path, path.suffix.lower())
        return file if path in self._saved else self._files.setdefault(path, file)

    def _delete(self, path: PureWindowsPath) -> PureWindowsPath:
        if len(path.parts) < 3 or any(kept.is_relative_to(path) for kept in _KEPT):
            raise DirectiveError(f"setup won't delete {path}; name something inside it")
        self.absent.append(path)
        return path

    def _path(self, value: str) -> PureWindowsPath:
        """The whole path. A name without a folder is in the folder that the steps have reached."""
        path = self._folder / value
        if not value or not path.is_absolute() or not all(map(_NAME.fullmatch, path.parts[1:])):
            raise DirectiveError(f'"{value}" is not a path that Windows takes')
        return path
