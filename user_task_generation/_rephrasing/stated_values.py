"""The values that an instruction gives, and where they stand in it or in a paraphrase."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from .._core.task import Json, Task
from .._templates.mentions import atoms, find_token, is_path
from .selection import original_of

HIDDEN = "\0"
ORDINALS = frozenset(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
)
# "First, open it" and "wait a second" give no position.
_DETERMINER = re.compile(r"\b(?:the|its|my|your|their|every|and|or|to)\s+(?:very\s+)?$|h,\s$", re.I)
_RUNS_ON = re.compile(r"\+\+|#(?!\w)")

# One part of a value, as the forms in which it may be written. The first is the plain one.
Piece: TypeAlias = tuple[str, ...]


class Mention(NamedTuple):
    start: int
    end: int
    piece: Piece


class StatedValues:
    """What a paraphrase of a task has to keep.

    Attributes:
        text: the instruction, before any rephrasing.
        mentions: where it has values, in order.
        times: how often it gives each piece.
        in_one_step: how many of those are one step's, as in "5 rows and 5 columns".
        by_wording: the sentences that give a value without printing it, as in "Turn off".
        bare: those of its sentences whose steps have no value, as in "Close the window".
        is_a_goal: it was drawn from data, so one word may decide which record it means.
    """

    def __init__(self, task: Task) -> None:
        self.text = text = original_of(task)
        by_argument = {
            (index, name): list(_pieces(value, text))
            for index, step in enumerate(task.steps)
            for name, value in step.arguments.items()
            if value is not None
        }
        self.is_a_goal = task.printed is not None
        if task.printed is not None:
            # The words of a task from data give what its goals printed, and not its arguments.
            printed = enumerate(one.strip('"“”') for one in task.printed)
            by_argument = {(index, ""): [(one,)] for index, one in printed if one}
        uses = Counter((step, one) for (step, _), pieces in by_argument.items() for one in pieces)
        candidates = dict.fromkeys(piece for _, piece in uses)
        self._cased = {piece for piece in candidates if _keeps_case(piece[0], text)}
        self.mentions = self._find(text, candidates)
        found = Counter(mention.piece for mention in self.mentions)
        self.times: dict[Piece, int] = dict.fromkeys(found, 0)
        self.in_one_step = self.times.copy()
        # A word of the template can equal a value, so arguments are counted as well as mentions.
        for (_, piece), count in uses.items():
            if piece in found:
                self.times[piece] = min(found[piece], self.times[piece] + count)
                self.in_one_step[piece] = min(found[piece], max(self.in_one_step[piece], count))
        self.by_wording: list[str] = []
        self.bare: list[str] = []
        if self.is_a_goal:
            return
        unstated = {(gap.step, gap.argument) for gap in task.unstated}
        unprinted = {
            step: None
            for (step, name), pieces in by_argument.items()
            if (step, name) not in unstated
            and step not in task.dropped_steps
            and (
                not pieces
                or not all(piece in found for piece in pieces)
                or _has_boolean(task.steps[step].arguments[name])
            )
        }
        sentences = [task.steps[step].instruction for step in unprinted]
        self.by_wording = sentences if all(one in text for one in sentences) else [text]
        bare = (step.instruction for step in task.steps if not step.arguments)
        self.bare = [sentence for sentence in bare if sentence in text and sentence != text]

    @property
    def values(self) -> list[str]:
        """The values as the instruction writes them."""
        return list(dict.fromkeys(self.text[start:end] for start, end, _ in self.mentions))

    def find_in(self, text: str) -> list[Mention]:
        return self._find(text, self.times)

    def _find(self, text: str, pieces: Iterable[Piece]) -> list[Mention]:
        """A value inside a longer one is no mention: "Lyon" in the query "Lyon weather"."""
        lowered = "".join(letter.lower()[0] for letter in text) if "İ" in text else text.lower()
        found = set()
        for piece in pieces:
            exact = piece in self._cased
            for form in piece:
                wanted = form if exact else form.replace("İ", "i").lower()
                if wanted not in (within := text if exact else lowered):
                    continue
                is_position = form != piece[0] and form in ORDINALS
                for start, end in find_token(within, wanted):
                    if is_position and not _DETERMINER.search(text, max(0, start - 16), start):
                        continue
                    if not _RUNS_ON.match(text, end):
                        found.add((start, -end, piece))
        mentions: list[Mention] = []
        for start, back, piece in sorted(found):
            if not mentions or -back > mentions[-1].end or (start, -back) == mentions[-1][:2]:
                mentions.append(Mention(start, -back, piece))
        return mentions


def between(text: str, mentions: list[Mention]) -> list[str]:
    """The text before each mention, and after the last."""
    starts = [0, *(mention.end for mention in mentions)]
    ends = [*(mention.start for mention in mentions), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _pieces(value: Json, text: str) -> Iterator[Piece]:
    previous = None
    for forms in atoms(value):
        # A path that was given whole stays whole, or two paths could trade folders.
        whole = is_path(forms[0]) and forms[0] in text
        if not whole or forms[0] != previous:
            yield (forms[0],) if whole else tuple(forms)
        previous = forms[0]


def _keeps_case(value: str, text: str) -> bool:
    if value not in text:
        return is_path(value)
    is_code = value.isupper() and value.isalpha()
    return is_path(value) or is_code or f'"{value}"' in text or f"“{value}”" in text


def _has_boolean(value: Json) -> bool:
    if isinstance(value, list | dict):
        return any(map(_has_boolean, value.values() if isinstance(value, dict) else value))
    return isinstance(value, bool)
