"""Calendar slots, counted from the run's clock, and positions in a recording."""

import math
import re
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import Annotated, Literal, TypeAlias, cast

from msgspec import Meta

from .._core.problems import suggest
from ._builtin import DefaultBound, Draw, ParameterError, bounds, builtin
from ._context import Context

_TEN_YEARS = 3653 * 24 * 60
_Minutes: TypeAlias = Annotated[int, Meta(ge=-_TEN_YEARS, le=_TEN_YEARS)]
_Duration: TypeAlias = Annotated[int, Meta(ge=1, le=_TEN_YEARS)]
_TimeSlot: TypeAlias = tuple[datetime, datetime]
_TRIES_FOR_BUSINESS_HOURS = 40


@builtin(yields="string")
def generate_datetime_range_iso(
    return_field: Literal["start", "end", "both"] = "start",
    min_minutes_from_now: _Minutes = DefaultBound(30),  # noqa: B008
    max_minutes_from_now: _Minutes = DefaultBound(10080),  # noqa: B008
    duration_minutes_options: list[_Duration] | None = None,
    min_duration_minutes: _Duration = DefaultBound(15),  # noqa: B008
    max_duration_minutes: _Duration = DefaultBound(90),  # noqa: B008
    round_to_minutes: Annotated[int, Meta(ge=0, le=1440)] = 5,
    business_hours_weight: Annotated[float, Meta(ge=0, le=1)] = 0.6,
    tz: str = "local",
    pair_key: str | int | None = None,
) -> Draw:
    """The start or the end of a time slot. A step has one slot, and so has each `pair_key`."""
    soonest, latest = bounds(
        "min_minutes_from_now", min_minutes_from_now, "max_minutes_from_now", max_minutes_from_now
    )
    shortest, longest = bounds(
        "min_duration_minutes", min_duration_minutes, "max_duration_minutes", max_duration_minutes
    )
    grid, zone = max(round_to_minutes, 1), _zone(tz)
    durations = (
        duration_minutes_options
        or range(-(-shortest // grid) * grid, longest + 1, grid)
        or range(shortest, longest + 1)
    )

    def new_slot(context: Context) -> _TimeSlot:
        now, local = context.now.timestamp() / 60, zone or context.now.tzinfo
        first, last = math.ceil(now + soonest), math.floor(now + latest)
        duration = timedelta(minutes=context.random.choice(durations))
        wants_office = context.random.random() < business_hours_weight
        start = None
        for _ in range(_TRIES_FOR_BUSINESS_HOURS):
            start = _on_grid(context.random.randint(first, max(first, last)), grid, local)
            if start.timestamp() < first * 60:
                start = _on_grid(first + grid - 1, grid, local)
            if not wants_office or (start.weekday() < 5 and 9 <= start.hour < 17):
                break
        if start is None or not first * 60 <= start.timestamp() <= last * 60:
            raise ParameterError(
                f"no multiple of {grid} minutes lies {soonest} to {latest} minutes from the run's "
                "clock; widen that window or lower round_to_minutes",
                "round_to_minutes",
            )
        return start, start.astimezone(UTC) + duration

    def draw(context: Context) -> str:
        key = ("step", id(context.values)) if pair_key is None else ("pair", str(pair_key))
        if key not in context._memory:
            # Keeping a reference to the values stops Python from reusing their id().
            context._memory[key] = new_slot(context), context.values
        slot, _ = cast(tuple[_TimeSlot, object], context._memory[key])
        wanted = {"start": slot[:1], "end": slot[1:], "both": slot}[return_field]
        local = zone or context.now.tzinfo
        return "|".join(one.astimezone(local).isoformat(timespec="minutes") for one in wanted)

    return draw


@builtin(yields="string")
def generate_timestamp(
    max_hours: Annotated[int, Meta(ge=0, le=99)] = 2,
    max_minutes: Annotated[int, Meta(ge=0, le=9999)] = 59,
    max_seconds: Annotated[int, Meta(ge=0, le=999_999)] = 59,
    format: Literal["hh:mm:ss", "mm:ss", "seconds"] = "hh:mm:ss",
) -> Draw:
    """A position in a video or a recording."""
    most_minutes = min(max_minutes, 59) if format == "hh:mm:ss" else max_minutes
    most_seconds = max_seconds if format == "seconds" else min(max_seconds, 59)

    def draw(context: Context) -> str:
        hours, minutes, seconds = (
            context.random.randint(0, most) for most in (max_hours, most_minutes, most_seconds)
        )
        if format == "seconds":
            return str(hours * 3600 + minutes * 60 + seconds)
        return f"{f'{hours:02}:' if format == 'hh:mm:ss' else ''}{minutes:02}:{seconds:02}"

    return draw


def _on_grid(minute: int, grid: int, zone: tzinfo | None) -> datetime:
    """Round a time, in minutes since 1970, down to a round time in the zone."""
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(minutes=minute)
    local = moment.astimezone(zone)
    return (moment - timedelta(minutes=(local.hour * 60 + local.minute) % grid)).astimezone(zone)


def _zone(name: str) -> tzinfo | None:
    """The time zone with this name; None for the offset of the run's clock."""
    name = name.strip()
    if name.lower() in ("local", "utc", "z"):
        return None if name.lower() == "local" else UTC
    if offset := re.fullmatch(r"(?i:UTC)?([+-](?:[01][0-9]|2[0-3])(?::?[0-5][0-9])?)", name):
        return time.fromisoformat(f"00:00{offset[1]}").tzinfo
    import zoneinfo

    # "localtime" is the machine's own zone, which would make the output differ between machines.
    known = sorted(zoneinfo.available_timezones() - {"localtime"})
    for one in known:
        if one.lower() == name.lower():
            return zoneinfo.ZoneInfo(one)
    raise ParameterError(
        f'tz "{name}" is not "local", "UTC", an offset such as "+05:30" or a zone'
        f"{suggest(name, known)}",
        "tz",
    )
