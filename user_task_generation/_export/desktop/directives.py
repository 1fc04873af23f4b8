"""The entries of `needs` and `edits` once they have a task's values, and what all files share."""

import io
import json
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

from ..._core.task import Json

# Stands for a step that does not say what it edits.
UNKNOWN_EDIT = "unknown_edit"
_MOST_TABLE_LINES = 60


class Directive(NamedTuple):
    """One key of an entry of `needs` or `edits`, and its value: a text, or a list of texts."""

    kind: str
    value: Json


class DirectiveError(Exception):
    """An asset asks for something that no file can hold."""


class Undecidable(Exception):
    """No metric of the Arena's can tell a right result of these steps from a wrong one."""


class FileContent(Protocol):
    """A file's content. Its `repr` must include everything that its bytes depend on."""

    def to_bytes(self) -> bytes: ...


class Comparison(NamedTuple):
    """A metric of the Arena's, the file that it compares the saved one with, and its options."""

    metric: str
    expected: FileContent
    options: Mapping[str, Json]


@cache
def samples(name: str) -> Json:
    return json.loads(Path(__file__).with_name("samples.json").read_bytes())[name]


def whole_number(value: str, what: str, most: int) -> int:
    if not value.isdecimal() or not 1 <= int(value) <= most:
        raise DirectiveError(f'{what} must be a whole number from 1 to {most:,}, not "{value}"')
    return int(value)


def table_size(value: Json) -> tuple[int, int]:
    rows, columns = (whole_number(one, "a table's size", _MOST_TABLE_LINES) for one in value)
    return rows, columns


def sample_table(rows: int, columns: int) -> list[list[str]]:
    """At least that large, with no two rows or columns alike."""
    known = samples("table")
    return [
        [
            known[row][column] if row < len(known) and column < len(known[0]) else f"{row}.{column}"
            for column in range(max(columns, len(known[0])))
        ]
        for row in range(max(rows, len(known)))
    ]


def zipped(members: Mapping[str, bytes]) -> bytes:
    """An archive that records no time and no operating system."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 0
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def without_times(archive: io.BytesIO) -> bytes:
    with zipfile.ZipFile(archive) as opened:
        return zipped({name: opened.read(name) for name in opened.namelist()})
