"""Remembering what a start state alone decides, since drafts ask for it again and again."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import NamedTuple, TypeVar

from ..._catalog.scenario_model import RESULTS, ItemPick, Scenario, ValuePick, names_bound
from ..._catalog.statement_model import CheckStatement, LetStatement, ListStatement
from ..._core.task import Json
from ..._runtime.data.search import Locals
from ..._runtime.data.state import DataState

T = TypeVar("T")
_CHANGED = attrgetter("changed")


class StartStateCache:
    """The values that were last used. They are shared, and must not be changed.

    Their weights add up to `size` at most.
    """

    def __init__(self, size: int = 2048, weight: Callable[[Json], int] = lambda _: 1) -> None:
        self._entries: OrderedDict[Hashable, Json] = OrderedDict()
        self._room, self._weight = size, weight

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        if key in self._entries:
            self._entries.move_to_end(key)
            found: T = self._entries[key]
            return found
        found = self._entries[key] = make()
        self._room -= self._weight(found)
        while self._room < 0:
            self._room += self._weight(self._entries.popitem(last=False)[1])
        return found


def new_statement_cache() -> StartStateCache:
    """One for all of a run's `StatementCache`s. A list counts by its length."""

    def weight(entry: Json) -> int:
        values = entry[0].values() if isinstance(entry[0], dict) else [entry[0]]
        return 8 + sum(len(one) for one in values if isinstance(one, list | dict))

    return StartStateCache(200_000, weight)


class StatementCache(NamedTuple):
    """What a statement gives on a start state, for each value of the names that it reads.

    Values are told apart by identity, since a start state's records are the same objects in every
    draft. `text` is equal for the same statement in any composition.
    """

    cache: StartStateCache
    text: str
    inputs: tuple[str, ...]

    def get(self, state: DataState, names: Locals, make: Callable[[], T]) -> T:
        if not is_unchanged(state):
            return make()
        values = [names[name] for name in self.inputs]
        key = state.start, self.text, *map(id, values)
        # An entry keeps its inputs alive, so that no other value can get their ids.
        return self.cache.get(key, lambda: (make(), values))[0]


def statement_caches(
    scenario: Scenario, given: frozenset[str], cache: StartStateCache
) -> dict[int, StatementCache]:
    """By position, for the statements that depend on one pick at most, and so often repeat."""
    caches, picked, bound, varying = {}, set(given), set(given), {RESULTS}
    for at, statement in enumerate(scenario.statements):
        if isinstance(statement, ValuePick):
            varying.add(statement.name)
        elif not isinstance(statement, CheckStatement):
            read, written = names_and_text(statement)
            behind = scenario.sources_of(read) | read
            if len(behind & picked) <= 1 and behind.isdisjoint(varying):
                inputs = tuple(sorted(read & bound))
                text = repr([names_bound(statement), written, inputs])
                caches[at] = StatementCache(cache, text, inputs)
        bound.update(names_bound(statement))
        picked.update([statement.name] if isinstance(statement, ItemPick) else [])
    return caches


def names_and_text(
    statement: ItemPick | ListStatement | LetStatement,
) -> tuple[frozenset[str], list[str | None]]:
    """The names that it reads, and its parts as they are written."""
    if isinstance(statement, LetStatement):
        values = [value.expression for _, value in statement.values]
        return frozenset().union(*(one.names for one in values)), [one.source for one in values]
    if isinstance(statement, ItemPick):
        each, parts = statement.name, [statement.where]
    else:
        each, parts = statement.each, [statement.where, statement.give]
    source = statement.source.expression
    inner = frozenset().union(*(one.expression.names for one in parts if one))
    written = [each, source.source, *(one.expression.source if one else None for one in parts)]
    return source.names | (inner - {each}), written


def is_unchanged(state: DataState) -> bool:
    return not any(map(_CHANGED, state.tables.values()))
