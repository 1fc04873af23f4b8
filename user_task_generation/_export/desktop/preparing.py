"""A task's `needs`, `edits`, `program` and `opens`, as the Arena's setup and evaluator."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PureWindowsPath

from ..._catalog.app import Catalog
from ..._catalog.desktop_model import DesktopKeys
from ..._core.seeding import fingerprint
from ..._core.task import Json, Task
from ..._templates.context import RenderContext
from ..._templates.json_template import JsonTemplate
from ..._templates.wording import word
from .contents import DesktopContents
from .directives import UNKNOWN_EDIT, Directive, DirectiveError, FileContent
from .saved_file import saved_file_evaluator
from .setup import entry, file_entries, opening_entries

# Where the Arena's client, from its working directory, finds what an export's folder holds.
_EXPORT_IN_THE_ARENA = "evaluation_examples_windows"
_TAKE_LISTS = frozenset(
    "add_table fill headers number_format rename_sheet replace_text set_cell set_table_cell "
    "table".split()
)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class TaskDesktop:
    """Raises TemplateError and DirectiveError.

    Attributes:
        files: what the entries made so far upload, by path in the export's folder.
    """

    def __init__(
        self,
        task: Task,
        catalog: Catalog,
        own: DesktopKeys,
        values: Mapping[str, Json],
        context: RenderContext,
        folder: str,
    ) -> None:
        self.files: dict[str, FileContent] = {}
        self._instruction, self._folder = task.instruction, folder
        directives: list[Directive] = []
        declared = [catalog.desktop[step.primitive_operation] for step in task.steps]
        for keys, step in zip(declared, task.steps, strict=True):
            operation = catalog.operations[step.primitive_operation]
            given = {name: value for name, value in step.arguments.items() if value is not None}
            directives += _directives([*keys.needs, *(keys.edits or ())], given, context)
            if not operation.launch and (
                keys.edits is None or any(not one.required <= given.keys() for one in keys.edits)
            ):
                directives.append(Directive(UNKNOWN_EDIT, operation.name))
        self._contents = DesktopContents([*directives, *_directives(own.needs, values, context)])
        self._program = next(filter(None, (keys.program for keys in declared)), None)
        self._opened = own.opened(values)

    def file_entries(self) -> list[Json]:
        return file_entries(self._contents, self._upload)

    def opening_entries(self) -> list[Json]:
        return opening_entries(self._program, self._opened, self._instruction)

    def evaluator(self) -> dict[str, Json] | None:
        return saved_file_evaluator(self._contents, self._upload)

    def _upload(self, files: Mapping[PureWindowsPath, FileContent]) -> Json:
        """A file is named by its content, so that tasks share it."""
        uploads = []
        for path, content in files.items():
            extension = re.sub("[^a-z0-9.]", "", path.suffix.lower())[:10]
            name = f"{self._folder}/{fingerprint(repr(content)):016x}{extension}"
            self.files[name] = content
            uploads.append({"local_path": f"{_EXPORT_IN_THE_ARENA}/{name}", "path": str(path)})
        return entry("upload_file", files=uploads)


def _directives(
    entries: Sequence[JsonTemplate], values: Mapping[str, Json], context: RenderContext
) -> Iterator[Directive]:
    for template in entries:
        if template.required <= values.keys():
            for kind, value in template.render(values, context).items():
                if _NOT_IN_XML.search(word(value)):
                    raise DirectiveError(f'the value of "{kind}" has a control character')
                yield Directive(kind, [*map(word, value)] if kind in _TAKE_LISTS else word(value))
