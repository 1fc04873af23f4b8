"""Choosing and wording the error to report when a value breaks a JSON Schema.

Transcripts store these messages, so they are worded here and don't change with the validator.
"""

from operator import itemgetter
from typing import TYPE_CHECKING

from .task import Json

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError

_CHOICES = ("anyOf", "oneOfNotValid")
_NO_OPTION_FITS = "{value!r} is not valid under any of the given schemas"
# `rule` is the keyword's value in the schema.
_WORDINGS = {
    "anyOf": _NO_OPTION_FITS,
    "oneOfNotValid": _NO_OPTION_FITS,
    "const": "{rule!r} was expected",
    "contains": "{value!r} does not contain items matching the given schema",
    "enum": "{value!r} is not one of {rule!r}",
    "exclusiveMaximum": "{value!r} is greater than or equal to the maximum of {rule!r}",
    "exclusiveMinimum": "{value!r} is less than or equal to the minimum of {rule!r}",
    "falseSchema": "False schema does not allow {value!r}",
    "maximum": "{value!r} is greater than the maximum of {rule!r}",
    "minimum": "{value!r} is less than the minimum of {rule!r}",
    "maxItems": "{value!r} is too long",
    "maxLength": "{value!r} is too long",
    "maxProperties": "{value!r} has too many properties",
    "minItems": "{value!r} is too short",
    "minLength": "{value!r} is too short",
    "minProperties": "{value!r} does not have enough properties",
    "multipleOf": "{value!r} is not a multiple of {rule}",
    "not": "{value!r} should not be valid under {rule!r}",
    "uniqueItems": "{value!r} has non-unique elements",
}


def most_relevant(errors: "list[ValidationError]", schema: Json) -> "ValidationError":
    """The error nearest the top of the value. Within an `anyOf`, the one that got furthest."""
    best = max(_ranked(errors, schema), key=itemgetter(0))[1]
    while _keyword(best) in _CHOICES:
        options = best.kind.as_dict()["context"]
        inner = _ranked([error for option in options for error in option], schema)
        inner.sort(key=itemgetter(0))
        if not inner or (len(inner) > 1 and inner[0][0] == inner[1][0]):
            break
        best = inner[0][1]
    return best


def describe(error: "ValidationError", schema: Json) -> str:
    """The error in at most 200 characters. `schema` is the one that was applied, if it is known."""
    keyword, value, details = _keyword(error), error.instance, error.kind.as_dict()
    rule = _part(schema, error.schema_path)
    if rule is None:
        rule = next(iter(details.values()), None)
    if keyword == "propertyNames":
        return describe(details["error"], schema)
    if keyword == "required":
        message = f"{details['property']!r} is a required property"
    elif keyword == "additionalProperties":
        names = sorted(details["unexpected"])
        listed = f"{', '.join(map(repr, names))} {'was' if len(names) == 1 else 'were'}"
        message = f"Additional properties are not allowed ({listed} unexpected)"
    elif keyword == "type":
        types = [rule] if isinstance(rule, str) else rule
        message = f"{value!r} is not of type {', '.join(map(repr, types))}"
    elif keyword in ("minItems", "minLength", "minProperties") and rule == 1:
        message = f"{value!r} should be non-empty"
    elif keyword in _WORDINGS:
        message = _WORDINGS[keyword].format(value=value, rule=rule)
    else:
        message = error.message
    return message[:200]


def _keyword(error: "ValidationError") -> str:
    kind = type(error.kind).__name__.rpartition("_")[2]
    if kind == "Custom":
        return "custom"
    return "oneOfNotValid" if kind == "OneOfNotValid" else error.kind.name


def _part(schema: Json, path: list[str | int]) -> Json:
    try:
        for key in path:
            schema = schema[str(key) if isinstance(schema, dict) else key]
    except (LookupError, TypeError):
        return None
    return schema


def _ranked(errors: "list[ValidationError]", schema: Json) -> "list[tuple[Json, ValidationError]]":
    """Each error with its rank, in the order in which the author wrote the keywords."""
    mistyped = {
        (*error.instance_path, *error.schema_path[:-1])
        for error in errors
        if _keyword(error) == "type"
    }
    ranked = []
    for error in errors:
        place, parent_path = error.instance_path, error.schema_path[:-1]
        parent = _part(schema, parent_path)
        keys = list(parent) if isinstance(parent, dict) else []
        position = next((at for at, key in enumerate(keys) if [key] == error.schema_path[-1:]), 0)
        rank = (
            -len(place),
            [(isinstance(key, str), key) for key in place],
            _keyword(error) not in _CHOICES,
            "type" not in keys or (*place, *parent_path) in mistyped,
        )
        ranked.append((position, rank, error))
    return [(rank, error) for _, rank, error in sorted(ranked, key=itemgetter(0))]
