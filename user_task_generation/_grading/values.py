"""Which arguments of a call differ from those expected, under our own rules."""

from collections.abc import Callable
from datetime import date, datetime
from functools import partial

from .._core.task import Json
from .._runtime.parameters import member_schema
from .._templates.moments import parse_moment
from .case import Case
from .expected import ExpectedCall


def differences(case: Case, expected: ExpectedCall, arguments: dict[str, Json]) -> list[str]:
    """The names of the arguments that are wrong, missing or unwanted."""
    tool = case.tools.get(expected.name)
    schema = tool.parameters if tool else {}
    return [
        name
        for name in expected.arguments | arguments
        if not _agrees(case, expected.arguments.get(name), arguments.get(name), name, schema)
    ]


def _agrees(case: Case, wanted: Json, got: Json, name: str, schema: Json) -> bool:
    if wanted is None or got is None:
        # To leave an argument out is to send its default.
        default = member_schema(schema, name).get("default")
        wanted, got = (default if value is None else value for value in (wanted, got))
    return same_value(case, wanted, got)


def same_value(case: Case, wanted: Json, got: Json) -> bool:
    return same_json(wanted, got, partial(_same_text, case))


def same_json(wanted: Json, got: Json, same_text: Callable[[str, str], bool]) -> bool:
    """12 equals 12.0 but true is not 1, and a null member equals an absent one."""
    if isinstance(wanted, str):
        return isinstance(got, str) and (wanted == got or same_text(wanted, got))
    if isinstance(wanted, list | tuple):
        return (
            isinstance(got, list | tuple)
            and len(wanted) == len(got)
            and all(
                same_json(one, other, same_text) for one, other in zip(wanted, got, strict=True)
            )
        )
    if isinstance(wanted, dict):
        return isinstance(got, dict) and all(
            same_json(wanted.get(key), got.get(key), same_text) for key in wanted | got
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
