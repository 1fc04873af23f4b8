"""`generate`: an app and options in, a stream of tasks out."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import Literal

import msgspec

from .._catalog.app import App, Catalog
from .._catalog.format_version import task_format_version
from .._core.argument_types import explains_types
from .._core.clock import resolve_now
from .._core.cores import usable_cores
from .._core.counting import count_of
from .._core.notices import notice
from .._core.probability import Probability, ProbabilityRange
from .._core.problems import TaskgenError
from .._core.task import Task
from .._files.manifest import Manifest
from .._files.output import StrPath
from .._files.task_file import TaskStream
from .blocks import Drafter, DraftOutcome, Series
from .choosing import TaskFilter
from .data_options import GoalCount, encoded_start, with_data
from .guesses import OutcomeCounts
from .refusals import DEFAULT_REFUSAL_SHARE
from .selection import Selection
from .settings import Settings

# A worker takes about as long to start as 30,000 plain tasks take to draft.
_TASKS_WORTH_A_WORKER = 100_000
_DATA_TASKS_WORTH_A_WORKER = 4_000
# Beyond this, the process that numbers and writes the tasks is the limit.
_MOST_USEFUL_WORKERS = 8


@explains_types
def generate(
    app: App,
    *,
    count: int = 10_000,
    seed: int = 0,
    dropoff: Probability = 0.0,
    launch_dropoff: Probability = 0.5,
    wording: Literal["goals", "steps", "auto"] = "auto",
    value_dropoff: Probability = 0.0,
    max_refusal_share: float = DEFAULT_REFUSAL_SHARE,
    composition_ids: str | Iterable[str] = (),
    tags: str | Iterable[str] = (),
    min_steps: int | None = None,
    max_steps: int | None = None,
    data: StrPath | None = None,
    start_states: int = 1,
    goals_per_task: GoalCount = 1,
    solvable: bool = False,
    allow_duplicates: bool = False,
    now: datetime | str | None = None,
    workers: int | None = 1,
    scheduler: str | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> TaskStream:
    """Up to `count` tasks; fewer only if the app has no more different instructions.

    `composition_ids` and `tags` narrow the compositions to those with any one of them. `min_steps`
    and `max_steps` limit each task's own steps. `data`, `start_states` and `goals_per_task` are
    for an app that holds data.

    `workers=None` chooses from the size of the job, and `scheduler` is a Dask address. Neither
    changes the tasks. `on_progress` is told the tasks and the attempts so far.
    """
    if count < 1:
        raise TaskgenError(f"the number of tasks must be at least 1, not {count}")
    if wording not in ("goals", "steps", "auto"):
        raise TaskgenError(f'the wording is "goals", "steps" or "auto", not {wording!r}')
    if not 0 <= max_refusal_share <= 1:
        raise TaskgenError(f"the share of refusals is from 0 to 1, not {max_refusal_share}")
    if workers is None:
        worth_one = _DATA_TASKS_WORTH_A_WORKER if app._catalog.data else _TASKS_WORTH_A_WORKER
        workers = max(1, min(count // worth_one, usable_cores(), _MOST_USEFUL_WORKERS))
    ranges = ProbabilityRange.of(dropoff), ProbabilityRange.of(launch_dropoff)
    settings = Settings(seed, *ranges, solvable, resolve_now(now))
    settings = settings._replace(wording=wording, value_dropoff=ProbabilityRange.of(value_dropoff))
    chosen = TaskFilter.of(composition_ids, tags, min_steps, max_steps)
    names = _worded_as_asked(app._catalog, settings, chosen)
    settings = with_data(
        app._catalog,
        settings,
        names,
        data=data,
        start_states=start_states,
        goals_per_task=goals_per_task,
        now=None if now is None else settings.now,
    )
    return _GeneratedTasks(
        app,
        settings,
        chosen,
        names,
        count,
        allow_duplicates,
        max_refusal_share,
        workers,
        scheduler,
        on_progress,
    )


def _worded_as_asked(catalog: Catalog, settings: Settings, chosen: TaskFilter) -> list[str]:
    """The compositions to draw from. Asking for goals leaves out those that only have steps."""
    compositions = chosen.compositions(catalog)
    names = list(compositions)
    if settings.wording != "goals" or catalog.data:
        return names
    kept = [name for name, one in compositions.items() if one.goals or one.wordings]
    if not kept:
        name = catalog.definition.name
        which = "chosen composition" if chosen.options() else "composition"
        raise TaskgenError(f'no {which} of {name} has "goals"; add some, or use --wording auto')
    if len(kept) < len(names):
        notice(f"left out {count_of(len(names) - len(kept), 'composition')} with no goals")
    if settings.dropoff.high:
        notice("step drop-off does not apply to goals; --value-dropoff-prob-range does")
    return kept


class _GeneratedTasks(TaskStream):
    def __init__(
        self,
        app: App,
        settings: Settings,
        chosen: TaskFilter,
        names: list[str],
        count: int,
        allow_duplicates: bool,
        refusal_share: float,
        workers: int,
        scheduler: str | None,
        on_progress: Callable[[int, int], None] | None,
    ) -> None:
        super().__init__(self._decoded, self._describe)
        self._catalog, self._settings, self._count = app._catalog, settings, count
        self._allow_duplicates, self._on_progress = allow_duplicates, on_progress
        self._workers, self._scheduler = workers, scheduler
        self._chosen, self._refusal_share = chosen, refusal_share
        self._names, self._outcomes = names, OutcomeCounts()
        self._selection: Selection | None = None

    def _encoded(self) -> Iterator[tuple[bytes, bytes]]:
        with self._drafting() as open_series:
            self._selection = Selection(
                self._catalog,
                lambda series: self._chosen.within_limits(open_series(series)),
                count=self._count,
                seed=self._settings.seed,
                allow_duplicates=self._allow_duplicates,
                on_progress=self._on_progress,
                names=self._names,
                refusal_share=self._refusal_share,
            )
            if self._catalog.data is None:
                yield from self._selection
                return
            self._outcomes = OutcomeCounts()
            for task_id, record in self._selection:
                self._outcomes.add(record)
                yield task_id, record

    def _drops_steps(self) -> bool:
        """Whether a step that is not implied can lose its sentence."""
        settings, operations = self._settings, self._catalog.operations.values()
        launches = any(one.launch and not one.implied for one in operations)
        chance = settings.dropoff.high or (launches and settings.launch_dropoff.high)
        return bool(chance) and self._catalog.data is None

    def _decoded(self) -> Iterator[Task]:
        decode = msgspec.json.Decoder(Task).decode
        return (decode(record) for _, record in self._encoded())

    @contextmanager
    def _drafting(self) -> Iterator[Callable[[Series], Iterator[DraftOutcome]]]:
        drafter = Drafter(self._catalog, self._settings)
        if self._workers <= 1 and not self._scheduler:
            yield drafter.series
            return
        from .cluster import dask_pool
        from .fetching import DraftFetcher
        from .processes import process_pool
        from .remote import write_recipe

        recipe = write_recipe(self._catalog.definition, self._settings)
        address = self._scheduler
        with dask_pool(recipe, address) if address else process_pool(recipe, self._workers) as pool:
            yield DraftFetcher(pool, drafter, self._count, self._names).series

    @cached_property
    def _stored_starts(self) -> list[msgspec.Raw]:
        return [*map(encoded_start, self._settings.starts)]

    def _describe(self) -> Manifest:
        settings, selection = self._settings, self._selection
        options = {
            "num_tasks": self._count,
            "instruction_dropoff_prob_range": list(settings.dropoff),
            "launch_app_instruction_dropoff_prob_range": list(settings.launch_dropoff),
            "solvable": settings.solvable,
            "allow_duplicates": self._allow_duplicates,
            "now": settings.now.isoformat(),
            **self._chosen.options(),
        }
        # Each of these is recorded only where it has a bearing, as is each further count.
        if settings.wording != "auto":
            options["wording"] = settings.wording
        if settings.value_dropoff.high:
            options["value_dropoff_prob_range"] = list(settings.value_dropoff)
        if self._catalog.offers_finish:
            options["max_refusal_share"] = self._refusal_share
        if settings.starts:
            options["start_states"] = len(settings.starts)
            options["goals_per_task"] = list(settings.goals_per_task)
        counts = selection and {
            "tasks": sum(selection.made.values()),
            "attempts": sum(selection.made.values()) + selection.misses.total(),
            "with_unstated": selection.with_unstated,
            **({"with_lost_step": selection.with_lost_step} if self._drops_steps() else {}),
            **({"kinds": dict(sorted(selection.kinds.items()))} if selection.kinds else {}),
            "compositions": {name: selection.made[name] for name in self._names},
            "misses": dict(sorted(selection.misses.items())),
            "dry": selection.dry,
            **({"guessable": self._outcomes.guessable()} if settings.starts else {}),
        }
        return Manifest(
            kind="tasks",
            format_version=task_format_version(self._catalog),
            seed=settings.seed,
            options=options,
            inputs=self._catalog.inputs,
            counts=counts or {},
            app=self._catalog.definition,
            start_states=self._stored_starts or msgspec.UNSET,
        )
