"""Drafting each composition a few times, to find what no reading of the files can."""

from collections import Counter
from collections.abc import Iterable, Iterator

from .._catalog.app import Catalog
from .._catalog.composition_model import Composition, Generated
from .._core.json_schema import schema_fault
from .._core.task import Json
from .._files.node import Node
from .._generation.context import DraftContext, Redraw
from .._generation.plan import Draft, Plan, named_values
from .._generation.selection import MOST_MISSES
from .._generation.settings import Settings
from .._templates.context import RenderContext
from .._templates.json_template import JsonTemplate
from .._templates.limits import TemplateError

_DRAFTS = 8
# An asset may count on a redraw after these. Any other failure is a fault even if it is rare.
_BAD_LUCK = (
    "impossible-constraint",
    "impossible-parameter",
    "mapping-failed",
    "no-fitting-template",
)


def try_compositions(catalog: Catalog) -> None:
    """Record what fails, in the documents that the catalog was read from."""
    reported: set[tuple[str, object]] = set()
    hopeless: set[str] = set()
    for composition in catalog.compositions.values():
        operations = {step.operation.name for step in composition.steps}
        if not composition.sound or not hopeless.isdisjoint(operations):
            continue
        for fault in _faults(catalog.definition.name, composition):
            node = fault.node
            if (node.document.name, node.at) not in reported:
                reported.add((node.document.name, node.at))
                node.error(fault.code, f'in trials of "{composition.id}": {fault}')
            # Each further composition with this operation would take as long to fail.
            if fault.code in _BAD_LUCK and node.document is not composition.node.document:
                hopeless.add(str(node.at[0]))


def _faults(app_name: str, composition: Composition) -> list[Redraw]:
    settings = Settings()
    plan, context = (
        Plan(app_name, composition, settings),
        DraftContext(settings.now, composition.id, "trial"),
    )
    faults: list[Redraw] = []
    unlucky: list[Redraw] = []
    drafted = 0
    while drafted < _DRAFTS and len(unlucky) < MOST_MISSES:
        try:
            faults += _check_draft(composition, plan.draft(context), context)
            drafted += 1
        except Redraw as redraw:
            if redraw.code not in _BAD_LUCK:
                return [*faults, redraw]
            unlucky.append(redraw)
    if drafted:
        return faults
    [(commonest, _)] = Counter(redraw.node.at for redraw in unlucky).most_common(1)
    cause = next(redraw for redraw in unlucky if redraw.node.at == commonest)
    mend = "; loosen it, or widen the values" if cause.code == "impossible-constraint" else ""
    return [Redraw(cause.node, cause.code, f"all {MOST_MISSES:,} drafts failed: {cause}{mend}")]


def _check_draft(composition: Composition, draft: Draft, context: DraftContext) -> Iterator[Redraw]:
    for spec, step in zip(composition.steps, draft.steps, strict=True):
        yield from _check_renders(
            spec.operation.node, "setup", spec.operation.setup, step.arguments
        )
        for name, value in step.arguments.items():
            schema, fill = spec.operation.arguments[name].schema, spec.fills[name]
            if schema is not None and (reason := schema_fault(schema, value)):
                whose = "a generated value" if isinstance(fill, Generated) else "the value"
                message = f'{whose} of "{name}" breaks its schema: {reason}; change one of them'
                yield Redraw(fill.node, "invalid-value", message)
    values = named_values(composition, context.filled)
    yield from _check_renders(composition.node, "setup", composition.setup, values)
    if composition.evaluator:
        yield from _check_renders(composition.node, "evaluator", [composition.evaluator], values)


def _check_renders(
    owner: Node, key: str, templates: Iterable[JsonTemplate], values: dict[str, Json]
) -> Iterator[Redraw]:
    for template in templates:
        try:
            if template.required <= values.keys():
                template.render(values, RenderContext())
        except TemplateError as error:
            yield Redraw(owner.member(key), error.code, str(error))
