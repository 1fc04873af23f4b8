"""Checking a document against one of our JSON Schemas, with plain error messages."""

import re
from typing import TYPE_CHECKING

from .._core.json_schema import compile_schema
from .._core.problems import suggest
from .._core.task import Json, json_type
from .bundled import load_schema
from .document import Document, Pointer
from .manifest import check_version

if TYPE_CHECKING:
    from jsonschema import ValidationError

_IGNORED_KEY = re.compile(r"\$schema$|\$comment$|\$format_version$|x-")
_TYPE_NAMES = {
    "string": "text in quotes",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "array": "a list [...]",
    "object": "an object {...}",
    "null": "null",
}


def is_ignored(key: str) -> bool:
    """Whether a key is an editor's or an author's note, which any object may have."""
    return _IGNORED_KEY.match(key) is not None


def members(value: dict[str, Json]) -> dict[str, Json]:
    """An object without its ignored keys, such as `$comment`."""
    return {key: member for key, member in value.items() if not is_ignored(key)}


def check_schema(document: Document, schema_name: str) -> set[Pointer]:
    """Record each departure from the schema, and return the pointers of the faulty values.

    An unknown key is a warning and leaves its object sound. A subschema may set `x-code` and
    `x-mend` to name and explain its own failure.
    """
    if isinstance(document.value, dict):
        check_version(document.value.get("$format_version"), schema_name, document.name)
    faulty: set[Pointer] = set()
    # jsonschema is far slower, and is needed only to tell each fault's place and kind.
    if compile_schema(load_schema(schema_name))(document.value) is None:
        return faulty
    from jsonschema import Draft202012Validator

    for error in Draft202012Validator(load_schema(schema_name)).iter_errors(document.value):
        at = tuple(error.absolute_path)
        schema: Json = error.schema
        value: Json = error.instance
        if error.validator == "additionalProperties":
            known = schema.get("properties", {})
            for key in members(value).keys() - known.keys():
                message = f'"{key}" is not a key here, and is ignored{suggest(key, known)}'
                document.warning((*at, key), "unknown-key", message, key=True)
        elif error.validator == "required":
            for key in schema["required"]:
                if key not in value and (*at, key) not in faulty:
                    faulty.add((*at, key))
                    document.error(at, "missing-key", f'"{key}" is missing; add it', key=True)
        else:
            faulty.add(at)
            document.error(at, *_describe(error, at))
    return faulty


def _describe(error: "ValidationError", at: Pointer) -> tuple[str, str]:
    schema: Json = error.schema
    wanted: Json = error.validator_value
    name = next((f'"{part}"' for part in reversed(at) if isinstance(part, str)), "the file")
    subject = f"an item of {name}" if at and isinstance(at[-1], int) else name
    if error.validator == "type":
        types = " or ".join(map(_TYPE_NAMES.__getitem__, _listed(wanted)))
        found = _TYPE_NAMES[json_type(error.instance)]
        return "wrong-type", f"{subject} must be {types}, not {found}"
    if error.validator == "enum":
        tail = suggest(str(error.instance), map(str, wanted))
        return "bad-value", f"{subject} is not one of the choices{tail}"
    if error.validator in ("minItems", "minLength", "minProperties") and wanted == 1:
        fault = f"{subject} is empty"
    else:
        fault = f"{subject}: {error.message[:200]}"
    mend = f"; {schema['x-mend']}" if "x-mend" in schema else ""
    return schema.get("x-code", "bad-value"), fault + mend


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value
