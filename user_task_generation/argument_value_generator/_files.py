"""The files and folders that an asset names."""

from pathlib import Path

from .._core.problems import TaskgenError
from .._core.task import Json
from .._files.text import read_spreadsheet_text
from ._builtin import ParameterError

MAX_FILE_CHARACTERS = 16 * 2**20


class AssetFiles:
    """Reads each path once and remembers it, so that `snapshot` can stand in for the disk."""

    def __init__(self, folder: Path | None = None, snapshot: dict[str, Json] | None = None) -> None:
        self._folders = [folder, Path()] if folder else [Path()]
        self.snapshot = dict(snapshot or {})

    def listing(self, directory: str, parameter: str) -> list[str]:
        """The sorted names of the files in a directory."""
        key = f"folder:{directory}"
        if key not in self.snapshot:
            found = self._find(directory, parameter, "directory")
            try:
                self.snapshot[key] = sorted(one.name for one in found.iterdir() if one.is_file())
            except OSError as error:
                raise ParameterError(f"can't list {found}: {error.strerror}", parameter) from error
        return list(self.snapshot[key])

    def text(self, path: str, parameter: str) -> str:
        key = f"file:{path}"
        if key not in self.snapshot:
            found = self._find(path, parameter, "file")
            try:
                self.snapshot[key] = read_spreadsheet_text(found, limit=MAX_FILE_CHARACTERS)
            except TaskgenError as error:
                raise ParameterError(str(error), parameter) from error
        return str(self.snapshot[key])

    def _find(self, path: str, parameter: str, kind: str) -> Path:
        for folder in self._folders:
            candidate = folder / path.replace("\\", "/")
            try:
                if candidate.is_dir() if kind == "directory" else candidate.is_file():
                    return candidate
            except OSError:
                continue
        raise ParameterError(
            f'there is no {kind} "{path}" beside the asset file or in the working directory; '
            "create it or correct the path",
            parameter,
        )
