"""Open files that take one row at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import msgspec

from .._core.task import Json
from .._files.output import atomic_write, json_line, pretty_json

Write: TypeAlias = Callable[[Json], object]


def json_text(value: Json) -> str:
    return msgspec.json.encode(value).decode()


@contextmanager
def json_lines(path: Path) -> Iterator[Write]:
    with atomic_write(path) as file:
        yield lambda row: file.write(json_line(row))


@contextmanager
def json_list(path: Path) -> Iterator[Write]:
    with atomic_write(path) as file:

        def write(row: Json) -> None:
            file.write((b"," if file.tell() > 1 else b"") + pretty_json([row])[1:-3])

        file.write(b"[")
        yield write
        file.write(b"\n]\n")


def compact_json(text: str) -> str:
    """JSON text without its spaces, which would cost a model tokens."""
    return json_text(msgspec.json.decode(text))
