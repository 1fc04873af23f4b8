"""A call that a task asks for, and the other values that would do."""

from msgspec import Struct

from .._catalog.bfcl import LEFT_OUT, Accepted
from .._catalog.tools import Tool
from .._core.task import Json
from .._runtime.parameters import member_schema, required_by


class ExpectedCall(Struct, frozen=True, omit_defaults=True):
    """`arguments` can be sent as they are. `alternatives` is in BFCL's notation."""

    name: str
    arguments: dict[str, Json]
    alternatives: Accepted = {}


def from_bfcl(name: str, accepted: Accepted, tool: Tool | None) -> ExpectedCall:
    """The first of each parameter's accepted values is its argument."""
    arguments = _first_of_each(accepted, tool.parameters if tool else {})
    alternatives = {}
    for parameter, values in accepted.items():
        chosen = [_as_accepted(arguments[parameter])] if parameter in arguments else []
        others = [value for value in values if value == LEFT_OUT or value not in chosen]
        # A parameter that accepts nothing is kept, so that the row is still seen to be dirty.
        if others or not values:
            alternatives[parameter] = others
    return ExpectedCall(name, arguments, alternatives)


def is_pattern(value: Json) -> bool:
    """Whether an accepted value is an object that lists accepted values of its own."""
    return isinstance(value, dict) and all(isinstance(one, list) for one in value.values())


def _first_of_each(accepted: Accepted, schema: Json) -> dict[str, Json]:
    chosen = {}
    for name, values in accepted.items():
        if name in required_by(schema):
            values = [value for value in values if value != LEFT_OUT] or values
        elif values[:1] == [LEFT_OUT]:
            continue
        if values:
            chosen[name] = _plain(values[0], member_schema(schema, name))
    return chosen


def _plain(value: Json, schema: Json) -> Json:
    if isinstance(value, list):
        items = member_schema(schema, 0)
        return [_first_of_each(one, items) if is_pattern(one) else one for one in value]
    return _first_of_each(value, schema) if is_pattern(value) else value


def _as_accepted(value: Json) -> Json:
    """A plain value in BFCL's notation."""
    if isinstance(value, list):
        return [_as_accepted(one) if isinstance(one, dict) else one for one in value]
    return {key: [one] for key, one in value.items()} if isinstance(value, dict) else value
