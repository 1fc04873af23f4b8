"""Reading a long file of JSON records one record at a time, in flat memory."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO, TypeVar

import msgspec

from .._core.problems import InvalidFileError, invalid_file
from .._core.task import Json
from .json_syntax import JsonFault, decode, decode_at
from .output import StrPath
from .text import BYTE_ORDER_MARK, CHUNK, open_text

MAX_RECORD_CHARACTERS = 32 * 2**20
_BLANK = re.compile(rf"[\s{BYTE_ORDER_MARK}]*")
_TOO_LARGE = f"a record has over {MAX_RECORD_CHARACTERS:,} characters"

T = TypeVar("T")


def read_records(path: StrPath) -> Iterator[tuple[int, Json]]:
    """Each record and its line, from JSON Lines, a JSON list, or an object keyed by id.

    Indented records that follow one another, as jq prints them, are read too.
    """
    if Path(path).is_fifo():
        raise invalid_file(path, "unreadable-file", "a pipe can't be read twice; save it to a file")
    lines = 1 if Path(path).suffix.lower() == ".jsonl" else _lines_of_a_leading_record(path)
    if lines == 1:
        yield from read_lines(path)
    else:
        with open_text(path) as file:
            window = _Window(path, file)
            yield from window.values() if lines else window.members()


def read_lines(path: StrPath) -> Iterator[tuple[int, Json]]:
    """Each record of a JSON Lines file and its line. Blank lines are skipped."""
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD_CHARACTERS), ""), 1):
            if len(line) == MAX_RECORD_CHARACTERS:
                raise invalid_file(path, "too-large", _TOO_LARGE, number)
            line = line.lstrip(BYTE_ORDER_MARK)
            if not line or line.isspace():
                continue
            try:
                yield number, decode(line.rstrip())
            except JsonFault as fault:
                message = fault.message
                if line.strip() in ("{", "["):
                    message = "JSON Lines has a whole record on each line; name this file .json"
                raise invalid_file(path, fault.code, message, number, fault.offset + 1) from None


def convert_record(value: Json, kind: type[T], *, path: StrPath, line: int, what: str) -> T:
    """A decoded record as a typed one. `what` names it in the error, as in "a task"."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise invalid_file(path, "wrong-record", f"this is not {what}: {error}", line) from None


def _lines_of_a_leading_record(path: StrPath) -> int:
    """How many lines the first record takes; 0 if the file is one list or keyed object."""
    with open_text(path) as file:
        head = file.read(CHUNK).lstrip()
    try:
        first, end = decode_at(head, 0)
    except JsonFault:
        return 0
    # A keyed file is an object too, but one that holds nothing except objects.
    if not isinstance(first, dict) or all(isinstance(one, dict) for one in first.values()):
        return 0
    return 1 + head.count("\n", 0, end)


class _Window:
    """Reads JSON values through a window that slides along the file."""

    def __init__(self, path: StrPath, file: TextIO) -> None:
        self._path, self._file = path, file
        self._text, self._at = "", 0
        self._line, self._counted = 1, 0

    def values(self) -> Iterator[tuple[int, Json]]:
        while self._peek():
            yield self._line_at(self._at), self._value()

    def members(self) -> Iterator[tuple[int, Json]]:
        """The values of a top-level object or list."""
        if not self._peek():
            raise invalid_file(self._path, "empty-file", "it is empty; it should hold JSON")
        closer = "}" if self._take("{[") == "{" else "]"
        if self._peek() == closer:
            self._take(closer)
        else:
            yield self._member(closer)
            while self._take("," + closer) == ",":
                yield self._member(closer)
        if self._peek():
            raise self._error("invalid-json", "more follows the end of the JSON value", self._at)

    def _member(self, closer: str) -> tuple[int, Json]:
        if self._peek() == closer:
            raise self._error("trailing-comma", "JSON allows no trailing comma", self._at)
        line = self._line_at(self._at)
        if closer == "}":
            self._value()
            self._take(":")
        return line, self._value()

    def _value(self) -> Json:
        self._peek()
        while True:
            try:
                value, end = decode_at(self._text, self._at)
            except JsonFault as fault:
                # The window may end inside the value, and a cut-off word looks like a syntax error.
                cut = fault.code == "cut-off" or fault.offset > len(self._text) - 32
                if not (cut and self._widen()):
                    raise self._error(fault.code, fault.message, fault.offset) from None
            else:
                if end < len(self._text) or not self._widen():
                    self._at = end
                    return value

    def _take(self, expected: str) -> str:
        found = self._peek()
        if found == "`":
            self._value()  # Its error names the Markdown fence.
        if not found:
            raise self._error("cut-off", "the JSON ends too early; is the file cut off?", self._at)
        if found not in expected:
            wanted = " or ".join(expected)
            raise self._error("invalid-json", f"not valid JSON: expecting {wanted}", self._at)
        self._at += 1
        return found

    def _peek(self) -> str:
        while True:
            blank = _BLANK.match(self._text, self._at)
            self._at = blank.end() if blank else self._at
            if self._at < len(self._text) or not self._widen():
                return self._text[self._at : self._at + 1]

    def _widen(self) -> bool:
        pending = len(self._text) - self._at
        if pending >= MAX_RECORD_CHARACTERS:
            raise self._error("too-large", _TOO_LARGE, self._at)
        more = self._file.read(max(CHUNK, pending))
        if more:
            self._line_at(self._at)
            self._text, self._at, self._counted = self._text[self._at :] + more, 0, 0
        return bool(more)

    def _line_at(self, offset: int) -> int:
        if offset > self._counted:
            self._line += self._text.count("\n", self._counted, offset)
            self._counted = offset
        return self._line

    def _error(self, code: str, message: str, offset: int) -> InvalidFileError:
        column = offset - self._text.rfind("\n", 0, offset)
        return invalid_file(self._path, code, message, self._line_at(offset), column)
