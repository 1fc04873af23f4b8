"""Other values of a `value_func` pick, to try where a goal may have printed only a part of it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import trunc

from jinja2 import nodes

from ..._catalog.scenario_model import ValuePick
from ..._core.task import Json
from ..._runtime.data.search import Locals
from ..._templates.expression import Expression
from ..._templates.instrument import filter_shows
from ..._templates.moments import parse_moment
from ..._templates.stated import WHOLE, given_names
from ..._templates.wording import basename
from ..context import DraftContext
from .picking import DeadEnd, StatedValue, generate_value

_DRAWS = 4
_DATE_LENGTH = len("2026-03-02")


def partly_printed(
    picks: Sequence[ValuePick], names: Locals, stated: Sequence[StatedValue]
) -> list[ValuePick]:
    """The picks that the tags don't plainly give in full. Some of them may be given even so."""
    marks = [mark for one in stated if (mark := _mark(one.tag.expression))]
    given = given_names(marks, names)
    return [one for one in picks if one.name not in given or _has_seconds(names[one.name])]


def other_values(pick: ValuePick, names: Locals, draft: DraftContext) -> Iterator[Json]:
    """The drawn value rounded, and with each of its parts taken from another draw."""
    value = names[pick.name]
    others = list(_rounded(value))
    for _ in range(_DRAWS):
        try:
            others += _mixed(value, generate_value(pick, names, draft))
        except DeadEnd:
            break
    return (one for at, one in enumerate(others) if one != value and one not in others[:at])


@lru_cache(maxsize=4096)
def _mark(expression: Expression) -> tuple[str, str] | None:
    """The name that a tag prints, and which part of its value."""
    node, part = expression.tree, WHOLE
    while isinstance(node, nodes.Filter) and node.node is not None:
        shown = filter_shows(node)
        if shown is None or WHOLE not in (shown, part):
            return None
        node, part = node.node, shown or part
    if isinstance(node, nodes.Getattr) and part == WHOLE:
        part, node = f".{node.attr}", node.node
    return (node.name, part) if isinstance(node, nodes.Name) else None


def _has_seconds(value: Json) -> bool:
    """A spoken time stops at the minute."""
    moment = parse_moment(value)
    return bool(moment and moment.minute and (moment.minute.second or moment.minute.microsecond))


def _rounded(value: Json) -> Iterator[Json]:
    if isinstance(value, dict):
        yield from (value | {key: one} for key in value for one in _rounded(value[key]))
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from ([*value[:at], one, *value[at + 1 :]] for one in _rounded(item))
    elif isinstance(value, int | float) and not isinstance(value, bool):
        numbers = trunc(value), *(round(value, digits) for digits in range(-3, 4))
        yield from (type(value)(one) for one in numbers if one)
    elif _has_seconds(value) and (moment := parse_moment(value)) and moment.minute:
        minute = moment.minute.replace(second=0, microsecond=0).isoformat()
        yield f"{moment.day}T{minute}" if moment.day else minute


def _mixed(value: Json, other: Json) -> Iterator[Json]:
    yield other
    if isinstance(value, dict) and isinstance(other, dict):
        for key in (key for key in value if key in other):
            yield from (value | {key: one} for one in _mixed(value[key], other[key]))
    elif isinstance(value, str) and isinstance(other, str):
        for one, another in ((value, other), (other, value)):
            yield _halves(one)[0] + _halves(another)[1]


def _halves(text: str) -> tuple[str, str]:
    """A date and its time, or a folder and the name in it. Other text is all second half."""
    moment = parse_moment(text)
    cut = _DATE_LENGTH if moment and moment.day else text.rfind(basename(text))
    return text[:cut], text[cut:]
