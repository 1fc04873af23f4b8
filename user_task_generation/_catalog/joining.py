"""An app whose compositions use other apps' operations, through `apps`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath

from msgspec.structs import replace

from .._core.problems import suggest
from .._core.task import Json
from .._files.document import Pointer
from .._files.node import Node
from .model import Operation
from .scenario_model import INTRODUCTIONS


def joined_names(compositions: Json) -> dict[str, Pointer]:
    """The apps that a composition file names, each with the first place where it does."""
    places: dict[str, Pointer] = {}
    for at, composition in _compositions_in(compositions):
        for index, name in enumerate(_apps_of(composition)):
            places.setdefault(name, (*at, "apps", index))
    return places


def _compositions_in(file: Json) -> Iterator[tuple[Pointer, Json]]:
    """Each composition and each introduction, with its place."""
    entries = enumerate(file) if isinstance(file, list) else ()
    for key, value in file.items() if isinstance(file, dict) else entries:
        if key == INTRODUCTIONS and isinstance(value, list):
            yield from (((key, index), one) for index, one in enumerate(value))
        else:
            yield (key,), value


def _apps_of(composition: Json) -> list[str]:
    listed = composition.get("apps") if isinstance(composition, dict) else None
    names = listed if isinstance(listed, list) else [listed]
    return [name for name in names if isinstance(name, str) and name]


def join_operations(
    own: dict[str, Operation], joined: Sequence[tuple[str, dict[str, Operation]]]
) -> dict[str, Operation]:
    """All of them by their tools' names. A joined one whose name is shared is `app.name`."""
    counts = Counter([*own, *(name for _, operations in joined for name in operations)])
    renamed = (
        _within_app(operation, app, counts[name] > 1)
        for app, operations in joined
        for name, operation in operations.items()
    )
    return own | {operation.name: operation for operation in renamed}


def _within_app(operation: Operation, app: str, is_shared: bool) -> Operation:
    def own(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(f"{app}.{name}" for name in names)

    return replace(
        operation,
        app=app,
        name=f"{app}.{operation.name}" if is_shared else operation.name,
        requires=own(operation.requires),
        provides=own(operation.provides),
        removes=own(operation.removes),
        selects=own(operation.selects),
        target_names={f"{app}.{name}": one for name, one in operation.target_names.items()},
        within=None if operation.within is None else own(operation.within),
    )


def find_operation(
    step: Node, operations: Mapping[str, Operation], primitives: Node
) -> Operation | None:
    """The operation that a step names, of its own app or its composition's `apps`.

    None once the fault is reported. `app.name` chooses an app, and `self.name` the step's own.
    """
    node = step.member("primitive_operation")
    composition = step.document.value[step.at[0]]
    if step.at[0] == INTRODUCTIONS:
        composition = composition[step.at[1]]
    name, listed = node.value, _apps_of(composition)
    if not listed and name in operations and not operations[name].app:
        return operations[name]
    usable = {"", *(app.lower() for app in listed)}
    app, _, rest = name.partition(".")
    named = [
        one
        for one in operations.values()
        if name == one.node.key
        or (rest == one.node.key and app.lower() == (one.app or "self").lower())
    ]
    found = [one for one in named if one.app.lower() in usable]
    if len(found) == 1:
        return found[0]
    if found:
        choices = " or ".join(f'"{one.app or "self"}.{name}"' for one in found)
        node.error("shared-name", f'several apps have "{name}"; write {choices}')
    elif named:
        message = (
            f'"{name}" is an operation of {named[0].app}; add that to this composition\'s "apps"'
        )
        node.error("unknown-operation", message)
    elif usable <= {"", *(one.app.lower() for one in operations.values())}:
        # Otherwise an app could not be read, which has been reported.
        known = [one.node.key for one in operations.values() if one.app.lower() in usable]
        places = " or ".join([PurePath(primitives.document.name).name, *listed])
        node.error("unknown-operation", f'no operation "{name}" in {places}{suggest(name, known)}')
    return None
