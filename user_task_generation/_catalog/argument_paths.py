"""An argument's `unordered` and `null_clears`, which name places inside its value."""

from typing import TypeAlias

from .._core.problems import suggest
from .._core.task import Json
from .._files.node import Node
from .value_schemas import item_schema, property_schemas

# An argument's name, and then the keys of objects inside it. It passes through lists.
ArgumentPath: TypeAlias = tuple[str, ...]


def read_paths(argument: Node, key: str, schema: Json) -> tuple[ArgumentPath, ...]:
    name, declared = argument.value["name"], argument.get(key, False)
    if isinstance(declared, bool):
        return ((name,),) if declared else ()
    paths = []
    for entry in argument.each(key):
        steps = [] if entry.value == "." else entry.value.split(".")
        _check(entry, steps, schema or {})
        paths.append((name, *steps))
    return tuple(paths)


def _check(entry: Node, steps: list[str], root: Json) -> None:
    schema = root
    for step in steps:
        known = property_schemas(schema, root) or property_schemas(item_schema(schema, root), root)
        if known and step not in known:
            hint = suggest(step, known) or "; start the path inside the argument"
            entry.warning("unknown-field", f'the argument\'s schema has no field "{step}"{hint}')
            return
        schema = known.get(step, {})
