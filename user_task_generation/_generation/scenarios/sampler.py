"""Drafting a task from data: the user's introduction, then one request or several."""

from collections.abc import Mapping, Sequence

from ..._catalog.app import Catalog
from ..._catalog.composition_model import Composition
from ..._catalog.scenario_model import ItemPick
from ..._catalog.tools import tools_of
from ..._core.task import Json, TaskKind, Unstated
from ..._runtime.calls import Toolkit
from ..._runtime.data.app import DataApp
from ..._runtime.data.interpreter import AuthorError
from ..._runtime.data.matching import ChangeMatcher
from ..._runtime.data.search import Locals
from ..._runtime.running_app import RunningApp
from ..context import DraftContext, Redraw
from ..filling import BrokenGenerator
from ..plan import TaskDraft
from ..settings import Settings
from .caching import StartStateCache, new_statement_cache
from .closing import closing_of, questions_of
from .joining import in_turn
from .keys import KeyCheck
from .picking import DeadEnd
from .reference import data_of
from .requests import Request, RequestPlan, SharedChecks, Situation

# A dead end costs little, so it is drawn again at once. Only this many in a row drop a draft.
_DEAD_ENDS = 40
# For each further goal of a task.
_TRIES_TO_JOIN = 12


class Sampler:
    """Drafts the tasks of an app that holds data, from the start states in the settings."""

    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self._catalog, self._settings = catalog, settings
        self._app = DataApp(catalog)
        self._toolkit = Toolkit(tools_of(catalog).values())
        self.matcher = ChangeMatcher(self._app.grading_rules(settings.now))
        public = f"{self._app.data.policy}\n{self._toolkit.encoded_functions.decode()}"
        keys = KeyCheck(self._app.data, public)
        self._shared = SharedChecks(
            self.matcher, keys, StartStateCache(512), StartStateCache(), new_statement_cache()
        )
        self._plans: dict[str, RequestPlan] = {}
        self._person = shared_first_pick(catalog.compositions)

    def plan(self, composition: Composition) -> RequestPlan:
        if composition.id not in self._plans:
            self._plans[composition.id] = RequestPlan(composition, self._settings, self._shared)
        return self._plans[composition.id]

    def draft(self, name: str, context: DraftContext) -> TaskDraft:
        """A task whose first goal is of that composition. Raises Redraw."""
        starts, (fewest, most) = self._settings.starts, self._settings.goals_per_task
        start = int(context.random.random() * len(starts))
        count = fewest + int(context.dropping() * (most - fewest + 1))
        try:
            introduction, first, situation = self.first_request(name, start, context)
            requests = self._joined(first, count, introduction, situation, context)
            return self.draft_of(start, introduction, requests, situation)
        except AuthorError as error:
            raise Redraw(error.node, error.code, str(error)) from None

    def first_request(
        self, name: str, start: int, context: DraftContext
    ) -> tuple[Request | None, Request, Situation]:
        """The introduction if the app has any, the request, and what it started from."""
        plan = self.plan(self._catalog.compositions[name])
        app = RunningApp(self._toolkit, {}, self._app.open(self._settings.starts[start]))
        situation = Situation(app, {})
        opener, person, names = self._drawn(plan, situation, context)
        introduction = None
        if opener:
            introduction = opener.request(person, situation, context, {})
            for rival in opener.readings(introduction, situation, rivals_only=True):
                raise opener.ambiguous(introduction, rival)
            situation = opener.after(introduction, introduction.run, person)
        request = plan.request(
            names, situation, context, introduction.goal.withheld if introduction else {}
        )
        plan.check_outcome(request, situation)
        return introduction, request, situation

    def _drawn(
        self, plan: RequestPlan, situation: Situation, context: DraftContext
    ) -> tuple[RequestPlan | None, Locals, Locals]:
        """The introduction, its names, and those of the request."""
        state, introductions = data_of(situation.app), plan.scenario.introductions
        opener = self.plan(_by_weight(introductions, context)) if introductions else None
        for _ in range(_DEAD_ENDS):
            try:
                person = opener.runner.draw(state, {}, context, {}) if opener else {}
                given = opener.bound(person, situation) if opener else {}
                return opener, person, plan.runner.draw(state, given, context, {})
            except DeadEnd as dead_end:
                [node] = dead_end.args
        raise Redraw(node, "dead-end", "nothing in the data fits here")

    def _joined(
        self,
        first: Request,
        count: int,
        introduction: Request | None,
        situation: Situation,
        context: DraftContext,
    ) -> list[Request]:
        """`count` requests of different compositions, each run on what the one before left."""
        alone = joined = [first]
        fixed = {self._person: first.names[self._person]} if self._person else {}
        taken = introduction.goal.withheld if introduction else {}
        for _ in range(_TRIES_TO_JOIN * (count - 1)):
            pool = map(self._catalog.compositions.__getitem__, self._settings.joinable)
            others = [one for one in pool if _may_join(one, alone)]
            if len(alone) == count or not others:
                break
            plan = self.plan(_by_weight(others, context))
            # The user gives all withheld values in one reply, each under its name in the scenario.
            # If two goals withheld a person, say, nothing would tell which is for which.
            may_hide = not _withheld(alone)
            try:
                names = plan.runner.draw(data_of(situation.app), situation.given, context, fixed)
                request = plan.request(names, situation, context, taken, may_hide=may_hide)
                plan.check_outcome(request, situation)
                joined = in_turn([*alone, request], introduction, situation, self.matcher)
            except BrokenGenerator:
                raise
            except (DeadEnd, Redraw):
                continue
            alone = [*alone, request]
        if len(alone) < count:
            message = f"no {count} goals of one user go together"
            raise Redraw(first.plan.composition.node, "too-few-goals", message)
        return joined

    def draft_of(
        self,
        start: int,
        introduction: Request | None,
        requests: list[Request],
        situation: Situation,
    ) -> TaskDraft:
        parts = [introduction, *requests] if introduction else requests
        changes = requests[-1].changes.changes
        answer = next((one.run.answer for one in requests if one.run.answer is not None), None)
        refusals = sum(one.run.refused for one in requests)
        kind: TaskKind = "change" if changes else "refusal" if refusals else "question"
        if refusals and not changes and refusals < len(requests):
            message = "a refusal and a question leave `finish` no right outcome"
            raise Redraw(requests[0].plan.composition.node, "goals-conflict", message)
        steps = [step for part in parts for step in part.run.steps]
        asked = "\n\n".join(one.goal.text for one in requests)
        before = [data_of(situation.app).changes(), *(one.changes.changes for one in requests)]
        names = tuple(one.plan.composition.id for one in requests)
        return TaskDraft(
            instruction=f"{introduction.goal.text} {asked}".lstrip() if introduction else asked,
            domain=self._catalog.definition.name,
            steps=steps,
            composition=names[0],
            dropped_steps=(),
            unstated=_unstated(parts),
            kind=kind,
            answer=answer,
            withheld=_withheld(parts) or None,
            start=start,
            changes=changes,
            goals=names if len(names) > 1 else None,
            printed=list(dict.fromkeys(text for one in parts for text in one.goal.printed if text)),
            questions={k: v for one in parts for k, v in questions_of(one).items()} or None,
            closing=" ".join(
                closing_of(one, earlier, self.matcher)
                for one, earlier in zip(requests, before, strict=False)
            ),
        )


def shared_first_pick(compositions: Mapping[str, Composition]) -> str | None:
    """The name that every scenario picks first from the same source, if there is one.

    In an app without introductions, that pick is taken to be the user.
    """
    firsts = set()
    for composition in compositions.values():
        scenario = composition.scenario
        first = scenario.statements[0] if scenario and scenario.statements else None
        if not isinstance(first, ItemPick) or (scenario and scenario.introductions):
            return None
        firsts.add((first.name, first.source.expression.source))
    return firsts.pop()[0] if len(firsts) == 1 else None


def _by_weight(compositions: Sequence[Composition], context: DraftContext) -> Composition:
    # By name, so that a formatter that sorts the file's keys changes no task.
    ordered = sorted(compositions, key=lambda one: one.id)
    return context.random.choices(ordered, [one.weight for one in ordered])[0]


def _may_join(composition: Composition, requests: Sequence[Request]) -> bool:
    """`finish` takes one answer, so a task asks one question at most."""
    used = [one.plan.composition for one in requests]
    asks = composition.answer and any(one.answer for one in used)
    return not asks and all(one.id != composition.id for one in used)


def _withheld(parts: Sequence[Request]) -> dict[str, Json]:
    return {name: text for part in parts for name, text in part.goal.withheld.items()}


def _unstated(parts: Sequence[Request]) -> list[Unstated]:
    steps = [
        (part, spec, step)
        for part in parts
        for spec, step in zip(part.run.specs, part.run.steps, strict=True)
    ]
    return [
        Unstated(index, name)
        for index, (part, spec, step) in enumerate(steps)
        if part.choice.hidden
        for name in step.arguments
        if part.plan.comes_from(spec, name, frozenset(part.choice.hidden))
    ]
