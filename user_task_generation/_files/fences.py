"""The Markdown code fence around a list or a table that was copied from a chat."""

import re
from collections.abc import Iterable

from .._core.notices import notice
from .._core.problems import visible
from .output import StrPath

_FENCE = re.compile(r"```+[\w ]*")


def without_fence(text: str) -> str:
    """If a fence encloses all of the text, its two lines are left blank."""
    first, _, rest = text.strip().partition("\n")
    inside, _, last = rest.rpartition("\n")
    if not (_FENCE.fullmatch(first) and _FENCE.fullmatch(last.strip())):
        return text
    return "\n" * (text[: text.index(first)].count("\n") + 1) + inside + "\n"


def notice_fence(path: StrPath, lines: Iterable[tuple[int, str]]) -> None:
    """Name the first of these numbered values that is a fence. It may be meant as a value."""
    for line, value in lines:
        if _FENCE.fullmatch(value.strip()):
            fix = "if it is a Markdown fence, delete it and the text outside it"
            notice(visible(f'{path}:{line}: read as data: "{value.strip()}"; {fix}'))
            return
