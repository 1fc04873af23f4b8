"""A call of a tool, and the checks that depend on no state: its name and its arguments."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Literal, TypeAlias

import msgspec
from msgspec import Struct

from .._catalog.argument_paths import ArgumentPath
from .._catalog.tool_names import functions, safe_names
from .._catalog.tools import Tool
from .._core.json_schema import compile_schema
from .._core.problems import suggest
from .._core.task import Json
from .._files.json_syntax import JsonFault, decode
from .parameters import member_schema, required_by

Status: TypeAlias = Literal["ok", "refused", "crashed"]


class Call(Struct, frozen=True):
    """`arguments` is an object, or its JSON text.

    `status` is what another app made of the call, if it was recorded elsewhere.
    """

    name: str
    arguments: Json = None
    status: Status | None = None


class CheckedCall(Struct, frozen=True):
    """A call as the app reads it.

    Attributes:
        name: the tool's own name, or what the agent sent if there is no such tool.
        arguments: empty if they were not an object.
        refusal: why the call can't run; None if it can.
    """

    name: str
    tool: Tool | None
    arguments: dict[str, Json]
    refusal: str | None


class Toolkit:
    """The tools of an app. Episodes share one, so that each schema is compiled once.

    Without `check_values`, only the arguments' names are checked: BFCL's own answers break their
    schemas' types and enums.
    """

    def __init__(self, tools: Iterable[Tool], check_values: bool = True) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self._check_values = check_values
        self._validators: dict[str, Callable[[Json], str | None]] = {}

    def __reduce__(self) -> tuple[type["Toolkit"], tuple[list[Tool], bool]]:
        return Toolkit, (list(self.tools.values()), self._check_values)

    @cached_property
    def safe_names(self) -> dict[str, str]:
        return safe_names(self.tools)

    @cached_property
    def encoded_functions(self) -> bytes:
        """The tools in OpenAI's format, as JSON."""
        return msgspec.json.encode(functions(self.tools))

    @cached_property
    def _by_any_name(self) -> dict[str, Tool]:
        return {safe: self.tools[name] for name, safe in self.safe_names.items()} | self.tools

    def check(self, name: str, arguments: Json) -> CheckedCall:
        """`name` is a tool's own or its API-safe form."""
        tool = self.tools.get(name) or self._by_any_name.get(name)
        values, fault = parse_arguments(arguments)
        if tool is None:
            refusal = f'there is no tool "{name[:100]}"{suggest(name[:100], self.tools)}'
            return CheckedCall(name, None, values, refusal)
        if not self._check_values:
            return CheckedCall(tool.name, tool, values, fault or _wrong_names(tool, values))
        if not isinstance(arguments, str) or "null" in arguments:
            values = _without_optional_nulls(tool, values, tool.parameters, ())
        if tool.name not in self._validators:
            self._validators[tool.name] = compile_schema(tool.parameters)
        return CheckedCall(tool.name, tool, values, fault or self._validators[tool.name](values))


def parse_arguments(arguments: Json) -> tuple[dict[str, Json], str | None]:
    """The object that a call's arguments stand for, or an empty one and the fault."""
    if isinstance(arguments, str):
        try:
            arguments = decode(arguments) if arguments.strip() else None
        except JsonFault as fault:
            return {}, f"the arguments can't be read: {fault.message}"
    if arguments is None or isinstance(arguments, dict):
        return arguments or {}, None
    return {}, "the arguments must be a JSON object"


def _wrong_names(tool: Tool, values: dict[str, Json]) -> str | None:
    declared = tool.parameters.get("properties")
    for name in values:
        if not isinstance(declared, dict) or name not in declared:
            return f'"{name}" is not a parameter of {tool.name}'
    for name in required_by(tool.parameters):
        if name not in values:
            return f'"{name}" is required'
    return None


def _without_optional_nulls(
    tool: Tool, value: Json, schema: dict[str, Json], path: ArgumentPath
) -> Json:
    """Under OpenAI's strict mode, a model can only leave an argument out by sending null."""
    if isinstance(value, list):
        return [
            _without_optional_nulls(tool, item, member_schema(schema, 0), path) for item in value
        ]
    if not isinstance(value, dict):
        return value
    optional = schema.get("properties", {}).keys() - required_by(schema)
    return {
        key: _without_optional_nulls(tool, member, member_schema(schema, key), (*path, key))
        for key, member in value.items()
        if member is not None or key not in optional or (*path, key) in tool.null_clears
    }
