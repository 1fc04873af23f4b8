"""Trying the compositions of an app that holds data, to find those that can't make a fair task."""

from collections import Counter
from collections.abc import Iterator

from .._catalog.app import Catalog
from .._catalog.scenario_model import ItemPick, ValuePick
from .._core.probability import ProbabilityRange
from .._core.task import Json
from .._generation.context import DraftContext, Redraw
from .._generation.scenarios.picking import DeadEnd, generate_value
from .._generation.scenarios.reference import data_of
from .._generation.scenarios.requests import Request, Situation
from .._generation.scenarios.sampler import Sampler
from .._generation.settings import Settings
from .._runtime.data.interpreter import AuthorError
from .._runtime.data.start import StartState

_TASKS_WANTED, _MOST_REFUSALS, _MOST_DRAFTS = 6, 40, 120
_PROBES = 3
# Any draft may be dropped for these reasons. Any other is the author's mistake, however rare.
_ORDINARY = ("dead-end", "ambiguous", "call-refused", "no-outcome", "unknown-key", "search-limit")


def try_scenarios(catalog: Catalog, start: StartState) -> None:
    """The problems go to the compositions' document."""
    hiding = ProbabilityRange(0.0, 0.6)
    sampler = Sampler(catalog, Settings(now=start.now, starts=(start,), value_dropoff=hiding))
    for name, composition in catalog.compositions.items():
        if composition.sound:
            _try(sampler, name, DraftContext(start.now, name, "trial"))


def _try(sampler: Sampler, name: str, context: DraftContext) -> None:
    dropped: list[Redraw] = []
    made = refusals = 0
    # A refusal runs only some of the steps, so it shows little.
    while made < _TASKS_WANTED and refusals < _MOST_REFUSALS and len(dropped) < _MOST_DRAFTS:
        try:
            introduction, request, situation = sampler.first_request(name, 0, context)
            sampler.draft_of(0, introduction, [request], situation)
            _check_values_are_told(request, situation, context)
            made += not request.run.refused
            refusals += request.run.refused
        except (AuthorError, Redraw) as fault:
            if isinstance(fault, AuthorError) or fault.code not in _ORDINARY:
                fault.node.error(fault.code, str(fault))
                return
            dropped.append(fault)
    if not made and (not refusals or len(dropped) > refusals):
        # The user's own data may suit it, so the app still loads.
        codes = Counter(fault.code for fault in dropped)
        # A failure after the picks tells the author more than a dead end does.
        code = max(codes, key=lambda code: (code != "dead-end", codes[code]))
        cause = next(one for one in dropped if one.code == code)
        cause.node.warning(
            code, f"{name} made no task{' but refusals' * bool(refusals)} in trials: {cause}"
        )


def _check_values_are_told(request: Request, situation: Situation, context: DraftContext) -> None:
    """Warn if another value of a pick leaves the words as they are, and changes the writes."""
    plan, state = request.plan, data_of(situation.app)
    statements = plan.scenario.statements
    picks = [
        one for one in statements if isinstance(one, ValuePick) and one.name in plan.scenario.needed
    ]
    chosen = {
        one.name: request.names[one.name]
        for one in statements
        if isinstance(one, ItemPick | ValuePick)
    }
    for pick in picks:
        for value in _other_values(pick, request, context):
            try:
                names = plan.runner.draw(
                    state, situation.given, context, chosen | {pick.name: value}
                )
                if not plan.writer.say(request.choice, names, state.context()).reads_as(
                    request.goal
                ):
                    continue
                run = plan.run(names, situation)
            except (DeadEnd, Redraw):
                continue
            if (run.verdict(), run.writes()) != (request.run.verdict(), request.run.writes()):
                plan.scenario.goals[request.choice.goal].node.warning(
                    "unprinted-value",
                    f'it reads the same for two values of "{pick.name}" that need different calls, '
                    "so an agent would have to guess; print all of the value",
                )
                return


def _other_values(pick: ValuePick, request: Request, context: DraftContext) -> Iterator[Json]:
    value = request.names[pick.name]
    for _ in range(_PROBES):
        try:
            other = generate_value(pick, request.names, context)
        except DeadEnd:
            continue
        if isinstance(value, dict) and isinstance(other, dict):
            yield from (
                value | {key: other[key]}
                for key in value
                if key in other and other[key] != value[key]
            )
        elif other != value:
            yield other
