"""Reading and checking the targets that operations select and depend on."""

from .._core.problems import suggest
from .._files.node import Node
from .._templates.expression import Expression
from .._templates.limits import TemplateError
from .model import Operation


def read_selects(operation: Node) -> tuple[str, ...]:
    keyed = isinstance(operation.get("selects"), dict)
    return tuple(entry.key if keyed else entry.value for entry in operation.each("selects"))


def read_target_names(operation: Node) -> dict[str, str]:
    return {entry.key: entry.value for entry in _name_expressions(operation)}


def check_targets(operations: dict[str, Operation]) -> None:
    selected = dict.fromkeys(target for one in operations.values() for target in one.selects)
    for operation in operations.values():
        for node in operation.node.each("within"):
            if node.value not in selected:
                hint = suggest(node.value, selected) or '; add it to a "selects"'
                node.warning("unknown-target", f'no operation selects "{node.value}"{hint}')
        for node in _name_expressions(operation.node):
            _check_name(node, [*operation.arguments, *selected, "previous"])


def _name_expressions(operation: Node) -> list[Node]:
    if not isinstance(operation.get("selects"), dict):
        return []
    return [entry for entry in operation.each("selects") if entry.value is not None]


def _check_name(node: Node, known: list[str]) -> None:
    try:
        variables = Expression(node.value).variables
    except TemplateError as error:
        node.error(error.code, str(error))
        return
    for name in sorted(variables.difference(known)):
        hint = suggest(name, known) or "; text goes in quotes"
        node.error("unknown-variable", f'"{name}" is not an argument or a target{hint}')
