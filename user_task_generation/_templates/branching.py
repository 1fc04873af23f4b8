"""Rendering an instrumented template of `if`, `set` and our own filters, without compiling it.

Jinja takes as long to compile a template as to render it some hundred times, and validation
renders each only a few times. Closures over the syntax tree cost almost nothing to make.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from jinja2 import StrictUndefined, Undefined, nodes

from .._core.task import Json
from .context import RenderContext
from .sandbox import OWN_FILTERS, environment

_Locals: TypeAlias = dict[str, Json]
_Evaluate: TypeAlias = Callable[[RenderContext, _Locals], Json]
Pieces: TypeAlias = Callable[[RenderContext, _Locals], Iterator[str]]

_COMPARISONS: dict[str, Callable[[Json, Json], Json]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "lteq": operator.le,
    "gt": operator.gt,
    "gteq": operator.ge,
    "in": lambda item, holder: item in holder,
    "notin": lambda item, holder: item not in holder,
}


class _NeedsJinja(Exception):
    """The template has a loop, arithmetic, a call or one of Jinja's own filters."""


def branching(tree: nodes.Template) -> Pieces | None:
    """A function that yields the text in pieces, as Jinja would; None if it takes Jinja."""
    try:
        return _block(tree.body)
    except _NeedsJinja:
        return None


def _block(body: Sequence[nodes.Node]) -> Pieces:
    statements = [_statement(node) for node in body]

    def run(context: RenderContext, names: _Locals) -> Iterator[str]:
        for statement in statements:
            yield from statement(context, names)

    return statements[0] if len(statements) == 1 else run


def _statement(node: nodes.Node) -> Pieces:
    match node:
        case nodes.Output():
            parts = [_expression(one) for one in node.nodes]
            return lambda context, names: (part(context, names) for part in parts)
        case nodes.If():
            branches = [(_expression(one.test), _block(one.body)) for one in (node, *node.elif_)]
            otherwise = _block(node.else_)

            def choose(context: RenderContext, names: _Locals) -> Iterator[str]:
                for test, block in branches:
                    if test(context, names):
                        return block(context, names)
                return otherwise(context, names)

            return choose
        case nodes.Assign(target=nodes.Name(name=name)) if name not in ("self", "loop", "range"):
            value = _expression(node.node)

            def assign(context: RenderContext, names: _Locals) -> Iterator[str]:
                names[name] = value(context, names)
                return iter(())

            return assign
    raise _NeedsJinja


def _expression(node: nodes.Node | None) -> _Evaluate:
    match node:
        case nodes.Const(value=constant) | nodes.TemplateData(data=constant):
            return lambda context, names: constant
        case nodes.Filter(kwargs=[], dyn_args=None, dyn_kwargs=None) if node.name in OWN_FILTERS:
            return _filter(node)
        case nodes.Test(name="defined" | "undefined", args=[], kwargs=[]):
            value, wanted = _expression(node.node), node.name == "undefined"
            return lambda context, names: isinstance(value(context, names), Undefined) is wanted
        case nodes.CondExpr():
            test, yes, no = map(_expression, (node.test, node.expr1, node.expr2))
            return lambda context, names: (yes if test(context, names) else no)(context, names)
        case nodes.And():
            left, right = _expression(node.left), _expression(node.right)
            return lambda context, names: left(context, names) and right(context, names)
        case nodes.Or():
            left, right = _expression(node.left), _expression(node.right)
            return lambda context, names: left(context, names) or right(context, names)
        case nodes.Not():
            value = _expression(node.node)
            return lambda context, names: not value(context, names)
        case nodes.Name(name=name):
            return lambda context, names: names.get(name, StrictUndefined(name=name))
        case nodes.Compare(ops=[operand]):
            return _applied(_COMPARISONS[operand.op], node.expr, operand.expr)
        case nodes.Getitem():
            return _applied(environment(False).getitem, node.node, node.arg)
        case nodes.Getattr():
            return _applied(environment(False).getattr, node.node, nodes.Const(node.attr))
        case nodes.List():
            return _applied(lambda *items: list(items), *node.items)
    raise _NeedsJinja


def _filter(node: nodes.Filter) -> _Evaluate:
    function, value = OWN_FILTERS[node.name], _expression(node.node)
    constants = [one.value for one in node.args if isinstance(one, nodes.Const)]
    if len(constants) == len(node.args):
        return lambda context, names: function(context, value(context, names), *constants)
    given = [value, *map(_expression, node.args)]
    return lambda context, names: function(context, *[one(context, names) for one in given])


def _applied(function: Callable[..., Json], *operands: nodes.Node) -> _Evaluate:
    given = [_expression(one) for one in operands]
    return lambda context, names: function(*[one(context, names) for one in given])
