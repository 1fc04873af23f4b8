"""What is known of a value before anything runs: enough to tell which fields it has.

None stands for a value of which nothing is known.
"""

from collections.abc import Iterable
from functools import reduce
from typing import Literal

from .._core.task import Json

_DEEPEST = 8


class Shape:
    """The kind of a value, and the shapes of its parts.

    Attributes:
        kind: an "object" has named fields, and a "map" has keys that vary. "nothing" is the shape
            of null and of the items of an empty list, which gives way to any other.
        fields: of an object.
        declared: the fields that the data file gives it, if it gives any. Statements may add more.
        item: of a list, a map or a table.
        row: of a short list whose items differ, such as a pair from `zip`.
        table, key: for a table's records, the table's name and its key field.
        is_open: whether an object may have fields other than those known.
    """

    __slots__ = ("declared", "fields", "is_open", "item", "key", "kind", "row", "table")

    def __init__(
        self,
        kind: Literal["nothing", "scalar", "object", "list", "map", "table"],
        item: "Shape | None" = None,
        fields: "dict[str, Shape | None] | None" = None,
    ) -> None:
        self.kind, self.item, self.fields = kind, item, fields or {}
        self.row: list[Shape | None] | None = None
        self.table: str | None = None
        self.key: str | None = None
        self.declared: tuple[str, ...] = ()
        self.is_open = False


NOTHING = Shape("nothing")
SCALAR = Shape("scalar")


def merge(one: Shape | None, other: Shape | None, depth: int = 0) -> Shape | None:
    """The shape of a value that may have either."""
    if one is other or other is NOTHING:
        return one
    if one is NOTHING:
        return other
    if one is None or other is None or one.kind != other.kind or depth > _DEEPEST:
        return None
    fields = {
        name: merge(one.fields.get(name, NOTHING), other.fields.get(name, NOTHING), depth + 1)
        for name in one.fields | other.fields
    }
    merged = Shape(one.kind, merge(one.item, other.item, depth + 1), fields)
    merged.is_open = one.is_open or other.is_open
    return merged


def merge_all(shapes: Iterable[Shape | None]) -> Shape | None:
    start: Shape | None = NOTHING
    return reduce(merge, shapes, start)


def item_of(shape: Shape | None) -> Shape | None:
    """The shape of a list's items, a table's records or an object's values."""
    if shape is not None and shape.kind == "object":
        return None if shape.is_open else merge_all(shape.fields.values())
    return shape and shape.item


def row_shape(row: list[Shape | None]) -> Shape:
    shape = Shape("list", merge_all(row))
    shape.row = row
    return shape


def shape_of_values(values: list[Json], depth: int = 0) -> Shape | None:
    """The shape that all these values fit."""
    present = [value for value in values if value is not None]
    if not present:
        return NOTHING
    if depth > _DEEPEST:
        return None
    if all(isinstance(value, dict) for value in present):
        columns: dict[str, list[Json]] = {}
        for value in present:
            for name, member in value.items():
                columns.setdefault(name, []).append(member)
        fields = {name: shape_of_values(column, depth + 1) for name, column in columns.items()}
        shape = Shape("object", fields=fields)
        shape.declared = tuple(fields)
        return shape
    if all(isinstance(value, list) for value in present):
        return Shape("list", shape_of_values([one for row in present for one in row], depth + 1))
    return None if any(isinstance(value, dict | list) for value in present) else SCALAR


def shape_of_schema(schema: Json, depth: int = 0) -> Shape | None:
    """The shape of an argument with this JSON Schema."""
    kind = schema.get("type") if isinstance(schema, dict) and depth <= _DEEPEST else None
    if kind in ("string", "integer", "number", "boolean"):
        return SCALAR
    if kind == "array":
        return Shape("list", shape_of_schema(schema.get("items"), depth + 1))
    if kind != "object" or not schema.get("properties"):
        return None
    fields = {name: shape_of_schema(one, depth + 1) for name, one in schema["properties"].items()}
    shape = Shape("object", fields=fields)
    further = ("additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref")
    shape.is_open = any(map(schema.get, further))
    return shape
