"""Expressions between a stored record and the API's forms of it.

A table stores a reference as a key, whether requests and replies have a key, a name or a copy.
"""

from collections.abc import Callable, Iterator

from ...._core.task import Json
from ..phrases import literal
from .model import Column, Derived, Resource
from .references import handles, is_copy
from .replies import ATTRIBUTES, has_attributes, items_of, properties_of
from .spelling import constant, member, object_of, values_of

# Gives the expression for a resource's table.
TableOf = Callable[[Resource], str]


def shown(resource: Resource, record: str, schema: dict[str, Json], table: TableOf) -> str:
    """The record, as a reply with that schema for it has it."""
    whole = record
    if hidden := [literal(one.name) for one in resource.columns.values() if one.is_hidden]:
        whole += f" | without({', '.join(hidden)})"
    if others := list(_worked_out(resource, record, table)):
        whole += f" | merge({object_of(others)})"
    if not has_attributes(schema):
        return whole
    key, kinds = resource.key.name, properties_of(schema).get("type", {}).get("enum")
    kind = constant(kinds[0] if kinds else resource.table)
    rest = f"{whole} | without({literal(key)})"
    return object_of([(key, member(record, key)), ("type", kind), (ATTRIBUTES, rest)])


def is_plain_key(column: Column, schema: dict[str, Json]) -> bool:
    """Whether a value of the schema holds the reference just as the table does."""
    target = column.target
    return not target or (not is_copy(schema) and handles(target, schema) == [target.key])


def in_form(column: Column, schema: dict[str, Json], stored: str, table: TableOf) -> str:
    """A column's stored value, in the form that the schema has."""
    if not column.target or is_plain_key(column, schema):
        return stored
    records = _referred_to(column, stored, table)
    return _formed(records, handles(column.target, schema), schema)


def given_handles(column: Column, schema: dict[str, Json], value: str) -> tuple[Column, str]:
    """The target's column by which a request names records, and a list of its values there."""
    assert column.target
    handle = handles(column.target, schema)[0]
    items = value if items_of(schema) else f"[{value}]"
    if is_copy(schema):
        items += f" | map(attribute={literal(handle.name)}, default=none)"
    return handle, items


def as_stored(column: Column, schema: dict[str, Json], value: str, table: TableOf) -> str:
    """The key or the keys that a request's value stands for."""
    if not column.target or is_plain_key(column, schema):
        return value
    handle, wanted = given_handles(column, schema, value)
    records = f"{table(column.target)} | selectattr({literal(handle.name)}, 'in', {wanted})"
    return values_of(records, column.target.key) + " | first" * (not column.is_list)


def _worked_out(resource: Resource, record: str, table: TableOf) -> Iterator[tuple[str, str]]:
    for column in resource.plain_columns:
        schema, stored = resource.properties.get(column.name, {}), member(record, column.name)
        if column.target and handles(column.target, schema) and not is_plain_key(column, schema):
            yield column.name, in_form(column, schema, stored, table)
    for name, one in resource.derived.items():
        if value := _derived(resource, one, record, table):
            yield name, value


def _derived(resource: Resource, field: Derived, record: str, table: TableOf) -> str:
    """Nothing, if its reference or its table was not kept."""
    owner, column, schema, part = field
    if not (column.target and owner.table):
        return ""
    if owner is not resource:
        test, key = "contains" if column.is_list else "eq", member(record, resource.key.name)
        records = f"{table(owner)} | selectattr({literal(column.name)}, '{test}', {key})"
        if not items_of(schema):
            return f"{records} | length"
        return _formed(records, handles(owner, schema), schema)
    target, parts = column.target, handles(column.target, schema)
    if part:
        parts = [one for one in target.columns.values() if one.name == part and not one.is_hidden]
    elif (items_of(schema) or schema).get("type") == "string":
        parts = [target.label or target.key]
    return _formed(_referred_to(column, member(record, column.name), table), parts, schema)


def _referred_to(column: Column, stored: str, table: TableOf) -> str:
    assert column.target
    key, test = literal(column.target.key.name), "in" if column.is_list else "eq"
    return f"{table(column.target)} | selectattr({key}, '{test}', {stored})"


def _formed(records: str, parts: list[Column], schema: dict[str, Json]) -> str:
    if not parts:
        return ""
    names = ", ".join(literal(one.name) for one in parts)
    each = f"{records} | map('only', {names})" if is_copy(schema) else values_of(records, parts[0])
    return each if items_of(schema) else f"{each} | first | default(none)"
