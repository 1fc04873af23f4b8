"""Warnings about a `setup` or an `evaluator` that Windows Agent Arena could not run."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from .._catalog.app import Catalog
from .._catalog.composition_model import Composition
from .._catalog.model import Types
from .._core.problems import suggest
from .._core.task import Json
from .._files.node import Node
from .._files.schema_check import members
from .._templates.powershell import unquoted_names

_POWERSHELL = re.compile(r"""(?i)(?:^|[\s\\/"'&|])(?:powershell|pwsh)(?:\.exe)?(?=$|[\s"'])""")
_PARALLEL_KEYS = ("result", "expected", "options")


def check_desktop_entries(catalog: Catalog) -> None:
    """Record the warnings in the documents that the catalog was read from."""
    for operation in catalog.operations.values():
        if operation.sound:
            sources = {name: one.source for name, one in operation.arguments.items()}
            types = {
                name: one.binding.types for name, one in sources.items() if one and one.binding
            }
            _check_owner(operation.node, types)
    for composition in catalog.compositions.values():
        if composition.sound and (composition.setup or composition.evaluator):
            _check_owner(composition.node, _types_of_names(composition))


def _types_of_names(composition: Composition) -> dict[str, Types]:
    fills = {
        name: composition.steps[slot.step].fills.get(slot.argument)
        for name, referent in composition.names.items()
        if (slot := referent.slot)
    }
    return {name: fill.types for name, fill in fills.items() if fill}


def _check_owner(node: Node, types: dict[str, Types]) -> None:
    numbers = {name for name, known in types.items() if known and known <= {"integer", "number"}}
    for entry in node.each("setup"):
        _check_setup(entry, numbers)
    if evaluator := node.child("evaluator"):
        _check_evaluator(evaluator, numbers)


@cache
def _arena() -> dict[str, Json]:
    names: dict[str, Json] = json.loads(Path(__file__).with_name("arena_names.json").read_bytes())
    return names


def _check_setup(entry: Node, numbers: set[str]) -> None:
    kind = entry.child("type")
    if kind is None:
        entry.warning("unknown-setup", 'this setup step has no "type"; add one, such as "sleep"')
        return
    parameters = entry.child("parameters")
    if parameters and not isinstance(parameters.value, dict):
        parameters.warning("unknown-setup", '"parameters" must be an object')
        return
    if parameters:
        _check_command(parameters, numbers)
    if not _check_name(kind, "setup", "unknown-setup", "setup type"):
        return
    given = members(parameters.value) if parameters else {}
    required, optional = (_arena()["setup"][kind.value][key] for key in ("required", "optional"))
    unknown = [] if optional is None else [key for key in given if key not in required + optional]
    for key in unknown:
        hint = suggest(key, required + optional)
        message = f'the setup type "{kind.value}" has no parameter "{key}"{hint}'
        entry.member("parameters", key).warning("unknown-setup", message, key=True)
    if not unknown and (missing := [key for key in required if key not in given]):
        message = f'the setup type "{kind.value}" needs the parameter "{missing[0]}"; add it'
        kind.warning("unknown-setup", message)


def _check_evaluator(evaluator: Node, numbers: set[str]) -> None:
    func = evaluator.member("func")
    for metric in func.children():
        _check_name(metric, "metrics", "unknown-evaluator", "metric")
    for key in _PARALLEL_KEYS:
        if (part := evaluator.child(key)) and part.value and _length(part) != _length(func):
            message = (
                f'"{key}" is {_length(part)}, and "func" is {_length(func)}; give each metric one '
                "entry, which may be null except in result"
            )
            part.warning("unequal-lists", message, key=True)
    if func.value != "infeasible" and not evaluator.get("result"):
        func.warning("unknown-evaluator", 'the metric has nothing to judge; add "result"')
    for getter in (*_objects(evaluator.child("result")), *_objects(evaluator.child("expected"))):
        if kind := getter.child("type"):
            _check_name(kind, "getters", "unknown-evaluator", "getter")
        elif getter.value:
            getter.warning("unknown-evaluator", 'this getter has no "type"; add one')
        _check_command(getter, numbers)
    for entry in _objects(evaluator.child("postconfig")):
        _check_setup(entry, numbers)


def _length(node: Node) -> str:
    return f"a list of {len(node.value)}" if isinstance(node.value, list) else "not a list"


def _objects(node: Node | None) -> Iterator[Node]:
    """The node if it is an object, or else the objects in it."""
    if node and isinstance(node.value, dict):
        yield node
    elif node and isinstance(node.value, list):
        yield from (child for child in node.children() if isinstance(child.value, dict))


def _check_name(node: Node, table: str, code: str, noun: str) -> bool:
    """Whether the Arena has this name. A template is not known until a task fills it in."""
    name = str(node.value)
    if name not in _arena()[table] and "{" not in name:
        hint = suggest(name, _arena()[table])
        node.warning(code, f'Windows Agent Arena has no {noun} "{name:.100}"{hint}')
    return name in _arena()[table]


def _check_command(owner: Node, numbers: set[str]) -> None:
    command = owner.child("command")
    if command is None or not isinstance(command.value, str | list):
        return
    in_powershell = False
    for word in (child for child in command.children() if isinstance(child.value, str)):
        if word.value.lower() == "-file":  # A script's arguments are not read as code.
            return
        in_powershell = in_powershell or bool(_POWERSHELL.search(word.value))
        unquoted = unquoted_names(word.value) if in_powershell and "{" in word.value else []
        if names := [name for name in unquoted if name not in numbers]:
            word.warning(
                "unquoted-value",
                f'"{names[0]}" goes into a PowerShell command unquoted, so a quote or a $ in it '
                "would be read as code; print it with | ps_quote",
            )
