"""Reading the composition file, against the operations."""

from collections.abc import Collection

from .._files.node import Node
from ..argument_value_generator._files import AssetFiles
from .composition_model import Composition
from .data_compositions import DataCompositionReader, check_introductions, check_needs_no_data
from .data_model import DataModel
from .desktop import composition_desktop, giving_what_is_open
from .flow import check_states
from .groups import read_body
from .model import Operation
from .operations import has_errors_since
from .order_checks import check_any_orders
from .scenario_model import INTRODUCTIONS
from .steps import StepReader
from .texts import read_constraints, read_json_template, read_wordings
from .things import check_deletions
from .variables import Variables


def read_compositions(
    root: Node,
    primitives: Node | None,
    operations: dict[str, Operation],
    files: AssetFiles,
    data: DataModel | None = None,
) -> dict[str, Composition]:
    """`primitives` is None if that file could not be read; what can be checked still is."""
    tainted = {pointer[0] for pointer in root.faulty}
    providers: dict[str, str] = {}
    for operation in operations.values():
        for state in operation.provides:
            providers.setdefault(state, operation.name)

    def step_reader(node: Node, names: Collection[str] = ()) -> StepReader:
        return StepReader(node.get("steps"), primitives, operations, files, names)

    if data and not check_introductions(root):
        return {}
    with_data = data and DataCompositionReader(root, data, step_reader, files)
    compositions: dict[str, Composition] = {}
    for node in root.children():
        if not with_data:
            check_needs_no_data(node)
        if node.key == INTRODUCTIONS:
            continue
        reported = len(root.document.problems)
        name = _id(node)
        if name in compositions:
            message = f'another composition has the id "{name}"; give each its own'
            (node.child("id") or node).error("duplicate-id", message, key=not node.child("id"))
        if with_data:
            read = with_data.read(name, node)
        else:
            fits_schema = node.at[0] not in tainted
            read = _composition(name, node, step_reader(node), providers, reported, fits_schema)
        compositions.setdefault(name, read)
    if not compositions and not tainted:
        root.error("empty-file", "it has no compositions; `taskgen compose` writes some")
    return compositions


def _id(node: Node) -> str:
    if isinstance(node.at[0], int) and "id" not in node.value:
        node.error("missing-key", 'a composition in a list needs an "id"; add one')
    return str(node.get("id", node.key))


def _composition(
    name: str,
    node: Node,
    reader: StepReader,
    providers: dict[str, str],
    reported: int,
    fits_schema: bool,
) -> Composition:
    body = read_body(node, reader)
    _check_empty(node)
    if reader.complete:
        check_states(body, providers)
        check_deletions(body, reader.steps)
        check_any_orders(body, reader.steps)
    variables = Variables(reader)
    instructions = [one for one in node.each("instruction") if one.value]
    wordings = read_wordings(instructions, variables.check)
    goals = read_wordings(node.each("goals"), variables.check)
    desktop = composition_desktop(node, variables.check)
    wordings, goals = giving_what_is_open(wordings, desktop), giving_what_is_open(goals, desktop)
    variables.check_wordings(wordings, "the instruction")
    variables.check_wordings(goals, "every goal")
    evaluator = None
    if evaluator_node := node.child("evaluator"):
        evaluator = read_json_template(evaluator_node, variables.check)
        variables.require(evaluator.required, evaluator_node, "the evaluator")
    answer, refuse_if = (
        reader.links.expression(one, variables.find) if one else None
        for one in (node.child("answer"), node.child("refuse_if"))
    )
    variables.check_omissions(wordings, are_goals=False)
    if len(goals) == len(node.each("goals")):
        variables.check_omissions(goals, are_goals=True)
    whole = fits_schema and reader.complete and all(one.operation.sound for one in reader.steps)
    return Composition(
        id=name,
        steps=tuple(reader.steps),
        body=body,
        wordings=wordings,
        goals=goals,
        names=variables.names,
        weight=node.get("weight", 1),
        where=read_constraints(node.each("where"), variables.check),
        answer=answer,
        refuse_if=refuse_if,
        setup=tuple(read_json_template(entry, variables.check) for entry in node.each("setup")),
        evaluator=evaluator,
        desktop=desktop,
        sound=whole and not has_errors_since(node, reported),
        node=node,
    )


def _check_empty(node: Node) -> None:
    if node.get("steps") != []:
        return
    if not node.value.keys() & {"answer", "refuse_if"}:
        mend = 'a composition has 1 to 1,000 steps, unless it has "answer" or "refuse_if"'
        node.member("steps").error("empty-steps", f'"steps" is empty; {mend}')
    elif not (node.value.get("instruction") or node.value.get("goals")):
        node.error("missing-key", 'with no steps, it needs "goals" or an "instruction"', key=True)
