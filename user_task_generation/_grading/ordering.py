"""Which of a task's steps have to come before which."""

from collections.abc import Sequence

from msgspec.structs import replace

from .._catalog.tools import Tool
from .case import Case


class StepOrder:
    """Called with two steps' indexes, it says whether the first must be done before the second.

    The task's order holds, except between the items of an `any_order` group, between reads that
    don't depend on each other, and where the user gave two steps the other way round.

    Attributes:
        given: every step, in the order in which the user gave them.
    """

    def __init__(self, case: Case, given: Sequence[int] = ()) -> None:
        self._tools = _with_inner_targets(
            [case.tools.get(step.name) for step in case.expected or ()]
        )
        count = len(self._tools)
        self.given = [step for step in dict.fromkeys([*given, *range(count)]) if 0 <= step < count]
        self._rank = {step: place for place, step in enumerate(self.given)}
        # For each step, its item in each group that it belongs to.
        self._items: dict[int, dict[int, int]] = {}
        for group, items in enumerate(case.any_order):
            for item, steps in enumerate(items):
                for step in steps:
                    self._items.setdefault(step, {})[group] = item

    def __call__(self, first: int, second: int) -> bool:
        if first >= second or self._rank[first] > self._rank[second]:
            return False
        if self.in_other_items(first, second):
            return False
        one, other = self._tools[first], self._tools[second]
        both_read = one and other and one.read_only and other.read_only
        return not both_read or _depend(one, other)

    def in_other_items(self, first: int, second: int) -> bool:
        """Whether the two are in different items of one `any_order` group."""
        ours, theirs = self._items.get(first), self._items.get(second)
        if not ours or not theirs:
            return False
        return any(theirs.get(group, item) != item for group, item in ours.items())


def _with_inner_targets(tools: list[Tool | None]) -> list[Tool | None]:
    """An operation that selects a sheet changes the cell too, so count it as selecting both."""
    inner: dict[str, dict[str, str | None]] = {}
    for tool in filter(None, tools):
        for outer in set(tool.within or ()) - tool.selects.keys():
            inner.setdefault(outer, {}).update(tool.selects)

    def widened(tool: Tool) -> Tool:
        more = {one: None for outer in tool.selects for one in inner.get(outer, ())}
        return replace(tool, selects=more | tool.selects) if more else tool

    return [tool and widened(tool) for tool in tools]


def _depend(one: Tool | None, other: Tool | None) -> bool:
    return not one or not other or _affects(one, other) or _affects(other, one)


def _affects(one: Tool, other: Tool) -> bool:
    """Whether `one` changes a state or a target that `other` uses or changes."""
    # Two reads that both end a state leave it ended in either order.
    changed = {*one.provides, *one.removes}
    if not changed.isdisjoint((*other.requires, *other.provides)):
        return True
    return changes_target_of(one, other)


def changes_target_of(one: Tool, other: Tool) -> bool:
    """An operation depends on every target, unless its `within` says otherwise."""
    if other.within is None:
        return not other.other_targets.issuperset(one.selects)
    return any(target in other.within or target in other.selects for target in one.selects)
