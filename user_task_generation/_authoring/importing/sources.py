"""The tools in a file, whichever of the formats it has."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, field

from ..._core.problems import invalid_file
from ..._core.task import Json
from ..._files.json_syntax import JsonFault, decode_at
from ..._files.text import read_text
from .definition import Definition, SourceFault, ToolFault
from .openapi import read_openapi, shaped
from .schemas import Budget, Expander

_SPACE = re.compile(r"\s*")
_WRAPPERS = ("result", "tools", "functions", "function")
# BFCL starts each description with the same sentence about the whole API.
_PREAMBLE = re.compile(r"\AThis tool belongs to .{0,1000}?Tool description:", re.DOTALL)


class _Annotations(Struct, rename="camel"):
    read_only_hint: bool | None = None
    destructive_hint: bool | None = None

    @property
    def read_only(self) -> bool | None:
        is_write = self.read_only_hint is None and self.destructive_hint
        return False if is_write else self.read_only_hint


class _ListedFunction(Struct):
    name: str
    description: str | None = None
    parameters: dict[str, Json] | None = None
    input_schema: dict[str, Json] | None = None
    mcp_schema: dict[str, Json] | None = field(name="inputSchema", default=None)
    annotations: _Annotations | None = None


def read_definitions(path: Path) -> tuple[list[Definition], list[tuple[str, str]]]:
    """The tools, and notes on what else the file holds."""
    text = read_text(path)
    is_json = path.suffix.lower() not in (".yaml", ".yml") and (
        path.suffix.lower() in (".json", ".jsonl") or text.lstrip().startswith(("{", "["))
    )
    notes: list[tuple[str, str]] = []
    try:
        if is_json:
            values = list(_json_values(text))
        else:
            from .yaml_values import read_yaml

            values = read_yaml(text)
        definitions = list(_definitions(values, Budget(), notes))
    except JsonFault as fault:
        raise invalid_file(path, fault.code, fault.message, *fault.place(text)) from None
    except SourceFault as fault:
        raise invalid_file(path, fault.code, str(fault), fault.line, fault.column) from None
    except ToolFault as fault:  # A path's own $ref belongs to no one tool.
        raise invalid_file(path, "too-large", str(fault)) from None
    if not definitions:
        message = "it defines no tools; give OpenAI tools, MCP's tools/list, OpenAPI 3 or BFCL"
        raise invalid_file(path, "no-tools", message)
    return definitions, notes


def _json_values(text: str) -> Iterator[Json]:
    """One value, or one on each line."""
    at = 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        value, at = decode_at(text, space.end())
        yield value


def _definitions(value: Json, budget: Budget, notes: list[tuple[str, str]]) -> Iterator[Definition]:
    if isinstance(value, list):
        for item in value:
            yield from _definitions(item, budget, notes)
    elif not isinstance(value, dict):
        return
    elif "openapi" in value or "swagger" in value:
        yield from read_openapi(value, budget)
    elif wrapped := [value[key] for key in _WRAPPERS if isinstance(value.get(key), dict | list)]:
        if value.get("nextCursor"):
            notes.append(("nextCursor", "the server has more tools than this page lists"))
        yield from _definitions(wrapped[0], budget, notes)
    elif value.keys() & {"parameters", "inputSchema", "input_schema"} or (
        "name" in value and ("description" in value or len(value) <= 2) and "version" not in value
    ):
        yield _function(value, budget)
    elif isinstance(value.get("type"), str):
        notes.append((value["type"], "it is not a function, and was left out"))


def _function(value: dict[str, Json], budget: Budget) -> Definition:
    tool = shaped(value, _ListedFunction, f"the tool {value.get('name', 'with no name')}")
    schema = tool.parameters or tool.mcp_schema or tool.input_schema or {}
    budget.next_tool()
    expander = Expander(schema, budget)
    if schema and all(isinstance(one, dict) and "type" in one for one in schema.values()):
        # The parameters alone, with no "properties" around them.
        schema = schema if "properties" in schema else {"properties": schema}
    try:
        parameters = expander.standalone(schema)
    except ToolFault as fault:
        return Definition(tool.name, "", {}, fault=str(fault))
    description = _PREAMBLE.sub("", tool.description or "").strip()
    read_only = tool.annotations.read_only if tool.annotations else None
    return Definition(tool.name, description, parameters, read_only, "", tuple(expander.notes))
