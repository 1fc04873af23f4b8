"""A JSON file that a person wrote: its value, the place of each part, and the faults found."""

import json
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import Literal, TypeAlias

from .._core.problems import InvalidFileError, Problem, invalid_file
from .._core.task import Json
from .json_syntax import TOKEN, JsonFault, decode
from .output import StrPath
from .text import read_text

Pointer: TypeAlias = tuple[str | int, ...]


class Document:
    """Checks report against a pointer into `value`; the document finds the line and column."""

    def __init__(self, name: str, value: Json, text: str = "") -> None:
        self.name = name
        self.value = value
        self.text = text
        self.problems: list[Problem] = []
        # For an asset, the `language` of its app.
        self.language = "en"

    @classmethod
    def read(cls, path: StrPath) -> "Document":
        """Raises InvalidFileError if the file is not JSON; a duplicate key is only recorded."""
        text = read_text(path)
        try:
            document = cls(str(path), decode(text), text)
        except JsonFault as fault:
            raise invalid_file(path, fault.code, fault.message, *fault.place(text)) from None
        document._report_duplicate_keys()
        return document

    def error(self, at: Pointer, code: str, message: str, *, key: bool = False) -> None:
        """Record an error at the value that `at` points to, or at its key."""
        self._report(self._offset(at, key), "error", code, message)

    def warning(self, at: Pointer, code: str, message: str, *, key: bool = False) -> None:
        self._report(self._offset(at, key), "warning", code, message)

    def place(self, at: Pointer) -> str:
        """The file and the line of a value; or its path, if the document has no text."""
        if not self.text:
            return f"{self.name}, {'.'.join(map(str, at))}"
        return f"{self.name}:{bisect_right(self._line_starts, self._offset(at, False))}"

    def raise_errors(self) -> None:
        if any(problem.severity == "error" for problem in self.problems):
            raise InvalidFileError(sorted(set(self.problems)))

    def _report(
        self, offset: int, severity: Literal["error", "warning"], code: str, message: str
    ) -> None:
        line = bisect_right(self._line_starts, offset)
        column = offset - self._line_starts[line - 1] + 1
        self.problems.append(Problem(self.name, line, column, severity, code, message))

    def _offset(self, at: Pointer, key: bool) -> int:
        places = self._places
        while at and at not in places:
            at, key = at[:-1], True
        return places.get(at, (0, 0))[0 if key else 1]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    @cached_property
    def _places(self) -> dict[Pointer, tuple[int, int]]:
        return _scan(self.text)[0]

    def _report_duplicate_keys(self) -> None:
        sizes: list[bool] = []
        json.loads(
            self.text.strip(),
            object_pairs_hook=lambda pairs: sizes.append(len(pairs) > len(dict(pairs))),
        )
        if not any(sizes):
            return
        for name, first, again in _scan(self.text)[1]:
            line = bisect_right(self._line_starts, first)
            message = f'"{name}" is also on line {line}, and one would be lost; remove or rename it'
            self._report(again, "error", "duplicate-key", message)


def _scan(text: str) -> tuple[dict[Pointer, tuple[int, int]], list[tuple[str, int, int]]]:
    """For valid JSON: the offsets of each member's key and value, and the repeated keys."""
    places: dict[Pointer, tuple[int, int]] = {}
    repeats: list[tuple[str, int, int]] = []
    path: list[str | int] = []
    keys_seen: list[dict[str, int] | None] = []
    key_offset = 0
    previous = ""
    for match in TOKEN.finditer(text):
        token, offset = match[0], match.start()
        keys = keys_seen[-1] if keys_seen else None
        if token in ("}", "]"):
            path.pop()
            keys_seen.pop()
        elif token == ",":
            if isinstance(path[-1], int):
                path[-1] += 1
        elif keys is not None and previous in ("{", ","):
            name = path[-1] = json.loads(token)
            key_offset = offset
            if keys.setdefault(name, offset) != offset:
                repeats.append((name, keys[name], offset))
        elif token != ":":
            places[tuple(path)] = (offset if keys is None else key_offset, offset)
            if token in ("{", "["):
                path.append("" if token == "{" else 0)
                keys_seen.append({} if token == "{" else None)
        previous = token
    return places, repeats
