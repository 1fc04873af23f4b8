"""Compiling a composition's references and expressions, against the steps before them."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeAlias

from msgspec.structs import replace

from .._core.problems import suggest
from .._core.task import Json, json_type
from .._files.document import Pointer
from .._files.node import Node
from .._templates.expression import Expression
from .._templates.expression_json import (
    ComputedPart,
    ComputedValue,
    TemplatePart,
    compile_text,
    lone_expression,
)
from .._templates.limits import TemplateError
from .._templates.references import SELF, ReferencePart, ReferenceText, has_reference
from .composition_model import Generated, Link, Referent, StepSpec
from .labels import Labels
from .model import Operation, Types

# Gives what a variable stands for at a node, or None once the fault is reported.
FindReferent: TypeAlias = Callable[[str, Node], Referent | None]

_TAG = re.compile(r"\{[{%]")
_RANDOM_FILTER = re.compile(r"\|\s*(choose|random|sample)\b")
# A reference in a template's spelling, or without some of its marks: {{ 1.title }}, $1.title.
_NEARLY_A_REFERENCE = re.compile(r"(?:\{\s*|\$|^)(\w+)\.(\w+)\s*(?:[|}]|$)")
_PLACEHOLDER = re.compile(r"\$\{([^\s{}.]++)[.}]|\{\{\s*+(\w++)")


class LinkReader:
    """`steps` grows as the composition is read. `names` are those that are no step's value."""

    def __init__(self, steps: Sequence[StepSpec], labels: Labels, names: Collection[str]) -> None:
        self._steps, self.labels = steps, labels
        self.names: list[str] = [*names]

    def mapping(self, node: Node) -> Link | None:
        """The value of a mapping in the newest step, for which `is_computed` holds."""
        if isinstance(node.value, str):
            if self._is_literal(node.value):
                mend = "put it inside {% raw %} and {% endraw %}, or give it as a fixed value"
                node.warning(
                    "not-a-reference", f"its braces name nothing here, so it is text; {mend}"
                )
                return Link(ComputedValue(node.value, lambda text, at: None), {}, None, node)
            part = self._compile(node)
            return self._link(part, node, self._find_in_step) if part else None
        places = {at: node.member(*at) for at, text in _strings(node.value) if _has_tags(text)}
        links = {at: self.mapping(place) for at, place in places.items()}
        parts = {at: link for at, link in links.items() if link}
        if len(parts) < len(links):
            return None
        value = ComputedValue(
            node.value, lambda _, at: parts[at].expression if at in parts else None
        )
        referents = {name: one for link in parts.values() for name, one in link.referents.items()}
        return Link(value, referents, None, node)

    def own_reference(self, text: ReferenceText, node: Node) -> Link | None:
        """A generator's parameter that refers to an earlier argument of the newest step."""
        return self._link(ReferencePart(text), node, self._find_in_step)

    def expression(self, node: Node, find: FindReferent | None = None) -> Link | None:
        """A bare expression between steps. A number, a boolean or a list stands for itself."""
        source = node.value
        try:
            expression = Expression(
                source if isinstance(source, str) else json.dumps(source, ensure_ascii=False)
            )
        except TemplateError as error:
            node.error(error.code, str(error))
            return None
        return self._link(expression, node, find or self.find)

    def find(self, name: str, node: Node) -> Referent | None:
        """What `label.argument`, or a label alone, stands for among the finished steps."""
        label, dot, _ = name.partition(".")
        if referent := self.labels.get(label):
            if not referent.steps:
                return None
            return self._narrowed(referent, name, node) if dot else referent
        if dot and label in self.names:
            message = f'"{label}" is not a step, so write {{{{ {name} }}}}, not ${{{name}}}'
            node.error("unknown-reference", message)
        elif dot or self.labels.is_written(label):
            self.labels.report_unknown(label, f"${{{name}}}" if dot else name, node)
        else:
            hint = suggest(name, self.names) or "; a step's value is written ${mapping_id.argument}"
            mend = (
                ", and braces that are text go inside {% raw %}" if "{{" in str(node.value) else ""
            )
            node.error("unknown-variable", f'nothing here is called "{name}"{hint}{mend}')
        return None

    def require(self, referent: Referent, node: Node, needed_by: str) -> None:
        """Make an optional argument always present, or report that nothing fills it."""
        name = referent.argument
        for step in map(self._steps.__getitem__, referent.steps):
            fill = step.fills.get(name) if name else None
            if name and isinstance(fill, Generated):
                step.fills[name] = replace(fill, probability=1)
            elif name and fill is None and step.operation.arguments[name].optional:
                report_unfilled(step.operation, name, node, f", and {needed_by} needs it")

    def types(self, link: Link) -> Types:
        expression = link.expression
        if referent := link.referents.get(link.lone or ""):
            return self._types_of(referent)
        if isinstance(expression, ComputedValue):
            return frozenset([json_type(link.node.value)])
        if isinstance(expression, Expression):
            return None
        if not (isinstance(expression, ReferencePart) and expression.text.may_be_arithmetic):
            return frozenset(["string"])
        sources = map(self._types_of, link.referents.values())
        seen = {name for types in sources for name in types or ("number", "string")}
        whole = expression.text.keeps_integers and "number" not in seen
        text = [] if seen <= {"integer", "number"} else ["string"]
        return frozenset(["integer" if whole else "number", *text])

    def check_meant_as_text(self, node: Node, *, is_mapping: bool) -> None:
        """Warn of text in the newest step that looks like a reference, and is taken as it is."""
        for at, text in _strings(node.value):
            place = node.member(*at)
            if is_mapping and _has_tags(text):
                continue
            if not is_mapping and (has_reference(text) or self._names_something(text)):
                mend = 'move this reference to "argument_mappings"'
                # Releases without groups took such a value as text, and their files still load.
                report = place.error if self.names or self.labels.loops else place.warning
                report("reference-in-value", f"a fixed value is taken as it is; {mend}")
            elif (meant := self._nearly_a_reference(text)) and "${" not in text:
                mend = f'for that step\'s value, map "${{{meant}}}"'
                place.warning("not-a-reference", f"this is taken as fixed text; {mend}")
            elif is_mapping and at and "${" in text:
                mend = "a reference is written ${mapping_id.argument}"
                place.warning("not-a-reference", f"this is taken as fixed text; {mend}")

    def _names_something(self, text: str) -> bool:
        return any((one or other) in self.names for one, other in _PLACEHOLDER.findall(text))

    def _nearly_a_reference(self, text: str) -> str | None:
        for label, name in _NEARLY_A_REFERENCE.findall(text):
            referent = self.labels.get(label)
            indexes = (-1,) if label == SELF else referent.steps if referent else ()
            if any(name in self._steps[index].operation.arguments for index in indexes):
                return f"{label}.{name}"
        return None

    def _is_literal(self, text: str) -> bool:
        """Whether it is text with braces of its own, such as a letter to "Dear {{ name }}".

        Releases without expressions took it as text, and their files still give the same tasks.
        """
        if self.names or "${" in text or not _TAG.search(text) or lone_expression(text) is not None:
            return False
        try:
            part = compile_text(text)
        except TemplateError:
            return True
        names = part.variables if part else frozenset()
        known = (name in self._steps[-1].fills or self.labels.is_written(name) for name in names)
        return bool(names) and not any(known)

    def _compile(self, node: Node) -> ComputedPart | None:
        text = node.value
        if not _TAG.search(text):
            return _reported(node, lambda: ReferencePart(ReferenceText(text)))
        meant = self._nearly_a_reference(re.sub(r"\$\{[^{}]*\}", "", text))
        if meant and meant.partition(".")[0] not in (SELF, *self.names):
            node.error("bad-reference", f"that step's value is written ${{{meant}}}")
            return None
        part = _reported(node, lambda: compile_text(text))
        if isinstance(part, TemplatePart) and (found := _RANDOM_FILTER.search(text)):
            mend = 'draw the value with a generator, through "value_func_mapping"'
            node.error("unknown-filter", f"{found[1]} is random, and can't be used here; {mend}")
            return None
        return part

    def _link(self, part: ComputedPart, node: Node, find: FindReferent) -> Link | None:
        own = [name for name in part.variables if f"{SELF}.{name}" in str(node.value)]
        wanted = sorted(part.variables.difference(self.names).union(own))
        found = {name: referent for name in wanted if (referent := find(name, node))}
        usable = [self._is_usable(name, one, part, node) for name, one in found.items()]
        if len(found) < len(wanted) or not all(usable):
            return None
        lone = part.lone if isinstance(part, Expression | ReferencePart) else None
        return Link(part, found, lone, node)

    def _is_usable(self, name: str, referent: Referent, part: ComputedPart, node: Node) -> bool:
        if name not in part.required:
            return check_guard(name, referent, node)
        if not (referent.certain or referent.many or referent.argument is None):
            node.error(
                "conditional-reference",
                f"the step of ${{{name}}} is not always drawn; move this into its group, give the "
                f"label to a step of each branch, or write {{{{ ${{{name}}} | default(...) }}}}",
            )
            return False
        self.require(referent, node, "this mapping")
        return True

    def _find_in_step(self, name: str, node: Node) -> Referent | None:
        step = self._steps[-1]
        label, dot, argument = name.partition(".")
        if not dot and (name in step.operation.arguments or f"{SELF}.{name}" in node.value):
            label, argument = SELF, name
        is_own = dot and label == step.label and self.labels.get(label) is None
        if label != SELF and not is_own:
            return self.find(name, node)
        name = f"{label}.{argument}"
        referent = self._narrowed(Referent((step.index,), None, step.loops), name, node)
        if referent and argument not in step.fills:
            message = f"${{{name}}} has no value yet; a step's arguments are filled in order"
            node.error("forward-reference", message)
            return None
        return referent

    def _narrowed(self, referent: Referent, name: str, node: Node) -> Referent | None:
        argument = name.partition(".")[2]
        having = tuple(i for i in referent.steps if argument in self._steps[i].operation.arguments)
        if having:
            certain = referent.certain and having == referent.steps
            return referent._replace(steps=having, argument=argument, certain=certain)
        operation = self._steps[referent.steps[0]].operation
        hint = suggest(argument, operation.arguments) or "; it takes none"
        message = f'${{{name}}}: {operation.name} has no argument "{argument}"{hint}'
        node.error("unknown-reference", message)
        return None

    def _types_of(self, referent: Referent) -> Types:
        if referent.many or referent.argument is None:
            return frozenset(["array"])
        fills = [self._steps[index].fills.get(referent.argument) for index in referent.steps]
        known = [fill.types for fill in fills if fill and fill.types is not None]
        return frozenset().union(*known) if len(known) == len(fills) else None


def is_computed(value: Json) -> bool:
    """Whether a mapping's value holds a reference or an expression, at any depth."""
    return any(_has_tags(text) or ("${" in text and not at) for at, text in _strings(value))


def check_guard(name: str, referent: Referent, node: Node) -> bool:
    """Report a label alone that is tested with `is defined` or `default`: it is always defined."""
    if referent.argument is None:
        message = f'"{name}" lists the steps drawn with that label, so it is always defined'
        node.error("bad-reference", f'{message}; test it as "if {name}"')
    return referent.argument is not None


def report_unfilled(operation: Operation, name: str, node: Node, why: str = "") -> None:
    node.error(
        "unfilled-argument",
        f'nothing fills "{name}" of {operation.name}{why}; give it a value or a mapping in '
        'the step, or a "value_func" in the operation',
    )


def _has_tags(text: str) -> bool:
    return has_reference(text) or _TAG.search(text) is not None


def _strings(value: Json, at: Pointer = ()) -> Iterator[tuple[Pointer, str]]:
    if isinstance(value, str):
        yield at, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(item, (*at, key))


def _reported(node: Node, compile_part: Callable[[], ComputedPart | None]) -> ComputedPart | None:
    try:
        return compile_part()
    except TemplateError as error:
        node.error(error.code, str(error))
        return None
