"""Rewriting the parts of a JSON Schema (ECMA-262) pattern that Python's `re` lacks."""

import re
from functools import lru_cache
from itertools import islice

from .._core.patterns import search

# A property such as \p{Greek} is drawn from this many of its characters.
_SAMPLE_SIZE = 64
_TOKEN = re.compile(r"\\[pPu]\{[^{}]*\}|\\k<\w+>|\\c[A-Za-z]|\\.|\(\?<(?![=!])|\[\^\]|.", re.DOTALL)


def python_pattern(pattern: str) -> str:
    """A pattern for `re` to draw from. A Unicode property keeps only its commonest characters."""
    pieces, in_class = [], False
    for token in _TOKEN.findall(pattern):
        if token.startswith((r"\p{", r"\P{")):
            token = _members(token) if in_class else f"[{_members(token)}]"
        elif token.startswith(r"\u{"):
            token = rf"\U{token[3:-1]:0>8}"
        elif token.startswith(r"\k<"):
            token = f"(?P={token[3:-1]})"
        elif token.startswith(r"\c") and len(token) == 3:
            token = rf"\x{ord(token[2]) % 32:02x}"
        elif token in ("[", "]"):
            token, in_class = r"\[" if in_class and token == "[" else token, token == "["
        elif not in_class:
            token = {"(?<": "(?P<", "[^]": r"[\s\S]"}.get(token, token)
        elif token == "[^]":
            token, in_class = r"\[^]", False
        pieces.append(token)
    return "".join(pieces)


@lru_cache(maxsize=64)
def _members(unicode_property: str) -> str:
    """Its printable ASCII characters, or else its first few others, escaped for a class."""
    for codes, most in ((range(0x20, 0x7F), None), (range(0xD800), _SAMPLE_SIZE)):
        found = (code for code in codes if search(unicode_property, chr(code)))
        if members := "".join(rf"\u{code:04x}" for code in islice(found, most)):
            return members
    return r"\U0001F600"
