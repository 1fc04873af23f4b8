"""How much a template may be, do and print."""

from typing import NamedTuple

from .._core.problems import TaskgenError


class TemplateError(TaskgenError):
    """A template or an expression is wrong, or failed on some values."""

    def __init__(self, message: str, code: str = "template-failed") -> None:
        super().__init__(message)
        self.code = code


class Limits(NamedTuple):
    source: int  # characters of the template
    value: int  # characters, or items, of its output and of any value on the way
    work: int  # those of all such values together
    turns: int  # of all its loops together


SENTENCE = Limits(source=10_000, value=20_000, work=1_000_000, turns=10_000)
DOCUMENT = Limits(source=200_000, value=16_000_000, work=100_000_000, turns=200_000)
MAX_NESTING = 40
MAX_NUMBER = 10**100


def too_much(what: str) -> TemplateError:
    return TemplateError(f"{what}; make it smaller", "template-limit")
