"""Text to type into an editor."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache
from random import Random
from typing import Literal

from ._builtin import DefaultBound, Draw, ParameterError, bounds, builtin
from ._context import Context
from ._limits import Length, Quantity
from ._words import expand, lists_in, phrases

_MARKERS = {"bullet": "- ", "numbered": "{}. ", "checkbox": "[ ] "}
# What joins the pieces of a longer text, and how many a text usually has.
_JOINS = {"code": ("\n", 1), "list": (", ", 4), "general": ("\n", 1), "sentence": (" ", 1)}
_ATTEMPTS = 50


@builtin(yields="string")
def generate_text_content(
    content_type: Literal["general", "code", "list", "sentence", "paragraph"] = "general",
    min_length: Length = DefaultBound(5),  # noqa: B008
    max_length: Length = DefaultBound(100),  # noqa: B008
) -> Draw:
    """Text to type. It is made of whole pieces, and never cut off."""
    low, high = bounds("min_length", min_length, "max_length", max_length)
    kinds = ["paragraph", "sentence"] if content_type == "paragraph" else [content_type]
    between, usual = _JOINS[kinds[-1]]
    frames = [_frames(kind) for kind in kinds]

    def attempt(random: Random) -> str | None:
        for _ in range(_ATTEMPTS):
            pieces: list[str] = []
            length, repeats = -len(between), 0
            while (length < max(low, 1) or len(pieces) < usual) and repeats < _ATTEMPTS:
                used = length + len(between)
                piece = _piece(frames, low - used if usual == 1 else 0, high - used, random)
                if piece is None:
                    break
                repeats = repeats + 1 if piece in pieces[-8:] else 0
                if not repeats:
                    pieces.append(piece)
                    length = used + len(piece)
            if pieces and length >= low:
                return between.join(pieces)
        return None

    known = attempt(Random(0))
    if known is None:
        raise ParameterError(
            f'no "{content_type}" text has {low} to {high} characters; widen the lengths',
            "max_length",
        )
    return lambda context: attempt(context.random) or known


@builtin(yields="string")
def generate_list_items(
    list_type: Literal["bullet", "numbered", "checkbox"] = "bullet",
    item_count: Quantity = 3,
    content_type: Literal["general", "tasks", "steps", "topics"] = "general",
) -> Draw:
    """A list's lines, all different."""
    items = phrases("texts", "list" if content_type == "general" else content_type)
    if item_count > len(items):
        message = f'there are only {len(items)} "{content_type}" items; lower item_count'
        raise ParameterError(message, "item_count")

    def draw(context: Context) -> str:
        chosen = context.random.sample(range(len(items)), item_count)
        if content_type == "steps":
            chosen.sort()
        marker = _MARKERS[list_type]
        return "\n".join(marker.format(line) + items[at] for line, at in enumerate(chosen, 1))

    return draw


def _piece(kinds: list[list[Sequence[str]]], low: int, high: int, random: Random) -> str | None:
    """A piece long enough to complete the text if there is one, or else any that fits."""
    for frames in kinds:
        for shortest in (low, 0):
            for frame in random.sample(frames, len(frames)):
                first = bisect_left(frame, shortest, key=len)
                last = bisect_right(frame, high, key=len)
                if first < last:
                    return frame[random.randrange(first, last)]
    return None


@cache
def _frames(kind: str) -> list[Sequence[str]]:
    """The texts of each word-list template, shortest first. Fixed phrases form one more group."""
    frames = lists_in("texts")[kind]
    groups = [expand("texts", frame) for frame in frames if "{" in frame]
    groups.append([frame for frame in frames if "{" not in frame])
    return [sorted(group, key=len) for group in groups if group]
