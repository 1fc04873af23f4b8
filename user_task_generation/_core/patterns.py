"""Searching text with a regular expression that a user wrote, in bounded time.

A pattern that Python's `re` accepts means what it does there, so `\\w` matches "é". Any other is
read as JSON Schema's dialect, ECMA-262, which has `\\p{L}` and `(?<name>...)`.
"""

import re
import warnings
from collections.abc import Callable
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

SEARCH_SECONDS = 0.5
# The `regex` package writes out each required repeat, so (a{9999}){9999} would fill the memory.
_MAX_EXPANDED_SIZE = 200_000


class PatternTimeout(Exception):
    """A search backtracked for too long, so it is not known whether the text matches."""


def is_pattern(pattern: str) -> bool:
    """Whether `search` can use this pattern."""
    return python_accepts(pattern) or _ecma_search(pattern) is not None


def search(pattern: str, text: str) -> bool:
    """Whether the pattern matches anywhere in the text. Raises PatternTimeout."""
    ecma = _ecma_search(pattern)
    # The dialects agree on printable ASCII, and the ECMA engine is the faster one.
    if ecma and ((text.isascii() and text.isprintable()) or not python_accepts(pattern)):
        return ecma(text)
    try:
        return _python_regex(pattern).search(text, timeout=SEARCH_SECONDS) is not None
    except (TimeoutError, MemoryError):
        if ecma:
            return ecma(text)
        raise PatternTimeout(pattern) from None


def fullmatch(pattern: str, text: str) -> bool:
    """Whether a pattern that `re` accepts matches the whole text. Raises PatternTimeout."""
    try:
        return _python_regex(pattern).fullmatch(text, timeout=SEARCH_SECONDS) is not None
    except (TimeoutError, MemoryError):
        raise PatternTimeout(pattern) from None


@lru_cache(maxsize=1024)
def _ecma_search(pattern: str) -> Callable[[str], bool] | None:
    """This engine takes linear time, or stops at a fixed number of backtracking steps."""
    from jsonschema_rs import Draft202012Validator

    try:
        return Draft202012Validator({"pattern": pattern}, offline=True).is_valid
    except ValueError:
        return None


@lru_cache(maxsize=1024)
def python_accepts(pattern: str) -> bool:
    """Whether `re` compiles the pattern, and its required repeats are not too many to search."""
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
            return _expanded_size(_parser.parse(pattern)) <= _MAX_EXPANDED_SIZE
    except (re.error, OverflowError, RecursionError, ValueError):
        return False


@lru_cache(maxsize=256)
def _python_regex(pattern: str) -> Any:
    """The `regex` package reads what `re` reads, and its searches can have a time limit."""
    import regex

    if not python_accepts(pattern):
        raise PatternTimeout(pattern)
    try:
        return regex.compile(pattern, regex.VERSION0)
    except (regex.error, RecursionError):
        raise PatternTimeout(pattern) from None


def _expanded_size(part: Any) -> int:
    """The size of a part of `re`'s parse tree, with each required repeat written out."""
    if not isinstance(part, tuple | list | _parser.SubPattern):
        return 0
    if len(part) == 2 and getattr(part[0], "name", "").endswith("_REPEAT"):
        fewest, _, body = part[1]
        return int(max(fewest, 1) * max(_expanded_size(body), 1))
    return max(sum(map(_expanded_size, part)), 1)
