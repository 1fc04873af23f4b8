"""Trying the compositions on the drawn records, to leave out those that make no fair tasks."""

from collections import Counter

from msgspec.structs import replace

from ...._catalog.loading import read_definition
from ...._core.problems import TaskgenError
from ...._files.manifest import AppDefinition
from ...._generation.context import DraftContext, Redraw
from ...._generation.scenarios.sampler import Sampler
from ...._generation.settings import Settings
from ...._runtime.data.app import DataApp
from ...._runtime.data.interpreter import AuthorError
from ...scenario_trials import try_scenarios

_WANTED, _MOST_DRAFTS = 24, 60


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
    unfit = {}
    for name, composition in catalog.compositions.items():
        problems = composition.node.document.problems
        before = len(problems)
        try_scenarios(replace(catalog, compositions={name: composition}), start)
        if problems[before:]:
            unfit[name] = problems[before].message.removeprefix(f"{name} ")
        elif _is_guessable(sampler, name, DraftContext(start.now, name, "")):
            unfit[name] = "one guess would pass half of its tasks"
    return unfit


def _is_guessable(sampler: Sampler, name: str, context: DraftContext) -> bool:
    verdicts: Counter[str] = Counter()
    for _ in range(_MOST_DRAFTS):
        try:
            run = sampler.first_request(name, 0, context)[1].run
        except (Redraw, AuthorError):
            continue
        verdicts[repr(run.verdict()) if run.refused or run.answer is not None else ""] += 1
        if verdicts.total() == _WANTED:
            break
    # Lower than the half that `generate` warns of, since this is only a sample.
    guessed = (count for verdict, count in verdicts.items() if verdict)
    return max(guessed, default=0) >= 0.45 * verdicts.total()
