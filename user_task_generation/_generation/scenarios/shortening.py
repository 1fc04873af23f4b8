"""Finding where a goal rounds a `value_func` pick, or cuts a part out of it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from jinja2 import nodes

from ..._catalog.scenario_model import Scenario
from ..._catalog.statement_model import LetStatement, ListStatement
from ..._runtime.data.search import Locals
from ..._templates.context import RenderContext
from ..._templates.expression import Expression, names_in, walk
from ..._templates.limits import TemplateError
from .picking import StatedValue

_ROUNDS = frozenset(["ceil", "decimals", "floor", "int", "round"])
_CUTS = frozenset(["first", "last", "min", "max", "hour"])
_NAMES_A_DAY = frozenset(["weekday", "day"])


class Shortening(NamedTuple):
    """What a goal did to one drawn value. `texts` are the values that it printed, in lower case."""

    loses_detail: bool
    names_a_day: bool
    texts: Sequence[str]


class _Operation(NamedTuple):
    """One that may lose detail. `kept` tests that it didn't; None if it is taken always to."""

    names: frozenset[str]
    kept: Expression | None = None
    names_a_day: bool = False


class GoalShortenings:
    """The operations of one goal that may lose detail, and those of the `let`s that it reads."""

    def __init__(self, scenario: Scenario, goal: int) -> None:
        self._scenario, template = scenario, scenario.goals[goal].template
        expressions = [one for one, _ in template.expressions()]
        read = scenario.sources_of(template.variables)
        for one in scenario.statements:
            if isinstance(one, LetStatement):
                expressions += [value.expression for name, value in one.values if name in read]
            elif isinstance(one, ListStatement) and one.give and one.name in read:
                expressions.append(one.give.expression)
        self._operations = [one for expression in expressions for one in _operations(expression)]

    def of(
        self, name: str, names: Locals, stated: Sequence[StatedValue], context: RenderContext
    ) -> Shortening:
        # A withheld value may be worded as another goal prints it.
        found = self._operations + [one for tag, _ in stated for one in _operations(tag.expression)]
        # A name that is not among `names` is a loop's or a `set`'s, and may come from any pick.
        mine = [
            one
            for one in found
            if name in self._scenario.sources_of(one.names) or not one.names <= names.keys()
        ]
        loses_detail = any(
            not one.names_a_day and not _is_kept(one, names, context) for one in mine
        ) and not any(name in _declared(one.tag.expression) for one in stated)
        texts = [one.text.strip('"“”') for one in stated] if loses_detail else []
        return Shortening(loses_detail, any(one.names_a_day for one in mine), texts)


@lru_cache(maxsize=4096)
def _operations(expression: Expression) -> tuple[_Operation, ...]:
    return tuple(one for node in walk(expression.tree) for one in _operation(node))


def _operation(node: nodes.Node) -> Iterator[_Operation]:
    if isinstance(node, nodes.FloorDiv):
        yield _rounding(nodes.Div(node.left, node.right), node)
    elif isinstance(node, nodes.Getitem):
        if not (isinstance(node.arg, nodes.Const) and isinstance(node.arg.value, str)):
            yield _Operation(names_in(node.node))
    elif isinstance(node, nodes.Filter) and node.node is not None:
        if node.name in _ROUNDS:
            name = "round" if node.name == "decimals" else node.name
            places = node.args or [one.value for one in node.kwargs] or [nodes.Const(2)]
            rounded = nodes.Filter(node.node, name, places, [], None, None)
            yield _rounding(node.node, node if name == node.name else rounded)
        elif node.name in _CUTS | _NAMES_A_DAY:
            yield _Operation(names_in(node.node), names_a_day=node.name in _NAMES_A_DAY)


def _rounding(before: nodes.Expr, after: nodes.Expr) -> _Operation:
    test = nodes.Compare(before, [nodes.Operand("eq", after)])
    return _Operation(names_in(before), Expression("", may_draw=True, parsed=test))


def _is_kept(operation: _Operation, names: Locals, context: RenderContext) -> bool:
    try:
        return bool(operation.kept and operation.kept.evaluate(names, context))
    except TemplateError:
        return False


@lru_cache(maxsize=4096)
def _declared(expression: Expression) -> frozenset[str]:
    """The names that the author says a reader can work out, with `gives`."""
    return frozenset(
        name
        for node in walk(expression.tree)
        if isinstance(node, nodes.Filter) and node.name == "gives"
        for argument in node.args
        for name in names_in(argument)
    )
