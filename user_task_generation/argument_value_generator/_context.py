"""The context that a generator is given."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from random import Random
from typing import TYPE_CHECKING, Any

from .._core.clock import DEFAULT_NOW
from .._core.task import Json
from ._faker_clock import RUN_CLOCK, install_clock

if TYPE_CHECKING:
    from faker import Faker


class Context:
    """The seeded random source, the run's clock, a seeded Faker and the step's earlier values."""

    __slots__ = ("_memory", "now", "random", "values")

    def __init__(self, *, random: Random, now: datetime = DEFAULT_NOW) -> None:
        self.random = random
        self.now = now
        # A new dict for each step, so its identity tells one step from the next.
        self.values: dict[str, Json] = {}
        # Where built-ins keep what one task's values must agree on. Emptied between tasks.
        self._memory: dict[object, object] = {}

    @property
    def faker(self) -> "Faker":
        return faker_for(self, "en_US")


@contextmanager
def pinned(context: Context) -> Iterator[None]:
    """Seed the `random` module and set Faker's clock for a user's generator, then restore both."""
    state, token = random.getstate(), RUN_CLOCK.set(context.now)
    random.seed(context.random.getrandbits(64))
    try:
        yield
    finally:
        random.setstate(state)
        RUN_CLOCK.reset(token)


def faker_for(context: Context, locale: str) -> "Faker":
    """A Faker that draws from the context's random source."""
    faker = _shared_faker(locale)
    faker.random = context.random  # type: ignore[attr-defined]
    return faker


@cache
def _shared_faker(locale: str) -> "Faker":
    from faker import Faker

    faker = Faker(locale)
    # An unseeded Faker takes its bytes from the operating system.
    faker.seed_instance(0)
    install_clock()
    if locale == "it_IT":
        # Faker keeps these in a set, whose order differs from one process to the next.
        addresses: Any = faker.provider("faker.providers.address")
        addresses.cities = sorted(addresses.cities)
    return faker
