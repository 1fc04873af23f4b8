"""Values and steps that have changed places, as far as the text shows it."""

import re
from collections import defaultdict
from itertools import combinations, pairwise

from .._templates.mentions import is_path
from .stated_values import Mention, Piece, between

_TOKEN = re.compile(r"\w+|[^\w\s\"“”']")
_SKIPPED = frozenset(["the", "a", "an", "cell"])
# These stand beside any value, so they say nothing of its role.
_NEUTRAL = frozenset(["and", "then", "please", *".,;:?!"])
_NEW_STEP = re.compile(r"[.?!]\s")
_INVERTS = re.compile(r"\bbefore\b|\b(?:after|once)\b(?! that)|\bbut first\b")
_SAME = {"into": "to", "onto": "to"}


def find_swap(
    original: str, before: list[Mention], reply: str, after: list[Mention]
) -> tuple[Piece, Piece] | None:
    """Two values that each fit the other's old place better than their own."""
    old, new = _neighbours(original, before), _neighbours(reply, after)
    moved = [piece for piece in old if old[piece] != new[piece]]
    for one, other in combinations(moved, 2):
        if one[0] == other[0]:  # the day and the time of one value
            continue
        own = len(old[one] & new[one]) + len(old[other] & new[other])
        crossed = len(old[one] & new[other]) + len(old[other] & new[one])
        # "Set B2 to 7" may become "Put 7 into B2", so unlike values need more evidence.
        if crossed > own + (0 if _kind(one) == _kind(other) else 2):
            return one, other
    return None


def is_reordered(original: str, before: list[Mention], after: list[Mention], words: str) -> bool:
    """Whether a later sentence's value now comes first, with no "before" or "after" to mend it."""
    sentence_of: dict[Piece, int] = {}
    sentence = 0
    for mention, gap in zip(before, between(original, before), strict=False):
        sentence += bool(_NEW_STEP.search(gap))
        sentence_of.setdefault(mention.piece, sentence)
    order = [sentence_of[piece] for piece in dict.fromkeys(mention.piece for mention in after)]
    return any(one > other for one, other in pairwise(order)) and not _INVERTS.search(words)


def _neighbours(text: str, mentions: list[Mention]) -> dict[Piece, set[tuple[int, str]]]:
    """The word before (0) and the word after (1) each value."""
    gaps = [
        [_SAME.get(word, word) for word in _TOKEN.findall(gap.lower()) if word not in _SKIPPED]
        for gap in between(text, mentions)
    ]
    beside: dict[Piece, set[tuple[int, str]]] = defaultdict(set)
    for index, mention in enumerate(mentions):
        words = [(0, word) for word in gaps[index][-1:]] + [(1, w) for w in gaps[index + 1][:1]]
        beside[mention.piece].update(pair for pair in words if pair[1] not in _NEUTRAL)
    return beside


def _kind(piece: Piece) -> tuple[bool, bool]:
    """Numbers, words, codes such as B5, and paths."""
    if is_path(piece[0]):
        return False, False
    return any(map(str.isdigit, piece[0])), any(map(str.isalpha, piece[0]))
