"""Reading a `scenario`: the statements that draw what a task is about."""

from collections.abc import Mapping

from .._core.problems import suggest
from .._files.node import Node
from .._files.schema_check import members
from .._templates.expression import Expression
from .._templates.expression_json import ComputedValue, TemplatePart
from .._templates.limits import TemplateError
from ..argument_value_generator._files import AssetFiles
from ..argument_value_generator._plugins import find_generator
from .expression_checks import ExpressionChecker, check_template
from .scenario_model import (
    ANSWER,
    RESULTS,
    ItemPick,
    ScenarioStatement,
    ValuePick,
    sources_of,
)
from .shapes import Shape
from .statement_checks import StatementChecker
from .statement_model import CheckStatement, FaultyStatement, LetStatement, ListStatement
from .statements import StatementReader, check_name, read_expression
from .value_sources import bind, read_source

_KINDS = ("pick", "list", "let", "check")
_PICK_KEYS = ("pick", "in", "where", "value_func")


class ScenarioReader:
    """Reads and checks one composition's statements.

    Args:
        shapes: of the names that every expression of the app sees.
        given: those of the names that an introduction binds.

    Attributes:
        shapes: of all the names so far.
        sources: as in `Scenario`.
    """

    def __init__(
        self,
        listed: list[Node],
        shapes: Mapping[str, Shape | None],
        given: Mapping[str, Shape | None],
        files: AssetFiles,
    ) -> None:
        self._checker, self._given, self._files = (
            StatementChecker({**shapes, **given}),
            given,
            files,
        )
        self._reader = StatementReader(needs_else=False)
        self.sources: dict[str, frozenset[str]] = {}
        self.statements = tuple(filter(None, map(self._read, listed)))

    @property
    def shapes(self) -> dict[str, Shape | None]:
        return self._checker.names

    def _read(self, node: Node) -> ScenarioStatement | None:
        keys = members(node.value)
        if "pick" in keys:
            return self._pick(node)
        if not keys.keys() & set(_KINDS):
            hint = suggest(next(iter(keys), ""), _KINDS)
            node.error("bad-statement", f"a scenario has only pick, list, let and check{hint}")
            self._checker.check(FaultyStatement(tuple(str(one) for one in keys.values())[:1]))
            return None
        statement = self._reader.read(node)
        self._checker.check(statement)
        if isinstance(statement, LetStatement):
            for name, value in statement.values:
                self._bind(name, value.node, value.expression.names)
        elif isinstance(statement, ListStatement):
            parts = filter(None, (statement.source, statement.where, statement.give))
            used = frozenset().union(*(part.expression.names for part in parts))
            self._bind(statement.name, node.member("list"), used - {statement.each})
        return (
            statement
            if isinstance(statement, LetStatement | ListStatement | CheckStatement)
            else None
        )

    def _bind(self, name: str, node: Node, used: frozenset[str] = frozenset()) -> None:
        if name in self.sources or name in self._given:
            whose = "an introduction" if name in self._given else "an earlier statement"
            node.error(
                "duplicate-name", f'{whose} already gives "{name}"; use that, or rename this'
            )
        elif name in (RESULTS, ANSWER):
            node.error("bad-name", f'"{name}" has a meaning in a composition; choose another name')
        self.sources[name] = sources_of(used, self.sources) | {name}

    def _pick(self, node: Node) -> ItemPick | ValuePick | None:
        keys, named = members(node.value), node.child("pick")
        for key in keys.keys() - set(_PICK_KEYS):
            message = f'"pick" takes no "{key}"{suggest(key, _PICK_KEYS)}'
            node.member(key).error("bad-statement", message, key=True)
        if named is None or not check_name(named.value, named):
            return None
        pick: ItemPick | ValuePick | None = None
        if ("in" in keys) == ("value_func" in keys) or ("where" in keys and "in" not in keys):
            message = '"pick" takes either "in", perhaps with "where", or "value_func"'
            node.error("bad-statement", message)
        elif "in" in keys and not any(map(node.is_faulty, keys)):
            pick = self._item_pick(named.value, node)
        elif value_func := node.child("value_func"):
            pick = self._value_pick(named.value, value_func)
        if not isinstance(pick, ItemPick):
            self.shapes[named.value] = None
        self._bind(named.value, named)
        return pick

    def _item_pick(self, name: str, node: Node) -> ItemPick | None:
        source = read_expression(node.member("in"))
        where = read_expression(node.member("where")) if "where" in node.value else None
        self.shapes[name] = source and self._checker.items(source)
        self._checker.expression(where)
        return ItemPick(name, source, where, node) if source else None

    def _value_pick(self, name: str, node: Node) -> ValuePick | None:
        given = members(node.get("arguments", {}))
        places = {key: node.member("arguments", key) for key in given}
        varying = {}
        for key, place in places.items():
            try:
                value = ComputedValue(place.value)
            except TemplateError as error:
                place.error(error.code, str(error))
                return None
            if value.parts:
                varying[key] = value
                check_computed(value, place, self.shapes)
        generator = node.get("name", "")
        if not varying or find_generator(generator) is None:
            return ValuePick(name, read_source(node, (), self._files).binding, {}, node)
        fixed = {key: value for key, value in given.items() if key not in varying}
        return ValuePick(
            name, bind(generator, fixed, varying, self._files, places, node), varying, node
        )


def check_computed(part: object, node: Node, shapes: Mapping[str, Shape | None]) -> Shape | None:
    """Report the unknown names and fields in a mapping or a parameter, and give its shape."""
    if isinstance(part, Expression):
        return ExpressionChecker(shapes, node).shape(part.tree)
    if isinstance(part, TemplatePart):
        check_template(part.template, node, shapes)
    elif isinstance(part, ComputedValue):
        for at, inner in part.parts.items():
            check_computed(inner, node.member(*at), shapes)
    return None
