"""Strict JSON decoding, with error messages that a user can act on."""

import json
import math
import re
from collections.abc import Iterator

from .._core.task import Json

MAX_DEPTH = 64
TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[{}\[\],:]|[^\s{}\[\],:"]+', re.DOTALL)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_TOO_DEEP = f"it nests over {MAX_DEPTH} levels deep; flatten it"


class JsonFault(Exception):
    def __init__(self, code: str, message: str, offset: int) -> None:
        self.code, self.message, self.offset = code, message, offset

    def place(self, text: str) -> tuple[int, int]:
        """The line and column in `text`, from 1."""
        return text.count("\n", 0, self.offset) + 1, self.offset - text.rfind("\n", 0, self.offset)


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(text)
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def decode(text: str) -> Json:
    """The one value in `text`. Raises JsonFault."""
    value, end = decode_at(text, len(text) - len(text.lstrip()))
    if rest := text[end:].lstrip():
        raise _explain(text, len(text) - len(rest), "Extra data")
    return value


def decode_at(text: str, start: int) -> tuple[Json, int]:
    """The value that begins at `start`, and where it ends. Raises JsonFault."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise _explain(text, error.pos, error.msg) from None
    except RecursionError:
        raise JsonFault("too-deep", _TOO_DEEP, start) from None
    except ValueError:
        raise _bad_number(text, start) from None
    brackets = text.count("{", start, end) + text.count("[", start, end)
    if brackets > MAX_DEPTH and _deeper_than(value, MAX_DEPTH):
        raise JsonFault("too-deep", _TOO_DEEP, start)
    if _SURROGATE_ESCAPE.search(text, start, end):
        _check_surrogates(text, start, end)
    return value, end


def _deeper_than(value: Json, depth: int) -> bool:
    level = [value]
    for _ in range(depth):
        level = [inner for outer in level for inner in _containers_in(outer)]
    return bool(level)


def _containers_in(value: Json) -> Iterator[Json]:
    members = value.values() if isinstance(value, dict) else value
    return (member for member in members if isinstance(member, dict | list))


def _check_surrogates(text: str, start: int, end: int) -> None:
    for token in TOKEN.finditer(text, start, end):
        if _SURROGATE_ESCAPE.search(token[0]) and re.search(
            "[\ud800-\udfff]", json.loads(token[0])
        ):
            message = "this string has half of a \\u surrogate pair; type the character itself"
            raise JsonFault("invalid-json", message, token.start())


def _bad_number(text: str, start: int) -> JsonFault:
    for token in TOKEN.finditer(text, start):
        if token[0][0] in "-0123456789NI":
            try:
                _DECODER.raw_decode(token[0])
            except ValueError:
                start = token.start()
                break
    return JsonFault("invalid-json", "this number is not finite, or is too long", start)


def _explain(text: str, offset: int, reason: str) -> JsonFault:
    ahead = text[offset : offset + 200]
    before = text[:offset].rstrip()
    if not text.strip():
        return JsonFault("empty-file", "it is empty; it should hold JSON", 0)
    if ahead.startswith(("//", "/*", "#")):
        message = 'JSON has no comments; remove this one, or use a "$comment" key'
        return JsonFault("json-comment", message, offset)
    # Python 3.13 points at a trailing comma, and earlier ones at the bracket after it.
    if "trailing comma" in reason or (ahead.startswith(("}", "]")) and before.endswith(",")):
        comma = offset if ahead.startswith(",") else len(before) - 1
        return JsonFault("trailing-comma", "JSON allows no trailing comma; remove it", comma)
    if not ahead.strip() or reason.startswith("Unterminated"):
        return JsonFault("cut-off", "the JSON ends too early; is the file cut off?", offset)
    if "escape" in reason:
        message = "a backslash in a string must be doubled, as in C:\\\\Users"
    elif reason.startswith("Invalid control"):
        message = "a string runs past its line or holds a tab; close it, or write \\n or \\t"
    elif ahead.startswith(("'", "“", "”", "‘")):
        message = 'JSON strings take straight double quotes (")'
    elif ahead.startswith(("True", "False", "None", "TRUE", "FALSE", "NULL")):
        message = "JSON spells these true, false and null"
    elif ahead.startswith("```"):
        message = "this is a Markdown fence, not JSON; remove it"
    elif ahead[0].isspace():
        message = f"JSON allows no U+{ord(ahead[0]):04X} here; type an ordinary space"
    elif reason == "Extra data":
        message = "more follows the end of the JSON value; check the brackets above"
    else:
        message = f"not valid JSON: {reason[0].lower()}{reason[1:]}"
    return JsonFault("invalid-json", message, offset)
