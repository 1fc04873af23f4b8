"""Patterns: instructions with their values blanked out, which a model could memorise."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from .._core.task import Json, Task, values_of
from .._templates.mentions import Span, find_token, value_spans
from .sketches import Distinct

BLANK = "___"
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")


def pieces(text: str, values: list[Json]) -> Iterator[tuple[str, bool]]:
    """The whole text in pieces, each with whether it is one of the values."""
    spans: list[Span] = []
    for value in values:
        # Most values are printed as they are, and finding those costs a tenth as much.
        plain = list(find_token(text, str(value).strip())) if type(value) in (str, int) else None
        spans += plain or value_spans(text, value)
    at = 0
    for start, end in sorted(spans, key=lambda span: (span.start, -span.end)):
        if start >= at:
            yield text[at:start], False
            yield text[start:end], True
            at = end
    yield text[at:], False


def pattern_of(task: Task) -> str:
    parts = pieces(task.instruction, values_of(task))
    return "".join([BLANK if is_value else text for text, is_value in parts]).strip()


def sentences_of(pattern: str) -> list[str]:
    return list(filter(None, _SENTENCE_END.split(pattern)))


class PartPatterns:
    """The sentence patterns in each part of a split."""

    def __init__(self) -> None:
        self._parts: defaultdict[str, Distinct] = defaultdict(Distinct)

    def add(self, part: str, task: Task) -> None:
        for sentence in sentences_of(pattern_of(task)):
            self._parts[part].add(sentence)

    def facts(self, parts: list[str]) -> dict[str, str]:
        facts = {}
        for first, second in combinations(filter(self._parts.__contains__, parts), 2):
            one, other = self._parts[first], self._parts[second]
            about = "" if one.exact and other.exact else "about "
            facts[f"sentence patterns in both {first} and {second}"] = (
                f"{about}{one.shared_with(other):,} "
                f"(of {len(one):,} in {first}, {len(other):,} in {second})"
            )
        return facts
