"""Comparing records under a table's `compare` rules."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

from msgspec.json import encode

from ..._core.task import Json
from ..._templates.moments import parse_instant

_CLOSING_PUNCTUATION = ".,;:!?…。！？"
# Half a cent, and a margin for binary fractions.
HALF_A_CENT = 0.005 + 1e-9
_START = datetime(2000, 1, 1, tzinfo=UTC)


class FieldDifference(NamedTuple):
    """`path` is dotted, with a list's items by number. An absent value is None."""

    path: str
    expected: Json
    actual: Json


class CompareRules:
    """The rules for a record, or for a part of one. A list's items share its path.

    With `grading`, floats are equal to the cent unless they are `exact`, a null field equals an
    absent one, and so do two ISO spellings of one time. A time that has no offset is in `zone`.
    """

    def __init__(
        self, rules: Mapping[str, frozenset[str]], *, grading: bool = False, zone: tzinfo = UTC
    ) -> None:
        self._rules, self._grading, self._zone = rules, grading, zone
        self._own = rules.get("", frozenset())
        self._rounded = _without_noise if "exact" in self._own else _to_the_cent
        self._named = {path.partition(".")[0] for path in rules}
        self._inner: dict[str, CompareRules] = {}

    def of_field(self, name: str) -> "CompareRules":
        name = name if name in self._named else "*"
        if name not in self._inner:
            rules = {"": self._own & {"text", "exact"}}
            for path, given in self._rules.items():
                first, _, rest = path.partition(".")
                if first in (name, "*"):
                    rules[rest] = rules.get(rest, frozenset()) | given
            self._inner[name] = CompareRules(rules, grading=self._grading, zone=self._zone)
        return self._inner[name]

    def comparable(self, value: Json) -> Json:
        """JSON that is equal for equal values: without ignored fields, and in one spelling.

        A boolean becomes a 1-tuple, since Python takes true for 1, and a time a pair.
        """
        if isinstance(value, dict):
            fields = ((name, self.of_field(name), value[name]) for name in sorted(value))
            return {
                name: rules.comparable(item)
                for name, rules, item in fields
                if "ignore" not in rules._own and not (item is None and self._grading)
            }
        if isinstance(value, list):
            items = [self.comparable(item) for item in value]
            return sorted(items, key=repr) if "unordered" in self._own else items
        if isinstance(value, bool):
            return (value,)
        if isinstance(value, float):
            number = self._rounded(value) if self._grading else value
            return int(number) if number.is_integer() else number
        if self._grading and isinstance(value, str) and ":" in value:
            value = _instant(value, self._zone) or value
        if isinstance(value, str) and "text" in self._own:
            return " ".join(value.casefold().split()).rstrip(f"{_CLOSING_PUNCTUATION} ")
        return value

    def same(self, one: Json, other: Json) -> bool:
        # Python takes true for 1, and their JSON tells them apart.
        if one == other and encode(one) == encode(other):
            return True
        if isinstance(one, list) and isinstance(other, list):
            if len(one) != len(other):
                return False
            if "unordered" not in self._own:
                return all(map(self.same, one, other))
        # Most fields of a changed record are as they were, so this finds a difference quickly.
        if isinstance(one, dict) and isinstance(other, dict):
            alike = []
            for name, mine in one.items():
                if mine != (theirs := other.get(name)):
                    rules = self.of_field(name)
                    if "ignore" not in rules._own and not rules.same(mine, theirs):
                        return False
                    alike.append(name)
            if alike:
                settled = dict.fromkeys(alike, 0)
                one, other = one | settled, other | settled
        elif self._grading and "exact" not in self._own and _rounds_a_half_cent(one, other):
            return True
        return bool(self.comparable(one) == self.comparable(other))

    def differences(
        self, expected: Json, actual: Json, path: str = ""
    ) -> Iterator[FieldDifference]:
        """The innermost parts that differ."""
        if "ignore" in self._own or self.same(expected, actual):
            return
        prefix = f"{path}." if path else ""
        if isinstance(expected, dict) and isinstance(actual, dict):
            for name in expected | actual:
                pair = expected.get(name), actual.get(name)
                yield from self.of_field(name).differences(*pair, prefix + name)
        elif _line_up(expected, actual) and "unordered" not in self._own:
            for index, pair in enumerate(zip(expected, actual, strict=True)):
                yield from self.differences(*pair, f"{prefix}{index}")
        else:
            yield FieldDifference(path, expected, actual)


def _to_the_cent(number: float) -> float:
    """A number under 0.1, such as a rate, keeps two digits, unless it is only rounding error."""
    return round(number, 2) if abs(number) >= 0.1 else float(f"{round(number, 9):.2g}")


def _without_noise(number: float) -> float:
    """Without the error of binary fractions: 0.1 + 0.2 is 0.3."""
    return float(f"{number:.13g}")


def _rounds_a_half_cent(one: Json, other: Json) -> bool:
    """Half of 5.35 may be stored as 2.67 or as 2.68, since there are two ways to round it."""
    if type(one) not in (int, float) or type(other) not in (int, float):
        return False
    return any(
        isinstance(half, float)
        and abs(half) >= 0.1
        and abs(half * 100 % 1 - 0.5) < 1e-6
        and half - HALF_A_CENT <= rounded <= half + HALF_A_CENT
        for half, rounded in ((one, other), (other, one))
    )


def _instant(text: str, zone: tzinfo) -> tuple[bool, timedelta] | None:
    """Whether it has a date, and the time since a fixed start. None if it is not an ISO time."""
    found = parse_instant(text.upper(), _START, zone) if text[0].isdigit() else None
    return (found[0], found[1] - _START) if found else None


def _line_up(one: Json, other: Json) -> bool:
    """Whether they are lists of objects, with as many in each."""
    if not (isinstance(one, list) and isinstance(other, list) and len(one) == len(other)):
        return False
    return all(isinstance(item, dict) for item in one + other)
