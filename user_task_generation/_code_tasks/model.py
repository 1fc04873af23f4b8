"""A parsed family. Each part keeps its place in its file, for faults that are found later."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from .._catalog.model import Constraint, ValueSource
from .._core.problems import InvalidFileError, invalid_file
from .._core.task import Json
from .._files.document import Document
from .._files.node import Node
from .._templates.context import RenderContext
from .._templates.json_template import JsonTemplate
from .._templates.limits import TemplateError
from .._templates.template import Template


class SourcePosition(NamedTuple):
    file: str
    line: int = 1
    column: int = 1

    @classmethod
    def of(cls, node: Node) -> "SourcePosition":
        probe = Document(node.document.name, node.document.value, node.document.text)
        probe.error(node.at, "", "")
        return cls(probe.name, probe.problems[0].line, probe.problems[0].column)

    def fault(self, code: str, message: str) -> InvalidFileError:
        return invalid_file(self.file, code, message, self.line, self.column)


class Text(NamedTuple):
    """A template of prose or of code. `template` is None if it has a fault."""

    template: Template | None
    place: SourcePosition

    def render(self, values: Mapping[str, Json], context: RenderContext) -> str:
        assert self.template is not None
        try:
            return self.template.render(values, context)
        except TemplateError as error:
            raise self.place.fault(error.code, str(error)) from None


class Program(NamedTuple):
    """One version of the function. `label` names it in messages."""

    label: str
    text: Text
    when: tuple[Constraint, ...] = ()


class FixedInput(NamedTuple):
    """An input that every task of the family tests."""

    template: JsonTemplate
    node: Node


class Family(Struct, frozen=True, kw_only=True):
    name: str
    function: str
    parameters: dict[str, ValueSource]
    columns: dict[str, ValueSource]
    min_rows: int
    max_rows: int
    random_tests: int
    cases: tuple[FixedInput, ...]
    input_text: Text | None
    ticket: Text
    rules: Text
    # Notes that a ticket has at most once, and events that can recur without contradiction.
    filler: tuple[Text, ...]
    activity: tuple[Text, ...]
    reference: Program
    present: Program
    variants: tuple[Program, ...]
    equivalents: tuple[Program, ...]
    # The SHA-256 of each file's text, by its name in the folder.
    hashes: dict[str, str]
