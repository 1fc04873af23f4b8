"""The options of `generate` that only an app with data takes."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, TypeAlias

import msgspec

from .._catalog.app import Catalog
from .._core.counting import count_of
from .._core.notices import notice
from .._core.problems import TaskgenError
from .._files.output import StrPath
from .settings import Settings

if TYPE_CHECKING:
    from .._runtime.data.start import StartState

GoalCount: TypeAlias = int | Sequence[int] | str

MOST_START_STATES = 1000
MOST_GOALS = 10
# The start states are stored in the manifest, so this is below a manifest's size limit.
_MOST_STORED_BYTES = 900 * 2**20


def parse_goal_count(given: GoalCount) -> tuple[int, int]:
    """The fewest and the most, from 3, (2, 4) or "2,4"."""
    parts = given.strip(" '\"[]").split(",") if isinstance(given, str) else given
    texts = [str(one).strip() for one in (parts if isinstance(parts, Sequence) else [parts])]
    bounds = sorted(int(text) for text in texts if text.isdecimal() and len(text) < 9)
    if len(bounds) != len(texts) or len(bounds) not in (1, 2):
        raise TaskgenError(f"{given!r} is not a number of goals; write 3, or 2,4")
    if bounds[0] < 1 or bounds[-1] > MOST_GOALS:
        raise TaskgenError(f"a task has 1 to {MOST_GOALS} goals, not {given!r}")
    return bounds[0], bounds[-1]


def with_data(
    catalog: Catalog,
    settings: Settings,
    names: Sequence[str],
    *,
    data: StrPath | None,
    start_states: int,
    goals_per_task: GoalCount,
    now: datetime | None,
) -> Settings:
    """The settings with the run's start states. `names` are the compositions to draw from."""
    app_name, (fewest, most) = catalog.definition.name, parse_goal_count(goals_per_task)
    if catalog.data is None:
        asked = {"--data": data, "--start-states": start_states != 1, "--goals-per-task": most > 1}
        for flag in filter(asked.get, asked):
            raise TaskgenError(f"{flag} is for an app that holds data, and {app_name} holds none")
        return settings
    from .._runtime.data.app import DataApp
    from .scenarios.sampler import shared_first_pick

    if not 1 <= start_states <= MOST_START_STATES:
        raise TaskgenError(f"a run has 1 to {MOST_START_STATES:,} start states, not {start_states}")
    if data is not None and start_states > 1:
        raise TaskgenError("--data gives one start state; leave out --start-states")
    if not names:
        raise TaskgenError(
            f"{app_name} has no compositions; docs/data-tasks.md shows how to write one"
        )
    if fewest > len(names):
        raise TaskgenError(
            f"the goals of a task come from different compositions, and there "
            f"{'is' if len(names) == 1 else 'are'} only {len(names)}; lower --goals-per-task"
        )
    if settings.wording == "steps":
        raise TaskgenError(f"{app_name} holds data, so its tasks are goals; leave out --wording")
    if settings.dropoff.high:
        notice("step drop-off does not apply to tasks from data; --value-dropoff-prob-range does")
    if most > 1 and (person := shared_first_pick(catalog.compositions)):
        notice(
            f'the goals of a task share their "{person}". To have the user say who they are only '
            'once, move that to "$introductions"'
        )
    app = DataApp(catalog)
    starts = [app.draw(settings.seed, 0, now) if data is None else app.read(data, now)]
    size = len(encoded_start(starts[0])) * start_states
    if size > _MOST_STORED_BYTES:
        raise TaskgenError(
            f"{count_of(start_states, 'start state')} would take {size >> 20:,} MiB, and a "
            f"manifest holds {_MOST_STORED_BYTES >> 20} MiB; use fewer, or fewer records"
        )
    starts += [app.draw(settings.seed, index, now) for index in range(1, start_states)]
    return settings._replace(
        now=starts[0].now,
        starts=tuple(starts),
        goals_per_task=(fewest, min(most, len(names))),
        joinable=tuple(names),
    )


def encoded_start(start: "StartState") -> msgspec.Raw:
    return msgspec.Raw(
        msgspec.json.encode({name: one.records for name, one in start.tables.items()})
    )
