"""Faker reads the real clock and time zone, and has no setting for either.

So its modules get stand-ins for `date` and `datetime`. They tell the run's time while `RUN_CLOCK`
is set, and act as the originals at any other time, for a program that uses Faker beside us.
"""

import datetime as real
import sys
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any

RUN_CLOCK: ContextVar[real.datetime | None] = ContextVar("run_clock", default=None)


class _StandIn(type):
    original: Any

    def __call__(cls, *args: Any, **keywords: Any) -> Any:
        return cls.original(*args, **keywords)

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls.original, name)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, cls.original)


class _Datetime(metaclass=_StandIn):
    original = real.datetime

    @staticmethod
    def now(tz: real.tzinfo | None = None) -> real.datetime:
        now = RUN_CLOCK.get()
        if now is None:
            return real.datetime.now(tz)
        return now.astimezone(tz) if tz else now.replace(tzinfo=None)

    today = now


class _Date(metaclass=_StandIn):
    original = real.date

    @staticmethod
    def today() -> real.date:
        return _Datetime.now().date()


def _local_zone() -> real.tzinfo | None:
    return real.UTC if RUN_CLOCK.get() else real.datetime.now().astimezone().tzinfo


def install_clock() -> None:
    """Put the stand-ins into the provider modules that have been imported so far."""
    module = SimpleNamespace(**vars(real) | {"datetime": _Datetime, "date": _Date})
    stand_ins = {id(real): module, id(real.datetime): _Datetime, id(real.date): _Date}
    for name, provider in list(sys.modules.items()):
        if name.startswith("faker.providers.") and not name.startswith("faker.providers.python"):
            names = vars(provider)
            names |= {key: stand_ins[id(one)] for key, one in names.items() if id(one) in stand_ins}
    vars(sys.modules["faker.providers.date_time"])["_get_local_timezone"] = _local_zone
