"""The outcome of a call, and whether it is the expected value."""

import math
from typing import Literal, NamedTuple, TypeAlias, get_args

from .._core.task import Json, json_type
from .._files.json_syntax import JsonFault, decode

CodeFault: TypeAlias = Literal[
    "syntax-error",
    "missing-function",
    "exception",
    "timeout",
    "wrong-value",
    "exited",
    "memory-limit",
    "output-limit",
]
_TOLERANCE = 1e-9


class Outcome(NamedTuple):
    """A returned value, or a fault with its message as the value."""

    fault: CodeFault | None
    value: Json

    @classmethod
    def read(cls, line: bytes) -> "Outcome":
        """Parse a result line. The answer's code could have written it, so it is not trusted."""
        try:
            record = decode(line.decode())
        except (JsonFault, UnicodeError):
            record = None
        match record:
            case ["value", value]:
                return cls(None, value)
            case [kind, str(message)] if kind in get_args(CodeFault):
                return cls(kind, message[:300])
        return cls("wrong-value", "its result is not plain JSON")

    def gives(self, expected: Json) -> bool:
        return self.fault is None and _same(self.value, expected)


def _same(found: Json, expected: Json) -> bool:
    kinds = {json_type(found), json_type(expected)}
    if kinds in ({"number"}, {"number", "integer"}):
        try:
            return math.isclose(found, expected, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
        except OverflowError:
            return False
    if kinds == {"array"}:
        return len(found) == len(expected) and all(map(_same, found, expected))
    if kinds == {"object"}:
        return found.keys() == expected.keys() and all(_same(found[k], expected[k]) for k in found)
    return len(kinds) == 1 and bool(found == expected)
