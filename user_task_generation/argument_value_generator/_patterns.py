"""Testing strings against a user's regular expression, and drawing strings from it."""

import math
import re
import string
import warnings
from functools import lru_cache, partial
from random import Random
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any, TypeAlias

from .._core.patterns import PatternTimeout, fullmatch, is_pattern, python_accepts, search
from ._builtin import Draw, ParameterError
from ._context import Context
from ._ecma import python_pattern
from ._limits import MAX_CHARACTERS

MAX_PATTERN_CHARACTERS = 1000
MAX_PATTERN_DEPTH = 20
_ATTEMPTS = 200
_CHARACTERS_TRIED = 200_000
_USUAL_REPEATS = 8
_SAFE_CHOICES = 4
# `re` has no time limit, so it gets only a search that is sure to take fewer steps than this.
_SAFE_STEPS = 20_000_000
_ONE_CHARACTER = ("LITERAL", "NOT_LITERAL", "IN", "ANY")
_REPEATS = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")

# The standard library's parse of a pattern: a sequence of (operator, argument).
_Tree: TypeAlias = Any


class Pattern:
    """A regular expression in Python's dialect or in JSON Schema's. Raises ParameterError."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_PATTERN_CHARACTERS:
            raise _refusal(f"has over {MAX_PATTERN_CHARACTERS:,} characters; shorten it")
        self._ecma = text if not python_accepts(text) and is_pattern(text) else None
        source = python_pattern(text) if self._ecma else text
        try:
            with warnings.catch_warnings(action="ignore"):
                self._regex, self._tree = re.compile(source), _parser.parse(source)
        except (re.error, OverflowError, RecursionError) as error:
            raise _refusal(f"is not a regular expression ({error}); correct it") from None
        self._classes: dict[int, tuple[re.Pattern[str], str]] = {}
        # Steps for each way to split a text. A look-around or back-reference has no bound.
        self._steps: float = len(source)
        self._choices = self._survey(self._tree, 0, 1)

    def matches(self, text: str) -> bool:
        """Whether the pattern matches the whole text."""
        if self._ecma:
            return search(f"^(?:{self._ecma})$", text)
        is_simple = self._choices <= _SAFE_CHOICES
        if is_simple and self._steps * (len(text) + 1) ** self._choices <= _SAFE_STEPS:
            return self._regex.fullmatch(text) is not None
        # On a near miss, backtracking takes exponential time over a pattern such as (\w+ ?)*.
        if not is_simple and not self._ends(self._tree, text, 1, {}) >> len(text):
            return False
        try:
            return fullmatch(self._regex.pattern, text)
        except PatternTimeout:
            raise slow_pattern() from None

    def strings(self, shortest: int, longest: int) -> Draw | None:
        """A draw of full matches within these lengths, or None if none can be found."""
        least, most = self._tree.getwidth()
        if max(least, shortest) > min(most, longest, MAX_CHARACTERS):
            return None
        attempts = min(_ATTEMPTS, _CHARACTERS_TRIED // max(least, shortest, 1))

        def attempt(random: Random) -> str | None:
            for _ in range(attempts):
                text = self._write(self._tree, shortest, longest, random, {})
                if shortest <= len(text) <= longest and self.matches(text):
                    return text
            return None

        # Look-arounds are met by trial and error, so a known match is the fallback.
        known = attempt(Random(0))
        if known is None:
            return None

        def draw(context: Context) -> str:
            return attempt(context.random) or known

        return draw

    def _survey(self, tree: _Tree, depth: int, times: int) -> int:
        """Compile each character class, and count the pattern's backtracking points."""
        if depth > MAX_PATTERN_DEPTH:
            raise _refusal(f"nests over {MAX_PATTERN_DEPTH} groups and repeats; flatten it")
        choices = 0
        for node in tree:
            kind = node[0].name
            if kind in _ONE_CHARACTER:
                alone = _compiler.compile(
                    _parser.SubPattern(_parser.State(), [node]), self._regex.flags
                )
                self._classes[id(node)] = alone, _alphabet(alone, node)
            elif kind == "BRANCH":
                self._steps *= len(node[1][1])
            elif kind.startswith(("ASSERT", "GROUPREF")):
                self._steps = math.inf
            repeats = times * max(node[1][0], 1) if kind in _REPEATS else times
            if repeats > MAX_CHARACTERS:
                raise _refusal(f"repeats over {MAX_CHARACTERS:,} times; lower the count")
            inside = sum(self._survey(inner, depth + 1, repeats) for inner in _inner(node))
            if kind in _REPEATS:
                choices += (node[1][0] != node[1][1]) + inside * node[1][1]
            else:
                choices += (kind == "BRANCH") + inside
        return choices

    def _ends(self, tree: _Tree, text: str, starts: int, seen: dict[object, int]) -> int:
        """Where a match could end, given where it could start. Bit n stands for offset n."""
        key = id(tree), starts
        if key in seen:
            return seen[key]
        for node in tree:
            kind, argument = node[0].name, node[1]
            if kind in _ONE_CHARACTER:
                if id(node) not in seen:
                    hits = self._classes[id(node)][0].finditer(text)
                    seen[id(node)] = sum(1 << hit.start() for hit in hits)
                starts = (starts & seen[id(node)]) << 1
            elif kind in _REPEATS:
                step = partial(self._ends, argument[2], text, seen=seen)
                for _ in range(min(argument[0], len(text) + 1)):
                    starts = step(starts)
                fresh, spare = starts, argument[1] - argument[0]
                while fresh and spare:
                    fresh, spare = step(fresh) & ~starts, spare - 1
                    starts |= fresh
            elif kind.startswith("GROUPREF") or (kind == "SUBPATTERN" and argument[1]):
                starts = (2 << len(text)) - 1  # Left to `re`: a back-reference, or local flags.
            elif options := _inner(node):
                before, starts = starts, 0
                for option in options:
                    starts |= self._ends(option, text, before, seen)
        seen[key] = starts
        return starts

    def _write(
        self, tree: _Tree, shortest: int, longest: int, random: Random, groups: dict[int, str]
    ) -> str:
        """A string that probably matches. Each part leaves enough length for the parts after it."""
        text = ""
        widths = [tree[at : at + 1].getwidth() for at in range(len(tree))]
        least_after, most_after = sum(one[0] for one in widths), sum(one[1] for one in widths)
        for node, (least, most) in zip(tree, widths, strict=True):
            kind, argument = node[0].name, node[1]
            least_after, most_after = least_after - least, most_after - most
            low, high = shortest - len(text) - most_after, longest - len(text) - least_after
            if kind in _ONE_CHARACTER:
                text += random.choice(self._classes[id(node)][1] or "?")
            elif kind in _REPEATS:
                text += self._repeat(argument, low, high, random, groups)
            elif kind == "GROUPREF":
                text += groups.get(argument, "")
            elif options := _inner(node):
                part = self._write(random.choice(options), low, high, random, groups)
                if kind == "SUBPATTERN":
                    groups[argument[0]] = part
                text += part
        return text

    def _repeat(
        self, repeat: _Tree, shortest: int, longest: int, random: Random, groups: dict[int, str]
    ) -> str:
        fewest, most_times, body = repeat
        least, most = body.getwidth()
        if most == 0 or longest < 1:
            return ""
        fewest = max(fewest, -(-shortest // most))
        usual = _USUAL_REPEATS if most == 1 else 2
        most_times = min(most_times, fewest + usual, longest // max(least, 1))
        times, text = random.randint(min(fewest, most_times), most_times), ""
        if len(body) == 1 and id(body[0]) in self._classes:
            return "".join(random.choices(self._classes[id(body[0])][1] or "?", k=times))
        for left in reversed(range(times)):
            low, high = shortest - len(text) - left * most, longest - len(text) - left * least
            text += self._write(body, low, high, random, groups)
        return text


compiled = lru_cache(maxsize=256)(Pattern)


def _inner(node: _Tree) -> list[_Tree]:
    kind, argument = node[0].name, node[1]
    if kind == "BRANCH":
        return list(argument[1])
    if kind in _REPEATS or kind == "SUBPATTERN":
        return [argument[-1]]
    return [argument] if kind == "ATOMIC_GROUP" else []


def _alphabet(alone: re.Pattern[str], node: _Tree) -> str:
    """The characters to draw for a class: those that it names, else plain ones."""
    named = ""
    for operator, value in node[1] if node[0].name == "IN" else [node]:
        if operator.name in ("LITERAL", "RANGE"):
            first, last = (value, value) if operator.name == "LITERAL" else value
            named += "".join(map(chr, range(first, min(last, first + 255) + 1)))
        elif operator.name == "CATEGORY":
            named += string.ascii_lowercase + string.digits + " "
    named = re.sub("[\ud800-\udfff]", "", named)
    plain = (string.ascii_lowercase + string.digits, string.printable, "éñ")
    for characters in ("".join(filter(str.isprintable, named)), named, *plain):
        if found := alone.findall(characters):
            return "".join(found)
    return ""


def slow_pattern() -> ParameterError:
    return _refusal("takes too long to match; take out a repeat that is inside another repeat")


def _refusal(fault: str) -> ParameterError:
    return ParameterError(f"the pattern {fault}", "pattern")
