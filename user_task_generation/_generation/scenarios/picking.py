"""Running a scenario: once at random for a draft, and then every way that fits its words."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ..._catalog.scenario_model import ItemPick, Scenario, ValuePick, names_bound
from ..._catalog.statement_model import CheckStatement
from ..._core.task import Json
from ..._files.node import Node
from ..._runtime.data.interpreter import (
    AuthorError,
    StatementCompiler,
    StatementRefusal,
    at_place,
    compile_expression,
)
from ..._runtime.data.search import Locals, Search
from ..._runtime.data.state import DataState
from ..._templates.context import RenderContext
from ..._templates.expression import Expression
from ..._templates.expression_compiler import Closure
from ..._templates.limits import TemplateError
from ..._templates.typed_template import Tag
from ...argument_value_generator._binding import GeneratorFailure
from ...argument_value_generator._builtin import ParameterError
from ..context import DraftContext
from ..filling import BrokenGenerator
from .caching import StartStateCache, StatementCache, is_unchanged, names_and_text, statement_caches

# A search may try this many picks, and as many more as there are records.
MOST_RIVAL_PICKS = 2_000


class DeadEnd(Exception):
    """A pick had nothing to choose from, or a condition failed. `args` has that part's node."""


class SearchLimit(Exception):
    """The words fit too many picks to try them all."""


class StatedValue(NamedTuple):
    """A value that the user gives, in lower case, and the tag that printed it."""

    tag: Tag
    text: str


class _Items:
    """The items that a `pick` with `in` chooses among."""

    def __init__(
        self,
        pick: ItemPick,
        scenario_names: frozenset[str],
        cache: StartStateCache,
        by_inputs: StatementCache | None,
    ) -> None:
        source, where = pick.source.expression, pick.where.expression if pick.where else None
        self.name, self._cache, self._by_inputs = pick.name, cache, by_inputs
        self._search = at_place(pick.node, Search(pick.name, source, where).all)
        used, written = names_and_text(pick)
        # The items can be indexed only if they depend on no earlier pick.
        self._key = used.isdisjoint(scenario_names) and tuple(written)
        self._others = scenario_names - {pick.name}

    def all(self, names: Locals, context: RenderContext, state: DataState) -> Sequence[Json]:
        search: Callable[[], Sequence[Json]] = partial(self._search, names, context)
        if self._is_cached(state):
            return self._cache.get((state.start, self._key), search)
        return self._by_inputs.get(state, names, search) if self._by_inputs else search()

    def printing(
        self, stated: Sequence[StatedValue], names: Locals, context: RenderContext, state: DataState
    ) -> Sequence[Json]:
        """The items that would print the stated values, and possibly others too."""
        fewest = items = self.all(names, context, state)
        for tag, text in stated if self._is_cached(state) else ():
            if not tag.expression.draws and self._others.isdisjoint(tag.expression.names):
                key = state.start, self._key, tag.identity
                index = self._cache.get(key, partial(self._index, items, tag, names, context))
                fewest = min(fewest, index.get(text, []), key=len)
        return fewest

    def _is_cached(self, state: DataState) -> bool:
        return bool(self._key) and is_unchanged(state)

    def _index(
        self, items: Sequence[Json], tag: Tag, names: Locals, context: RenderContext
    ) -> dict[str | None, list[Json]]:
        index: dict[str | None, list[Json]] = {}
        names = dict(names)
        for item in items:
            names[self.name] = item
            index.setdefault(_text_of(tag, names, context, 0), []).append(item)
        return index


class ScenarioRunner:
    """Its methods raise AuthorError. `given` are the names that an introduction binds."""

    def __init__(
        self,
        scenario: Scenario,
        given: frozenset[str],
        items: StartStateCache,
        statement_values: StartStateCache,
    ) -> None:
        self._statements = statements = scenario.statements
        self._scenario, self.own_names = scenario, tuple(scenario.sources)
        self._bound_at = {
            name: at for at, one in enumerate(statements) for name in names_bound(one)
        }
        every, compiler = given | frozenset(self.own_names), StatementCompiler()
        self._caches = statement_caches(scenario, given, statement_values)
        self._items = {
            at: _Items(one, every, items, self._caches.get(at))
            for at, one in enumerate(statements)
            if isinstance(one, ItemPick)
        }
        self._runners = {
            at: compiler.compile(one)
            for at, one in enumerate(statements)
            if not isinstance(one, ItemPick | ValuePick)
        }
        # Each is tested once its names are bound, so that a dead end costs little. They keep their
        # order, since one may guard the next.
        self._where: dict[int, list[tuple[Closure, Node]]] = {}
        due = 0
        for one in scenario.where:
            due = max(due, self._last_bound(one.expression) + 1)
            self._where.setdefault(due, []).append((compile_expression(one), one.node))

    def draw(
        self, state: DataState, given: Locals, draft: DraftContext, fixed: Mapping[str, Json]
    ) -> Locals:
        """All the names, the app's too. A pick whose name is in `fixed` takes that value.

        Raises DeadEnd.
        """
        names, context = state.scope() | given, state.context()
        draft._memory = {}
        for at, statement in enumerate(self._statements):
            if at in self._where:
                self._test_where(at, names, context)
            if isinstance(statement, ValuePick):
                name = statement.name
                names[name] = (
                    fixed[name] if name in fixed else generate_value(statement, names, draft)
                )
            elif isinstance(statement, ItemPick):
                items = self._items[at].all(names, _afresh(context), state)
                if statement.name in fixed:
                    items = [item for item in items if item == fixed[statement.name]]
                if not items:
                    raise DeadEnd(statement.node)
                names[statement.name] = items[int(draft.random.random() * len(items))]
            elif not self._run_on(state, at, names, context):
                assert isinstance(statement, CheckStatement)
                raise DeadEnd(statement.test.node)
        self._test_where(len(self._statements), names, context)
        return names

    def redo(
        self,
        state: DataState,
        given: Locals,
        drawn: Locals,
        stated: Sequence[StatedValue],
        seed: int,
        *,
        rivals_only: bool,
    ) -> Iterator[Locals]:
        """Yield the names for each way of picking that prints the stated values.

        The `value_func` picks keep their values. With `rivals_only`, the way that was drawn is
        skipped. Raises SearchLimit.
        """
        names, context = state.scope() | given, state.context()
        due: dict[int, list[StatedValue]] = {}
        for value in stated:
            due.setdefault(self._last_bound(value.tag.expression), []).append(value)
        picks_left = MOST_RIVAL_PICKS + state.start.size

        def prints_alike(at: int) -> bool:
            return all(_text_of(tag, names, context, seed) == text for tag, text in due.get(at, ()))

        def from_statement(start: int, as_drawn: bool) -> Iterator[Locals]:
            nonlocal picks_left
            for at in range(start, len(self._statements)):
                statement = self._statements[at]
                if isinstance(statement, ItemPick):
                    name = statement.name
                    items = self._items[at].printing(
                        due.get(at, ()), names, _afresh(context), state
                    )
                    picks_left -= len(items)
                    if picks_left < 0:
                        raise SearchLimit
                    for item in items:
                        names[name] = item
                        same = as_drawn and (item is drawn[name] or item == drawn[name])
                        if same or prints_alike(at):
                            yield from from_statement(at + 1, same)
                    return
                if as_drawn or isinstance(statement, ValuePick):
                    names.update((name, drawn[name]) for name in names_bound(statement))
                elif not self._run_on(state, at, names, context):
                    return
                if not as_drawn and not prints_alike(at):
                    return
            if not as_drawn:
                yield dict(names)

        # On another state than the draft's, even its own picks have to be worked out again.
        return from_statement(0, rivals_only)

    def prints_otherwise(
        self,
        state: DataState,
        names: Locals,
        changed: str,
        stated: Sequence[StatedValue],
        seed: int,
    ) -> bool:
        """Whether a pick's new value shows in the words, all other picks being as they are.

        It costs much less than `redo`.
        """
        names, context, sources_of = dict(names), state.context(), self._scenario.sources_of
        try:
            for at, statement in enumerate(self._statements):
                if at in self._runners and changed in sources_of(frozenset(names_bound(statement))):
                    self._run(at, names, context)
        except AuthorError:
            return False
        return any(
            _text_of(tag, names, context, seed) not in (text, None)
            for tag, text in stated
            if changed in sources_of(tag.expression.names)
        )

    def refreshed(self, state: DataState, drawn: Locals) -> Locals:
        """The names with the same picks, as a later state has them. Raises DeadEnd."""
        names, context = state.scope(), state.context()
        for at, statement in enumerate(self._statements):
            if isinstance(statement, ValuePick):
                names[statement.name] = drawn[statement.name]
            elif isinstance(statement, ItemPick):
                item = names[statement.name] = _as_it_is_now(drawn[statement.name], state)
                if item not in self._items[at].all(names, _afresh(context), state):
                    raise DeadEnd(statement.node)
            elif not self._run(at, names, context):
                assert isinstance(statement, CheckStatement)
                raise DeadEnd(statement.test.node)
        return names

    def _last_bound(self, expression: Expression) -> int:
        """The statement that binds the last of its names, or -1."""
        return max((self._bound_at.get(name, -1) for name in expression.names), default=-1)

    def _test_where(self, done: int, names: Locals, context: RenderContext) -> None:
        for holds, node in self._where.get(done, ()):
            if not holds(names, _afresh(context)):
                raise DeadEnd(node)

    def _run_on(self, state: DataState, at: int, names: Locals, context: RenderContext) -> bool:
        """`_run`, through the statement's cache if it has one."""
        if at not in self._caches:
            return self._run(at, names, context)
        names |= self._caches[at].get(state, names, partial(self._bind, at, names, context))
        return True

    def _bind(self, at: int, names: Locals, context: RenderContext) -> Locals:
        self._run(at, names, context)
        return {name: names[name] for name in names_bound(self._statements[at])}

    def _run(self, at: int, names: Locals, context: RenderContext) -> bool:
        try:
            self._runners[at](names, _afresh(context))
        except StatementRefusal:
            return False
        return True


def generate_value(pick: ValuePick, names: Locals, draft: DraftContext) -> Json:
    assert pick.binding is not None
    try:
        if pick.binding.draw:
            return pick.binding.draw(draft)
        context = draft.render_context
        parameters = {key: value.evaluate(names, context) for key, value in pick.varying.items()}
        return pick.binding.with_parameters(parameters)(draft)
    except GeneratorFailure as error:
        raise BrokenGenerator(pick.node, "generator-failed", str(error)) from error
    except ParameterError:
        # These picks leave the generator nothing to draw, as an empty list would.
        raise DeadEnd(pick.node) from None
    except TemplateError as error:
        raise AuthorError(pick.node, str(error)) from None


def _as_it_is_now(item: Json, state: DataState) -> Json:
    """A record of the start state with its changes, or None if deleted. Anything else as it is."""
    for table in state.tables.values() if isinstance(item, dict) else ():
        key = item.get(table.start.key)
        if isinstance(key, str | int) and table.start.by_key.get(key) == item:
            return table.get(key)
    return item


def _afresh(context: RenderContext) -> RenderContext:
    """Reset the work limits for a statement, so that no result depends on what was cached."""
    context.work = context.turns = 0
    return context


def _text_of(tag: Tag, names: Locals, context: RenderContext, seed: int) -> str | None:
    try:
        return tag.text(names, _afresh(context), seed).casefold()
    except TemplateError:
        return None
