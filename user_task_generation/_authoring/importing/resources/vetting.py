"""Trying the compositions on the drawn records, to leave out those that make no fair tasks."""

from collections import Counter

from msgspec.structs import replace

from ...._catalog.app import Catalog
from ...._catalog.loading import read_definition
from ...._core.problems import TaskgenError
from ...._files.manifest import AppDefinition
from ...._generation.context import DraftContext, Redraw
from ...._generation.scenarios.sampler import Sampler
from ...._generation.settings import Settings
from ...._runtime.data.app import DataApp
from ...._runtime.data.interpreter import AuthorError
from ...._runtime.data.start import StartState
from ...scenario_trials import try_scenarios

_WANTED = 24
# For each task that is made.
_MOST_DROPPED = 8


def unfit_compositions(app: AppDefinition) -> dict[str, str]:
    """Each with the reason. Raises TaskgenError if the fault is in the tables or the behaviors."""
    reading = read_definition(app)
    catalog = reading.catalog
    try:
        if errors := [one for one in reading.problems() if one.severity == "error"]:
            raise TaskgenError(errors[0].message)
        start = DataApp(catalog).draw_unchecked(0, 0, None)
    except (AuthorError, TaskgenError) as error:
        raise TaskgenError(
            f"the tables could not be worked out ({error}); import it without --with-data"
        ) from None
    sampler = Sampler(catalog, Settings(now=start.now, starts=(start,)))
    unfit = {
        name: fault
        for name in catalog.compositions
        if (fault := _fault(sampler, name, DraftContext(start.now, name, "")))
    }
    rest = [name for name in catalog.compositions if name not in unfit]
    return unfit | _found_by_validate(catalog, start, rest)


def _fault(sampler: Sampler, name: str, context: DraftContext) -> str:
    verdicts: Counter[str] = Counter()
    causes: Counter[str] = Counter()
    made = 0
    while verdicts.total() < _WANTED and causes.total() < _MOST_DROPPED * (made + 1):
        try:
            run = sampler.first_request(name, 0, context)[1].run
        except AuthorError as error:
            return str(error)
        except Redraw as cause:
            causes[str(cause)] += 1
        else:
            verdicts[repr(run.verdict()) if not run.refused and run.answer is not None else ""] += 1
            made += not run.refused
    if causes and verdicts.total() < _WANTED:
        return f"it makes few tasks, or none: {causes.most_common(1)[0][0]}"
    # For an answer, lower than the half that `generate` warns of, since this is only a sample.
    guessed = (count for verdict, count in verdicts.items() if verdict)
    is_guessable = max(guessed, default=0) >= 0.45 * _WANTED or 2 * made < _WANTED
    return "one guess would pass half of its tasks" if is_guessable else ""


def _found_by_validate(catalog: Catalog, start: StartState, names: list[str]) -> dict[str, str]:
    """A trial has to prepare the whole app, so they are tried together, and split on a problem."""
    if not names:
        return {}
    problems = catalog.compositions[names[0]].node.document.problems
    compositions = {name: catalog.compositions[name] for name in names}
    problems.clear()
    try_scenarios(replace(catalog, compositions=compositions), start)
    if not problems:
        return {}
    if len(names) == 1:
        return {names[0]: problems[0].message.removeprefix(f"{names[0]} ")}
    half = len(names) // 2
    first = _found_by_validate(catalog, start, names[:half])
    return first | _found_by_validate(catalog, start, names[half:])
