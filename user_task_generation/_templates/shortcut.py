"""Rendering without Jinja, for a template of text and variables under filters with constants.

That is nearly every sentence, and Jinja would take thirty times as long over it.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

from jinja2 import nodes

from .._core.task import Json
from .context import RenderContext
from .filters import FILTERS, PURE_FILTERS, Filter
from .instrument import variable_of
from .limits import MAX_NESTING
from .wording import word

Quick: TypeAlias = Callable[[Mapping[str, Json]], str]


class _FormatField(NamedTuple):
    name: str | None
    constant: Json
    filters: tuple[tuple[str, list[Json]], ...]


class Shortcut:
    def __init__(self, pieces: list[str | _FormatField]) -> None:
        self._pieces = pieces
        self._slots = [piece for piece in pieces if isinstance(piece, _FormatField)]
        self._frame = "".join(_escaped(piece) or "%s" for piece in pieces)
        only = pieces[0] if len(pieces) == 1 else None
        self.lone = only.name if isinstance(only, _FormatField) and not only.filters else None

    def render(self, values: Mapping[str, Json], context: RenderContext) -> str:
        words = []
        for name, value, filters in self._slots:
            if name is not None:
                value = values[name]
            for filter_name, arguments in filters:
                value = context.bounded(FILTERS[filter_name](context, value, *arguments))
            words.append(word(value))
        return self._frame % tuple(words)

    def quick(self) -> Quick | None:
        """A function that renders strings and integers, if no context is needed for it."""
        if all(name and name.isidentifier() and not filters for name, _, filters in self._slots):
            return "".join(_escaped(one) or f"%({one[0]})s" for one in self._pieces).__mod__
        calls: list[tuple[str, Filter, list[Json]]] = []
        for name, _, filters in self._slots:
            [(filter_name, arguments), *more] = filters or [("string", [])]
            if name is None or more or filter_name not in PURE_FILTERS:
                return None
            calls.append((name, PURE_FILTERS[filter_name], arguments))
        frame = self._frame
        if len(calls) == 1:
            [(key, function, arguments)] = calls
            return lambda values: frame % function(values[key], *arguments)
        return lambda values: frame % tuple([f(values[key], *more) for key, f, more in calls])


def _escaped(piece: str | _FormatField) -> str:
    return piece.replace("%", "%%") if isinstance(piece, str) else ""


def shortcut(tree: nodes.Template) -> Shortcut | None:
    pieces: list[str | _FormatField] = []
    for statement in tree.body:
        if not isinstance(statement, nodes.Output):
            return None
        for node in statement.nodes:
            piece = node.data if isinstance(node, nodes.TemplateData) else _slot(node)
            if piece is None:
                return None
            if piece:
                pieces.append(piece)
    return Shortcut(pieces)


def _slot(node: nodes.Node | None) -> _FormatField | None:
    filters: list[tuple[str, list[Json]]] = []
    while isinstance(node, nodes.Filter) and len(filters) < MAX_NESTING:
        constants = _constants(node.args)
        if node.name not in FILTERS or constants is None:
            return None
        if node.kwargs or node.dyn_args or node.dyn_kwargs:
            return None
        filters.insert(0, (node.name, constants))
        node = node.node
    if isinstance(node, nodes.List) and (options := _constants(node.items)) is not None:
        return _FormatField(None, options, tuple(filters))
    name = variable_of(node) if node else None
    return None if name is None else _FormatField(name, None, tuple(filters))


def _constants(given: list[nodes.Expr]) -> list[Json] | None:
    constants = [node.value for node in given if isinstance(node, nodes.Const)]
    return constants if len(constants) == len(given) else None
