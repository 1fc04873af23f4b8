"""What a render draws on, and what it has spent and said so far."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from random import Random
from typing import TYPE_CHECKING

from .._core.clock import DEFAULT_NOW
from .._core.task import Json
from .limits import MAX_NUMBER, SENTENCE, Limits, too_much
from .wording import word

if TYPE_CHECKING:
    from .language import Language

_PLAIN = frozenset([str, list, dict, int, float])


class RenderContext:
    """The clock for spoken dates and the random source for `choose`. One render at a time."""

    __slots__ = ("language", "limits", "marks", "now", "random", "turns", "values", "work")

    def __init__(self, *, random: Random | None = None, now: datetime = DEFAULT_NOW) -> None:
        self.random = random or Random(0)
        self.now = now
        self.begin({}, SENTENCE)

    def begin(
        self, values: Mapping[str, Json], limits: Limits, language: "Language | None" = None
    ) -> None:
        self.values, self.limits, self.language = values, limits, language
        self.marks: set[tuple[str, str]] = set()
        self.work = self.turns = 0

    def word(self, value: Json) -> str:
        """The value as it is printed, in the language of this render."""
        return self.language.word(value) if self.language else word(value)

    def bounded(self, value: Json) -> Json:
        """The value, once its size has been counted against the limits."""
        if type(value) not in _PLAIN and isinstance(value, Iterator):
            value = [self.bounded(item) for item in value]
        self.spend(len(value) if isinstance(value, str) else self._size(value))
        return value

    def spend(self, size: int) -> None:
        self.work += size + 1
        if size > self.limits.value:
            raise too_much(f"it makes over {self.limits.value:,} characters or items")
        if self.work > self.limits.work:
            raise too_much(f"it handles over {self.limits.work:,} characters or items in all")

    def turn(self, items: Json) -> list[Json]:
        """The items of a loop, once they have been counted."""
        listed = list(self.bounded(items))
        self.turns += len(listed)
        if self.turns > self.limits.turns:
            raise too_much(f"it loops over {self.limits.turns:,} times")
        return listed

    def _size(self, value: Json) -> int:
        # A list can hold the same list twice, so only a walk that stops early is safe.
        size, pending, most = 0, [value], self.limits.value
        while pending and size <= most:
            item = pending.pop()
            if isinstance(item, (str, range)):
                size += len(item)
            elif isinstance(item, dict):
                size += 3 * len(item)
                pending += item
                pending += item.values()
            elif isinstance(item, (list, tuple)):
                size += len(item)
                pending += item
            elif isinstance(item, (int, float)) and not abs(item) < MAX_NUMBER:
                raise too_much("it makes a number of over 100 digits")
        return size
