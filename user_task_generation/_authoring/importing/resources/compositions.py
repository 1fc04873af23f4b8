"""Deciding which compositions a resource gets."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations

from ...._core.task import Json
from . import add_goals, group_goals, record_goals
from .columns import RANGE_ENDS
from .drafts import Draft, NoGoal
from .labels import is_prose
from .model import Column, Resource
from .spelling import identifier
from .wording import bounds_of, is_askable, is_grouping, is_settable

_MOST_FIELDS, _MOST_GROUPINGS = 4, 3
_BOUNDS = frozenset([*RANGE_ENDS, *RANGE_ENDS.values()])
# Each kind's weight is roughly in proportion to how many different tasks it can make.
_WEIGHTS = {"add": 6, "change": 3, "delete": 3, "ask": 3}
_WEIGHTS |= dict.fromkeys(["count", "list", "change_all", "delete_all"], 1)

Writer = Callable[[Draft, Resource], dict[str, Json]]


def compositions_of(resources: Sequence[Resource]) -> tuple[dict[str, Json], dict[str, str]]:
    """Those that could be written, and why each of the others could not."""
    found: dict[str, Json] = {}
    unwritten = {}
    for resource in resources:
        for name, write in _writers(resource):
            try:
                composition = write(Draft(resources), resource)
            except NoGoal as reason:
                unwritten[identifier(name)] = str(reason)
            else:
                weight = _WEIGHTS[composition["tags"][-1]]
                found[identifier(name, found)] = {"weight": weight} | composition
    return found, unwritten


def _writers(resource: Resource) -> Iterator[tuple[str, Writer]]:
    noun, table = resource.noun, resource.table
    # Changing one end of a range could put it past the other, and a name goes with an address.
    changeable = [
        one
        for one in resource.plain_columns
        if (is_settable(one) or one.target) and record_goals.writer_of(resource, one)
        if _BOUNDS.isdisjoint(one.words) and one.person_part not in ("first", "username")
    ]
    changeable = _telling(changeable, resource)
    changeable.sort(
        key=lambda one: (one.kind not in ("choice", "flag"), one.is_list and not one.target)
    )
    if resource.having("create"):
        yield f"add {noun}", add_goals.add
    for column in changeable[:_MOST_FIELDS]:
        yield f"change {noun} {column.name}", partial(record_goals.change, column=column)
    if resource.having("delete"):
        yield f"delete {noun}", record_goals.delete
    asked = [one for one in resource.plain_columns if is_askable(one) and one is not resource.label]
    asked = _telling(asked, resource)
    asked.sort(key=lambda one: one.words[-1:] in (["url"], ["href"]) or is_prose(one))
    if resource.label and resource.having("create") and not asked[1:]:
        asked.append(resource.key)
    for column in asked[:_MOST_FIELDS]:
        yield f"ask {noun} {column.name}", partial(record_goals.ask, column=column)
    for columns in _groupings(resource):
        by = " and ".join(one.name for one in columns)
        yield f"count {table} by {by}", partial(group_goals.count, columns=columns)
        yield f"list {table} by {by}", partial(group_goals.name_all, columns=columns)
        for column in [one for one in changeable if one.kind in ("choice", "flag")][:1]:
            write = partial(group_goals.change_all, columns=columns, changed=column)
            yield f"change {table} by {by}", write
        if resource.having("delete"):
            yield f"delete {table} by {by}", partial(group_goals.delete_all, columns=columns)


def _telling(columns: list[Column], resource: Resource) -> list[Column]:
    """Those whose values mean something, unless there are no others."""
    return [one for one in columns if not one.is_vague or one is resource.label] or columns


def _groupings(resource: Resource) -> list[list[Column]]:
    """Columns whose values together pick out a few records."""
    columns = [
        one for one in resource.plain_columns if is_grouping(one) and one is not resource.label
    ]
    columns.sort(key=lambda one: (one.kind != "choice", one.kind == "text"))
    ordered = [one for one in resource.plain_columns if bounds_of(one)][:1]
    leading = [one for one in resource.scopes.values() if one.target][-1:]
    leading = leading or [one for one in columns if one.target][:1]
    columns = [one for one in columns if not one.target]
    pairs = [list(pair) for pair in combinations(leading + columns, 2)]
    found = [leading, *pairs[:1], columns[:1] + ordered if ordered else [], *pairs[1:]]
    return [one for one in found if one][:_MOST_GROUPINGS] or [[one] for one in columns[:1]]
