"""From Jinja's syntax tree to closures. Each closure takes the names, then the context."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import TypeAlias

from jinja2 import nodes

from .._core.problems import suggest
from .._core.task import Json
from .context import RenderContext
from .expression_filters import (
    DEFAULT_FILTERS,
    EXPRESSION_FILTERS,
    ONE_ITEM_FILTERS,
    find_filter,
    find_test,
)
from .expression_operators import ARITHMETIC, COMPARISONS, PRESENCE_TESTS, checked_number
from .expression_values import (
    ABSENT,
    RecordTable,
    as_integer,
    as_number,
    as_text,
    measured,
    member_of,
    no_member,
    wrong_type,
)
from .filters import PURE_FILTERS, Filter
from .limits import TemplateError
from .spelling import spelling
from .wording import word

Names: TypeAlias = Mapping[str, Json]
Closure: TypeAlias = Callable[[Names, RenderContext], Json]

# Where the name of a test or a filter stands among the arguments of one that applies it.
_APPLIES = {"select": 0, "reject": 0, "selectattr": 1, "rejectattr": 1, "map": 0}


def compile_node(node: nodes.Node) -> Closure:
    """Raises TemplateError for what an expression may not hold."""
    match node:
        case nodes.Const(value=value):
            if isinstance(value, int | float):
                checked_number(value)
            return lambda names, context: value
        case nodes.Name(name=name):
            return _name(name)
        case nodes.Getattr():
            return _field(node)
        case nodes.Getitem(arg=nodes.Slice() as cut):
            return _slice(compile_node(node.node), cut)
        case nodes.Getitem():
            return _item(node)
        case nodes.List() | nodes.Tuple():
            items = [compile_node(item) for item in node.items]
            return lambda names, context: [item(names, context) for item in items]
        case nodes.Dict():
            return _object(node)
        case nodes.BinExpr():
            return _binary(node.operator, compile_node(node.left), compile_node(node.right))
        case nodes.UnaryExpr():
            return _unary(node.operator, compile_node(node.node))
        case nodes.Concat():
            return _concatenation([compile_node(part) for part in node.nodes])
        case nodes.Compare():
            return _comparison(node)
        case nodes.CondExpr():
            return _conditional(node)
        case nodes.Filter():
            return _filter(node)
        case nodes.Test():
            return _test(node)
        case nodes.Call():
            return _range(node)
    raise _syntax_error("this can't be used in an expression")


def _syntax_error(message: str) -> TemplateError:
    return TemplateError(message, "template-syntax")


def _name(name: str) -> Closure:
    def read(names: Names, context: RenderContext) -> Json:
        try:
            return names[name]
        except KeyError:
            hint = suggest(name, names)
            hint = hint if "did you mean" in hint else '; test it with "is defined" first'
            raise TemplateError(f'"{name}" has no value here{hint}', "unknown-variable") from None

    return read


def _field(node: nodes.Getattr) -> Closure:
    owner, key, written = compile_node(node.node), node.attr, spelling(node.node)

    def read(names: Names, context: RenderContext) -> Json:
        value = owner(names, context)
        try:
            return value[key]
        except (KeyError, TypeError):
            raise no_member(written, value, key) from None

    if not isinstance(node.node, nodes.Name):
        return read
    name = node.node.name

    # `record.field` is most of what a search evaluates, so it saves a call.
    def read_directly(names: Names, context: RenderContext) -> Json:
        try:
            return names[name][key]
        except (KeyError, TypeError):
            return read(names, context)

    return read_directly


def _item(node: nodes.Getitem) -> Closure:
    owner, index, written = compile_node(node.node), compile_node(node.arg), spelling(node.node)

    def read(names: Names, context: RenderContext) -> Json:
        value, key = owner(names, context), index(names, context)
        found = member_of(value, key)
        if found is ABSENT:
            raise no_member(written, value, key)
        return found

    return read


def _slice(owner: Closure, cut: nodes.Slice) -> Closure:
    bounds = [compile_node(one or nodes.Const(None)) for one in (cut.start, cut.stop, cut.step)]

    def read(names: Names, context: RenderContext) -> Json:
        whole = owner(names, context)
        if isinstance(whole, RecordTable):
            whole = list(whole)
        if not isinstance(whole, list | str):
            raise wrong_type("a slice", "a list or text", whole)
        given = [bound(names, context) for bound in bounds]
        part = whole[slice(*(one if one is None else as_integer(one, "a slice") for one in given))]
        context.spend(len(part))
        return part

    return read


def _possibly_absent(node: nodes.Node | None) -> Closure:
    """As `compile_node`, but a missing name, field or item gives ABSENT. Other faults raise."""
    assert node is not None
    if isinstance(node, nodes.Name):
        name = node.name

        def read(names: Names, context: RenderContext) -> Json:
            try:
                return names[name]
            except KeyError:
                return ABSENT

        return read
    if isinstance(node, nodes.Getattr) or (
        isinstance(node, nodes.Getitem) and not isinstance(node.arg, nodes.Slice)
    ):
        owner = _possibly_absent(node.node)
        key = compile_node(nodes.Const(node.attr) if isinstance(node, nodes.Getattr) else node.arg)
        return lambda names, context: member_of(owner(names, context), key(names, context))
    if isinstance(node, nodes.Filter) and node.name in ONE_ITEM_FILTERS and node.node:
        source, apply = compile_node(node.node), _application(node, EXPRESSION_FILTERS[node.name])

        def one_item(names: Names, context: RenderContext) -> Json:
            items = source(names, context)
            is_empty = isinstance(items, list | str | RecordTable) and not items
            return ABSENT if is_empty else apply(items, names, context)

        return one_item
    return compile_node(node)


def _object(node: nodes.Dict) -> Closure:
    pairs = [(compile_node(pair.key), compile_node(pair.value)) for pair in node.items]
    return lambda names, context: {
        as_text(key(names, context), "a field's name"): value(names, context)
        for key, value in pairs
    }


def _binary(sign: str, left: Closure, right: Closure) -> Closure:
    if sign == "and":
        return lambda names, context: left(names, context) and right(names, context)
    if sign == "or":
        return lambda names, context: left(names, context) or right(names, context)
    apply = ARITHMETIC[sign]
    return lambda names, context: apply(context, left(names, context), right(names, context))


def _unary(sign: str, operand: Closure) -> Closure:
    if sign == "not":
        return lambda names, context: not operand(names, context)
    if sign == "-":
        return lambda names, context: 0 - as_number(operand(names, context), sign)
    return lambda names, context: as_number(operand(names, context), sign)


def _concatenation(parts: list[Closure]) -> Closure:
    def join(names: Names, context: RenderContext) -> str:
        words = [
            value if type(value := part(names, context)) is str else word(measured(context, value))
            for part in parts
        ]
        context.spend(sum(map(len, words)))
        return "".join(words)

    return join


def _comparison(node: nodes.Compare) -> Closure:
    first = compile_node(node.expr)
    links = [(COMPARISONS[link.op], compile_node(link.expr)) for link in node.ops]
    if len(links) == 1:
        [(holds, second)], [link] = links, node.ops
        if link.op == "eq" and isinstance(link.expr, nodes.Const):
            constant = link.expr.value
            return lambda names, context: first(names, context) == constant
        return lambda names, context: holds(context, first(names, context), second(names, context))

    def chain(names: Names, context: RenderContext) -> bool:
        left = first(names, context)
        for compare, operand in links:
            right = operand(names, context)
            if not compare(context, left, right):
                return False
            left = right
        return True

    return chain


def _conditional(node: nodes.CondExpr) -> Closure:
    if node.expr2 is None:
        raise _syntax_error('an "if" needs its "else", as in: a if test else b')
    test, then, otherwise = map(compile_node, (node.test, node.expr1, node.expr2))
    return lambda names, context: (then if test(names, context) else otherwise)(names, context)


def _filter(node: nodes.Filter) -> Closure:
    assert node.node is not None
    if node.name in DEFAULT_FILTERS:
        return _default(node)
    source, function = compile_node(node.node), find_filter(node.name)
    _check_applied_name(node)
    apply = _application(node, function)
    if not (node.args or node.kwargs):
        return lambda names, context: function(context, source(names, context))
    return lambda names, context: apply(source(names, context), names, context)


def _check_applied_name(node: nodes.Filter) -> None:
    if node.name in _APPLIES:
        for named in node.args[_APPLIES[node.name] :][:1]:
            if isinstance(named, nodes.Const) and named.value not in PRESENCE_TESTS:
                (find_filter if node.name == "map" else find_test)(named.value)


def _default(node: nodes.Filter) -> Closure:
    if len(node.args) not in (1, 2) or node.kwargs:
        raise _syntax_error("default takes the value to use, as in: note | default('')")
    source = _possibly_absent(node.node)
    fallback, if_false = map(compile_node, [*node.args, nodes.Const(False)][:2])

    def read(names: Names, context: RenderContext) -> Json:
        value = source(names, context)
        if value is ABSENT or (not value and if_false(names, context)):
            return fallback(names, context)
        return value

    return read


def _test(node: nodes.Test) -> Closure:
    if node.name in PRESENCE_TESTS:
        tested, absent = _possibly_absent(node.node), node.name == "undefined"
        return lambda names, context: (tested(names, context) is ABSENT) == absent
    source, apply = compile_node(node.node), _application(node, find_test(node.name))
    return lambda names, context: apply(source(names, context), names, context)


_signature = cache(inspect.signature)


def _application(
    node: nodes.Filter | nodes.Test, function: Filter
) -> Callable[[Json, Names, RenderContext], Json]:
    """A filter or a test with its arguments, which waits for its value."""
    if node.dyn_args or node.dyn_kwargs:
        raise _syntax_error(f"write out the arguments of {node.name}, with no * or **")
    given = [compile_node(argument) for argument in node.args]
    keywords = {str(one.key): compile_node(one.value) for one in node.kwargs}
    # A wording filter's signature has no context.
    leading = (
        [None] if isinstance(node, nodes.Filter) and node.name in PURE_FILTERS else [None, None]
    )
    try:
        _signature(function).bind(*leading, *given, **keywords)
    except TypeError as error:
        raise _syntax_error(f"{node.name}: {error}") from None
    if all(isinstance(one, nodes.Const) for one in node.args + [one.value for one in node.kwargs]):
        fixed = [one.as_const() for one in node.args]
        named = {str(one.key): one.value.as_const() for one in node.kwargs}
        return lambda value, names, context: function(context, value, *fixed, **named)
    return lambda value, names, context: function(
        context,
        value,
        *[argument(names, context) for argument in given],
        **{key: argument(names, context) for key, argument in keywords.items()},
    )


def _range(node: nodes.Call) -> Closure:
    called = node.node
    if isinstance(called, nodes.Getattr):
        instead = {"get": "x.field | default(...)", "strip": "x | trim", "count": "x | count_of(y)"}
        written = instead.get(called.attr, f"x | {called.attr}")
        raise _syntax_error(f"an expression calls no methods; write a filter, as in: {written}")
    if not (isinstance(called, nodes.Name) and called.name == "range"):
        raise _syntax_error("the only function is range; write a filter, as in: items | length")
    if len(node.args) not in (1, 2, 3) or node.kwargs or node.dyn_args or node.dyn_kwargs:
        raise _syntax_error("range takes an end, or a start, an end and perhaps a step")
    bounds = [compile_node(argument) for argument in node.args]

    def numbers(names: Names, context: RenderContext) -> list[int]:
        span = range(*(as_integer(bound(names, context), "range") for bound in bounds))
        context.spend(len(span[: context.limits.value + 1]))
        return list(span)

    return numbers
