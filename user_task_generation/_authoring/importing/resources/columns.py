"""Choosing what each column holds."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ...._core.task import Json
from ...._templates.moments import parse_moment
from ....argument_value_generator._schema_kinds import Hint, string_kind
from ..definition import Origin
from ..grammar import Action, singular
from ..schemas import ANNOTATIONS
from ..values import NOTHING_SAID, Field, draws, field_of
from .labels import allowed, is_prose, name_list, names_for
from .lists import choices_of
from .model import EVERYTHING, Column, ColumnKind, Resource
from .replies import items_of, properties_of
from .scales import scaled
from .spelling import is_id, same_name

_NAMED_OPTIONS, _SCOPE_OPTIONS, _MOST_CHOICES = 6, 3, 8
_AMOUNTS = 40
_USUAL_CODE, _LONGEST_CODE = 3, 12
RANGE_ENDS = {"start": "end", "starts": "ends", "from": "to", "min": "max"}
_CLOCK = re.compile(r"\d\d:\d\d(:\d\dZ?)?")
_IN_A_LINE = ("choice", "flag", "number", "text")
# A number that is called by one of these is the id of one.
_NUMBERED = ("person", "username", "company", "category")


def describe_columns(resource: Resource, examples: Mapping[str, Sequence[float]]) -> dict[str, str]:
    """Give each its kind and a source of values. Returns the doubts about them.

    `examples` has the numbers in the file's examples, by property name.
    """
    doubts = {}
    action = Action("create", ("create",), tuple(resource.noun.split()))
    for column in resource.columns.values():
        if column.line:
            describe_columns(column.line, examples)
            if not all(one.target or one.kind in _IN_A_LINE for one in column.parts):
                column.line = None
        if column.target:
            column.kind = column.target.key.kind
        elif column is not resource.key:
            schema = _with_filter_choices(resource, column)
            field = _varied(resource, column, schema, action)
            field = scaled(field, examples.get(column.name, ()))
            is_undescribed = _is_undescribed(field)
            field = _as_filler(field, action) if is_undescribed else field
            if "$defs" not in schema:
                column.value_func, column.samples = field.value_func, field.samples
            column.repeats = _repeated_parent(resource, column)
            if not column.repeats:
                _classify(resource, column)
            if column.kind == "named" and not any(one.target for one in column.parts):
                column.line = None
            if field.doubt and column.kind in ("choice", "number", "text"):
                doubts[column.name] = field.doubt
            column.is_vague = (column.kind == "text" and is_undescribed) or _is_timestamp(field)
    return doubts


def _is_undescribed(field: Field) -> bool:
    """A limit on its length says nothing of what it holds."""
    has_form = field.schema.keys() & {"pattern", "format", "examples", "items"}
    is_unknown = not (has_form or field.doubt or string_kind(Hint(field.name, field.description)))
    is_free_text = field.schema.get("type") == "string" and "enum" not in field.schema
    return (is_free_text and is_unknown) or field.doubt == NOTHING_SAID


def _is_timestamp(field: Field) -> bool:
    """A date that is sent as a number, in a unit that nothing states."""
    is_guessed = field.schema.get("type") in ("integer", "number") and bool(field.doubt)
    return is_guessed and string_kind(Hint(field.name)) in ("date", "date-time")


def _as_filler(field: Field, action: Action) -> Field:
    """Text that has no room for a phrase is taken to be a code."""
    room = field.schema.get("maxLength", _LONGEST_CODE + 1)
    length = int(max(field.schema.get("minLength", 0), min(room, _USUAL_CODE)))
    if room > _LONGEST_CODE:
        return field._replace(doubt=NOTHING_SAID)
    coded = field.schema | {"pattern": f"^[A-Z]{{{length}}}$"}
    other = field_of(field.name, coded, False, action, Origin("body", field.name))
    return other._replace(doubt="nothing says what it holds, so it gets a short code")


def drop_meaningless_columns(resource: Resource) -> None:
    """Those that the server works out, where random values would say nothing or disagree.

    `status_display` would disagree with `status`, and an `author` with the table of authors.
    """
    written = [{*one.words} for one in resource.plain_columns if one.is_written]
    for column in resource.plain_columns:
        if column.is_written or column.target or column.person_part or column is resource.label:
            continue
        restates = column.kind == "text" and any(one < {*column.words} for one in written)
        if restates or column.names_a_record or (column.is_vague and written):
            resource.remove(column)


def ranges(resource: Resource) -> Iterator[tuple[Column, Column]]:
    """The pairs of columns, such as `start_date` and `end_date`, whose values come in order."""
    ordered = [one for one in resource.plain_columns if _is_ordered(one)]
    by_words = {(*one.words,): one for one in ordered if one.value_func and not one.is_list}
    for words, low in by_words.items():
        high = by_words.get((*(RANGE_ENDS.get(word, word) for word in words),))
        if (
            high
            and high is not low
            and high.kind == low.kind
            and min(low.samples) < max(high.samples)
        ):
            yield low, high


def _is_ordered(column: Column) -> bool:
    is_clock = column.kind == "text" and all(_CLOCK.fullmatch(str(one)) for one in column.samples)
    return is_clock or column.kind in ("date", "time", "number")


def _varied(resource: Resource, column: Column, schema: dict[str, Json], action: Action) -> Field:
    """Values that suit many records, where those for one call would not."""
    origin = Origin("body", f"{resource.noun} code" if column.words == ["code"] else column.name)
    field = field_of(column.name, schema, False, action, origin)
    bare = {key: one for key, one in schema.items() if key not in ANNOTATIONS}
    if "birth" in column.words and schema.get("format") == "date":
        bare = {"type": "string"}
        origin = Origin("body", "created_date" if names_for(resource.noun) else "birthday")
    elif schema.get("type") == "integer" and column.words[1:] == ["number"] and field.samples:
        # A seat's number is small, though a bare "number" is drawn as an id.
        is_code = string_kind(Hint(column.words[0])) in ("id", "phone")
        origin = origin if is_code else Origin("body", column.words[0])
    elif _is_decimal_text(schema):
        amounts = draws({"type": "number"}, column.name, _AMOUNTS)
        texts = allowed([f"{one:.2f}" for one in amounts], schema)
        return field.among(texts) if texts else field
    elif (
        is_prose(column) and (remarks := allowed(name_list("remark").names, schema))[_MOST_CHOICES:]
    ):
        return field.among(remarks)
    elif "".join(column.words[-1:]).endswith("phone") and _takes_only_digits(bare):
        bare["pattern"] = "^(202|312|415|617)55501[0-9]{2}$"
    elif field.doubt and not column.is_written and allowed(schema.get("examples", []), schema):
        # Better than a guess, for a value that only the server sets, such as a type's name.
        return field.among(allowed(schema["examples"], schema))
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


def _is_decimal_text(schema: dict[str, Json]) -> bool:
    """As Django and Rails send an amount of money."""
    is_decimal = schema.get("format") == "decimal" or not allowed(["a", "1.2.3", "1-2"], schema)
    is_text = schema.get("type") == "string" and "enum" not in schema
    return is_text and is_decimal and bool(allowed(["1.25"], schema))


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
    is_scope = column in resource.scopes.values()
    # A goal that gave such a value would name a record that isn't there.
    column.kind = "other" if column.names_a_record else _kind(samples, schema)
    distinct = [one for at, one in enumerate(samples) if one not in samples[:at]]
    if is_scope:
        column.options = distinct[:_SCOPE_OPTIONS]
    elif column.kind == "named":
        column.options = _named_objects(resource, column, schema, samples)
        column.kind = "named" if column.options else "other"
    elif column.kind == "flag":
        column.options = [False, True]
    elif column.kind == "choice":
        column.options = [one for one in schema["enum"] if one is not None]
    elif column.kind in ("text", "number") and _is_an_id(column):
        column.kind = "other"
    elif column.kind == "text" and column.is_list and (listed := _listed(resource, column)):
        column.options = allowed(listed, schema)
    elif column.kind == "text" and len(distinct) <= _MOST_CHOICES and not column.is_list:
        column.options = distinct


def _is_an_id(column: Column) -> bool:
    if column.kind == "number" and column.words == [singular(column.spoken)]:
        return is_id(column.name) or string_kind(Hint(column.name)) in _NUMBERED
    return is_id(column.name)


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
