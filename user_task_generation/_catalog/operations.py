"""Reading the primitive file."""

from .._core.json_schema import schema_mistake
from .._core.problems import suggest
from .._core.task import Json
from .._files.node import Node
from ..argument_value_generator._files import AssetFiles
from .argument_paths import read_paths
from .behaviors import is_read_only, read_behavior
from .model import Argument, Operation, Wording
from .statements import StatementReader
from .targets import check_targets, read_selects, read_target_names
from .texts import read_constraints, read_json_template, read_wordings
from .value_sources import read_source


def read_operations(
    root: Node, files: AssetFiles, statements: StatementReader
) -> dict[str, Operation]:
    tainted = {pointer[0] for pointer in root.faulty}
    operations = {
        node.key: _operation(node, files, statements, node.key not in tainted)
        for node in root.children()
    }
    if not operations and not tainted:
        root.error("empty-file", "it has no operations; `taskgen init` writes an example")
    _check_states(operations)
    if not tainted:
        _check_kinds(operations)
        check_targets(operations)
    return operations


def has_errors_since(node: Node, count: int) -> bool:
    return any(problem.severity == "error" for problem in node.document.problems[count:])


def arguments_are_known(node: Node) -> bool:
    """False if a fault hides an argument's name, so that no name can be called unknown."""
    listed = node.child("arguments")
    if listed is None:
        return not node.is_faulty("arguments")
    return sum(one.child("name") is not None for one in listed.children()) == len(listed.value)


def _operation(
    node: Node, files: AssetFiles, statements: StatementReader, sound: bool
) -> Operation:
    reported = len(node.document.problems)
    arguments: dict[str, Argument] = {}
    for entry in node.each("arguments"):
        if (name := entry.get("name")) in arguments:
            message = f'{node.key} has two arguments called "{name}"; rename or remove one'
            entry.member("name").error("duplicate-argument", message)
        elif name is not None:
            arguments[name] = _argument(entry, arguments, files)

    def check(variable: str, place: Node) -> bool:
        if variable not in arguments and arguments_are_known(node):
            hint = suggest(variable, arguments) or '; add it to "arguments"'
            place.error("unknown-variable", f'{node.key} has no argument "{variable}"{hint}')
        return variable in arguments

    launch = node.get("launch", node.key.endswith("Launch"))
    wordings = read_wordings(node.each("instructions"), check)
    if wordings and len(wordings) == len(node.value["instructions"]):
        _check_mentions(node.key, arguments, wordings)
    behavior = read_behavior(node, statements)
    return Operation(
        name=node.key,
        description=node.get("description", ""),
        wordings=wordings,
        arguments=arguments,
        where=read_constraints(node.each("where"), check),
        requires=_states(node, "requires"),
        provides=_states(node, "provides"),
        removes=_states(node, "removes"),
        selects=read_selects(node),
        target_names=read_target_names(node),
        within=_states(node, "within") if node.child("within") else None,
        launch=launch,
        implied=node.get("implied", launch),
        read_only=is_read_only(node, behavior),
        setup=tuple(read_json_template(entry, check) for entry in node.each("setup")),
        behavior=behavior,
        sound=sound and not has_errors_since(node, reported),
        node=node,
    )


def _argument(node: Node, earlier: dict[str, Argument], files: AssetFiles) -> Argument:
    optional = node.get("optional", node.is_faulty("optional"))
    if node.child("probability") and not optional:
        message = '"probability" has no effect on a required argument; add "optional": true'
        node.member("probability").warning("no-effect", message, key=True)
    value_func = node.child("value_func")
    schema = _schema(node.child("schema"))
    return Argument(
        name=node.value["name"],
        description=node.get("description", ""),
        optional=optional,
        probability=node.get("probability", 0.5) if optional else 1,
        source=read_source(value_func, earlier, files) if value_func else None,
        schema=schema,
        creates=node.get("creates"),
        uses=node.get("uses"),
        deletes=node.get("deletes"),
        unordered=read_paths(node, "unordered", schema),
        null_clears=read_paths(node, "null_clears", schema),
        node=node,
    )


def _schema(node: Node | None) -> dict[str, Json] | None:
    if node is None:
        return None
    if mistake := schema_mistake(node.value):
        message = f"this is not valid in a JSON Schema (draft 2020-12): {mistake.message}"
        node.member(*mistake.path).error("bad-schema", message)
        return None
    return dict(node.value)


def _check_mentions(
    name: str, arguments: dict[str, Argument], wordings: tuple[Wording, ...]
) -> None:
    shown = {variable for template, _ in wordings for variable in template.shown}
    for argument in arguments.values():
        if argument.source and argument.probability and argument.name not in shown:
            argument.node.member("name").warning(
                "unmentioned-argument",
                f'no template of {name} prints "{argument.name}", so tasks will leave it '
                "unstated; add it to a template",
            )


def _states(node: Node, key: str) -> tuple[str, ...]:
    return tuple(entry.value for entry in node.each(key))


def _check_states(operations: dict[str, Operation]) -> None:
    provided = dict.fromkeys(state for one in operations.values() for state in one.provides)
    for operation in operations.values():
        for key in ("requires", "removes"):
            for node in operation.node.each(key):
                if node.value not in provided:
                    hint = suggest(node.value, provided) or '; add it to a "provides"'
                    report = node.error if key == "requires" else node.warning
                    report("unknown-state", f'no operation provides "{node.value}"{hint}')


def _check_kinds(operations: dict[str, Operation]) -> None:
    arguments = [one for operation in operations.values() for one in operation.arguments.values()]
    named = dict.fromkeys(
        kind for one in arguments for kind in (one.creates, one.source and one.acts_on) if kind
    )
    for argument in arguments:
        for key, kind in (("uses", argument.uses), ("deletes", argument.deletes)):
            if kind and kind not in named:
                hint = suggest(kind, named) or '; add it to a "creates"'
                argument.node.member(key).warning("unknown-kind", f'nothing creates "{kind}"{hint}')
