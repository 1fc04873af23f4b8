"""Which arguments of a call differ from those expected, under our own rules."""

from collections.abc import Callable
from datetime import date
from functools import partial
from typing import NamedTuple

from .._catalog.argument_paths import ArgumentPath
from .._catalog.tools import Tool
from .._catalog.value_schemas import default_of, item_schema, property_schemas
from .._core.task import Json
from .._templates.moments import parse_instant
from .case import Case
from .expected import ExpectedCall

_LEFT_OUT = object()


def differences(case: Case, expected: ExpectedCall, arguments: dict[str, Json]) -> list[str]:
    """The names of the arguments that are wrong, missing or unwanted."""
    tool = case.tools.get(expected.name) or Tool(expected.name, "", {})
    return _ArgumentComparison(case, tool).differing(
        expected.arguments, arguments, tool.parameters, ()
    )


class _ArgumentComparison(NamedTuple):
    """Compares values as a tool's schema and declarations say, at any depth."""

    case: Case
    tool: Tool

    def differing(
        self, wanted: dict[str, Json], got: dict[str, Json], schema: Json, path: ArgumentPath
    ) -> list[str]:
        # Most members are simply equal, and need no look at the schema.
        doubtful = [
            key
            for key in wanted | got
            if not (key in wanted and key in got and _is_identical(wanted[key], got[key]))
        ]
        parts = property_schemas(schema, self.tool.parameters) if doubtful else {}
        differing = []
        for key in doubtful:
            part, inner = parts.get(key, {}), (*path, key)
            one, other = (self._meant(given, key, part, inner) for given in (wanted, got))
            if not self._same(one, other, part, inner):
                differing.append(key)
        return differing

    def _meant(self, members: dict[str, Json], key: str, schema: Json, path: ArgumentPath) -> Json:
        """To leave a member out is to send its default, and so is a null that clears nothing."""
        if members.get(key) is not None or (key in members and path in self.tool.null_clears):
            return members[key]
        default = default_of(schema, self.tool.parameters)
        return _LEFT_OUT if default is None else default

    def _same(self, wanted: Json, got: Json, schema: Json, path: ArgumentPath) -> bool:
        if wanted is _LEFT_OUT and isinstance(got, dict) and got:
            # An object that only spells out its defaults says nothing.
            wanted = {}
        if isinstance(wanted, dict) and isinstance(got, dict):
            return not self.differing(wanted, got, schema, path)
        if not (isinstance(wanted, list | tuple) and isinstance(got, list | tuple)):
            return same_value(self.case, wanted, got)
        if len(wanted) != len(got):
            return False
        same = partial(self._same, schema=item_schema(schema, self.tool.parameters), path=path)
        if path not in self.tool.unordered:
            return all(map(same, wanted, got))
        spare = list(got)
        for item in wanted:
            at = next((at for at, other in enumerate(spare) if self._pairs(item, other, same)), -1)
            if at < 0:
                return False
            del spare[at]
        return True

    def _pairs(self, wanted: Json, got: Json, same: Callable[[Json, Json], bool]) -> bool:
        """A list directly inside an unordered one, such as a point, keeps its own order."""
        return same_value(self.case, wanted, got) if isinstance(wanted, list) else same(wanted, got)


def _is_identical(wanted: Json, got: Json) -> bool:
    return type(wanted) is type(got) and not isinstance(got, list | dict) and wanted == got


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
    ours, other = (parse_instant(one, date(2000, 1, 2), case.now.tzinfo) for one in (wanted, got))
    if ours is None:
        return False
    has_date, instant = ours
    # A spoken time stops at the minute, so seconds count only if the instruction prints them.
    spoken = instant if wanted in case.instruction else instant.replace(second=0, microsecond=0)
    return other in (ours, (has_date, spoken))
