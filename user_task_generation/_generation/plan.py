"""A composition, compiled once, that drafts tasks."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from .._catalog.app_language import language_at
from .._catalog.composition_model import Composition, Link, Slot
from .._core.task import Change, Json, OrderGroups, Step, TaskKind, Unstated
from .._templates.limits import TemplateError
from .context import DraftContext, Redraw
from .dropoff import compile_dropoff
from .filling import compile_filler, unmet
from .requests import RequestWriter
from .sentences import compile_step_writer
from .settings import Settings
from .value_dropoff import SentenceValueDropoff, Withheld, by_name
from .walking import DrawnSteps

_NOTHING: frozenset[str] = frozenset()


class TaskDraft(Struct, gc=False, omit_defaults=True):
    """A task that has no id yet. The fields are `Task`'s, in its order."""

    instruction: str
    domain: str
    steps: list[Step]
    composition: str
    dropped_steps: Sequence[int]
    unstated: Sequence[Unstated]
    any_order: OrderGroups = ()
    kind: TaskKind | None = None
    answer: Json = None
    withheld: dict[str, str] | None = None
    written_steps: tuple[int, ...] | None = None
    start: int | None = None
    changes: Sequence[Change] | None = None
    goals: Sequence[str] | None = None
    printed: Sequence[str] | None = None
    questions: dict[str, str] | None = None
    closing: str | None = None


class Plan:
    """With `offers_finish`, drafts get a `kind`, as those of a composition with an answer do."""

    def __init__(
        self,
        app_name: str,
        composition: Composition,
        settings: Settings,
        *,
        offers_finish: bool = False,
    ) -> None:
        steps, branches = composition.steps, composition.branches
        self._domain, self._composition, self._settings = app_name, composition, settings
        self._has_kind = offers_finish or composition.needs_finish
        self._fixed = None if branches else DrawnSteps.of_fixed(composition)
        self._any_order = self._fixed.any_order() if self._fixed else ()
        self._fillers = [compile_filler(step, branches=branches) for step in steps]
        self._step_writers = [compile_step_writer(step) for step in steps]
        self._drop = compile_dropoff(steps, settings)
        goals = uses_goals(composition, settings)
        language = language_at(composition.node)
        self._between_sentences = language.between_sentences if language else " "
        self._request, self._hider = None, None
        if goals or composition.wordings:
            self._request = RequestWriter(composition, settings, goals=goals)
        elif settings.hides_values:
            self._hider = SentenceValueDropoff(composition, settings.value_dropoff)

    def draft(self, context: DraftContext, untried: frozenset[int] = frozenset()) -> TaskDraft:
        """Raises Redraw. Chance favours the branches with one of the `untried` written steps."""
        composition = self._composition
        filled: list[dict[str, Json]] = []
        gaps: dict[int, frozenset[str]] = {}
        context.filled, context.gaps = filled, gaps
        if context._memory:
            context._memory = {}
        writers, drop, any_order = self._step_writers, self._drop, self._any_order
        if drawn := self._fixed:
            context.drawn = drawn
            for fill in self._fillers:
                fill(context)
        else:
            drawn = self._fill_branches(context, untried)
            writers = [writers[spec.index] for spec in drawn.specs]
            drop, any_order = compile_dropoff(drawn.specs, self._settings), drawn.any_order()
        if composition.where and (
            failure := unmet(composition.where, drawn.template_values(composition, filled), context)
        ):
            raise failure
        steps, sentences = [], []
        for index, write_step in enumerate(writers):
            steps.append(step := write_step(index, filled[index], context))
            sentences.append(step.instruction)
        end = self._refused_from(context) if composition.refuse_if else None
        dropped: Sequence[int] = ()
        hidden: Sequence[Withheld] = ()
        if self._request:
            instruction, given, hidden = self._request.write(context)
            gaps = dict.fromkeys(range(len(filled)), _NOTHING)
            for index, argument in given:
                gaps[index] |= {argument}
        else:
            if self._hider:
                hidden = self._hider.reword(steps, context)
                sentences = [step.instruction for step in steps]
            dropped = drop(context)
            if end is not None:
                # A refusal has no such steps to list as dropped, so it asks for them all.
                dropped = [index for index in dropped if index < end]
            for index in dropped[::-1]:
                del sentences[index]
                if filled[index]:
                    gaps[index] = _NOTHING
            instruction = self._between_sentences.join(sentences)
        unstated = self._unstated(drawn, filled, gaps) if gaps else ()
        draft = TaskDraft(
            instruction, self._domain, steps, composition.id, dropped, unstated, any_order
        )
        if hidden:
            draft.withheld = by_name(hidden, {Slot(one.step, one.argument) for one in unstated})
        if self._has_kind:
            self._set_outcome(draft, end, hidden, context)
        if drawn is not self._fixed or end is not None:
            indexes = tuple(spec.index for spec in drawn.specs[:end])
            if indexes != tuple(range(len(composition.steps))):
                draft.written_steps = indexes
        if self._settings.solvable and draft.unstated:
            message = f'it leaves "{draft.unstated[0].argument}" unstated, and --solvable is set'
            raise Redraw(composition.node, "unsolvable", message)
        return draft

    def _fill_branches(self, context: DraftContext, untried: frozenset[int]) -> DrawnSteps:
        composition = self._composition
        drawn = context.drawn = DrawnSteps()
        random, render_context = context.random, context.render_context
        for spec in drawn.walk(composition, context.filled, random, render_context, untried):
            self._fillers[spec.index](context)
        asks = any(not spec.operation.implied for spec in drawn.specs)
        if not asks and not (self._request and composition.needs_finish):
            raise Redraw(composition.node, "empty-draft", "it draws no step that has to be done")
        return drawn

    def _refused_from(self, context: DraftContext) -> int | None:
        """For a request that has to be refused, the place of its first write."""
        assert self._composition.refuse_if
        if not _evaluate(self._composition.refuse_if, context):
            return None
        return _first_write(context.drawn)

    def _set_outcome(
        self, draft: TaskDraft, end: int | None, hidden: Sequence[Withheld], context: DraftContext
    ) -> None:
        composition, drawn = self._composition, context.drawn
        if end is not None:
            self._refuse(draft, end, {slot for one in hidden for slot in one.slots}, drawn)
            return
        if composition.answer:
            draft.answer = _evaluate(composition.answer, context)
            if draft.answer is None:
                raise Redraw(composition.answer.node, "expression-failed", "the answer is null")
        elif all(spec.operation.implied for spec in drawn.specs):
            raise Redraw(composition.node, "empty-draft", "it has no step, answer or refusal")
        writes = _first_write(drawn) < len(drawn.specs)
        draft.kind = "question" if composition.answer and not writes else "change"

    def _refuse(
        self, draft: TaskDraft, end: int, hidden: Collection[Slot], drawn: DrawnSteps
    ) -> None:
        reason = self._composition.refuse_if
        assert reason
        cut = {Slot(one.step, one.argument) for one in draft.unstated if one.step >= end}
        for slot in drawn.inputs_of(reason).slots:
            if slot in cut and not (draft.withheld and slot in hidden):
                message = f'its words leave out "{slot.argument}", which the refusal depends on'
                raise Redraw(reason.node, "unstated-refusal", message)
        draft.kind, draft.steps, draft.any_order = (
            "refusal",
            draft.steps[:end],
            drawn.any_order(end),
        )
        draft.unstated = [one for one in draft.unstated if one.step < end]

    def _unstated(
        self, drawn: DrawnSteps, filled: list[dict[str, Json]], gaps: dict[int, frozenset[str]]
    ) -> list[Unstated]:
        missing: set[tuple[int, str]] = set()
        unstated = []
        for index in sorted(gaps):
            given, mapped = gaps[index], drawn.inputs[index]
            for name, value in filled[index].items():
                if name in given or value is None:
                    continue
                if name in mapped:
                    slots, _, computed = mapped[name]
                    # A step's sentence can't say how a value is computed; a goal's author can.
                    if slots and missing.isdisjoint(slots) and (self._request or not computed):
                        continue
                missing.add((index, name))
                unstated.append(Unstated(index, name))
        return unstated


def uses_goals(composition: Composition, settings: Settings) -> bool:
    """Steps' sentences ask no question, so one with an answer has to have words of its own."""
    needs_words = not composition.wordings and (composition.answer or not composition.steps)
    return bool(composition.goals and (settings.prefers_goals or needs_words))


def _first_write(drawn: DrawnSteps) -> int:
    for at, spec in enumerate(drawn.specs):
        if not (spec.operation.read_only or spec.operation.implied or spec.operation.launch):
            return at
    return len(drawn.specs)


def _evaluate(link: Link, context: DraftContext) -> Json:
    try:
        return context.drawn.evaluate(link, context.filled, context.render_context)
    except TemplateError as error:
        raise Redraw(link.node, "expression-failed", str(error)) from None
