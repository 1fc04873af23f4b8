"""An app's operations as the tools that an agent sees."""

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct

from .._core.problems import InvalidFileError, TaskgenError
from .._core.task import Json
from .._files.manifest import read_manifest
from .._files.output import StrPath
from .app import Catalog
from .loading import read_definition, read_files
from .locating import AppFiles, pair_of
from .model import Argument, Operation, Types

# These stop values from being drawn, but take nothing from a tool except a type.
_HARMLESS_TO_TOOLS = ("unknown-generator", "impossible-parameter")


class Tool(Struct, frozen=True):
    """An operation. `parameters` is the JSON Schema of its arguments, as one object."""

    name: str
    description: str
    parameters: dict[str, Json]
    read_only: bool = False
    implied: bool = False
    requires: tuple[str, ...] = ()
    provides: tuple[str, ...] = ()
    removes: tuple[str, ...] = ()


def catalog_for_tasks(tasks: StrPath, primitive_operation: StrPath | None = None) -> Catalog:
    """The app behind a task file: from the primitive file if given, or else from the manifest.

    It serves for tools, `setup` and `evaluator`, and needs none of the app's plug-ins.
    """
    if primitive_operation is not None:
        path = Path(primitive_operation)
        pair = pair_of(path) or AppFiles(path.stem, path, path.with_name("none"))
        reading = read_files(pair._replace(primitives=path))
        errors = [
            problem
            for problem in reading.problems()
            if problem.file == str(path)
            and problem.severity == "error"
            and problem.code not in _HARMLESS_TO_TOOLS
        ]
        if errors:
            raise InvalidFileError(errors)
        return reading.catalog
    manifest = read_manifest(tasks)
    if manifest is None or manifest.app is None:
        raise TaskgenError(
            f"{tasks} has no manifest that defines its app; "
            "name the app's primitive file with --primitive-operation"
        )
    return read_definition(manifest.app).catalog


def tools_of(catalog: Catalog) -> dict[str, Tool]:
    used: dict[tuple[str, str], list[Types]] = {}
    for composition in catalog.compositions.values():
        for step in composition.steps:
            for name, fill in step.fills.items():
                used.setdefault((step.operation.name, name), []).append(fill.types)
    return {name: _tool(operation, used) for name, operation in catalog.operations.items()}


def _tool(operation: Operation, used: dict[tuple[str, str], list[Types]]) -> Tool:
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
    )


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
