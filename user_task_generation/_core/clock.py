"""The moment from which a run counts its dates."""

from datetime import UTC, datetime

from .problems import TaskgenError

DEFAULT_NOW = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)
# Spelled here because strftime follows the locale.
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()


def resolve_now(now: datetime | str | None) -> datetime:
    """An aware moment from a datetime, ISO text, `today` or None. No offset means UTC."""
    if now is None:
        return DEFAULT_NOW
    if isinstance(now, str):
        text = now.strip().upper()
        if text == "TODAY":
            # A fixed hour, so that repeating the command on the same day resumes it.
            local = datetime.now().astimezone()
            return local.replace(hour=DEFAULT_NOW.hour, minute=0, second=0, microsecond=0)
        try:
            now = datetime.fromisoformat(text)
        except ValueError:
            raise TaskgenError(
                f'"{now}" is not a moment; write 2026-03-02, 2026-03-02T09:00+01:00 or today'
            ) from None
    return now if now.tzinfo else now.replace(tzinfo=UTC)


def told(now: datetime) -> dict[str, str]:
    """The date and time as variables for a prompt's template."""
    return {"now": now.isoformat(timespec="minutes"), "weekday": _WEEKDAYS[now.weekday()]}
