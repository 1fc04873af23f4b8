"""Making a tool's arguments agree with each other."""

import re
from itertools import permutations
from random import Random

from ..._core.json_schema import schema_fault
from ..._core.task import Json
from ..._templates.moments import parse_moment
from ...argument_value_generator._builtin import ParameterError
from .phrases import variable
from .schemas import ANNOTATIONS, merged
from .values import Field, draws

_ABOUT_EACH = {*ANNOTATIONS, "type", "properties", "required", "additionalProperties", "$defs"}
_ORDERED = {"start": "end", "min": "max", "minimum": "maximum", "from": "to", "in": "out"}
_ORDERED |= {"departure": "return", "lower": "upper"}
_OPPOSED = {"source": "destination", "origin": "destination", "from": "to", "old": "new"}
_OPPOSED |= {"src": "dest", "start": "end", "base": "target"}
_TRIALS = 60


def first_form(parameters: dict[str, Json]) -> dict[str, Json]:
    """Where a tool takes one of several sets of arguments, the first."""
    for key in ("oneOf", "anyOf"):
        if forms := parameters.get(key):
            rest = {name: value for name, value in parameters.items() if name != key}
            parameters = merged(rest, forms[0])
    return dict(parameters)


def agreed(fields: list[Field], parameters: dict[str, Json]) -> tuple[list[Field], str]:
    """Fields that meet rules across arguments, such as `oneOf`, and a note on what that took."""
    rules = ", ".join(sorted(parameters.keys() - _ABOUT_EACH))
    if not rules:
        return fields, ""
    names = {one.name for one in fields if one.samples}
    try:
        calls = [call for call in draws(parameters, "") if call.keys() <= names]
    except (ParameterError, AttributeError):
        calls = []
    if not calls:
        return fields, f'no call was found that meets its {rules}; add a "where" that does'
    call = max(calls, key=len)
    fields = [one._replace(probability=int(one.name in call)) for one in fields]
    pinned = {one.name: one.among([call[one.name]]) for one in fields if one.name in call}
    # Free each value in turn, as long as calls stay valid.
    for one in fields:
        if one.name in pinned and _always_valid(pinned | {one.name: one}, parameters):
            pinned[one.name] = one
    note = f'to meet its {rules}, it is always called in one form; a "where" could allow more'
    return [pinned.get(one.name, one) for one in fields], note


def _always_valid(fields: dict[str, Field], parameters: dict[str, Json]) -> bool:
    choose = Random(0).choice
    calls = ({name: choose(one.samples) for name, one in fields.items()} for _ in range(_TRIALS))
    return not any(schema_fault(parameters, call) for call in calls)


def constraints(fields: list[Field]) -> list[str]:
    """An end after its start, a destination that is not the source, and one "only" at most."""
    drawn = {one.words: one for one in fields if one.probability}
    where = []
    for words, first in drawn.items():
        for pairs, sign in ((_ORDERED, "<"), (_OPPOSED, "!=")):
            second = drawn.get(tuple(pairs.get(word, word) for word in words), first)
            if second is not first and _can_hold(first.samples, sign, second.samples):
                where.append(f"{variable(first.name)} {sign} {variable(second.name)}")
                break
        if (new := drawn.get(("new", *words))) and _can_hold(first.samples, "!=", new.samples):
            where.append(f"{variable(first.name)} != {variable(new.name)}")
    only = [
        variable(one.name)
        for one in drawn.values()
        if one.probability < 1 and re.search(r"only the (first|last) N\b", one.description)
    ]
    pairs_of_only = [pair for pair in permutations(only[:4], 2) if pair[0] < pair[1]]
    return where + [
        f"not ({one} is defined and {other} is defined)" for one, other in pairs_of_only
    ]


def some_change(changes: list[Field]) -> list[str]:
    """An update whose new values are all optional has to give one."""
    drawn = [one for one in changes if one.probability]
    if not drawn or any(one.probability == 1 for one in drawn):
        return []
    return [" or ".join(f"{variable(one.name)} is defined" for one in drawn)]


def _can_hold(first: list[Json], sign: str, second: list[Json]) -> bool:
    values = [*first, *second]
    if sign == "!=":
        return any(one != values[0] for one in values)
    is_ordered = all(type(one) in (int, float) for one in values) or all(map(parse_moment, values))
    return is_ordered and min(first) < max(second)
