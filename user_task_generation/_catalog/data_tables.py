"""Parsing one table of a data file. `data_checks` then checks its names."""

from .._core.problems import suggest
from .._core.task import Json
from .._files.node import Node
from .._files.schema_check import members
from ..argument_value_generator._files import AssetFiles
from .data_model import FieldSpec, Recipe, TableSpec
from .model import ValueSource
from .statement_model import PlacedExpression
from .statements import loop_names, read_expression
from .value_sources import read_source

_SOURCES = ("value_func", "value", "key_of", "fields")
_RECIPE_KEYS = ("count", "for", "in", "where", "key")


def read_table(node: Node, files: AssetFiles) -> TableSpec:
    key, recipe = node.get("key", ""), _recipe(node, files, is_table=True)
    if not node.value.keys() & {"rows", "count", "for"}:
        message = 'a table needs "rows", or "count" with "fields"; "rows": [] starts it empty'
        node.error("missing-key", message, key=True)
    compare = {
        rules.key: frozenset(rule.value for rule in rules.children())
        for rules in node.each("compare")
    }
    invariants = (read_expression(one, self_is_record=True) for one in node.each("invariants"))
    rows = _rows(node, key) if key else ()
    return TableSpec(node.key, key, rows, recipe, compare, tuple(filter(None, invariants)), node)


def key_fault(record: dict[str, Json], key: str) -> str | None:
    """Why a record has no usable key; None if it has one."""
    if record.get(key) is None or record[key] == "":
        return f'it has no "{key}", which is the table\'s key'
    if type(record[key]) not in (str, int):
        return f'its key "{key}" must be text or a whole number'
    return None


def _rows(table: Node, key: str) -> tuple[dict[str, Json], ...]:
    rows: dict[Json, dict[str, Json]] = {}
    for row in table.each("rows"):
        if fault := key_fault(row.value, key):
            row.error("missing-key", f"a record of {table.key}: {fault}")
        elif row.value[key] in rows:
            message = f'another record of {table.key} has the {key} "{row.value[key]}"; change one'
            row.member(key).error("duplicate-key", message)
        else:
            rows[row.value[key]] = members(row.value)
    return tuple(rows.values())


def _expression(node: Node, key: str) -> PlacedExpression | None:
    if key not in node.value or node.is_faulty(key):
        return None
    return read_expression(node.member(key), may_draw=True, self_is_record=True)


def _recipe(node: Node, files: AssetFiles, *, is_table: bool) -> Recipe:
    fields: dict[str, FieldSpec] = {}
    for entry in node.each("fields"):
        if (name := entry.get("name")) in fields:
            message = f'there are two fields called "{name}"; rename or remove one'
            entry.member("name").error("duplicate-field", message)
        elif name is not None:
            fields[name] = _field(entry, fields, files, is_table)
    if ("for" in node.value) != ("in" in node.value):
        node.error("missing-key", '"for" and "in" go together; add the other', key=True)
    loop, key = node.child("for"), node.child("key")
    recipe = Recipe(
        fields=tuple(fields.values()),
        count=_count(node),
        names=loop_names(loop) if loop else (),
        source=_expression(node, "in"),
        where=_expression(node, "where"),
        key=key.value if key else None,
        node=node,
    )
    if key and recipe.is_repeated and recipe.count != (0, 0):
        field = fields.get(key.value)
        if field is None:
            hint = suggest(key.value, fields) or '; add "fields"'
            key.error("missing-key", f'no field draws the key "{key.value}"{hint}')
        elif field.deferred or not field.is_always_stored:
            message = 'the key needs a value, with no "if", "temporary" or "deferred"'
            field.node.error("missing-key", message)
    return recipe


def _count(node: Node) -> tuple[int, int] | PlacedExpression | None:
    count = node.get("count")
    if count is None or isinstance(count, str):
        return _expression(node, "count")
    bounds = [one.value for one in node.each("count")] if isinstance(count, list) else [count]
    return (int(min(bounds, default=0)), int(max(bounds, default=0)))


def _field(node: Node, earlier: dict[str, FieldSpec], files: AssetFiles, top: bool) -> FieldSpec:
    given = [key for key in _SOURCES if key in node.value]
    if len(given) > 1:
        message = f'a field has "{given[0]}" or "{given[1]}", not both; remove one'
        node.member(given[1]).error("bad-field", message, key=True)
    for key in () if "fields" in given else _RECIPE_KEYS:
        if key in node.value:
            node.member(key).error("bad-field", f'"{key}" goes with "fields"', key=True)
    if node.get("deferred") and not (top and given == ["value"] and not node.get("temporary")):
        message = '"deferred" is for a stored field of the table itself that has a "value"'
        node.member("deferred").error("bad-field", message, key=True)
    source: ValueSource | PlacedExpression | Recipe | Node | None
    if value_func := node.child("value_func"):
        drawn = [name for name, one in earlier.items() if one.source and not one.deferred]
        source = read_source(value_func, drawn, files)
    elif node.child("fields"):
        source = _recipe(node, files, is_table=False)
    else:
        source = node.child("key_of") or _expression(node, "value")
    return FieldSpec(
        name=node.value["name"],
        source=source,
        condition=_expression(node, "if"),
        type=node.get("type"),
        unique=node.get("unique", False),
        temporary=node.get("temporary", False),
        deferred=node.get("deferred", False),
        node=node,
    )
