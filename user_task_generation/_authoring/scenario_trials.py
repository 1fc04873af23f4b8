"""Trying the compositions of an app that holds data, to find those that can't make a fair task."""

from collections import Counter
from collections.abc import Iterator, Mapping
from math import isclose

from .._catalog.app import Catalog
from .._catalog.scenario_model import ValuePick
from .._core.probability import ProbabilityRange
from .._core.task import Json
from .._generation.context import DraftContext, Redraw
from .._generation.scenarios.requests import Request
from .._generation.scenarios.sampler import Sampler
from .._generation.settings import Settings
from .._runtime.data.comparing import CompareRules
from .._runtime.data.interpreter import AuthorError
from .._runtime.data.start import StartState

_TASKS_WANTED, _MOST_REFUSALS, _MOST_DRAFTS = 6, 40, 120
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
    warned = False
    # A refusal runs only some of the steps, so it shows little.
    while made < _TASKS_WANTED and refusals < _MOST_REFUSALS and len(dropped) < _MOST_DRAFTS:
        try:
            introduction, request, situation = sampler.first_request(name, 0, context)
            sampler.draft_of(0, introduction, [request], situation)
            warned = warned or _warned_of_rounding(request, sampler.matcher.rules)
            made += not request.run.refused
            refusals += request.run.refused
        except (AuthorError, Redraw) as fault:
            if fault.code == "unprinted-value":
                # Such drafts are dropped, and the others may be fair.
                fault.node.warning(fault.code, str(fault))
                return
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


def _warned_of_rounding(request: Request, rules: Mapping[str, CompareRules]) -> bool:
    """Warn if the user gives a number that is stored with more digits than grading compares."""
    picks = [one for one in request.plan.scenario.statements if isinstance(one, ValuePick)]
    for change in request.changes.changes:
        for path, number, compared in _floats(change.after, rules[change.table], ""):
            for pick in picks:
                if request.names[pick.name] == number and not isclose(number, compared):
                    pick.node.warning(
                        "rounded-value",
                        f"{number} is stored, and grading would also pass {compared}; add "
                        f'"{path}": "exact" to the "compare" of the table {change.table}',
                    )
                    return True
    return False


def _floats(value: Json, rules: CompareRules, path: str) -> Iterator[tuple[str, float, float]]:
    """Each float that grading looks at: its path, its value, and what grading takes it for."""
    if isinstance(value, dict):
        for name in rules.comparable(value):
            yield from _floats(value[name], rules.of_field(name), f"{path}.{name}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            yield from _floats(item, rules, path)
    elif isinstance(value, float):
        yield path, value, rules.comparable(value)
