"""An app's data file after checking. Each part keeps its place in its file."""

from datetime import datetime

from msgspec import Struct

from .._core.task import Json
from .._files.node import Node
from .model import ValueSource
from .shapes import Shape
from .statement_model import PlacedExpression


class Recipe(Struct, frozen=True):
    """How to draw the records of a table, or the objects inside a field.

    `count` of them are drawn for each item of `source`, which `names` then stand for. With
    neither, it is one object in a field, and no record in a table.
    """

    fields: tuple["FieldSpec", ...]
    count: tuple[int, int] | PlacedExpression | None
    names: tuple[str, ...]
    source: PlacedExpression | None
    where: PlacedExpression | None
    key: str | None
    node: Node

    @property
    def is_repeated(self) -> bool:
        return self.count is not None or self.source is not None


class FieldSpec(Struct, frozen=True):
    """`source` is None for a field that is only declared, and a Node for `key_of`."""

    name: str
    source: ValueSource | PlacedExpression | Recipe | Node | None
    condition: PlacedExpression | None
    type: str | None
    unique: bool
    temporary: bool
    deferred: bool
    node: Node

    @property
    def is_always_stored(self) -> bool:
        return self.source is not None and self.condition is None and not self.temporary


class TableSpec(Struct, frozen=True):
    """`compare` has the rules for each dotted path."""

    name: str
    key: str
    rows: tuple[dict[str, Json], ...]
    recipe: Recipe
    compare: dict[str, frozenset[str]]
    invariants: tuple[PlacedExpression, ...]
    node: Node


class DataModel(Struct, frozen=True):
    """The data of an app, with that of the apps that it joins.

    Attributes:
        now: the app's default clock, if it has one.
        tables: in the order in which they are drawn.
        shapes: what is known of each name that every expression sees, for an ExpressionChecker.
        sound: whether the tables can be drawn, since none has a fault.
    """

    policy: str
    now: datetime | None
    tables: dict[str, TableSpec]
    constants: dict[str, Json]
    shapes: dict[str, Shape | None]
    sound: bool
