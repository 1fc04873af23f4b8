"""Reading a composition's steps: overrides, mappings, and the references between them."""

import re
from pathlib import PurePath

from msgspec.structs import replace

from .._core.problems import suggest
from .._core.task import json_type
from .._files.node import Node
from .._files.schema_check import is_ignored
from .._templates.limits import TemplateError
from .._templates.references import SELF, Reference, ReferenceText, has_reference
from ..argument_value_generator._files import AssetFiles
from .composition_model import Fill, Fixed, Generated, Link, Mapped, Slot, StepSpec
from .model import Argument, Operation, Types
from .operations import arguments_are_known
from .value_sources import bind

_STEP_KEYS = (
    "primitive_operation",
    "arguments",
    "mapping_id",
    "argument_mappings",
    "value_func_mapping",
)
# A reference in a template's spelling, or without some of its marks: {{ 1.title }}, $1.title.
_NEARLY_A_REFERENCE = re.compile(r"(?:\{\s*|\$|^)(\w+)\.(\w+)\s*(?:[|}]|$)")


class StepReader:
    """Reads the steps of one composition, in order, into `steps`."""

    def __init__(
        self,
        nodes: list[Node],
        primitives: Node | None,
        operations: dict[str, Operation],
        files: AssetFiles,
    ) -> None:
        self.steps: list[StepSpec] = []
        # False once a step is left out, or stands on an operation that has a fault.
        self.whole = True
        self._primitives, self._operations, self._files = primitives, operations, files
        self._all_labels = dict.fromkeys(filter(None, map(_label, nodes)))
        # A label leads to None when its step could not be read.
        self._labels: dict[str, int | None] = {}
        for node in nodes:
            self._read(node)

    def resolve(self, reference: Reference, node: Node) -> Slot | None:
        """The slot of a reference to a finished step, or None once the fault is reported."""
        label = reference.label
        if label in self._labels:
            index = self._labels[label]
            return None if index is None else self._slot(index, reference, node)
        if label in self._all_labels:
            message = f"{reference} refers to a later step; move that step up, or map the other way"
            node.error("forward-reference", message)
        else:
            hint = suggest(label, self._all_labels) or f'; give a step "mapping_id": "{label}"'
            node.error(
                "unknown-reference", f'{reference}: no step has the mapping_id "{label}"{hint}'
            )
        return None

    def require(self, slot: Slot, node: Node, needed_by: str) -> None:
        """Make an optional argument always present, or report that nothing fills it."""
        step = self.steps[slot.step]
        fill = step.fills.get(slot.argument)
        if isinstance(fill, Generated):
            step.fills[slot.argument] = replace(fill, probability=1)
        elif fill is None and step.operation.arguments[slot.argument].optional:
            self._report_unfilled(
                step.operation, slot.argument, node, f", and {needed_by} needs it"
            )

    def _read(self, node: Node) -> None:
        operation, label = self._operation(node), _label(node)
        if label in self._labels:
            message = f'an earlier step is also "{label}", which this one hides; use another label'
            node.member("mapping_id").warning("duplicate-label", message)
        if operation:
            self._fill(StepSpec(operation, label, {}, node))
        self.whole = self.whole and operation is not None and operation.sound
        if label:
            self._labels[label] = len(self.steps) - 1 if operation else None

    def _operation(self, node: Node) -> Operation | None:
        name = node.get("primitive_operation")
        if name is None or self._primitives is None or self._primitives.is_faulty(name):
            return None
        if name not in self._operations:
            file = PurePath(self._primitives.document.name).name
            message = f'no operation "{name}" in {file}{suggest(name, self._operations)}'
            node.member("primitive_operation").error("unknown-operation", message)
            return None
        operation = self._operations[name]
        return operation if arguments_are_known(operation.node) else None

    def _fill(self, step: StepSpec) -> None:
        self.steps.append(step)
        node, operation = step.node, step.operation
        inline = [node.member(key) for key in node.value if key not in _STEP_KEYS]
        given: dict[str, Node] = {}
        mappings = _members(node, "argument_mappings")
        for entry in [*inline, *_members(node, "arguments"), *mappings]:
            if entry.key in given:
                message = f'this step gives "{entry.key}" twice; keep one'
                entry.error("conflicting-value", message, key=True)
            elif self._is_argument(entry.key, entry, operation):
                given[entry.key] = entry
        parameters = self._parameter_mappings(step, given)
        for entry in [*given.values(), *_members(node, "value_func_mapping")]:
            self._check_meant_as_text(entry)
        for name, argument in operation.arguments.items():
            fill: Fill | None = None
            if name in given:
                mapped = given[name].at[-2] == "argument_mappings"
                fill = self._mapped(given[name]) if mapped else _fixed(given[name])
            elif argument.source:
                fill = self._generated(argument, parameters.get(name, {}))
            elif not argument.optional and not _may_be_hidden(node, argument):
                self._report_unfilled(operation, name, node, "")
            if fill:
                step.fills[name] = fill
        needs = [template.required for template, _ in operation.wordings]
        for name in sorted(frozenset.intersection(*needs)) if needs else ():
            self.require(Slot(len(self.steps) - 1, name), node, "every template")

    def _check_meant_as_text(self, node: Node) -> None:
        if not isinstance(node.value, str) or _is_expression(node):
            return
        for label, name in _NEARLY_A_REFERENCE.findall(node.value):
            index = -1 if label == SELF else self._labels.get(label)
            if index is not None and name in self.steps[index].operation.arguments:
                mend = f'for that step\'s value, map "${{{label}.{name}}}"'
                node.warning("not-a-reference", f"this is taken as fixed text; {mend}")

    def _is_argument(self, name: str, entry: Node, operation: Operation) -> bool:
        if name not in operation.arguments and not is_ignored(name):
            inline = entry.at[-3] == "steps" and isinstance(entry.at[-2], int)
            known = [*operation.arguments, *(_STEP_KEYS if inline else ())]
            code = (
                "unknown-override"
                if inline or entry.at[-2] == "arguments"
                else "unknown-mapping-target"
            )
            hint = suggest(name, known) or "; it takes none"
            entry.error(code, f'{operation.name} has no argument "{name}"{hint}', key=True)
        return name in operation.arguments

    def _parameter_mappings(
        self, step: StepSpec, given: dict[str, Node]
    ) -> dict[str, dict[str, Node]]:
        found: dict[str, dict[str, Node]] = {}
        for entry in _members(step.node, "value_func_mapping"):
            name, dot, parameter = entry.key.rpartition(".")
            if not dot:
                if not is_ignored(entry.key):
                    message = 'write the key as "argument.parameter", as in "row.max_value"'
                    entry.error("unknown-mapping-target", message, key=True)
            elif self._is_argument(name, entry, step.operation):
                if name in given or step.operation.arguments[name].source is None:
                    message = f'"{name}" is not generated in this step; remove this mapping'
                    entry.warning("no-effect", message, key=True)
                found.setdefault(name, {})[parameter] = entry
        return found

    def _mapped(self, node: Node) -> Fill:
        if not _is_expression(node):
            return _fixed(node)
        link = self._link(node)
        return Mapped(link, self._types(link), node) if link else Fixed(None, None, node)

    def _generated(self, argument: Argument, mappings: dict[str, Node]) -> Generated:
        source = argument.source
        assert source is not None
        links = {
            key: self._linked(expression, source.node.member("arguments", key))
            for key, expression in source.varying.items()
            if key not in mappings
        }
        links |= {key: self._link(node) for key, node in mappings.items() if _is_expression(node)}
        binding, node = source.binding, next(iter(mappings.values()), source.node)
        if binding and mappings:
            fixed = source.fixed | {key: entry.value for key, entry in mappings.items()}
            fixed = {key: value for key, value in fixed.items() if key not in links}
            binding = bind(source.name, fixed, links, self._files, mappings, node)
        varying = {key: link for key, link in links.items() if link}
        probability = 1 if mappings else argument.probability
        return Generated(binding, varying, probability, binding.types if binding else None, node)

    def _link(self, node: Node) -> Link | None:
        try:
            return self._linked(ReferenceText(node.value), node)
        except TemplateError as error:
            node.error(error.code, str(error))
            return None

    def _linked(self, expression: ReferenceText, node: Node) -> Link | None:
        slots = [self._resolve_within(reference, node) for reference in expression.references]
        found = tuple(filter(None, slots))
        for slot in found:
            self.require(slot, node, "this mapping")
        return Link(expression, found) if len(found) == len(slots) else None

    def _resolve_within(self, reference: Reference, node: Node) -> Slot | None:
        step = self.steps[-1]
        is_own = reference.label == step.label and reference.label not in self._labels
        if reference.label != SELF and not is_own:
            return self.resolve(reference, node)
        slot = self._slot(len(self.steps) - 1, reference, node)
        if slot and slot.argument not in step.fills:
            message = f"{reference} has no value yet; a step's arguments are filled in order"
            node.error("forward-reference", message)
            return None
        return slot

    def _slot(self, index: int, reference: Reference, node: Node) -> Slot | None:
        operation = self.steps[index].operation
        if reference.argument in operation.arguments:
            return Slot(index, reference.argument)
        hint = suggest(reference.argument, operation.arguments) or "; it takes none"
        message = f'{reference}: {operation.name} has no argument "{reference.argument}"{hint}'
        node.error("unknown-reference", message)
        return None

    def _types(self, link: Link) -> Types:
        fills = [self.steps[step].fills.get(argument) for step, argument in link.slots]
        sources = [fill.types if fill else None for fill in fills]
        if link.expression.is_lone:
            return sources[0]
        if not link.expression.may_be_arithmetic:
            return frozenset(["string"])
        seen = {name for types in sources for name in types or ("number", "string")}
        whole = link.expression.keeps_integers and "number" not in seen
        text = [] if seen <= {"integer", "number"} else ["string"]
        return frozenset(["integer" if whole else "number", *text])

    def _report_unfilled(self, operation: Operation, name: str, node: Node, why: str) -> None:
        node.error(
            "unfilled-argument",
            f'nothing fills "{name}" of {operation.name}{why}; give it a value or a mapping in '
            'the step, or a "value_func" in the operation',
        )


def _label(node: Node) -> str | None:
    label = node.get("mapping_id")
    return None if label is None else str(label)


def _members(node: Node, key: str) -> list[Node]:
    """Notes included, since an argument may be called x-request-id."""
    return [node.member(key, name) for name in node.get(key, ())]


def _is_expression(node: Node) -> bool:
    return isinstance(node.value, str) and "${" in node.value


def _may_be_hidden(step: Node, argument: Argument) -> bool:
    """Whether what fills the argument may be inside a part that has a fault of its own."""
    return argument.node.is_faulty("value_func") or any(map(step.is_faulty, _STEP_KEYS))


def _fixed(node: Node) -> Fixed:
    if has_reference(node.value):
        message = 'a fixed value is taken as it is; move this reference to "argument_mappings"'
        node.warning("reference-in-value", message)
    return Fixed(node.value, frozenset([json_type(node.value)]), node)
