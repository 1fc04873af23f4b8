"""Faults in what a user gave us, and the errors that carry them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from operator import eq
from typing import Literal

from msgspec import Struct

# Comparing a typo with thousands of names, for each of thousands of typos, would take minutes.
_MOST_COMPARED = 50
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Problem(Struct, frozen=True, order=True):
    """One fault in a file: its place, a stable code, and a message with a suggested fix."""

    file: str
    line: int
    column: int
    severity: Literal["error", "warning"]
    code: str
    message: str

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}"
        return visible(f"{place}: {self.severity} [{self.code}] {self.message}")


def visible(text: str) -> str:
    """Escape the control characters in a user's text, so that a terminal only shows them."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


class TaskgenError(Exception):
    """Bad input or a failed run. The message is written for the user."""


class InvalidFileError(TaskgenError):
    """A file has faults; `problems` lists all that were found."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def invalid_file(
    file: object, code: str, message: str, line: int = 1, column: int = 1
) -> InvalidFileError:
    """The error for a file with one fault that stops the reading."""
    return InvalidFileError([Problem(str(file), line, column, "error", code, message)])


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: "did you mean", or else the choices."""
    import difflib

    by_lower = {option.lower(): option for option in known}
    if not by_lower:
        return ""
    wanted = name.lower()
    near = list(by_lower)
    if len(near) > _MOST_COMPARED:
        head, tail = wanted[: len(wanted) // 2], wanted[len(wanted) // 2 :]
        # One typo leaves half of the name intact, unless it swaps the two middle letters.
        head, tail = head[:-1] or head, tail[1:] or tail
        near = [option for option in near if option.startswith(head) or option.endswith(tail)]
        near = sorted(near, key=lambda option: _unshared(option, wanted))[:_MOST_COMPARED]
    close = difflib.get_close_matches(wanted, near, n=1, cutoff=0.7) or [
        option for option in near if wanted and option.startswith(wanted)
    ]
    if close:
        return f'; did you mean "{by_lower[close[0]]}"?'
    choices = list(by_lower.values())
    return f"; choose from {', '.join(choices[:12])}{', ...' if len(choices) > 12 else ''}"


def _unshared(one: str, other: str) -> int:
    """How many characters of the longer name are not in the common prefix or suffix."""
    ends = (map(eq, one, other), map(eq, reversed(one), reversed(other)))
    shared = sum(sum(takewhile(bool, same)) for same in ends)
    return max(len(one), len(other)) - shared


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the import of an optional dependency, so that its absence names the extra."""
    try:
        yield
    except ImportError as error:
        raise TaskgenError(
            f'{purpose} needs the "{extra}" extra ({error}); '
            f'in a clone of taskgen, run: pip install ".[{extra}]"'
        ) from error
