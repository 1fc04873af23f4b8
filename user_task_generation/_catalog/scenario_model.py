"""The parts of a composition that only an app with data has, after checking."""

from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from msgspec import Struct

from .._files.node import Node
from .._templates.expression_json import ComputedValue
from .._templates.typed_template import TypedTemplate
from ..argument_value_generator._binding import Binding
from .statement_model import CheckStatement, LetStatement, ListStatement, PlacedExpression

if TYPE_CHECKING:
    from .composition_model import Composition

INTRODUCTIONS = "$introductions"
RESULTS = "results"
ANSWER = "answer"


class PlacedTemplate(NamedTuple):
    template: TypedTemplate
    node: Node


class ItemPick(Struct, frozen=True):
    """`pick` with `in`: one of the records or items that fit."""

    name: str
    source: PlacedExpression
    where: PlacedExpression | None
    node: Node


class ValuePick(Struct, frozen=True):
    """`pick` with `value_func`. `varying` has the parameters that earlier names decide."""

    name: str
    binding: Binding | None
    varying: dict[str, ComputedValue]
    node: Node


ScenarioStatement: TypeAlias = ItemPick | ValuePick | ListStatement | LetStatement | CheckStatement


class Scenario(Struct, frozen=True):
    """What a task is about, and how the user and a demonstration's agent word it.

    Attributes:
        sources: for each name that it binds, the names that its value is worked out from, itself
            included. A pick is its own only source.
        used: the names that the steps, the answer and `refuse_if` read.
        needed: the `value_func` picks behind those, which the user has to give.
        introductions: the ways in which the user may say who they are. One comes before the goal.
    """

    statements: tuple[ScenarioStatement, ...]
    sources: dict[str, frozenset[str]]
    used: frozenset[str]
    needed: frozenset[str]
    where: tuple[PlacedExpression, ...]
    goals: tuple[PlacedTemplate, ...]
    closings: tuple[PlacedTemplate, ...]
    refusal_closings: tuple[PlacedTemplate, ...]
    questions: dict[str, tuple[PlacedTemplate, ...]]
    introductions: tuple["Composition", ...]

    def sources_of(self, names: frozenset[str]) -> frozenset[str]:
        return sources_of(names, self.sources)


def sources_of(names: frozenset[str], sources: dict[str, frozenset[str]]) -> frozenset[str]:
    return frozenset().union(*(sources.get(name, ()) for name in names))


def names_bound(statement: ScenarioStatement) -> list[str]:
    if isinstance(statement, LetStatement):
        return [name for name, _ in statement.values]
    return [] if isinstance(statement, CheckStatement) else [statement.name]
