"""Finding the items of a statement's `in` that fit its `where`, by an index where one can."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from jinja2 import nodes

from ..._core.task import Json
from ..._templates.context import RenderContext
from ..._templates.expression import EXPRESSION, UNUSED_RANDOM, Expression, names_in
from ..._templates.expression_compiler import Closure, compile_node
from ..._templates.expression_values import ABSENT, RecordTable, wrong_type
from ..._templates.limits import too_much
from .start import INDEXING_FAULTS, Record
from .tables import LiveTable

# The names that statements read and bind.
Locals: TypeAlias = dict[str, Json]


def count_steps(context: RenderContext, steps: int) -> None:
    context.turns += steps
    if context.turns > context.limits.turns:
        raise too_much(f"it takes over {context.limits.turns:,} steps")


def items_of(value: Json) -> Sequence[Json]:
    """A table's records, a list's items or an object's values."""
    if type(value) is list:
        return value
    if isinstance(value, RecordTable):
        return value.records()
    if isinstance(value, dict):
        return list(value.values())
    raise wrong_type('"in"', "a table, a list or an object", value)


def bind_loop_names(names: Locals, loop_names: tuple[str, ...], item: Json) -> None:
    if len(loop_names) == 1:
        names[loop_names[0]] = item
    elif isinstance(item, list) and len(item) == len(loop_names):
        names.update(zip(loop_names, item, strict=True))
    else:
        raise wrong_type(f'"{", ".join(loop_names)}"', f"lists of {len(loop_names)}", item)


class _Equality(NamedTuple):
    """A term of `where` that equates something of the item alone with something else."""

    index_name: str
    of_item: Closure
    other: Closure


class Search:
    """Raises TemplateError or one of EVALUATION_FAULTS, as `Expression.run` does.

    Over a table, a `where` such as `loan.member_id == member.id and ...` or
    `member.email | lower == email | lower` looks only at the records that an index gives.
    """

    def __init__(self, each: str, source: Expression, where: Expression | None = None) -> None:
        self._each, self._source = each, source.run
        self._where = where.run if where else None
        terms = list(_terms(where.tree)) if where and not where.draws else []
        self._equalities = [found for term in terms if (found := _equality(term, each))]
        self._index_suffices = len(terms) == 1

    def all(self, names: Locals, context: RenderContext, give: Closure | None = None) -> list[Json]:
        """The items that fit, in order, or what `give` makes of each. `names` is left as it was."""
        items, where = self._candidates(names, context)
        count_steps(context, len(items))
        if where is None and give is None:
            return list(items)
        each, found = self._each, []
        hidden = names.get(each, ABSENT)
        try:
            for item in items:
                names[each] = item
                if where is None or where(names, context):
                    found.append(item if give is None else give(names, context))
        finally:
            _restore(names, each, hidden)
        return found

    def first(self, names: Locals, context: RenderContext) -> Json:
        """The first item that fits, or ABSENT. `names` is left as it was."""
        items, where = self._candidates(names, context)
        each, tried = self._each, 0
        hidden = names.get(each, ABSENT)
        try:
            for item in items:
                names[each] = item
                tried += 1
                if where is None or where(names, context):
                    return item
            return ABSENT
        finally:
            _restore(names, each, hidden)
            count_steps(context, tried)

    def _candidates(
        self, names: Locals, context: RenderContext
    ) -> tuple[Sequence[Json], Closure | None]:
        """The items that may fit, and the test that is still to be made of them."""
        source = self._source(names, context)
        if type(source) is not LiveTable:
            return items_of(source), self._where
        fewest = None
        for index_name, of_item, other in self._equalities:
            try:
                value = other(names, context)
            except INDEXING_FAULTS:
                # An earlier term may guard this one. If not, the scan reports the fault.
                continue
            found = source.indexed(index_name, partial(self._value_of, of_item, context), value)
            if found is not None and (fewest is None or len(found) < len(fewest)):
                fewest = found
                if len(found) <= 1:
                    break
        if fewest is None:
            return source.records(), self._where
        return fewest, None if self._index_suffices else self._where

    def _value_of(self, of_item: Closure, context: RenderContext, record: Record) -> Json:
        # Not counted against the call, whose outcome must not depend on who built the index.
        own = RenderContext(random=UNUSED_RANDOM, now=context.now)
        own.limits = EXPRESSION
        return of_item({self._each: record}, own)


def _restore(names: Locals, name: str, hidden: Json) -> None:
    if hidden is ABSENT:
        names.pop(name, None)
    else:
        names[name] = hidden


def _terms(tree: nodes.Node) -> Iterator[nodes.Node]:
    if isinstance(tree, nodes.And):
        yield from _terms(tree.left)
        yield from _terms(tree.right)
    else:
        yield tree


def _equality(term: nodes.Node, each: str) -> _Equality | None:
    if isinstance(term, nodes.Compare) and [link.op for link in term.ops] == ["eq"]:
        sides = term.expr, term.ops[0].expr
        for own, other in (sides, sides[::-1]):
            if names_in(own) == {each} and each not in names_in(other):
                return _Equality(repr(own), compile_node(own), compile_node(other))
    return None
