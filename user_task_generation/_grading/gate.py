"""The rule by which an app accepts or refuses a call. The grader and the simulated app share it."""

from collections import Counter
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from .._catalog.tools import Tool
from .._core.json_schema import schema_fault
from .._core.problems import suggest
from .._core.task import Json
from .._files.json_syntax import JsonFault, decode
from .cases import Case
from .expected import member_schema, required_by

Status: TypeAlias = Literal["ok", "refused", "crashed"]


class Call(Struct, frozen=True):
    """`arguments` is an object, or its JSON text.

    `status` is what an app made of the call. Without one, the grader asks a `Gate`.
    """

    name: str
    arguments: Json = None
    status: Status | None = None


class Refusal(NamedTuple):
    code: Literal["unknown-tool", "invalid-arguments", "unmet-requirement"]
    message: str


class Ruling(NamedTuple):
    """A call as the app reads it. `arguments` is empty if they are not an object."""

    tool: Tool | None
    arguments: dict[str, Json]
    refusal: Refusal | None


class Gate:
    """The states of one conversation's app."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._states: set[str] = set()
        self._removals: Counter[str] = Counter()
        # The app itself provides what an implied step would, until that state has been removed
        # more often than the task removes it before that step.
        self._provided_until: dict[str, int] = {}
        removals: Counter[str] = Counter()
        for step in case.expected or ():
            if tool := case.tools.get(step.name):
                removals.update(tool.removes)
                if tool.implied:
                    self._provided_until |= {state: removals[state] for state in tool.provides}

    def submit(self, name: str, arguments: Json) -> Ruling:
        """Rule on a call, by its real or its API-safe name. An accepted one takes effect."""
        ruling = self.inspect(name, arguments)
        if ruling.tool and not ruling.refusal:
            self.apply(ruling.tool)
        return ruling

    def inspect(self, name: str, arguments: Json) -> Ruling:
        """Rule on a call, and change nothing."""
        tool = self._case.tool(name)
        values, fault = parse_arguments(arguments)
        if tool is None:
            message = f'there is no tool "{name[:100]}"{suggest(name[:100], self._case.tools)}'
            return Ruling(None, values, Refusal("unknown-tool", message))
        if self._case.rules == "bfcl":
            # BFCL's own answers break their schemas' types and enums, and its checker allows it.
            fault = fault or _wrong_names(tool, values)
        else:
            values = _without_optional_nulls(values, tool.parameters)
            fault = fault or schema_fault(tool.parameters, values)
        if fault:
            return Ruling(tool, values, Refusal("invalid-arguments", fault))
        for state in tool.requires:
            provided = self._removals[state] <= self._provided_until.get(state, -1)
            if state not in self._states and not provided:
                message = f'{tool.name} requires "{state}", which does not hold'
                return Ruling(tool, values, Refusal("unmet-requirement", message))
        return Ruling(tool, values, None)

    def apply(self, tool: Tool) -> None:
        self._states = self._states - {*tool.removes} | {*tool.provides}
        self._removals.update(tool.removes)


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


def _without_optional_nulls(value: Json, schema: dict[str, Json]) -> Json:
    """Under OpenAI's strict mode, a model can only leave an argument out by sending null."""
    if isinstance(value, list):
        return [_without_optional_nulls(item, member_schema(schema, 0)) for item in value]
    if not isinstance(value, dict):
        return value
    optional = schema.get("properties", {}).keys() - required_by(schema)
    return {
        key: _without_optional_nulls(member, member_schema(schema, key))
        for key, member in value.items()
        if member is not None or key not in optional
    }
