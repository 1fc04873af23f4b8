"""Reading the composition file, against the operations."""

from .._core.problems import suggest
from .._files.node import Node
from .._templates.references import Reference
from ..argument_value_generator._files import AssetFiles
from .composition_model import Composition, Generated, Slot, StepSpec, origin
from .model import Operation, Wording
from .operations import has_errors_since
from .steps import StepReader
from .texts import read_constraints, read_json_template, read_wordings


def read_compositions(
    root: Node, primitives: Node | None, operations: dict[str, Operation], files: AssetFiles
) -> dict[str, Composition]:
    """`primitives` is None if that file could not be read; what can be checked still is."""
    tainted = {pointer[0] for pointer in root.faulty}
    providers: dict[str, str] = {}
    for operation in operations.values():
        for state in operation.provides:
            providers.setdefault(state, operation.name)
    compositions: dict[str, Composition] = {}
    for node in root.children():
        reported = len(root.document.problems)
        name = _id(node)
        if name in compositions:
            message = f'another composition has the id "{name}"; give each its own'
            (node.child("id") or node).error("duplicate-id", message, key=not node.child("id"))
        reader = StepReader(node.each("steps"), primitives, operations, files)
        reader.whole = reader.whole and node.at[0] not in tainted
        if len(reader.steps) == len(node.get("steps", ())):
            _check_states(reader.steps, providers)
        compositions.setdefault(name, _composition(name, node, reader, reported))
    if not compositions and not tainted:
        root.error("empty-file", "it has no compositions; `taskgen compose` writes some")
    return compositions


def _id(node: Node) -> str:
    if isinstance(node.at[0], int) and "id" not in node.value:
        node.error("missing-key", 'a composition in a list needs an "id"; add one')
    return str(node.get("id", node.key))


def _composition(name: str, node: Node, reader: StepReader, reported: int) -> Composition:
    scope = _Scope(reader, complete=len(reader.steps) == len(node.get("steps", [None])))
    wordings = read_wordings([one for one in node.each("instruction") if one.value], scope.check)
    if wordings:
        for variable in sorted(frozenset.intersection(*(t.required for t, _ in wordings))):
            reader.require(scope.names[variable], wordings[0].node, "the instruction")
    evaluator_node = node.child("evaluator")
    evaluator = read_json_template(evaluator_node, scope.check) if evaluator_node else None
    for variable in sorted(evaluator.required) if evaluator else ():
        reader.require(scope.names[variable], node.member("evaluator"), "the evaluator")
    for wording in wordings:
        _check_omissions(wording, reader.steps, scope.names)
    return Composition(
        id=name,
        steps=tuple(reader.steps),
        wordings=wordings,
        names=scope.names,
        weight=node.get("weight", 1),
        where=read_constraints(node.each("where"), scope.check),
        setup=tuple(read_json_template(entry, scope.check) for entry in node.each("setup")),
        evaluator=evaluator,
        sound=reader.whole and not has_errors_since(node, reported),
        node=node,
    )


class _Scope:
    """The names that a composition's own templates see: `label.argument`, and bare arguments."""

    def __init__(self, reader: StepReader, complete: bool) -> None:
        self.names: dict[str, Slot] = {}
        self._reader, self._complete = reader, complete

    def check(self, name: str, node: Node) -> bool:
        slot = self.names.get(name) or self._find(name, node)
        if slot:
            self.names[name] = slot
        return slot is not None

    def _find(self, name: str, node: Node) -> Slot | None:
        steps = self._reader.steps
        slots = [Slot(index, name) for index, step in enumerate(steps) if name in step.fills]
        label, dot, argument = name.partition(".")
        if dot and not slots:
            return self._reader.resolve(Reference(label, argument), node)
        if len({origin(steps, slot) for slot in slots}) == 1:
            return slots[0]
        if slots:
            node.error(
                "ambiguous-variable",
                f'several steps have "{name}"; give one a mapping_id, and write ${{label.{name}}}',
            )
        elif self._complete:
            known = [argument for step in steps for argument in step.fills]
            node.error(
                "unknown-variable", f'no step fills an argument "{name}"{suggest(name, known)}'
            )
        return None


def _check_omissions(wording: Wording, steps: list[StepSpec], names: dict[str, Slot]) -> None:
    shown = {origin(steps, names[variable]) for variable in wording.template.shown}
    omitted = [
        f'"{name}" of {step.operation.name}'
        for index, step in enumerate(steps)
        for name, fill in step.fills.items()
        if isinstance(fill, Generated) and fill.probability and (index, name) not in shown
    ]
    if omitted:
        wording.node.warning(
            "omitted-value",
            f"the instruction omits the generated {', '.join(omitted)}, which no agent can guess; "
            "print it, or fix its value in the step",
        )


def _check_states(steps: list[StepSpec], providers: dict[str, str]) -> None:
    states: set[str] = set()
    for step in steps:
        operation = step.operation
        for state in operation.requires:
            if state not in states and state in providers:
                step.node.member("primitive_operation").error(
                    "unmet-requirement",
                    f'{operation.name} requires "{state}", which does not hold at this step; '
                    f"put {providers[state]} before it",
                )
        states = (states | {*operation.requires}) - {*operation.removes} | {*operation.provides}
