"""The options that decide what a draft looks like."""

from datetime import datetime
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from .._core.clock import DEFAULT_NOW
from .._core.probability import ProbabilityRange

if TYPE_CHECKING:
    from .._runtime.data.start import StartState

WordingChoice: TypeAlias = Literal["goals", "steps", "auto"]
_NEVER = ProbabilityRange(0.0, 0.0)


class Settings(NamedTuple):
    seed: int = 0
    dropoff: ProbabilityRange = _NEVER
    launch_dropoff: ProbabilityRange = _NEVER
    solvable: bool = False
    now: datetime = DEFAULT_NOW
    wording: WordingChoice = "auto"
    value_dropoff: ProbabilityRange = _NEVER
    starts: tuple["StartState", ...] = ()
    goals_per_task: tuple[int, int] = (1, 1)
    # The compositions that a task's further goals come from.
    joinable: tuple[str, ...] = ()

    @property
    def prefers_goals(self) -> bool:
        return self.wording == "goals" or (self.wording == "auto" and not self.dropoff.high)

    @property
    def hides_values(self) -> bool:
        return bool(self.value_dropoff.high) and not self.solvable
