"""Reading one step of a composition: its operation, and how each argument is filled."""

from collections.abc import Collection

from .._core.problems import suggest
from .._core.task import Json, json_type
from .._files.node import Node
from .._files.schema_check import is_ignored
from .._templates.references import SELF
from ..argument_value_generator._files import AssetFiles
from .composition_model import Fill, Fixed, Generated, Link, Mapped, Referent, StepSpec
from .joining import find_operation
from .labels import Labels
from .links import LinkReader, is_computed, report_unfilled
from .model import Argument, Operation
from .operations import arguments_are_known
from .value_sources import bind

_STEP_KEYS = (
    "primitive_operation",
    "arguments",
    "mapping_id",
    "argument_mappings",
    "value_func_mapping",
)


class StepReader:
    """Reads the steps of one composition, in the file's order, into `steps`.

    Args:
        items: the composition's `steps`, as JSON.
        names: further names that its expressions and templates may use. Whoever runs the
            composition gives their values.
    """

    def __init__(
        self,
        items: Json,
        primitives: Node | None,
        operations: dict[str, Operation],
        files: AssetFiles,
        names: Collection[str] = (),
    ) -> None:
        self.steps: list[StepSpec] = []
        self.labels = Labels(items)
        self.links = LinkReader(self.steps, self.labels, names)
        # False once a step or a group is left out.
        self.complete = True
        self._primitives, self._operations, self._files = primitives, operations, files

    def read(self, node: Node, *, certain: bool) -> StepSpec | None:
        operation, label = self._operation(node), _label(node)
        if label is not None and (earlier := self.labels.get(label)):
            plain = certain and earlier.certain and not earlier.many
            report = node.member("mapping_id").warning if plain else node.member("mapping_id").error
            message = f'an earlier step is also "{label}", which this one hides; use another label'
            report("duplicate-label", message)
        step = None
        if operation:
            step = StepSpec(operation, label, {}, node, len(self.steps), self.labels.loops, certain)
            self._fill(step)
        self.complete = self.complete and step is not None
        if label:
            self.labels.add(label, step.index if step else None)
        return step

    def _operation(self, node: Node) -> Operation | None:
        name = node.get("primitive_operation")
        if name is None or self._primitives is None or self._primitives.is_faulty(name):
            return None
        operation = find_operation(node, self._operations, self._primitives)
        return operation if operation and arguments_are_known(operation.node) else None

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
            elif _is_argument(entry.key, entry, step):
                given[entry.key] = entry
        parameters = _parameter_mappings(step, given)
        for entry in [*given.values(), *_members(node, "value_func_mapping")]:
            self.links.check_meant_as_text(entry, is_mapping=_is_mapping(entry))
        for name, argument in operation.arguments.items():
            fill: Fill | None = None
            if name in given:
                fill = self._given(given[name], argument)
            elif argument.source:
                fill = self._generated(argument, parameters.get(name, {}))
            elif not argument.optional and not _may_be_hidden(node, argument):
                report_unfilled(operation, name, node)
            if fill:
                step.fills[name] = fill
        needs = [template.required for template, _ in operation.wordings]
        for name in sorted(frozenset.intersection(*needs)) if needs else ():
            self.links.require(Referent((step.index,), name), node, "every template")

    def _given(self, node: Node, argument: Argument) -> Fill:
        if not (_is_mapping(node) and is_computed(node.value)):
            return Fixed(node.value, frozenset([json_type(node.value)]), node)
        link = self.links.mapping(node)
        if link is None:
            return Fixed(None, None, node)
        _check_turns(link, argument)
        return Mapped(link, self.links.types(link), node)

    def _generated(self, argument: Argument, mappings: dict[str, Node]) -> Generated:
        source = argument.source
        assert source is not None
        links = {
            key: self.links.own_reference(text, source.node.member("arguments", key))
            for key, text in source.varying.items()
            if key not in mappings
        }
        nested = {
            key: source.node.member("arguments", key)
            for key, value in source.fixed.items()
            if f"${{{SELF}." in str(value)
        }
        for key, entry in (nested | mappings).items():
            if is_computed(entry.value):
                links[key] = self.links.mapping(entry)
        binding, node = source.binding, next(iter(mappings.values()), source.node)
        if binding and (mappings or nested):
            fixed = source.fixed | {key: entry.value for key, entry in mappings.items()}
            fixed = {key: value for key, value in fixed.items() if key not in links}
            binding = bind(source.name, fixed, links, self._files, mappings, node)
        varying = {key: link for key, link in links.items() if link}
        probability = 1 if mappings else argument.probability
        return Generated(binding, varying, probability, binding.types if binding else None, node)


def _is_argument(name: str, entry: Node, step: StepSpec) -> bool:
    operation = step.operation
    if name not in operation.arguments and not is_ignored(name):
        inline = entry.at[:-1] == step.node.at
        known = [*operation.arguments, *(_STEP_KEYS if inline else ())]
        code = "unknown-mapping-target" if _is_mapping(entry) else "unknown-override"
        hint = suggest(name, known) or "; it takes none"
        entry.error(code, f'{operation.name} has no argument "{name}"{hint}', key=True)
    return name in operation.arguments


def _parameter_mappings(step: StepSpec, given: dict[str, Node]) -> dict[str, dict[str, Node]]:
    found: dict[str, dict[str, Node]] = {}
    for entry in _members(step.node, "value_func_mapping"):
        name, dot, parameter = entry.key.rpartition(".")
        if not dot:
            if not is_ignored(entry.key):
                message = 'write the key as "argument.parameter", as in "row.max_value"'
                entry.error("unknown-mapping-target", message, key=True)
        elif _is_argument(name, entry, step):
            if name in given or step.operation.arguments[name].source is None:
                message = f'"{name}" is not generated in this step; remove this mapping'
                entry.warning("no-effect", message, key=True)
            found.setdefault(name, {})[parameter] = entry
    return found


def _check_turns(link: Link, argument: Argument) -> None:
    """After its loop a value is a list, which is easy to map to a single value by mistake."""
    referent = link.referents.get(link.lone or "")
    binding = argument.source.binding if argument.source else None
    if referent and referent.many and binding and "array" not in (binding.types or ["array"]):
        link.node.error(
            "bad-reference",
            f"after its loop, ${{{link.lone}}} is a list of each turn's value, and "
            f'"{argument.name}" is no list; write {{{{ ${{{link.lone}}} | last }}}}, or use "for"',
        )


def _label(node: Node) -> str | None:
    label = node.get("mapping_id")
    return None if label is None else str(label)


def _members(node: Node, key: str) -> list[Node]:
    """Notes included, since an argument may be called x-request-id."""
    return [node.member(key, name) for name in node.get(key, ())]


def _is_mapping(entry: Node) -> bool:
    return entry.at[-2] in ("argument_mappings", "value_func_mapping")


def _may_be_hidden(step: Node, argument: Argument) -> bool:
    """Whether what fills the argument may be inside a part that has a fault of its own."""
    return argument.node.is_faulty("value_func") or any(map(step.is_faulty, _STEP_KEYS))
