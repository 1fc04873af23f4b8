"""Glob patterns for paths, in which only `**` crosses a slash and `{a,b}` is either."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from .._core.task import Json
from .context import RenderContext
from .expression_values import as_text
from .limits import too_much

_LONGEST_PATTERN = 1_000
_MOST_ALTERNATIVES = 256
_INNERMOST_BRACES = re.compile(r"\{([^{},]*+,[^{}]*+)\}")


def matches_path(context: RenderContext, path: Json, pattern: Json) -> bool:
    """Whether the whole path fits the pattern. A leading dot is like any other character."""
    names = as_text(path, "matches_path").split("/")
    for parts in _alternatives(as_text(pattern, "matches_path")):
        context.spend(len(path) * len(pattern) // 16)
        if _fits(names, parts):
            return True
    return False


@lru_cache(maxsize=64)
def _alternatives(pattern: str) -> list[list[str]]:
    """The parts of each pattern that the braces stand for."""
    if len(pattern) > _LONGEST_PATTERN:
        raise too_much(f"a path pattern has over {_LONGEST_PATTERN:,} characters")
    pending, expanded = [pattern], []
    while pending:
        one = pending.pop()
        if found := _INNERMOST_BRACES.search(one):
            pending += [one[: found.start()] + x + one[found.end() :] for x in found[1].split(",")]
        else:
            # As in a shell, a final ** is what is in a folder, and not the folder itself.
            expanded.append((f"{one}/*" if one.endswith("/**") else one).split("/"))
        if len(pending) + len(expanded) > _MOST_ALTERNATIVES:
            raise too_much(f"a path pattern's braces give over {_MOST_ALTERNATIVES} patterns")
    return expanded


def _fits(names: list[str], parts: list[str]) -> bool:
    # Each number of names that the parts so far can cover, in rising order.
    covered = [0]
    for part in parts:
        if part == "**":
            covered = list(range(covered[0], len(names) + 1))
        else:
            covered = [at + 1 for at in covered if at < len(names) and fnmatchcase(names[at], part)]
        if not covered:
            return False
    return covered[-1] == len(names)
