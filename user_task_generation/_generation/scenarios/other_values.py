"""Other values of a `value_func` pick, to try where a goal may have printed only a part of it."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import chain
from math import trunc

from jinja2 import nodes

from ..._catalog.scenario_model import Scenario, ValuePick
from ..._core.task import Json
from ..._runtime.data.search import Locals
from ..._templates.expression import Expression
from ..._templates.instrument import filter_shows
from ..._templates.moments import parse_moment
from ..._templates.stated import WHOLE, given_names
from ..._templates.wording import basename
from ..context import DraftContext
from .picking import DeadEnd, StatedValue, generate_value
from .shortening import Shortening

_DRAWS = 4
# Where few values read alike, such as the days that share a weekday.
_MORE_DRAWS = 24
_DAYS_THAT_SHARE_A_NAME = (7, 28, 29, 30, 31, 61, 62)
_MOST_OPTIONS = 64
_DATE_LENGTH = len("2026-03-02")
_ISO_PARTS = {"date": "spoken_date", "time": "spoken_time"}


def partly_printed(
    scenario: Scenario, names: Locals, stated: Sequence[StatedValue]
) -> list[ValuePick]:
    """The needed picks that the tags don't plainly give. Some may be given even so.

    A pick is not needed if all that the reference makes of it, such as a `let`, is printed.
    """
    marks = [mark for one in stated if (mark := _mark(one.tag.expression))]
    given = {name for name in given_names(marks, names) if not _has_seconds(names[name])}
    doubtful = scenario.sources_of(scenario.used - given) - given
    picks = (one for one in scenario.statements if isinstance(one, ValuePick))
    return [one for one in picks if one.name in doubtful]


def other_values(
    pick: ValuePick, names: Locals, shortening: Shortening, draft: DraftContext
) -> Iterator[Json]:
    """What a reader could take the value for, and what else the generator can draw."""
    value = names[pick.name]
    draws, between = _options(pick), list[Json]()
    if not draws:
        assert pick.binding is not None
        is_dense = pick.binding.name == "generate_random_number"
        is_sparse = shortening.names_a_day or (_is_number(value) and not is_dense)
        draws = list(_draws(pick, names, draft, _MORE_DRAWS if is_sparse else _DRAWS))
        if is_dense:
            bounds = map(pick.binding.parameters.get, ("min_value", "max_value"))
            reach: list[Json] = [value, *draws, *filter(_is_number, bounds)]
            between = [one for one in _neighbours(value) if min(reach) <= one <= max(reach)]
        elif shortening.names_a_day:
            between = list(_days_between(value, draws))
    mixed = (one for other in draws for one in _mixed(value, other))
    tried = [value]
    for one in chain(_misreadings(value, shortening), between, mixed):
        if one not in tried:
            tried.append(one)
            yield one


def _draws(pick: ValuePick, names: Locals, draft: DraftContext, count: int) -> Iterator[Json]:
    for _ in range(count):
        # A generator that remembers its time slot or its place would give the same one again.
        remembered, draft._memory = draft._memory, {}
        try:
            value = generate_value(pick, names, draft)
        except DeadEnd:
            return
        finally:
            draft._memory = remembered
        yield value


def _options(pick: ValuePick) -> list[Json]:
    """All that the pick can draw, if that is a short, fixed list."""
    if pick.binding is None or pick.binding.name != "select_from_options" or pick.varying:
        return []
    given = pick.binding.parameters
    options = given["options"]
    if (given.get("quantity") or 1) > 1 or len(options) > _MOST_OPTIONS:
        return []
    weights = given.get("weights") or [1] * len(options)
    return [one for one, weight in zip(options, weights, strict=True) if weight]


@lru_cache(maxsize=4096)
def _mark(expression: Expression) -> tuple[str, str] | None:
    """The name that a tag prints, and which part of its value."""
    node, part = expression.tree, WHOLE
    while isinstance(node, nodes.Filter) and node.node is not None:
        shown = _ISO_PARTS.get(node.name) or filter_shows(node)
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


def _misreadings(value: Json, shortening: Shortening) -> Iterator[Json]:
    """The value with less detail. The generator need not be able to draw these."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from (value | {key: one} for one in _misreadings(item, shortening))
    elif isinstance(value, list):
        for at, item in enumerate(value):
            before, after = value[:at], value[at + 1 :]
            yield from ([*before, one, *after] for one in _misreadings(item, shortening))
            if shortening.loses_detail and len(value) > 1:
                yield before + after
    elif (moment := parse_moment(value)) and moment.minute:
        minute = moment.minute.replace(second=0, microsecond=0)
        for time in [minute, minute.replace(minute=0)] if shortening.loses_detail else [minute]:
            if time != moment.minute:
                yield f"{moment.day}T{time.isoformat()}" if moment.day else time.isoformat()
    elif not shortening.loses_detail or moment:
        return
    elif isinstance(value, str):
        for text in shortening.texts:
            if text and (at := value.casefold().find(text)) >= 0:
                yield value[at : at + len(text)]
    elif _is_number(value):
        rounded = (round(value, digits) for digits in range(-3, 4))
        yield from (
            type(value)(one) for one in (trunc(value), *rounded, *_neighbours(value)) if one
        )


def _is_number(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _neighbours(number: float) -> list[float]:
    """One less and one more in its last digit."""
    exact = Decimal(repr(number))
    last_place = Decimal(1).scaleb(int(exact.as_tuple().exponent))
    return [type(number)(one) for one in (exact - last_place, exact + last_place)]


def _days_between(value: Json, draws: Sequence[Json]) -> Iterator[Json]:
    """The value a week or a month or two away, where the draws reach that far."""
    days = [one.day for one in map(parse_moment, draws) if one and one.day]
    moment = parse_moment(value)
    if not (days and moment and moment.day):
        return
    for count in _DAYS_THAT_SHARE_A_NAME:
        for shift in (timedelta(-count), timedelta(count)):
            if min(days) - moment.day <= shift <= max(days) - moment.day:
                yield f"{moment.day + shift}{value[_DATE_LENGTH:]}"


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
