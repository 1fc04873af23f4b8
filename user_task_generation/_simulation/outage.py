"""Noticing that a run's conversations all fail, so that it can stop early."""

from collections.abc import Container, Mapping

from .._core.problems import TaskgenError
from .._episodes.transcript import Transcript

_FAILURES_IN_A_ROW = 16
# One task may fail in every trial for a reason of its own, such as a flagged prompt.
_TASKS_IN_A_ROW = 3


class OutageWatch:
    """Looks for many consecutive errors of the harness. Threads may share one.

    They are counted in the tasks' order, because even rare failures tend to finish together. Those
    in `failed_before` don't count, so that repeating a command gets past tasks that always fail.
    """

    def __init__(
        self, positions: Mapping[str, int], trials: int, failed_before: Container[tuple[str, int]]
    ) -> None:
        self._positions, self._trials, self._failed_before = positions, trials, failed_before
        self._limit = max(_FAILURES_IN_A_ROW, _TASKS_IN_A_ROW * trials)
        self._failed: set[int] = set()
        self._cause: str | None = None

    def add(self, transcript: Transcript) -> None:
        error, key = transcript.error, (transcript.task_id, transcript.trial)
        if error is None or error.by != "harness" or key in self._failed_before:
            return
        first = last = self._positions[transcript.task_id] * self._trials + transcript.trial
        self._failed.add(first)
        while first - 1 in self._failed:
            first -= 1
        while last + 1 in self._failed:
            last += 1
        if last - first + 1 >= self._limit:
            self._cause = error.message

    def check(self) -> None:
        if self._cause is not None:
            raise TaskgenError(
                f"stopped early, because {self._limit} conversations in a row failed "
                f"({self._cause}); fix that, and run this again to resume"
            )
