"""Drafting each composition a few times, to find what no reading of the files can."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from .._catalog.app import Catalog
from .._catalog.composition_model import Composition, Generated, Link, Mapped
from .._core.json_schema import schema_fault
from .._core.task import Json
from .._files.node import Node
from .._generation.context import DraftContext, Redraw
from .._generation.plan import Plan
from .._generation.selection import MOST_MISSES
from .._generation.settings import Settings, WordingChoice
from .._templates.context import RenderContext
from .._templates.json_template import JsonTemplate
from .._templates.limits import TemplateError
from .._templates.moments import parse_moment
from .._templates.references import ReferencePart
from .solvability import check_solvable

_DRAFTS = 8
# An asset may count on a redraw after these. Any other failure is a fault even if it is rare.
_BAD_LUCK = (
    "empty-draft",
    "impossible-constraint",
    "impossible-parameter",
    "mapping-failed",
    "no-fitting-template",
)
_TIME_AS_TEXT = "time-as-text"
_SUM = re.compile(r"(.{1,40}?) *[-+] *[0-9.][0-9. *]*")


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
                report = node.warning if fault.code == _TIME_AS_TEXT else node.error
                report(fault.code, f'in trials of "{composition.id}": {fault}')
            # Each further composition with this operation would take as long to fail.
            if fault.code in _BAD_LUCK and node.document is not composition.node.document:
                hopeless.add(str(node.at[0]))


def _faults(app_name: str, composition: Composition) -> list[Redraw]:
    faults: list[Redraw] = []
    choices: list[WordingChoice] = ["steps", "goals"] if composition.goals else ["steps"]
    for wording in choices:
        trial = _Trial(app_name, composition, Settings(wording=wording))
        try:
            trial.run()
        except Redraw as redraw:
            return [*faults, *trial.faults, redraw]
        faults += trial.faults
    if not faults:
        trial.check_solvable()
    return faults


class _Trial:
    """Drafts of one composition, until each step that can be reached has been in one."""

    def __init__(self, app_name: str, composition: Composition, settings: Settings) -> None:
        self._composition, self._plan = composition, Plan(app_name, composition, settings)
        self._context = DraftContext(settings.now, composition.id, "trial")
        self._untried = set(range(len(composition.steps)))
        self._unlucky: list[Redraw] = []
        self._in_unlucky: set[int] = set()
        self._stated_everything = False
        self.faults: list[Redraw] = []

    def run(self) -> None:
        """Raises Redraw for a fault that ends the trial."""
        drafted = 0
        while drafted < _DRAFTS and len(self._unlucky) < MOST_MISSES:
            drafted += self._draft()
        if not drafted:
            raise self._commonest(f"all {MOST_MISSES:,} drafts")
        idle = 0
        while self._untried and idle < _DRAFTS:
            before = len(self._untried)
            self._draft(frozenset(self._untried))
            idle = 0 if len(self._untried) < before else idle + 1
        # Branches may exclude each other, so one that has only failed gets a turn alone.
        for index in sorted(self._in_unlucky):
            self._insist_on(index)

    def check_solvable(self) -> None:
        if not self._stated_everything:
            check_solvable(self._composition, self._plan, self._context)

    def _insist_on(self, index: int) -> None:
        self._unlucky = []
        for _ in range(MOST_MISSES):
            if index not in self._untried:
                return
            if not self._draft(frozenset([index])) and index not in self._context.drawn.places:
                self._unlucky.pop()
        if index in self._untried and len(self._unlucky) >= _DRAFTS:
            name = self._composition.steps[index].operation.name
            raise self._commonest(f"all {len(self._unlucky):,} drafts with {name}")

    def _draft(self, untried: frozenset[int] = frozenset()) -> bool:
        context = self._context
        try:
            self._stated_everything |= not self._plan.draft(context, untried).unstated
        except Redraw as redraw:
            if redraw.code not in _BAD_LUCK:
                self.faults += _check_times(context)
                raise
            self._unlucky.append(redraw)
            self._in_unlucky.update(context.drawn.places)
            return False
        self._untried.difference_update(context.drawn.places)
        self.faults += _check_draft(self._composition, context)
        return True

    def _commonest(self, drafts: str) -> Redraw:
        [(commonest, _)] = Counter(redraw.node.at for redraw in self._unlucky).most_common(1)
        cause = next(redraw for redraw in self._unlucky if redraw.node.at == commonest)
        mend = "; loosen it, or widen the values" if cause.code == "impossible-constraint" else ""
        return Redraw(cause.node, cause.code, f"{drafts} failed: {cause}{mend}")


def _check_draft(composition: Composition, context: DraftContext) -> Iterator[Redraw]:
    for spec, arguments in zip(context.drawn.specs, context.filled, strict=True):
        yield from _check_renders(spec.operation.node, "setup", spec.operation.setup, arguments)
        for name, value in arguments.items():
            schema, fill = spec.operation.arguments[name].schema, spec.fills[name]
            if schema is not None and (reason := schema_fault(schema, value)):
                whose = "a generated value" if isinstance(fill, Generated) else "the value"
                message = f'{whose} of "{name}" breaks its schema: {reason}; change one of them'
                yield Redraw(fill.node, "invalid-value", message)
    yield from _check_times(context)
    values = context.drawn.template_values(composition, context.filled)
    yield from _check_renders(composition.node, "setup", composition.setup, values)
    if composition.evaluator:
        yield from _check_renders(composition.node, "evaluator", [composition.evaluator], values)


def _check_times(context: DraftContext) -> Iterator[Redraw]:
    for spec, arguments in zip(context.drawn.specs, context.filled, strict=False):
        for name, value in arguments.items():
            fill = spec.fills[name]
            if isinstance(fill, Mapped) and _adds_to_a_time(fill.link, value):
                message = (
                    f'this makes the text "{value}"; to move a time, write '
                    f"{{{{ ${{{next(iter(fill.link.referents))}}} | add_minutes(60) }}}}, "
                    "or add_days for a date"
                )
                yield Redraw(fill.node, _TIME_AS_TEXT, message)


def _adds_to_a_time(link: Link, value: Json) -> bool:
    """Whether arithmetic such as `${e.start} + 60` met a date or a time, and so made text."""
    part = link.expression
    if not (isinstance(part, ReferencePart) and part.text.may_be_arithmetic):
        return False
    found = _SUM.fullmatch(value) if isinstance(value, str) else None
    return bool(found and parse_moment(found[1]) and not parse_moment(value))


def _check_renders(
    owner: Node, key: str, templates: Iterable[JsonTemplate], values: dict[str, Json]
) -> Iterator[Redraw]:
    for template in templates:
        try:
            if template.required <= values.keys():
                template.render(values, RenderContext())
        except TemplateError as error:
            yield Redraw(owner.member(key), error.code, str(error))
