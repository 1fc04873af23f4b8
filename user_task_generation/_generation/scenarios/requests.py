"""Drawing one request of a user's, and the three checks that it has to pass."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from ..._catalog.composition_model import (
    Composition,
    ForEach,
    StepSpec,
)
from ..._catalog.flow import parts_in
from ..._catalog.scenario_model import RESULTS
from ..._core.task import Json
from ..._runtime.data.interpreter import AuthorError
from ..._runtime.data.matching import ChangeMatcher, ChangeSet
from ..._runtime.data.search import Locals
from ..._runtime.running_app import RunningApp
from ..._templates.expression import UNUSED_RANDOM
from ..._templates.wording import word
from ..context import DraftContext, Redraw
from ..settings import Settings
from .caching import StartStateCache
from .keys import KeyCheck
from .other_values import other_values, partly_printed
from .picking import ScenarioRunner, SearchLimit
from .reference import ReferenceRun, data_of, run_reference
from .shortening import GoalShortenings
from .wording import GoalChoice, GoalWriter, WordedGoal

# The most rivals whose steps are run for one draft.
MOST_RIVALS = 100


class Situation(NamedTuple):
    """What a request starts from: the app, and all that the user's introduction left."""

    app: RunningApp
    given: Locals
    words: str = ""
    replies: Sequence[Json] = ()


class Request(NamedTuple):
    """A goal that has been drawn, worded and run."""

    plan: "RequestPlan"
    names: Locals
    choice: GoalChoice
    goal: WordedGoal
    run: ReferenceRun
    changes: ChangeSet

    @property
    def words(self) -> str:
        """The goal's text and its withheld values: all that the user can say about it."""
        return "\n".join([self.goal.text, *self.goal.withheld.values()])


class SharedChecks(NamedTuple):
    """What all the compositions of a run use alike."""

    matcher: ChangeMatcher
    keys: KeyCheck
    picks: StartStateCache
    reads: StartStateCache
    statements: StartStateCache


class RequestPlan:
    """A composition or an introduction, compiled once. Its methods raise Redraw or AuthorError."""

    def __init__(self, composition: Composition, settings: Settings, shared: SharedChecks) -> None:
        assert composition.scenario is not None
        self.composition, self.scenario, self._shared = composition, composition.scenario, shared
        given = [one.scenario.sources for one in self.scenario.introductions if one.scenario]
        self.runner = ScenarioRunner(
            self.scenario, frozenset().union(*given), shared.picks, shared.statements
        )
        self.writer = GoalWriter(self.scenario, settings)
        # The name of each `for`, and the names that its list is made from.
        self._loop_sources = {
            name: loop.items.expression.variables
            for loop in parts_in(composition.body)
            if isinstance(loop, ForEach)
            for name in loop.names
        }
        self._shortenings: dict[int, GoalShortenings] = {}

    def request(
        self,
        names: Locals,
        situation: Situation,
        draft: DraftContext,
        taken: Mapping[str, str],
        *,
        may_hide: bool = True,
    ) -> Request:
        """Word the drawn names, run the steps, and check that an agent could have made them."""
        choice = self.writer.choose(draft, taken=taken, may_hide=may_hide)
        goal = self.writer.say(choice, names, data_of(situation.app).context())
        run = self.run(names, situation, draft.random)
        request = Request(
            self, names, choice, goal, run, self._shared.matcher.changes_of(run.state)
        )
        words = f"{situation.words}\n{request.words}"
        self._shared.keys.check(self.composition, run, words, situation.replies)
        if self.scenario.needed:
            self._check_values_are_given(request, situation, draft)
        return request

    def after(self, introduction: Request, run: ReferenceRun, names: Locals) -> Situation:
        """What a request starts from, once this introduction has been run with these names."""
        given = self.bound(names, Situation(run.app, {})) | {RESULTS: run.names[RESULTS]}
        return Situation(run.app, given, introduction.words, run.results)

    def check_outcome(self, request: Request, situation: Situation) -> None:
        """Check that the request has an outcome, and that every rival has the same one."""
        node, run, matcher = self.composition.node, request.run, self._shared.matcher
        if not request.goal.text:
            raise Redraw(
                self.scenario.goals[request.choice.goal].node,
                "template-failed",
                "it printed nothing",
            )
        if (
            not run.refused
            and run.answer is None
            and not changed_since(situation.app, request, matcher)
        ):
            raise Redraw(node, "no-outcome", "its steps change nothing, and it has no answer")
        self._check_rivals(request, situation)

    def _check_rivals(self, request: Request, situation: Situation) -> None:
        for rival in self.rival_runs(request, situation, rivals_only=True):
            if not self._has_same_outcome(request, rival):
                raise self.ambiguous(request, rival.names)

    def readings(
        self, request: Request, situation: Situation, *, rivals_only: bool
    ) -> Iterator[Locals]:
        """The names under each way of picking that gives the request's words."""
        state, choice = data_of(situation.app), request.choice
        context = state.context()
        found = self.runner.redo(
            state,
            situation.given,
            request.names,
            request.goal.stated,
            choice.seed,
            rivals_only=rivals_only,
        )
        try:
            for names in found:
                try:
                    goal = self.writer.say(choice, names, context)
                except AuthorError:
                    # Picks that can't be worded are not what these words mean.
                    continue
                if goal.reads_as(request.goal):
                    yield names
        except SearchLimit:
            raise self._too_many() from None

    def rival_runs(
        self, request: Request, situation: Situation, *, rivals_only: bool
    ) -> Iterator[ReferenceRun]:
        for number, names in enumerate(self.readings(request, situation, rivals_only=rivals_only)):
            if number == MOST_RIVALS:
                raise self._too_many()
            try:
                yield self.run(names, situation)
            except Redraw:
                raise self.ambiguous(request, names) from None

    def run(
        self, names: Locals, situation: Situation, random: Random = UNUSED_RANDOM
    ) -> ReferenceRun:
        given = self.bound(names, situation)
        return run_reference(self.composition, situation.app, given, self._shared.reads, random)

    def bound(self, names: Locals, situation: Situation) -> Locals:
        """The names that the scenario and the introduction bind, without the state's tables."""
        return situation.given | {name: names[name] for name in self.runner.own_names}

    def ambiguous(self, request: Request, rival: Locals) -> Redraw:
        other = next(
            (one for one in self.runner.own_names if rival[one] != request.names[one]), "pick"
        )
        return Redraw(
            self.scenario.goals[request.choice.goal].node,
            "ambiguous",
            f'its words also fit another "{other}", with another outcome; print more of it, or '
            'narrow its "where" to what the words mean',
        )

    def comes_from(self, spec: StepSpec, argument: str, names: frozenset[str]) -> bool:
        """Whether a step's argument is worked out from any of these names of the scenario."""
        link = getattr(spec.fills[argument], "link", None)
        pending = list(link.expression.variables) if link else []
        used: set[str] = set()
        while pending:
            if (name := pending.pop()) not in used and name != RESULTS:
                used.add(name)
                pending += self._loop_sources.get(name, ())
        return not names.isdisjoint(self.scenario.sources_of(frozenset(used)))

    def _check_values_are_given(
        self, request: Request, situation: Situation, draft: DraftContext
    ) -> None:
        """Another value of a `value_func` pick must change the words, or not change the outcome."""
        (goal, _, seed), stated = request.choice, request.goal.stated
        state = data_of(situation.app)
        for pick in partly_printed(self.scenario, request.names, stated):
            if goal not in self._shortenings:
                self._shortenings[goal] = GoalShortenings(self.scenario, goal)
            context = state.context()
            shortening = self._shortenings[goal].of(pick.name, request.names, stated, context)
            for value in other_values(pick, request.names, shortening, draft):
                other = request._replace(names=request.names | {pick.name: value})
                if self.runner.prints_otherwise(state, other.names, pick.name, stated, seed):
                    continue
                try:
                    runs = self.rival_runs(other, situation, rivals_only=False)
                    is_given = all(self._has_same_outcome(request, run) for run in runs)
                except Redraw as fault:
                    if fault.code != "ambiguous":
                        raise
                    is_given = False
                except AuthorError:
                    # The author did not write for a value that the generator can't draw.
                    continue
                if not is_given:
                    # The cause may be another record with the same words, and not this value.
                    self._check_rivals(request, situation)
                    raise Redraw(
                        self.scenario.goals[goal].node,
                        "unprinted-value",
                        f'it reads the same when "{pick.name}" is {word(request.names[pick.name])} '
                        f"as when it is {word(value)}, so an agent would have to guess the "
                        "outcome; print all of the value",
                    )

    def _has_same_outcome(self, request: Request, rival: ReferenceRun) -> bool:
        matcher = self._shared.matcher
        return rival.verdict() == request.run.verdict() and matcher.same(
            request.changes, matcher.changes_of(rival.state)
        )

    def _too_many(self) -> Redraw:
        return Redraw(
            self.composition.node,
            "search-limit",
            "its words leave too many picks to compare; pick first what the goal prints",
        )


def changed_since(before: RunningApp, request: Request, matcher: ChangeMatcher) -> bool:
    return not matcher.same(matcher.changes_of(data_of(before)), request.changes)
