"""The tools in a file, whichever of the formats it has."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from ..._core.problems import invalid_file
from ..._core.task import Json
from ..._files.json_syntax import JsonFault, decode_at
from ..._files.output import StrPath
from ..._files.text import read_text
from .definition import Definition, SourceFault, ToolFault
from .openapi import read_openapi, shaped
from .schemas import Budget, Expander

_SPACE = re.compile(r"\s*")
_WRAPPERS = (
    *("result", "tools", "functions", "function"),
    *("functionDeclarations", "function_declarations", "toolConfig", "toolSpec"),
)
_SCHEMA_KEYS = (
    *("parameters", "inputSchema", "input_schema"),
    *("parametersJsonSchema", "parameters_json_schema", "parameter_definitions"),
)
_DEPRECATED = re.compile(
    r"(?im)(?:^|[.!] +)\W*deprecated(?:\s*(?:[^\w\s]|$)| (?:in|since|use)\b)|[(\[]deprecated[)\]]"
    r"|\b(?:this(?: (?:tool|function|method|endpoint|operation|API))?|it) (?:is|has been)"
    r"(?: now)? deprecated"
)
# BFCL starts each description with the same sentence about the whole API.
_PREAMBLE = re.compile(r"\AThis tool belongs to .{0,1000}?Tool description:", re.DOTALL)


class FoundTools(NamedTuple):
    """The tools of a file or a server, and notes on what else it holds."""

    name: str
    definitions: list[Definition]
    notes: list[tuple[str, str]]


class _ListedFunction(Struct):
    name: str
    title: Json = None
    description: str | None = None
    annotations: dict[str, Json] | None = None
    deprecated: Json = None

    @property
    def read_only(self) -> bool | None:
        """In MCP's annotations, the hint is false unless it is given."""
        if self.annotations is None:
            return None
        return True in (
            self.annotations.get("readOnlyHint"),
            self.annotations.get("read_only_hint"),
        )


def read_definitions(path: Path) -> FoundTools:
    text = read_text(path)
    is_json = path.suffix.lower() not in (".yaml", ".yml") and (
        path.suffix.lower() in (".json", ".jsonl") or text.lstrip().startswith(("{", "["))
    )
    try:
        if is_json:
            return definitions_in(list(_json_values(text)), path)
        from .yaml_values import read_yaml

        return definitions_in(read_yaml(text), path)
    except JsonFault as fault:
        raise invalid_file(path, fault.code, fault.message, *fault.place(text)) from None
    except SourceFault as fault:
        raise invalid_file(path, fault.code, str(fault), fault.line, fault.column) from None


def definitions_in(value: Json, source: StrPath) -> FoundTools:
    notes: list[tuple[str, str]] = []
    try:
        definitions = list(_definitions(value, Budget(), notes))
    except SourceFault as fault:
        raise invalid_file(source, fault.code, str(fault)) from None
    except ToolFault as fault:  # A path's own $ref belongs to no one tool.
        raise invalid_file(source, "too-large", str(fault)) from None
    if not definitions:
        message = "it defines no tools; give a chat API's tools, MCP's tools/list, OpenAPI or BFCL"
        raise invalid_file(source, "no-tools", message)
    for at, one in enumerate(definitions):
        if _DEPRECATED.search(one.description):
            definitions[at] = one._replace(is_deprecated=True)
    return FoundTools(str(source), definitions, notes)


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
    elif value.keys() & {*_SCHEMA_KEYS} or (
        "name" in value and ("description" in value or len(value) <= 2) and "version" not in value
    ):
        yield _function(value, budget)
    elif isinstance(value.get("type"), str):
        notes.append((value["type"], "it is not a function, and was left out"))


def _function(value: dict[str, Json], budget: Budget) -> Definition:
    what = f"the tool {value.get('name', 'with no name')}"
    tool = shaped(value, _ListedFunction, what)
    given: Json = next((value[key] for key in _SCHEMA_KEYS if value.get(key)), {})
    schema = shaped(given, dict[str, Json], f"the parameters of {what}")
    if schema.keys() == {"json"} and "properties" in shaped(schema["json"], dict[str, Json], what):
        schema = schema["json"]  # As Bedrock wraps it.
    budget.next_tool()
    expander = Expander(schema, budget)
    is_bare = all(isinstance(one, dict) and "type" in one for one in schema.values())
    if schema and is_bare and "properties" not in schema:
        # The parameters alone, with no "properties" around them.
        required = [name for name, one in schema.items() if one.get("required") is True]
        schema = {"properties": schema, "required": required}
    try:
        parameters = expander.standalone(schema)
    except ToolFault as fault:
        return Definition(tool.name, "", {}, fault=str(fault))
    notes, hints = expander.notes, tool.annotations or {}
    if tool.read_only is False and not hints.keys() & {"readOnlyHint", "read_only_hint"}:
        notes.append("taken for a write, since its annotations have no readOnlyHint")
    titles = f"{tool.title}\n{hints.get('title')}"
    return Definition(
        tool.name,
        _PREAMBLE.sub("", tool.description or "").strip(),
        parameters,
        tool.read_only,
        notes=tuple(notes),
        is_deprecated=bool(
            tool.deprecated or hints.get("deprecated") or _DEPRECATED.search(titles)
        ),
    )
