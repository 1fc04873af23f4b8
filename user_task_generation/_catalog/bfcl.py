"""The files of the Berkeley Function Calling Leaderboard: rows, answers, and its type names."""

from collections.abc import Iterator
from typing import TypeAlias

from msgspec import Struct

from .._core.problems import invalid_file
from .._core.task import Json
from .._files.json_stream import convert_record, read_records
from .._files.output import StrPath
from .tools import Tool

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


class Row(Struct, frozen=True):
    """A question. Its tools' parameters are standard JSON Schema."""

    id: str
    query: str
    system: str | None
    tools: dict[str, Tool]


class Answer(Struct, frozen=True):
    """`ground_truth` has `{function: accepted values}` for each call."""

    id: str
    ground_truth: list[dict[str, Accepted]]


class Function(Struct, frozen=True):
    """A tool as a file lists it."""

    name: str
    description: str = ""
    parameters: dict[str, Json] = {}


class _Message(Struct):
    role: str
    content: str


class _StoredRow(Struct):
    id: str
    question: list[list[_Message]]
    function: list[Function]


def read_rows(path: StrPath) -> Iterator[Row]:
    for line, record in read_records(path):
        row = convert_record(record, _StoredRow, path=path, line=line, what="a BFCL question")
        messages = row.question[0] if len(row.question) == 1 else []
        if {message.role for message in messages} - {"system"} != {"user"}:
            message = f"{row.id} is not one turn of a user; only single-turn questions are read"
            raise invalid_file(path, "wrong-record", message, line)
        tools = {
            one.name: Tool(one.name, one.description, standard_schema(one.parameters))
            for one in row.function
        }
        yield Row(row.id, _said(messages, "user"), _said(messages, "system") or None, tools)


def read_answers(path: StrPath) -> Iterator[Answer]:
    for line, record in read_records(path):
        yield convert_record(record, Answer, path=path, line=line, what="a BFCL answer")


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


def _said(messages: list[_Message], role: str) -> str:
    return "\n\n".join(message.content for message in messages if message.role == role)
