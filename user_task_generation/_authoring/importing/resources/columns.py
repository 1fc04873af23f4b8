"""Choosing what each column holds."""

from ...._core.task import Json
from ...._templates.moments import parse_moment
from ..definition import Origin
from ..grammar import Action, singular
from ..schemas import ANNOTATIONS
from ..values import Field, field_of
from .labels import allowed, names_for
from .linking import is_id, same_name
from .lists import choices_of
from .model import EVERYTHING, Column, ColumnKind, Resource
from .replies import items_of, properties_of

_NAMED_OPTIONS, _SCOPE_OPTIONS, _MOST_CHOICES = 6, 3, 8


def describe_columns(resource: Resource) -> dict[str, str]:
    """Give each its kind and a source of values. Returns the doubts about them."""
    doubts = {}
    action = Action("create", ("create",), tuple(resource.noun.split()))
    for column in resource.columns.values():
        if column.target:
            column.kind = column.target.key.kind
        elif column is not resource.key:
            schema = _with_filter_choices(resource, column)
            field = _varied(column, schema, action)
            if "$defs" not in schema:
                column.value_func, column.samples = field.value_func, field.samples
            column.repeats = _repeated_parent(resource, column)
            if not column.repeats:
                _classify(resource, column)
            if field.doubt and column.kind in ("choice", "number", "text"):
                doubts[column.name] = field.doubt
    return doubts


def _varied(column: Column, schema: dict[str, Json], action: Action) -> Field:
    """Values that suit many records, where those for one call would not."""
    origin = Origin("body", column.name)
    field = field_of(column.name, schema, False, action, origin)
    bare = {key: one for key, one in schema.items() if key not in ANNOTATIONS}
    if "birth" in column.words and schema.get("format") == "date":
        bare = {"type": "string"}
        origin = Origin("body", "birthday")
    elif "".join(column.words[-1:]).endswith("phone") and _takes_only_digits(bare):
        bare["pattern"] = "^(202|312|415|617)55501[0-9]{2}$"
    elif field.samples[1:] != field.samples[:-1]:
        return field
    other = field_of(column.name, bare, False, action, origin)
    return other if other.samples else field


def _repeated_parent(resource: Resource, column: Column) -> Column | None:
    """An item under `/vaults/{id}` may also say `"vault": {"id": ...}`."""
    for scope in resource.scopes.values():
        parent = scope.target
        is_named = parent and column.spoken == parent.noun and "properties" in column.schema
        if (
            parent
            and is_named
            and allowed([{parent.key.name: parent.key.options[0]}], column.schema)
        ):
            return scope
    return None


def _takes_only_digits(schema: dict[str, Json]) -> bool:
    return allowed(["2025550142", "+1-202-555-0142"], schema) == ["2025550142"]


def _with_filter_choices(resource: Resource, column: Column) -> dict[str, Json]:
    """Where only a filter lists the statuses, records have those."""
    if column.schema.get("type") == "string" and "enum" not in column.schema:
        for given in (given for one in resource.having("list") for given in one.inputs):
            choices = [one for one in choices_of(given) if isinstance(one, str)]
            choices = [one for one in choices if one.lower() not in EVERYTHING]
            if choices and same_name(given.own_name, [column.name]):
                return column.schema | {"enum": choices}
    return column.schema


def _classify(resource: Resource, column: Column) -> None:
    samples, schema = column.samples, column.schema
    if samples and all(isinstance(one, list) for one in samples):
        column.is_list, schema = True, items_of(schema)
        samples = [item for one in samples for item in one]
    column.kind = _kind(samples, schema)
    distinct = [one for at, one in enumerate(samples) if one not in samples[:at]]
    if column in resource.scopes.values():
        column.options = distinct[:_SCOPE_OPTIONS]
    elif column.kind == "named":
        column.options = _named_objects(resource, column, schema, samples)
        column.kind = "named" if column.options else "other"
    elif column.kind == "flag":
        column.options = [False, True]
    elif column.kind == "choice":
        column.options = [one for one in schema["enum"] if one is not None]
    elif column.kind in ("text", "number") and is_id(column.name):
        column.kind = "other"
    elif column.kind == "text" and column.is_list and (listed := _listed(resource, column)):
        column.options = allowed(listed, schema)
    elif column.kind == "text" and len(distinct) <= _MOST_CHOICES and not column.is_list:
        column.options = distinct


def _kind(samples: list[Json], schema: dict[str, Json]) -> ColumnKind:
    types = {type(one) for one in samples}
    if types == {bool}:
        return "flag"
    if types == {dict}:
        parts = properties_of(schema)
        if "name" in parts and len(parts) <= 4 and parts["name"].get("type") == "string":
            return "named"
        values = [value for one in samples for value in one.values()]
        is_worded = parts and not any(map(is_id, parts))
        return "object" if is_worded and all(isinstance(one, str) for one in values) else "other"
    if not (types and types <= {int, float}) and types != {str}:
        return "other"
    if "enum" in schema:
        return "choice"
    if types != {str}:
        return "number"
    moments = [parse_moment(one) for one in samples]
    if not all(one and one.day for one in moments):
        return "text"
    if all(len(one) == len("2026-03-02") for one in samples):
        return "date"
    return "time" if all(one.endswith(":00Z") for one in samples) else "other"


def _listed(resource: Resource, column: Column) -> list[str]:
    noun = " ".join(map(singular, column.words))
    found = names_for(f"{resource.noun} {noun}") or names_for(noun)
    return found.names[:_NAMED_OPTIONS] if found else []


def _named_objects(
    resource: Resource, column: Column, schema: dict[str, Json], samples: list[Json]
) -> list[Json]:
    """A few objects that many records share, each with an id and a name of its own."""
    named = [one for one in samples if "name" in one]
    names = _listed(resource, column) or list(dict.fromkeys(one["name"] for one in named))
    kind = properties_of(schema).get("id", {}).get("type")
    objects = []
    for number, (name, sample) in enumerate(zip(names[:_NAMED_OPTIONS], named, strict=False), 1):
        own_id = {"id": number} if kind in ("integer", "number") else {}
        objects.append(sample | own_id | {"name": name})
    return allowed(objects, schema)
