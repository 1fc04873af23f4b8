"""Which arguments of a call differ from those expected, under our rules and under BFCL's."""

from collections.abc import Callable
from datetime import date, datetime

from .._catalog.bfcl import LEFT_OUT, Accepted
from .._core.task import Json
from .._templates.moments import parse_moment
from .cases import Case
from .expected import ExpectedCall, is_pattern, member_schema

_BFCL_IGNORES = str.maketrans("'", '"', " ,./-_*^")


def differences(case: Case, expected: ExpectedCall, arguments: dict[str, Json]) -> list[str]:
    """The names of the arguments that are wrong, missing or unwanted."""
    tool = case.tools.get(expected.name)
    schema = tool.parameters if tool else {}
    agrees = _agrees_in_bfcl if case.rules == "bfcl" else _agrees
    return [
        name
        for name in expected.arguments | expected.alternatives | arguments
        if not agrees(case, expected, arguments, name, member_schema(schema, name))
    ]


def _agrees(
    case: Case, expected: ExpectedCall, arguments: dict[str, Json], name: str, schema: Json
) -> bool:
    # To leave an argument out is to send its default.
    wanted, got = (
        schema.get("default") if values.get(name) is None else values[name]
        for values in (expected.arguments, arguments)
    )
    return _same(wanted, got, lambda one, other: _same_text(case, one, other))


def _same(wanted: Json, got: Json, same_text: Callable[[str, str], bool]) -> bool:
    if isinstance(wanted, str):
        return isinstance(got, str) and (wanted == got or same_text(wanted, got))
    if isinstance(wanted, list | tuple):
        return (
            isinstance(got, list | tuple)
            and len(wanted) == len(got)
            and all(_same(one, other, same_text) for one, other in zip(wanted, got, strict=True))
        )
    if isinstance(wanted, dict):
        return isinstance(got, dict) and all(
            _same(wanted.get(key), got.get(key), same_text) for key in wanted | got
        )
    return isinstance(wanted, bool) == isinstance(got, bool) and bool(wanted == got)


def _same_text(case: Case, wanted: str, got: str) -> bool:
    """Whether two texts are ISO moments, or `START|END` spans, that name the same instants."""
    ours, theirs = wanted.split("|", 2), got.split("|", 2)
    return len(ours) == len(theirs) and all(
        _same_moment(case, one, other) for one, other in zip(ours, theirs, strict=True)
    )


def _same_moment(case: Case, wanted: str, got: str) -> bool:
    moments = [parse_moment(wanted), parse_moment(got)]
    instants = []
    for moment in moments:
        if moment is None or moment.minute is None:
            return False
        zone = moment.minute.tzinfo or case.now.tzinfo
        day = moment.day or date(2000, 1, 2)
        instants.append((moment.day is None, datetime.combine(day, moment.minute, zone)))
    (undated, instant), other = instants
    # A spoken time stops at the minute, so seconds count only if the instruction prints them.
    spoken = instant if wanted in case.instruction else instant.replace(second=0, microsecond=0)
    return other in ((undated, instant), (undated, spoken))


def _agrees_in_bfcl(
    case: Case, expected: ExpectedCall, arguments: dict[str, Json], name: str, schema: Json
) -> bool:
    others = expected.alternatives.get(name, [])
    if name not in arguments:
        return LEFT_OUT in others
    got = arguments[name]
    first = [expected.arguments[name]] if name in expected.arguments else []
    if got is None and LEFT_OUT in others:
        return True
    # An integer does for a float, but a float does not do for an integer.
    if _has_float(got, schema) and not any(_has_float(one, schema) for one in first + others):
        return False
    return _among(first, got) or any(_fits(one, got) for one in others)


def _has_float(value: Json, schema: Json) -> bool:
    if isinstance(value, list):
        return any(_has_float(item, member_schema(schema, 0)) for item in value)
    return isinstance(value, float) and schema.get("type") == "integer"


def _fits(accepted: Json, got: Json) -> bool:
    """Whether a value is one that an accepted value, in BFCL's notation, stands for."""
    if isinstance(accepted, list) and isinstance(got, list) and len(accepted) == len(got):
        return all(
            _fits_pattern(one, item) if is_pattern(one) else _among([one], item)
            for one, item in zip(accepted, got, strict=True)
        )
    if accepted == LEFT_OUT and got == []:
        return True
    return _fits_pattern(accepted, got) if is_pattern(accepted) else _among([accepted], got)


def _fits_pattern(pattern: Accepted, got: Json) -> bool:
    return (
        isinstance(got, dict)
        and got.keys() <= pattern.keys()
        and all(
            (got.get(key) is None and LEFT_OUT in values)
            or (key in got and _among(values, got[key]))
            for key, values in pattern.items()
        )
    )


def _among(values: list[Json], got: Json) -> bool:
    return any(_same(value, got, _same_in_bfcl) for value in values)


def _same_in_bfcl(wanted: str, got: str) -> bool:
    return wanted.translate(_BFCL_IGNORES).lower() == got.translate(_BFCL_IGNORES).lower()
