"""Compiling an asset's templates and conditions, with each fault reported at its place."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias, TypeVar

from .._files.node import Node
from .._templates.json_template import JsonTemplate
from .._templates.limits import TemplateError
from .._templates.template import Condition, Template
from .app_language import wording_language
from .model import Constraint, Wording

# Reports a variable that can't be used at a node, and says whether it can.
NameCheck: TypeAlias = Callable[[str, Node], bool]
T = TypeVar("T", Template, Condition)


def read_wordings(nodes: list[Node], check: NameCheck) -> tuple[Wording, ...]:
    return tuple(
        Wording(made, node)
        for node in nodes
        if (made := _compile(partial(Template, language=wording_language(node)), node, check))
    )


def read_template(node: Node, check: NameCheck) -> Template | None:
    return _compile(Template, node, check)


def read_constraints(nodes: list[Node], check: NameCheck) -> tuple[Constraint, ...]:
    return tuple(
        Constraint(made, node) for node in nodes if (made := _compile(Condition, node, check))
    )


def read_json_template(node: Node, check: NameCheck) -> JsonTemplate:
    return JsonTemplate(node.value, lambda at: read_template(node.member(*at), check))


def _compile(kind: Callable[[str], T], node: Node, check: NameCheck) -> T | None:
    try:
        compiled = kind(node.value)
    except TemplateError as error:
        node.error(error.code, str(error))
        return None
    usable = [check(name, node) for name in sorted(compiled.variables)]
    return compiled if all(usable) else None
