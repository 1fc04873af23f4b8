"""The Berkeley Function Calling Leaderboard's notation for functions and accepted values."""

from typing import TypeAlias

from msgspec import Struct

from .._core.task import Json

# Each parameter's accepted values. An object among them, or in a list among them, lists the
# accepted values of each of its keys in the same way; anything deeper is literal.
Accepted: TypeAlias = dict[str, list[Json]]
# Among accepted values, this one says that the parameter may be left out.
LEFT_OUT = ""

# With the names in its Java and JavaScript files. Any other name is unconstrained.
_SPELLINGS = {
    "object": "dict hashmap hashtable",
    "array": "tuple arraylist queue stack",
    "number": "float double",
    "integer": "byte short long bigint",
    "string": "char",
    "boolean": "",
    "null": "",
}
_TYPES = {one: name for name, others in _SPELLINGS.items() for one in (name, *others.split())}
_HOLDS_SCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not")
_NAMES_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")


class Function(Struct, frozen=True):
    """A tool as a file lists it."""

    name: str
    description: str = ""
    parameters: dict[str, Json] = {}


def standard_schema(bfcl_schema: Json) -> Json:
    """A schema in BFCL's dialect as standard JSON Schema. A standard one keeps its meaning."""
    if isinstance(bfcl_schema, list):
        return [standard_schema(one) for one in bfcl_schema]
    if not isinstance(bfcl_schema, dict):
        return bfcl_schema
    schema: dict[str, Json] = {}
    for key, value in bfcl_schema.items():
        if key == "type":
            types = [_TYPES.get(str(name).lower()) for name in _listed(value)]
            if all(types):
                schema[key] = list(dict.fromkeys(types)) if isinstance(value, list) else types[0]
        elif key in _HOLDS_SCHEMAS:
            schema[key] = standard_schema(value)
        elif key in _NAMES_SCHEMAS and isinstance(value, dict):
            schema[key] = {name: standard_schema(one) for name, one in value.items()}
        elif key != "optional":
            schema[key] = value
    if schema.get("type") == "array":
        # OpenAI refuses an array schema that has no "items".
        items = schema.setdefault("items", {})
        # An enum of scalars on an array can only have been meant for its items.
        choices = _listed(schema.get("enum", [[]]))
        if isinstance(items, dict) and not any(isinstance(one, list) for one in choices):
            items["enum"] = schema.pop("enum")
    return schema


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]
