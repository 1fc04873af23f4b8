"""Reading an operation's `behavior` and `returns`."""

from .._core.task import Json
from .._files.node import Node
from .._files.schema_check import members
from .behavior_functions import BEHAVIOR_FUNCTIONS, unknown_behavior
from .statement_model import Behavior, changes_data
from .statements import StatementReader, read_expression

_KEYS = ("behavior", "returns")


def has_behaviors(primitives: Json) -> bool:
    """Whether the content of a primitive file is that of an app that holds data."""
    operations = members(primitives).values() if isinstance(primitives, dict) else ()
    return any(
        isinstance(one, dict) and "steps" not in one and not one.keys().isdisjoint(_KEYS)
        for one in operations
    )


def read_behavior(operation: Node, statements: StatementReader) -> Behavior | None:
    if operation.value.keys().isdisjoint(_KEYS):
        return None
    node, result = map(operation.child, _KEYS)
    if node is None or isinstance(node.value, list):
        return Behavior(statements.read_all(node), None, result and read_expression(result))
    if node.value not in BEHAVIOR_FUNCTIONS:
        node.error("unknown-behavior", unknown_behavior(node.value))
    if result:
        message = 'a Python behavior returns its own result; remove "returns"'
        result.error("no-effect", message, key=True)
    return Behavior((), node.value, None)


def is_read_only(operation: Node, behavior: Behavior | None) -> bool:
    """As declared, or else as its statements show. A Python behavior is taken to write."""
    if behavior is None or behavior.function:
        return bool(operation.get("read_only", False))
    writes = changes_data(behavior.statements)
    if writes and operation.get("read_only"):
        message = 'its statements change records; remove "read_only", which follows from them'
        operation.member("read_only").error("bad-value", message)
    return bool(operation.get("read_only", not writes))
