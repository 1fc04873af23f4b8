"""An app's operations as the tools that an agent sees."""

from collections.abc import Iterable
from urllib.parse import quote

from msgspec import Struct

from .._core.task import Json
from .app import Catalog
from .argument_paths import ArgumentPath
from .model import Argument, Operation, Types


class Tool(Struct, frozen=True):
    """An operation as an agent calls it.

    Attributes:
        parameters: the JSON Schema of its arguments, as one object.
        selects: each target that it sets, and the argument that names the target, if one does.
        target_names: the expression that names a target, where `selects` gave one.
        within: the targets that it depends on; None if its author didn't say.
        unordered: the lists whose order does not count.
        null_clears: the places where null is a value, and not the same as leaving one out.
        other_targets: in an app that joins others, the targets of the apps that it is not from.
    """

    name: str
    description: str
    parameters: dict[str, Json]
    read_only: bool = False
    implied: bool = False
    requires: tuple[str, ...] = ()
    provides: tuple[str, ...] = ()
    removes: tuple[str, ...] = ()
    selects: dict[str, str | None] = {}
    target_names: dict[str, str] = {}
    within: tuple[str, ...] | None = None
    unordered: tuple[ArgumentPath, ...] = ()
    null_clears: tuple[ArgumentPath, ...] = ()
    other_targets: frozenset[str] = frozenset()


FINISH = Tool(
    "finish",
    "End the conversation. Call this last, once you have done or refused what was asked.",
    {
        "type": "object",
        "properties": {
            "outcome": {
                "type": "string",
                "enum": ["done", "refused"],
                "description": '"refused" if the request is not allowed or can\'t be carried out.',
            },
            "answer": {
                "type": ["string", "number", "boolean", "array"],
                "items": {"type": ["string", "number", "boolean"]},
                "description": "Only if the user asked for information: the bare value, with no "
                "sentence around it. A number, an ISO date, a boolean, a name or a list.",
            },
        },
        "required": ["outcome"],
        "additionalProperties": False,
    },
    read_only=True,
)


def tools_of(catalog: Catalog) -> dict[str, Tool]:
    used: dict[tuple[str, str], list[Types]] = {}
    for composition in catalog.compositions.values():
        for step in composition.steps:
            for name, fill in step.fills.items():
                used.setdefault((step.operation.name, name), []).append(fill.types)
    operations = catalog.operations
    owners = {target: one.app for one in operations.values() for target in one.selects}
    tools = {name: _tool(operation, used, owners) for name, operation in operations.items()}
    return tools | {FINISH.name: FINISH} if catalog.offers_finish else tools


def _tool(
    operation: Operation, used: dict[tuple[str, str], list[Types]], owners: dict[str, str]
) -> Tool:
    """`owners` has the app of each target."""
    arguments = operation.arguments
    parameters = {
        "type": "object",
        "properties": {
            name: _property(argument, used.get((operation.name, name), []))
            for name, argument in arguments.items()
        },
        "required": [name for name, argument in arguments.items() if not argument.optional],
        "additionalProperties": False,
    }
    return Tool(
        operation.name,
        operation.description,
        parameters,
        operation.read_only,
        operation.implied,
        operation.requires,
        operation.provides,
        operation.removes,
        {target: _argument_naming(target, operation) for target in operation.selects},
        operation.target_names,
        operation.within,
        tuple(path for one in arguments.values() for path in one.unordered),
        tuple(path for one in arguments.values() for path in one.null_clears),
        frozenset(target for target, app in owners.items() if app != operation.app),
    )


def _argument_naming(target: str, operation: Operation) -> str | None:
    """A step that creates a sheet and one that goes to it then select the same target."""
    arguments = operation.arguments.values()
    kind = target.removeprefix(f"{operation.app}.")
    created = [one.name for one in arguments if one.creates == kind]
    named = created or [one.name for one in arguments if one.uses == kind]
    return named[0] if len(named) == 1 else None


def _property(argument: Argument, used: list[Types]) -> dict[str, Json]:
    if argument.schema is not None:
        step = quote(argument.name.replace("~", "~0").replace("/", "~1"))
        schema: dict[str, Json] = _rerooted(argument.schema, f"#/properties/{step}")
    elif argument.source:
        binding = argument.source.binding
        schema = _widest([*used, binding.types if binding else None])
    else:
        schema = _widest(used)
    return schema | {"description": argument.description} if argument.description else schema


def _widest(sources: Iterable[Types]) -> dict[str, Json]:
    names: set[str] = set()
    for types in sources:
        if types is None:
            return {}
        names |= types
    if "number" in names:
        names.discard("integer")
    if not names:
        return {}
    # OpenAI refuses an array schema that has no "items".
    items: dict[str, Json] = {"items": {}} if "array" in names else {}
    return {"type": sorted(names) if len(names) > 1 else names.pop(), **items}


def _rerooted(schema: Json, root: str) -> Json:
    """A schema whose local references still hold once it sits at `root` inside another."""
    if isinstance(schema, list):
        return [_rerooted(item, root) for item in schema]
    if not isinstance(schema, dict):
        return schema
    moved = {key: _rerooted(value, root) for key, value in schema.items()}
    reference = schema.get("$ref")
    if isinstance(reference, str) and reference.partition("/")[0] == "#":
        moved["$ref"] = root + reference[1:]
    return moved
