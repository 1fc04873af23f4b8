"""Helpers for commands that read large files: a temporary database, id lists and hashes."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from .._core.problems import TaskgenError
from .manifest import file_hash
from .output import StrPath

_MOST_NAMED = 10


class IdSample:
    """Ids for a notice: the first few, and a count of the rest."""

    def __init__(self) -> None:
        self.count = 0
        self._first: list[str] = []

    def add(self, name: str) -> None:
        self.count += 1
        if self.count <= _MOST_NAMED:
            self._first.append(name)

    def __str__(self) -> str:
        rest = self.count - len(self._first)
        return ", ".join(self._first) + (f" and {rest:,} more" if rest else "")


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    """A temporary SQLite database on disk, for more rows than should be kept in memory."""
    try:
        with closing(sqlite3.connect("")) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise no_scratch_space(error) from error


def no_scratch_space(reason: object) -> TaskgenError:
    return TaskgenError(
        f"can't write a temporary file: {reason}; free some space, or set TMPDIR to another disk"
    )


def input_hashes(**inputs: StrPath | None) -> dict[str, str]:
    """Each input's hash, by role. Names won't do: BFCL's questions and answers share one."""
    return {role: file_hash(path) for role, path in inputs.items() if path is not None}
