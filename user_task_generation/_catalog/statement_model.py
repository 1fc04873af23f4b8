"""The statements of a behavior, after parsing. Each part keeps its place in its file."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from .._files.node import Node
from .._templates.expression import Expression
from .._templates.template import Template


class PlacedExpression(NamedTuple):
    expression: Expression
    node: Node


class RefusalText(NamedTuple):
    template: Template
    node: Node


class FindStatement(Struct, frozen=True):
    name: str
    source: PlacedExpression
    key: PlacedExpression | None
    where: PlacedExpression | None
    refusal: RefusalText | None


class ListStatement(Struct, frozen=True):
    name: str
    each: str
    source: PlacedExpression
    where: PlacedExpression | None
    give: PlacedExpression | None


class CheckStatement(Struct, frozen=True):
    test: PlacedExpression
    refusal: RefusalText | None


class LetStatement(Struct, frozen=True):
    values: tuple[tuple[str, PlacedExpression], ...]


class WriteStatement(Struct, frozen=True):
    """`set`, or `append`: pairs of a target and a value."""

    appends: bool
    writes: tuple[tuple[PlacedExpression, PlacedExpression], ...]


class InsertStatement(Struct, frozen=True):
    record: PlacedExpression
    table: Node
    name: str | None


class DeleteStatement(Struct, frozen=True):
    value: PlacedExpression
    source: PlacedExpression


class IfStatement(Struct, frozen=True):
    test: PlacedExpression
    then: "Statements"
    otherwise: "Statements"


class ForStatement(Struct, frozen=True):
    names: tuple[str, ...]
    source: PlacedExpression
    body: "Statements"


class RunStatement(Struct, frozen=True):
    """Every `run` of one block holds the same `body`."""

    body: "Statements"
    node: Node


class FaultyStatement(Struct, frozen=True):
    """One whose fault has been reported. `names` are those that it was meant to bind."""

    names: tuple[str, ...]


Statement: TypeAlias = (
    FindStatement
    | ListStatement
    | CheckStatement
    | LetStatement
    | WriteStatement
    | InsertStatement
    | DeleteStatement
    | IfStatement
    | ForStatement
    | RunStatement
    | FaultyStatement
)
Statements: TypeAlias = tuple[Statement, ...]


class Behavior(Struct, frozen=True):
    """What an operation does. `function` names a Python function, in place of statements."""

    statements: Statements
    function: str | None
    returns: PlacedExpression | None


def nested_statements(
    statements: Iterable[Statement], seen: set[int] | None = None
) -> Iterator[Statement]:
    """The statements and all inside them. A block's come once, however often it is run."""
    seen = set() if seen is None else seen
    for statement in statements:
        yield statement
        if isinstance(statement, IfStatement):
            yield from nested_statements((*statement.then, *statement.otherwise), seen)
        elif isinstance(statement, ForStatement | RunStatement) and id(statement.body) not in seen:
            seen.add(id(statement.body))
            yield from nested_statements(statement.body, seen)


def changes_data(statements: Statements) -> bool:
    writes = WriteStatement | InsertStatement | DeleteStatement
    return any(isinstance(statement, writes) for statement in nested_statements(statements))
