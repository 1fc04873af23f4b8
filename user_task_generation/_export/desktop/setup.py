"""The Arena's setup entries that delete old results, put the files in place and open the app."""

from collections.abc import Callable, Mapping
from pathlib import PureWindowsPath
from typing import TypeAlias

from ..._catalog.desktop_model import DesktopProgram
from ..._core.task import Json
from ..._templates.mentions import find_token
from ..._templates.wording import ps_quote
from .contents import DesktopContents
from .directives import FileContent

# Adds files to the export, and returns the entry that uploads them.
Upload: TypeAlias = Callable[[Mapping[PureWindowsPath, FileContent]], Json]


def entry(kind: str, **parameters: Json) -> dict[str, Json]:
    return {"type": kind, "parameters": parameters}


def file_entries(contents: DesktopContents, upload: Upload) -> list[Json]:
    """The Arena keeps its disk between tasks, so an earlier task's result has to go first."""
    entries = []
    if contents.absent:
        paths = ", ".join(ps_quote(str(path)) for path in dict.fromkeys(contents.absent))
        options = "-Recurse -Force -ErrorAction SilentlyContinue"
        entries.append(_powershell(f"Remove-Item {options} -LiteralPath {paths}"))
    entries += [entry("create_folder", path=str(folder)) for folder in contents.folders()]
    files = contents.files()
    return [*entries, upload(files)] if files else entries


def opening_entries(
    program: DesktopProgram | None, opened: str | None, instruction: str
) -> list[Json]:
    """The entries that open the task's file, or the app if the instruction doesn't name it."""
    if program is None:
        return [entry("open", path=opened)] if opened else []
    command = f"Start-Process {ps_quote(program.start)}"
    if opened:
        # Start-Process passes its arguments on unquoted.
        argument = f'"{opened}"'
        return [_powershell(f"{command} -ArgumentList {ps_quote(argument)}")]
    named = any(any(find_token(instruction, name)) for name in program.names)
    return [] if named else [_powershell(command)]


def _powershell(command: str) -> dict[str, Json]:
    return entry("execute", command=["powershell", "-NoProfile", "-Command", command])
