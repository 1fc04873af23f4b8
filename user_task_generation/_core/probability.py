"""Probability ranges, as `[p]` or `[a,b]`."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from .problems import TaskgenError

Probability: TypeAlias = float | Sequence[float] | str


class ProbabilityRange(NamedTuple):
    low: float
    high: float

    @classmethod
    def of(cls, given: Probability) -> "ProbabilityRange":
        parts: Sequence[float | str]
        if isinstance(given, str):
            # cmd.exe hands single quotes on to the program.
            parts = given.strip(" '\"").removeprefix("[").removesuffix("]").split(",")
        else:
            parts = given if isinstance(given, Sequence) else [given]
        try:
            bounds = sorted(float(part) for part in parts)
        except (TypeError, ValueError):
            bounds = []
        if len(bounds) not in (1, 2):
            raise TaskgenError(f"{given!r} is not a probability range; write [0.2] or [0.1,0.3]")
        if not all(0 <= bound <= 1 for bound in bounds):
            raise TaskgenError(
                f"{given!r} is outside 0 to 1; a fifth is written 0.2, with a decimal point"
            )
        return cls(bounds[0], bounds[-1])

    def at(self, uniform: float) -> float:
        """The probability that a uniform draw from 0 to 1 selects."""
        return self.low + (self.high - self.low) * uniform
