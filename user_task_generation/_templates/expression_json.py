"""A JSON value whose strings may hold expressions, at any depth, as in a step's mappings."""

import re
from collections.abc import Callable
from typing import Protocol

from .._core.task import Json
from .._files.document import Pointer
from .._files.schema_check import members
from .context import RenderContext
from .expression import STRING_LITERAL, Expression
from .expression_compiler import Names
from .template import Template

_LONE_REFERENCE = re.compile(r"\$\{[^\s{}.]++\.[^{}]++\}")
_DYNAMIC = re.compile(rf"\{{[{{%]|{_LONE_REFERENCE.pattern}")


class ComputedPart(Protocol):
    """A string that is worked out. `variables` has the names and references that it reads."""

    @property
    def variables(self) -> frozenset[str]: ...

    @property
    def required(self) -> frozenset[str]: ...

    def evaluate(self, names: Names, context: RenderContext | None = None) -> Json: ...


class TemplatePart:
    """Text around expressions, which yields text."""

    def __init__(self, source: str) -> None:
        self.template = Template(source)
        self.variables, self.required = self.template.variables, self.template.required

    def evaluate(self, names: Names, context: RenderContext | None = None) -> str:
        return self.template.render(names, context)


def lone_expression(text: str) -> str | None:
    """The source inside one `{{ ... }}` or `${label.argument}` that is the whole of a text."""
    text = text.strip()
    if _LONE_REFERENCE.fullmatch(text):
        return text
    if not (text.startswith("{{") and text.endswith("}}")):
        return None
    inside = text[2:-2]
    return None if re.search(r"\{[{%]", STRING_LITERAL.sub("", inside)) else inside


def compile_text(text: str, *, may_draw: bool = False) -> Expression | TemplatePart | None:
    """An expression for one tag alone, a template for text around tags, None for plain text."""
    if (source := lone_expression(text)) is not None:
        return Expression(source, may_draw=may_draw)
    return TemplatePart(text) if _DYNAMIC.search(text) else None


class ComputedValue:
    """Raises TemplateError, when it is made and when it is evaluated.

    Args:
        compile_at: takes each string and its place in the value, and gives what `compile_text`
            does. A caller passes its own to report faults at their places, or for other syntax.

    Attributes:
        parts: the strings that are worked out, by their places. With none, it is a constant.
        variables, required: those of all the parts, as for an Expression.
    """

    def __init__(
        self,
        value: Json,
        compile_at: Callable[[str, Pointer], ComputedPart | None] | None = None,
    ) -> None:
        self.parts: dict[Pointer, ComputedPart] = {}
        self._compile_at = compile_at or (lambda text, at: compile_text(text))
        self._build = self._compile(value, ())
        self.variables = frozenset().union(*(part.variables for part in self.parts.values()))
        self.required = frozenset().union(*(part.required for part in self.parts.values()))

    def evaluate(self, names: Names, context: RenderContext | None = None) -> Json:
        return self._build(names, context)

    def _compile(self, value: Json, at: Pointer) -> Callable[[Names, RenderContext | None], Json]:
        if isinstance(value, dict):
            fields = {key: self._compile(one, (*at, key)) for key, one in members(value).items()}
            return lambda names, context: {key: one(names, context) for key, one in fields.items()}
        if isinstance(value, list):
            items = [self._compile(one, (*at, index)) for index, one in enumerate(value)]
            return lambda names, context: [one(names, context) for one in items]
        if isinstance(value, str) and (part := self._compile_at(value, at)):
            self.parts[at] = part
            return part.evaluate
        return lambda names, context: value
