"""Reading `needs`, `edits`, `program` and `opens`."""

import json
import re

from .._core.problems import suggest
from .._files.node import Node
from .._templates.folders import FOLDER_FILTERS
from .._templates.json_template import JsonTemplate
from .._templates.template import Template
from .app import Catalog
from .desktop_model import DesktopKeys, DesktopProgram
from .model import Operation, Wording
from .operations import arguments_are_known
from .texts import NameCheck, read_json_template, read_template

_FILTER = re.compile(rf"\|\s*({'|'.join(FOLDER_FILTERS)})\b")


def operation_desktop(operation: Operation) -> DesktopKeys:
    node = operation.node

    def check(name: str, place: Node) -> bool:
        known = name in operation.arguments
        if not known and arguments_are_known(node):
            message = f'{operation.name} has no argument "{name}"'
            place.error("unknown-variable", message + suggest(name, operation.arguments))
        return known

    program = node.child("program")
    start = program and program.get("start")
    return DesktopKeys(
        needs=_entries(node, "needs", check),
        edits=_entries(node, "edits", check) if node.child("edits") else None,
        program=DesktopProgram(start, tuple(program.get("names", ())))
        if program and start
        else None,
    )


def giving_what_is_open(wordings: tuple[Wording, ...], keys: DesktopKeys) -> tuple[Wording, ...]:
    """The same templates, marked as giving the values in `opens`, since setup opens that file."""
    names = sorted(keys.opens.always_gives or ()) if keys.opens else []
    if not names:
        return wordings
    given = ", ".join(f"self[{json.dumps(name, ensure_ascii=False)}]" for name in names)
    silent = f'{{{{ "" | gives({given}) }}}}'
    return tuple(
        Wording(Template(one.source + silent, language=one.language), node)
        for one, node in wordings
    )


def composition_desktop(node: Node, check: NameCheck) -> DesktopKeys:
    opens = next((read_template(one, check) for one in node.each("opens")), None)
    return DesktopKeys(needs=_entries(node, "needs", check), opens=opens)


def names_folders(catalog: Catalog) -> bool:
    """Whether any of its words name a path by a standard folder."""
    wordings = [one for operation in catalog.operations.values() for one in operation.wordings]
    for composition in catalog.compositions.values():
        wordings += [*composition.wordings, *composition.goals]
    return any(_FILTER.search(template.source) for template, _ in wordings)


def _entries(node: Node, key: str, check: NameCheck) -> tuple[JsonTemplate, ...]:
    return tuple(read_json_template(entry, check) for entry in node.each(key))
