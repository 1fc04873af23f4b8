"""Filters on ISO dates and times, which are text. Each takes the context, then the value."""

import re
from calendar import monthrange
from collections.abc import Callable
from datetime import date, datetime, time, timedelta

from .._core.clock import told
from .._core.task import Json
from .context import RenderContext
from .expression_values import as_integer, wrong_type
from .limits import TemplateError
from .moments import Moment, parse_moment

_HOUR_AND_MINUTE = re.compile(r"\d\d:\d\d")
_ANY_DAY = date(2000, 1, 3)


def _moment(value: Json, needed_by: str) -> Moment:
    found = parse_moment(value)
    if found is None:
        raise wrong_type(needed_by, "an ISO date or time, such as 2026-03-02T09:30", value)
    return found


def _day(value: Json, needed_by: str) -> date:
    day = _moment(value, needed_by).day
    if day is None:
        raise wrong_type(needed_by, "a date", value)
    return day


def _time(value: Json, needed_by: str) -> time:
    minute = _moment(value, needed_by).minute
    if minute is None:
        raise wrong_type(needed_by, "a time of day", value)
    return minute


def _moved(start: Json, **span: int) -> Json:
    try:
        return start + timedelta(**span)
    except OverflowError:
        raise TemplateError("it makes a date outside the years 1 to 9999") from None


def _add_days(context: RenderContext, value: Json, days: Json) -> str:
    day = _moved(_day(value, "add_days"), days=as_integer(days, "add_days"))
    return f"{day.isoformat()}{value[10:]}"


def _add_months(context: RenderContext, value: Json, months: Json) -> str:
    """A day that the new month lacks becomes its last."""
    day = _day(value, "add_months")
    year, month = divmod(day.year * 12 + day.month - 1 + as_integer(months, "add_months"), 12)
    moved = date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
    return f"{moved.isoformat()}{value[10:]}"


def _add_minutes(context: RenderContext, value: Json, minutes: Json) -> str:
    """The seconds and the offset stay as they were written. A bare time wraps at midnight."""
    day = _moment(value, "add_minutes").day
    start = datetime.combine(day or _ANY_DAY, _time(value, "add_minutes"))
    moved = _moved(start, minutes=as_integer(minutes, "add_minutes"))
    before, rest = (moved.date().isoformat(), value[10:]) if day else ("", value)
    return before + _HOUR_AND_MINUTE.sub(f"{moved.hour:02d}:{moved.minute:02d}", rest, count=1)


def _on_the_clock(context: RenderContext, moment: Moment) -> datetime:
    """A date stands for its midnight, and a time with no offset has that of the clock."""
    joined = datetime.combine(moment.day or _ANY_DAY, moment.minute or time())
    return joined if joined.tzinfo else joined.replace(tzinfo=context.now.tzinfo)


def _minutes_until(context: RenderContext, value: Json, end: Json) -> float:
    first, last = _moment(value, "minutes_until"), _moment(end, "minutes_until")
    if (first.day is None) != (last.day is None):
        raise TemplateError(f'minutes_until needs a date in both or neither of "{value}", "{end}"')
    minutes = (_on_the_clock(context, last) - _on_the_clock(context, first)).total_seconds() / 60
    return int(minutes) if minutes.is_integer() else minutes


def _days_until(context: RenderContext, value: Json, end: Json) -> int:
    return (_day(end, "days_until") - _day(value, "days_until")).days


def _datetime(context: RenderContext, value: Json) -> str:
    """In the form of `now`, so that it compares with other times as text."""
    _day(value, "datetime")
    return wall_clock(
        _on_the_clock(context, _moment(value, "datetime")).astimezone(context.now.tzinfo)
    )


def wall_clock(moment: datetime) -> str:
    """A moment as expressions hold it: to the minute, with no offset."""
    return moment.replace(tzinfo=None).isoformat(timespec="minutes")


def _weekday(context: RenderContext, value: Json) -> str:
    return told(datetime.combine(_day(value, "weekday"), time()))["weekday"]


TIME_FILTERS: dict[str, Callable[..., Json]] = {
    "add_days": _add_days,
    "add_minutes": _add_minutes,
    "add_months": _add_months,
    "date": lambda context, value: _day(value, "date").isoformat(),
    "datetime": _datetime,
    "day": lambda context, value: _day(value, "day").day,
    "days_until": _days_until,
    "hour": lambda context, value: _time(value, "hour").hour,
    "minute": lambda context, value: _time(value, "minute").minute,
    "minutes_until": _minutes_until,
    "month": lambda context, value: _day(value, "month").month,
    "time": lambda context, value: _time(value, "time").isoformat("minutes")[:5],
    "weekday": _weekday,
    "year": lambda context, value: _day(value, "year").year,
}
