"""Short phrases, for titles and names."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from random import Random
from typing import Literal, TypeAlias

from ._builtin import DefaultBound, Draw, ParameterError, bounds, builtin, check_order
from ._context import Context
from ._limits import Chance, Length, WordCount
from ._patterns import Pattern, compiled
from ._words import lists_in, one_of_groups, phrases, sometimes

_Style: TypeAlias = Literal[
    "title", "sentence", "lower", "upper", "snake", "kebab", "camel", "pascal"
]
_Words: TypeAlias = tuple[str, ...]
_Styling: TypeAlias = tuple[str, str]  # A style and a separator.
_SEPARATORS = {"snake": "_", "kebab": "-", "camel": "", "pascal": ""}
_SMALL_WORDS = ("and", "by", "for", "from", "in", "the", "with")
_NUMBERS = ("1", "2", "3", "4", "5", "10", "12", "2024", "2025", "2026")
_SAMPLED = 200
_ENOUGH_PHRASES = 20


class _DefaultPattern(str):
    """Marks the default pattern, which is widened to allow the style's separator."""


@builtin(yields="string")
def generate_string(
    max_length: Length,
    min_length: Length = 0,
    pattern: str = _DefaultPattern("[a-zA-Z0-9_ ]+"),
    topic: str = "powerpoint",
    style: _Style = "title",
    min_words: WordCount = DefaultBound(2),  # noqa: B008
    max_words: WordCount = DefaultBound(3),  # noqa: B008
    separator: str | None = None,
    ensure_min: bool = True,
    allow_number_suffix: bool = True,
    number_suffix_prob: Chance = 0.15,
) -> Draw:
    """A short phrase that matches `pattern`; where none can, a string drawn from the pattern."""
    check_order("min_length", min_length, "max_length", max_length)
    fewest, most = bounds("min_words", min_words, "max_words", max_words)
    own = _SEPARATORS.get(style, " ") if separator is None else separator
    if len(own) > max(max_length, 1):
        raise ParameterError("the separator is longer than max_length; shorten it", "separator")
    regex = compiled(
        f"[a-zA-Z0-9_ {re.escape(own)}]+" if isinstance(pattern, _DefaultPattern) else pattern
    )
    any_words = isinstance(min_words, DefaultBound) and isinstance(max_words, DefaultBound)
    is_own = not isinstance(pattern, _DefaultPattern)
    if is_own and any_words and (draw := _few_choices(regex, min_length, max_length)):
        return draw
    topic = topic.strip().lower()
    if topic not in lists_in("titles") or topic in ("qualifier", "kind", "tail"):
        topic = "general"
    suffix_prob = number_suffix_prob if allow_number_suffix else 0

    # Word counts to try in turn. Default counts are relaxed if the character limits need it.
    spans = [range(fewest, most + 1)]
    if isinstance(min_words, DefaultBound):
        spans.append(range(1, most + 1))
    if isinstance(max_words, DefaultBound) and ensure_min and min_length:
        start = max(most + 1, min_length // (6 + len(own)))
        spans += [range(fewest, most + 4), range(start, start + 3 + start // 2, 1 + start // 8)]
    stylings = list(_stylings(style, own, separator is None and is_own))
    for shortest in (min_length,) if ensure_min else (min_length, 0):
        fitting = partial(_fitting, topic, regex, shortest, max_length)
        if draw := _phrase(fitting, spans, stylings, suffix_prob):
            return draw
    if not any_words:
        raise ParameterError(
            f"no phrase of {fewest} to {most} words has {min_length} to {max_length} characters "
            "and matches the pattern; widen the lengths, or leave out min_words and max_words",
            "max_length",
        )
    # Too short for a word: initials are more believable than random characters.
    drawn = regex if is_own else compiled("[A-Z]+")
    if draw := drawn.strings(min_length, max_length):
        return draw
    raise ParameterError(
        f"found no string of {min_length} to {max_length} characters that matches the pattern; "
        "widen the lengths or simplify the pattern",
        "max_length",
    )


def _few_choices(pattern: Pattern, low: int, high: int) -> Draw | None:
    """A draw from a pattern with few matches, such as `Item|Product`, so that all occur."""
    draw, context = pattern.strings(low, high), Context(random=Random(0))
    is_few = draw and len({draw(context) for _ in range(3 * _ENOUGH_PHRASES)}) <= _ENOUGH_PHRASES
    return draw if is_few else None


def _phrase(
    fitting: Callable[[range, bool, _Styling], list[list[str]]],
    spans: list[range],
    stylings: list[_Styling],
    suffix_prob: float,
) -> Draw | None:
    """A draw from the first word count and styling with enough phrases, or else the most."""
    tried = []
    for span, styling in product(spans, stylings):
        plain = fitting(span, False, styling)
        tried.append((plain, fitting(span, True, styling) if suffix_prob else []))
        if sum(map(len, plain)) >= _ENOUGH_PHRASES:
            break
    plain, numbered = max(tried, key=lambda both: [sum(map(len, one)) for one in both])
    if plain and numbered:
        return sometimes(suffix_prob, one_of_groups(numbered), one_of_groups(plain))
    return one_of_groups(plain or numbered) if plain or numbered else None


def _stylings(style: str, separator: str, adapt: bool) -> Iterator[_Styling]:
    """The style and separator asked for, then others that a narrow pattern might accept."""
    for case in dict.fromkeys([style, "lower", "upper"]):
        for between in dict.fromkeys([separator, *(("_", "-", "", " ") if adapt else ())]):
            yield case, between


def _fitting(
    topic: str,
    pattern: Pattern,
    low: int,
    high: int,
    span: range,
    numbered: bool,
    styling: _Styling,
) -> list[list[str]]:
    """The phrases of `low` to `high` characters that match, grouped by their count of words."""
    groups = []
    for count in span:
        if count * (2 + len(styling[1])) <= high + len(styling[1]):
            texts = [
                one for one in _styled(topic, count, numbered, *styling) if low <= len(one) <= high
            ]
            # Test a sample first, to skip a styling that the pattern rules out.
            if any(map(pattern.matches, texts[:: 1 + len(texts) // 30])):
                groups.append(list(filter(pattern.matches, texts)))
    return groups


@cache
def _styled(topic: str, count: int, numbered: bool, style: str, separator: str) -> list[str]:
    found = _phrases(topic, count)
    if numbered and count == 1:
        found = [(words[0] + number,) for words in found for number in _NUMBERS]
    elif numbered:
        shorter = _phrases(topic, count - 1)
        each = _NUMBERS if count == 2 else None
        found = [
            (*words, number)
            for at, words in enumerate(shorter)
            for number in each or [_NUMBERS[at % len(_NUMBERS)]]
        ]
    return [separator.join(_cased(words, style)) for words in found]


def _cased(words: _Words, style: str) -> list[str]:
    if style in ("lower", "snake", "kebab", "upper"):
        return [word.upper() if style == "upper" else word.lower() for word in words]
    capitals = [word[0].upper() + word[1:] for word in words]
    if style == "title":
        return [a if a in _SMALL_WORDS else b for a, b in zip(words, capitals, strict=True)]
    if style == "sentence":
        return [capitals[0], *words[1:]]
    return [words[0].lower(), *capitals[1:]] if style == "camel" else capitals


@cache
def _phrases(topic: str, count: int) -> list[_Words]:
    subjects, kinds = phrases("titles", topic), phrases("titles", "kind")
    qualifiers = phrases("titles", "qualifier")
    if count == 1:
        return [(word,) for word in subjects + kinds]
    if count == 2:
        return [(first, kind) for first in subjects + qualifiers[:6] for kind in kinds]
    if count == 3:
        return [
            (first, *rest)
            for first in qualifiers
            for rest in _phrases(topic, 2)[: len(subjects) * len(kinds)]
        ]
    # Longer ones are too many to list, so a fixed sample stands for them.
    random, found = Random(count), []
    tails = [tuple(tail.split()) for tail in phrases("titles", "tail")]
    for _ in range(max(10, _SAMPLED * 10 // max(count, 10))):
        words: _Words = ()
        while count - len(words) > 3:
            for tail in random.sample(tails, len(tails)):
                words += tail if count - len(words + tail) >= 2 else ()
        found.append(random.choice(_phrases(topic, count - len(words))) + words)
    return found
