"""One paraphrase for many tasks that differ only in their values."""

import re
from typing import NamedTuple

from .._core.seeding import fingerprint
from .stated_values import HIDDEN, Mention, StatedValues, between

_ARTICLE = re.compile(r"\ban? [\"“']?$", re.IGNORECASE)


class ReusableParaphrase(NamedTuple):
    """A paraphrase without its values. `slots` index `StatedValues.values`."""

    words: tuple[str, ...]
    slots: tuple[int, ...]

    def fill(self, given: StatedValues) -> str:
        values = given.values
        filled = (word + values[slot] for word, slot in zip(self.words, self.slots, strict=False))
        return "".join(filled) + self.words[-1]


class Group:
    """Up to K tasks of one pattern, in their order.

    They go in waves of 1, 1, 2, 4 and so on, and a task reuses only what an earlier wave lifted.
    So a pattern whose replies are refused still fills batches, and nothing depends on where a
    window ends.
    """

    __slots__ = ("_reusable", "_wave", "size")

    def __init__(self) -> None:
        self.size = self._wave = 0
        self._reusable: ReusableParaphrase | None = None

    def paraphrase(self, given: StatedValues, wave: int) -> str | None:
        return self._reusable.fill(given) if self._reusable and self._wave < wave else None

    def offer(self, given: StatedValues, reply: str, wave: int) -> None:
        if not self._reusable:
            self._reusable, self._wave = _without_values(given, reply), wave


class Patterns:
    def __init__(self, most_uses: int) -> None:
        self._most_uses = most_uses
        self._groups: dict[int, Group] = {}

    def join(self, given: StatedValues, app: str) -> tuple[Group, int]:
        """The task's group, and its wave in it.

        A pattern says which of its values are equal. Values tied by a mapping always are, and share
        a slot. Where two are equal by chance, the paraphrase never serves a task where they differ.
        """
        mentions = _distinct(given.mentions)
        pattern = HIDDEN.join(between(given.text, mentions))
        key = fingerprint(f"{app} {_slots(given, given.text, mentions)} {pattern}")
        group = self._groups.get(key)
        if group is None or group.size == self._most_uses:
            group = self._groups[key] = Group()
        group.size += 1
        return group, (group.size - 1).bit_length()


def _without_values(given: StatedValues, reply: str) -> ReusableParaphrase | None:
    """None unless it is plain which words are the values, and any others would fit there."""
    mentions = _distinct(given.find_in(reply))
    before = _slots(given, given.text, _distinct(given.mentions))
    after = _slots(given, reply, mentions)
    if set(after) != set(before):
        return None
    words, old_words = between(reply, mentions), between(given.text, _distinct(given.mentions))
    with_article = {one for one, w in zip(before, old_words, strict=False) if _ARTICLE.search(w)}
    if any(
        _ARTICLE.search(w) for one, w in zip(after, words, strict=False) if one not in with_article
    ):
        return None
    return ReusableParaphrase(tuple(words), after)


def _slots(given: StatedValues, text: str, mentions: list[Mention]) -> tuple[int, ...]:
    """For each mention, the value that it spells; -1 if the model put it in another form."""
    slot_of = {value: slot for slot, value in enumerate(given.values)}
    return tuple(slot_of.get(text[start:end], -1) for start, end, _ in mentions)


def _distinct(mentions: list[Mention]) -> list[Mention]:
    """A day and a time that are written as one are one mention."""
    return list({mention[:2]: mention for mention in mentions}.values())
