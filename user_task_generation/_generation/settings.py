"""The options that decide what a draft looks like."""

from datetime import datetime
from typing import NamedTuple

from .._core.clock import DEFAULT_NOW
from .._core.probability import ProbabilityRange

_NEVER = ProbabilityRange(0.0, 0.0)


class Settings(NamedTuple):
    seed: int = 0
    dropoff: ProbabilityRange = _NEVER
    launch_dropoff: ProbabilityRange = _NEVER
    solvable: bool = False
    now: datetime = DEFAULT_NOW
