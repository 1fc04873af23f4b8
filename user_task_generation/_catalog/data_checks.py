"""Checking the names and fields that tables and behaviors use, and working out their shapes."""

from collections.abc import Iterable, Mapping

from .._core.problems import suggest
from .._core.task import Json
from .._files.node import Node
from .data_model import DataModel, FieldSpec, Recipe, TableSpec
from .expression_checks import check_expression
from .model import Operation
from .shapes import NOTHING, SCALAR, Shape, item_of, merge, shape_of_schema, shape_of_values
from .statement_checks import StatementChecker, unpacked
from .statement_model import PlacedExpression

Shapes = dict[str, Shape | None]


def table_shapes(tables: Mapping[str, TableSpec], constants: Mapping[str, Json]) -> Shapes:
    """Check how each table is drawn, and give the shapes of the names that all expressions see."""
    everything = Shape("object")
    names: Shapes = {name: shape_of_values([value]) for name, value in constants.items()}
    names |= {"now": SCALAR, "today": SCALAR, "tables": everything}
    for name, table in tables.items():
        # While a table is drawn, it holds the records so far.
        names[name] = everything.fields[name] = shape = Shape("table")
        later = [other for other in tables if other not in names]
        shape.item = _record_shape(table, _recipe_shape(table.recipe, names, later))
    for name, table in tables.items():
        record = item_of(names[name])
        for field in table.recipe.fields:
            if record and field.deferred:
                record.fields[field.name] = _field_shape(field, names | {"self": record}, [])
    return names


def check_behaviors(data: DataModel, operations: Iterable[Operation]) -> None:
    """Check the operations, and then what depends on the fields that they add."""
    behaviors = [(one, one.behavior) for one in operations if one.behavior]
    for learning in (True, False):
        for operation, behavior in behaviors:
            arguments = {
                name: shape_of_schema(argument.schema)
                for name, argument in operation.arguments.items()
            }
            checker = StatementChecker(data.shapes | arguments, learning=learning)
            checker.check_all(behavior.statements)
            checker.expression(behavior.returns)
    for name, table in data.tables.items():
        record = item_of(data.shapes[name])
        for invariant in table.invariants:
            check_expression(invariant, data.shapes | {"self": record})
        for path in table.compare:
            _check_compared_path(table.node.member("compare", path), record, table.key)


def _record_shape(table: TableSpec, drawn: Shape) -> Shape:
    given = shape_of_values(list(table.rows)) or NOTHING
    for name, shape in given.fields.items():
        drawn.fields[name] = merge(drawn.fields.get(name, NOTHING), shape)
    drawn.declared = tuple(dict.fromkeys([table.key, *drawn.fields])) if drawn.fields else ()
    drawn.fields[table.key] = SCALAR
    drawn.table, drawn.key = table.name, table.key
    # A fault may hide a field, so none can be called unknown.
    at = table.node.at
    if any(pointer[: len(at)] == at for pointer in table.node.faulty):
        drawn.is_open, drawn.declared = True, ()
    return drawn


def _recipe_shape(recipe: Recipe, outer: Shapes, later: list[str]) -> Shape:
    """The shape of one object that the recipe draws."""
    names = dict(outer)
    if recipe.source:
        names |= unpacked(recipe.names, item_of(_check(recipe.source, names, later)))
    if isinstance(recipe.count, PlacedExpression):
        _check(recipe.count, names, later)
    so_far = Shape("object")
    names |= {"self": so_far} | ({"parent": names["self"]} if "self" in names else {})
    names |= {"index": SCALAR, "local_index": SCALAR} if recipe.is_repeated else {}
    for field in recipe.fields:
        if not field.deferred:
            so_far.fields[field.name] = _field_shape(field, names, later)
    if recipe.where:
        _check(recipe.where, names, later)
    kept = {one.name: so_far.fields.get(one.name) for one in recipe.fields if not one.temporary}
    shape = Shape("object", fields=kept)
    shape.declared = tuple(kept)
    return shape


def _field_shape(field: FieldSpec, names: Shapes, later: list[str]) -> Shape | None:
    if field.condition:
        _check(field.condition, names, later)
    source = field.source
    if isinstance(source, PlacedExpression):
        return _check(source, names, later)
    if isinstance(source, Recipe):
        shape = _recipe_shape(source, names, later)
        return Shape("map" if source.key else "list", shape) if source.is_repeated else shape
    if isinstance(source, Node):
        tables = (names["tables"] or NOTHING).fields
        if source.value in later:
            source.error("unknown-table", f'"{source.value}" comes later; move it up')
        elif source.value not in tables:
            hint = suggest(source.value, [*tables, *later])
            source.error("unknown-table", f'there is no table "{source.value}"{hint}')
        return SCALAR
    types = source.binding.types if source and source.binding else None
    return SCALAR if types and types.isdisjoint(("array", "object")) else None


def _check(placed: PlacedExpression, names: Shapes, later: list[str]) -> Shape | None:
    early = [name for name in later if name in placed.expression.names and name not in names]
    for name in early:
        message = f'the table "{name}" comes later; move it up, or mark this field "deferred"'
        placed.node.error("unknown-table", message)
    return check_expression(placed, names | dict.fromkeys(early))


def _check_compared_path(node: Node, record: Shape | None, key: str) -> None:
    if node.key == key:
        node.error("bad-value", "a key is always compared exactly; remove this", key=True)
    shape = record
    for part in node.key.split("."):
        while shape is not None and shape.kind == "list":
            shape = shape.item
        if shape is None or shape is NOTHING or shape.is_open:
            return
        if part == "*" or shape.kind == "map":
            shape = item_of(shape)
        elif part in shape.fields:
            shape = shape.fields[part]
        else:
            message = f'there is no field "{part}" here{suggest(part, shape.fields)}'
            # A table that has only its key may be filled by a Python behavior.
            report = node.error if len(shape.fields) > 1 or shape is not record else node.warning
            report("unknown-field", message, key=True)
            return
