"""ISO dates and times as people say them. The clock's own year and offset go unsaid."""

import re
from datetime import date, datetime, time, tzinfo
from typing import NamedTuple

from .._core.task import Json
from .limits import TemplateError
from .wording import word

_ISO = re.compile(r"(\d{4}-\d\d-\d\d)?[T ]?(\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?")
# Spelled here because strftime follows the locale.
_MONTHS = (
    "January February March April May June July August September October November December"
).split()


class Moment(NamedTuple):
    day: date | None
    minute: time | None


def parse_moment(value: Json) -> Moment | None:
    """The day and the time in an ISO date, time or both; None for any other value."""
    found = _ISO.fullmatch(value) if isinstance(value, str) else None
    if not found or not (found[1] or found[2]):
        return None
    try:
        return Moment(
            date.fromisoformat(found[1]) if found[1] else None,
            time.fromisoformat(found[2]) if found[2] else None,
        )
    except ValueError:
        return None


def parse_instant(text: str, day: date, zone: tzinfo | None) -> tuple[bool, datetime] | None:
    """Whether an ISO time has a date, and the instant that it names. None for any other text.

    `day` and `zone` stand in for what the text leaves out.
    """
    moment = parse_moment(text)
    if moment is None or moment.minute is None:
        return None
    instant = datetime.combine(moment.day or day, moment.minute, moment.minute.tzinfo or zone)
    return moment.day is not None, instant


def month_and_day(day: date) -> str:
    return f"{_MONTHS[day.month - 1]} {day.day}"


def clock_time(minute: time) -> str:
    minutes = f":{minute.minute:02d}" if minute.minute else ""
    return f"{minute.hour % 12 or 12}{minutes} {'AM' if minute.hour < 12 else 'PM'}"


def spoken_date(now: datetime, value: Json) -> str:
    day = day_of(value)
    return month_and_day(day) + ("" if day.year == now.year else f", {day.year}")


def spoken_time(now: datetime, value: Json) -> str:
    minute = time_of(value)
    elsewhere = minute.utcoffset() not in (None, now.utcoffset())
    return clock_time(minute) + (f" {minute.tzname()}" if elsewhere else "")


def spoken_datetime(now: datetime, value: Json) -> str:
    """Whatever the value has of a day and a time. `START|END` is said as a span."""
    start, bar, end = word(value).partition("|")
    moment = moment_of(start)
    if bar:
        if moment.day and moment.minute and moment.day == moment_of(end).day:
            times = f"{spoken_time(now, start)} to {spoken_time(now, end)}"
            return f"{spoken_date(now, start)} from {times}"
        return f"{spoken_datetime(now, start)} to {spoken_datetime(now, end)}"
    said = [(moment.day, spoken_date), (moment.minute, spoken_time)]
    return " at ".join(say(now, start) for part, say in said if part is not None)


def day_of(value: Json) -> date:
    day = moment_of(value).day
    if day is None:
        raise TemplateError(f'spoken_date needs a date, and "{value}" is only a time')
    return day


def time_of(value: Json) -> time:
    minute = moment_of(value).minute
    if minute is None:
        raise TemplateError(f'spoken_time needs a time, and "{value}" is only a date')
    return minute


def moment_of(value: Json) -> Moment:
    moment = parse_moment(value)
    if moment is None:
        raise TemplateError(
            f'"{word(value)[:40]}" is not an ISO date or time, such as 2026-03-02T09:30'
        )
    return moment
