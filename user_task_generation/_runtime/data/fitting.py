"""Whether a user's records fit an app, judged by what the app's own records are like."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._catalog.data_model import DataModel, FieldSpec, Recipe, TableSpec
from ..._catalog.data_tables import key_fault
from ..._catalog.user_data import FieldFacts
from ..._core.problems import suggest
from ..._core.task import Json, json_type
from ..._files.node import Node
from ..._templates.expression_values import describe
from ..._templates.moments import parse_moment
from .start import Record

_MOMENTS = {(True, False): "date", (True, True): "datetime", (False, True): "time"}
_WANTED = {
    "array": "a list",
    "boolean": "true or false",
    "date": "a date such as 2026-03-02",
    "datetime": "a date and time such as 2026-03-02T09:30",
    "integer": "a number such as 1234.5",
    "number": "a number such as 1234.5",
    "object": "an object",
    "string": "text",
    "time": "a time such as 09:30",
}


class Misfit(NamedTuple):
    """A fault in the record at `position` of a table."""

    table: str
    position: int
    field: str | None
    code: str
    message: str


def table_facts(table: TableSpec, records: Sequence[Record]) -> dict[str, FieldFacts]:
    facts = _facts(table.recipe.fields, records)
    if table.recipe.is_repeated or not table.rows:
        return facts
    # A table of fixed rows has no declared rule for which fields a record must have.
    always = set.intersection(*map(set, table.rows))
    return {name: one._replace(required=name in always) for name, one in facts.items()}


def _facts(fields: Sequence[FieldSpec], objects: Sequence[Record]) -> dict[str, FieldFacts]:
    declared = {field.name: field for field in fields if not field.temporary}
    facts = {}
    for name in dict.fromkeys([*declared, *(name for one in objects for name in one)]):
        field, values = declared.get(name), [one[name] for one in objects if name in one]
        kinds = set(map(_kind, values))
        if field and field.type:
            kinds = {field.type} | (kinds & {"null"})
        inner = {}
        if field and isinstance(field.source, Recipe) and not field.source.key:
            parts = [part for value in values for part in _objects_in(value)]
            inner = _facts(field.source.fields, parts)
        elif kinds == {"object"} and len({tuple(value) for value in values}) == 1:
            inner = _facts((), values)
        required = bool(field and field.is_always_stored) and len(values) == len(objects)
        facts[name] = FieldFacts(frozenset(kinds), required, inner)
    return facts


def _kind(value: Json) -> str:
    moment = (
        parse_moment(value) if isinstance(value, str) and ("-" in value or ":" in value) else None
    )
    return (
        _MOMENTS[moment.day is not None, moment.minute is not None] if moment else json_type(value)
    )


def _objects_in(value: Json) -> list[Record]:
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]


def misfits(
    data: DataModel,
    records: Mapping[str, Sequence[Record]],
    facts: Mapping[str, dict[str, FieldFacts]],
) -> Iterator[Misfit]:
    """Each missing or repeated key, missing or mistyped field, and reference that leads nowhere."""
    keys: dict[str, set[Json]] = {}
    for name, table in data.tables.items():
        seen = keys[name] = set()
        for position, record in enumerate(records[name]):
            if fault := key_fault(record, table.key):
                message = f"record {position + 1} of {name}: {fault}"
                yield Misfit(name, position, table.key, "missing-key", message)
                continue
            key = record[table.key]
            if key in seen:
                message = f'{name} {key}: another record has this "{table.key}"; change one'
                yield Misfit(name, position, table.key, "duplicate-key", message)
            seen.add(key)
            for field, fault in _field_faults(record, facts[name], ""):
                message = f'{name} {key}: "{field}" {fault}'
                yield Misfit(name, position, field, "bad-record", message)
    for name, table in data.tables.items():
        links = {
            one.name: one.source for one in table.recipe.fields if isinstance(one.source, Node)
        }
        for position, record in enumerate(records[name]):
            for field, target in links.items():
                value = record.get(field)
                if type(value) in (str, int) and value != "" and value not in keys[target.value]:
                    fault = f'"{field}" is {describe(value)}, which is no key of {target.value}'
                    message = f"{name} {record.get(table.key)}: {fault}"
                    yield Misfit(name, position, field, "bad-record", message)


def _field_faults(
    record: Record, facts: Mapping[str, FieldFacts], prefix: str
) -> Iterator[tuple[str, str]]:
    for name, (kinds, required, inner) in facts.items():
        value = record.get(name)
        if value is None:
            if required and not (name in record and (not kinds or "null" in kinds)):
                near = suggest(name, record.keys() - facts.keys())
                hint = (
                    f"; is it {near.removeprefix('; did you mean ')}" if "did you" in near else ""
                )
                yield prefix + name, f"has no value{hint}"
        elif not _fits(value, kinds):
            wanted = " or ".join(sorted({_WANTED[kind] for kind in kinds - {"null"}}))
            yield prefix + name, f"must be {wanted}, not {describe(value)}"
        elif inner:
            for part in _objects_in(value):
                yield from _field_faults(part, inner, f"{prefix}{name}.")


def _fits(value: Json, kinds: frozenset[str]) -> bool:
    kind = json_type(value)
    if kind in kinds or kinds <= {"null"}:
        return True
    return not kinds.isdisjoint(
        ("integer", "number") if kind in ("integer", "number") else [_kind(value)]
    )
