"""The records and helpers that all kinds of report share."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec import Struct

from .._core.task import Json

_MOST_NAMES = 20_000
_NAMES_IN_A_MESSAGE = 6


class Finding(Struct, frozen=True):
    """Something that needs attention, under a stable code."""

    code: str
    message: str


class Report(NamedTuple):
    """One file, summarised.

    Attributes:
        facts: the lines of the short summary.
        data: the JSON summary, which the page draws.
        sample: records for the page to show, in a seeded order.
    """

    kind: str
    headline: str
    attention: list[Finding]
    facts: Mapping[str, object]
    data: Mapping[str, Json]
    sample: list[Json]


def bounded(name: str, known: Mapping[str, object]) -> str:
    """The name to count under, or a shared one once there are too many different names."""
    return name if name in known or len(known) < _MOST_NAMES else "(others)"


def ranked(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def clip(text: str, length: int = 80) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def some(names: Iterable[str]) -> str:
    """The first few names, and how many more there are."""
    listed = list(names)
    more = len(listed) - _NAMES_IN_A_MESSAGE
    shown = ", ".join(clip(name, 160) for name in listed[:_NAMES_IN_A_MESSAGE])
    return f"{shown} and {more:,} more" if more > 0 else shown
