"""`import`: from a file of tool definitions to an app that passes `validate --strict`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..._catalog.loading import read_definition
from ..._catalog.locating import AppFiles
from ..._catalog.provider_limits import broken_limits
from ..._core.problems import TaskgenError
from ..._core.task import Json
from ..._files.json_syntax import JsonFault, decode
from ..._files.manifest import AppDefinition
from ..._files.schema_check import is_ignored
from ..names import words_of
from ..new_app import vacant_files, write_app
from ..trials import try_compositions
from .comparison import declarations
from .constraints import agreed, constraints, first_form, some_change
from .definition import Definition, Origin
from .distinct import Worded, told_apart
from .effects import effect_of
from .grammar import Action, action_of, shared_prefix, singular
from .links import links
from .resources.paths import has_collections
from .schemas import with_definitions
from .sentences import templates
from .sources import FoundTools
from .targets import selectors, subject_of
from .values import Field, field_of

MAX_TOOLS = 2000
MAX_ARGUMENTS = 500
# More optional values than these would not fit in a template, or in a sentence.
_OPTIONAL_STATED = 24
_OPTIONAL_AT_ONCE = 3


class Imported(NamedTuple):
    """`notes` and `left_out` pair a tool's name with a remark.

    `tables` are those of its data file, and `could_hold_data` says whether its paths suggest any.
    """

    files: AppFiles
    operations: int
    notes: list[tuple[str, str]]
    left_out: list[tuple[str, str]]
    tables: list[str]
    could_hold_data: bool


class _ImportedTool(NamedTuple):
    definition: Definition
    action: Action
    fields: list[Field]
    notes: list[str]


def default_name(text: str) -> str:
    return "_".join(words_of(text)) or "app"


def import_tools(
    found: FoundTools,
    name: str,
    asset_dir: Path,
    on_progress: Callable[[int], None],
    *,
    with_data: bool = False,
) -> Imported:
    files = vacant_files(name, asset_dir)
    source, definitions, notes = found
    left_out: list[tuple[str, str]] = []
    notes += [
        (one.name, "it is deprecated, so it was skipped")
        for one in definitions
        if one.is_deprecated
    ]
    current = _distinct([one for one in definitions if not one.is_deprecated], left_out)
    prefix = shared_prefix([one.name for one in current])
    tools = [_read(one, action_of(one, prefix)) for one in current]
    _borrow_choices(tools)
    actions, named = told_apart(
        [Worded(one.definition.name, one.action, one.fields) for one in tools]
    )
    tools = [tool._replace(action=action) for tool, action in zip(tools, actions, strict=True)]
    guesses = [(key, "another tool reads the same, so its instructions name it") for key in named]
    linked = links((tool.definition.name, tool.action, tool.fields) for tool in tools)
    operations: dict[str, Json] = {}
    compositions: dict[str, Json] = {}
    for done, tool in enumerate(tools, 1):
        key, operation = tool.definition.name, _operation(tool, linked)
        composition = {"steps": [{"primitive_operation": key}]}
        if fault := _fault(tool, AppDefinition("app", {key: operation}, {key: composition}, {})):
            left_out.append((key, fault))
        else:
            operations[key], compositions[key] = operation, composition
            doubts = [f'"{one.name}": {one.doubt}' for one in tool.fields if one.doubt]
            guesses += [(key, note) for note in dict.fromkeys([*tool.notes, *doubts])]
        on_progress(done)
    if not operations:
        raise TaskgenError(f"no tool in {source} could be imported:{_first_few(left_out or notes)}")
    names = {
        key: [one["name"] for one in op.get("arguments", ())] for key, op in operations.items()
    }
    kept, data = [one for one in current if one.name in operations], None
    if with_data:
        from .resources.building import add_data

        notes += [(one.name, note) for one in kept for note in dict.fromkeys(one.notes)]
        try:
            operations, compositions, data, guesses = add_data(source, kept, operations)
        except TaskgenError as error:
            cause = f"\nThese were left out, which may be why:{_first_few(left_out)}"
            raise TaskgenError(f"{error}{cause * bool(left_out)}") from None
    notes += [*guesses, *broken_limits(files.name, names)]
    _pair_states(operations)
    write_app(files, asset_dir, operations, compositions, data)
    tables = list(data["tables"]) if data else []
    return Imported(files, len(operations), notes, left_out, tables, has_collections(kept))


def _first_few(remarks: list[tuple[str, str]]) -> str:
    return "".join(f"\n  {key}: {remark}" for key, remark in remarks[:10])


def _distinct(definitions: list[Definition], left_out: list[tuple[str, str]]) -> list[Definition]:
    found: dict[str, Definition] = {}
    for one in definitions:
        if one.fault:
            left_out.append((one.name, one.fault))
        elif is_ignored(one.name) or not one.name.strip():
            left_out.append((one.name, "an asset file would take this name for a note; rename it"))
        elif len(one.parameters.get("properties", ())) > MAX_ARGUMENTS:
            left_out.append((one.name, f"it has over {MAX_ARGUMENTS} arguments"))
        elif found.setdefault(one.name, one).parameters != one.parameters:
            left_out.append((one.name, "an earlier tool has this name, and other parameters"))
    if len(found) > MAX_TOOLS:
        raise TaskgenError(f"the file defines over {MAX_TOOLS:,} tools; split it")
    return list(found.values())


def _read(definition: Definition, action: Action) -> _ImportedTool:
    form = first_form(definition.parameters)
    notes, required = list(definition.notes), definition.parameters.get("required", ())
    schemas = form.get("properties", {})
    schemas = schemas | {name: {} for name in form.get("required", ()) if name not in schemas}
    fields = [
        field_of(
            name,
            with_definitions(schema, form),
            name not in required,
            action,
            definition.origins.get(name, Origin("", name)),
        )
        for name, schema in schemas.items()
    ]
    fields, note = agreed(_with_presence(action, fields, notes), definition.parameters)
    if action.kind == "unknown":
        notes.append("its name has no verb that is known, so reword its instructions")
    return _ImportedTool(definition, action, fields, [*notes, note] if note else notes)


def _with_presence(action: Action, fields: list[Field], notes: list[str]) -> list[Field]:
    """An optional value that the tool is about is always given, and few others are at once."""
    subject, named = subject_of(action, fields), {singular(word) for word in action.tail}
    optional = [one for one in fields if one.optional and one.probability]
    chances = {
        one.name: 1.0
        for one in optional
        if one is subject
        or (one.words and singular(one.words[-1]) in named)
        or one.words == ("password",) * (action.kind == "login")
        or (action.kind == "create" and one.words in (("username",), ("name",), ("title",)))
    }
    # A body that repeats the path's id is not there to change it.
    chances |= {
        one.name: 0
        for one in optional
        if one.words[:1] + one.words[-1:] == ("new", "id") and one.name.endswith("_body")
    }
    others = [one.name for one in optional if one.name not in chances]
    stated, unstated = others[:_OPTIONAL_STATED], others[_OPTIONAL_STATED:]
    chances |= {name: min(0.5, round(_OPTIONAL_AT_ONCE / len(stated), 2)) for name in stated}
    chances |= dict.fromkeys(unstated, 0)
    if unstated:
        notes.append(f"only its first {_OPTIONAL_STATED} optional arguments are ever given")
    return [one._replace(probability=chances.get(one.name, one.probability)) for one in fields]


def _borrow_choices(tools: list[_ImportedTool]) -> None:
    """Where one tool lists a pet's statuses, they beat a guess in another."""
    listed = {
        (tool.action.noun, one.name): one.value_func["arguments"].get("options")
        for tool in tools
        for one in tool.fields
        if "enum" in one.schema and one.samples and all(type(v) is str for v in one.samples)
    }
    for tool in tools:
        for at, one in enumerate(tool.fields):
            options = listed.get((tool.action.noun, one.name))
            if options and one.doubt and one.samples and isinstance(one.samples[0], str):
                tool.fields[at] = one.among(options)


def _operation(
    tool: _ImportedTool, linked: dict[tuple[str, str], dict[str, str]]
) -> dict[str, Json]:
    definition, action, fields, notes = tool
    read_only, doubt = effect_of(definition, action)
    notes += [doubt] if doubt else []
    picking = [subject_of(action, fields), *selectors(action, fields)]
    changes = [one for one in fields if one not in picking and action.kind == "update"]
    arguments = []
    for field in fields:
        declared, doubt = declarations(definition, action, field)
        notes += [f'"{field.name}": {doubt}'] if doubt else []
        arguments.append(_argument(field, linked.get((definition.name, field.name), {}) | declared))
    operation = {
        "description": definition.description,
        "instructions": templates(action, fields),
        "arguments": arguments,
        "where": constraints(fields) + some_change(changes),
        "read_only": read_only,
        "provides": ["logged_in"] * (action.kind == "login"),
        "removes": ["logged_in"] * (action.kind == "logout"),
    }
    operation = {key: value for key, value in operation.items() if value}
    return operation | {"launch": False} if definition.name.endswith("Launch") else operation


def _argument(field: Field, declared: dict[str, Json]) -> dict[str, Json]:
    argument: dict[str, Json] = {"name": field.name}
    if field.description:
        argument["description"] = field.description
    if field.optional:
        argument["optional"] = True
        if field.probability != 0.5:
            argument["probability"] = field.probability
    argument |= declared | {"schema": field.schema}
    return argument | {"value_func": field.value_func} if field.value_func else argument


def _pair_states(operations: dict[str, Json]) -> None:
    """A state that nothing provides can't be removed."""
    if not any("provides" in one for one in operations.values()):
        for one in operations.values():
            one.pop("removes", None)


def _fault(tool: _ImportedTool, app: AppDefinition) -> str:
    for field in tool.fields:
        if not field.optional and not field.samples:
            return f'"{field.name}": {field.doubt}'
    try:
        decode(json.dumps(app.primitives))
    except JsonFault as fault:
        return fault.message
    reading = read_definition(app)
    try_compositions(reading.catalog)
    return next((one.message for one in reading.problems() if one.code != "unknown-state"), "")
