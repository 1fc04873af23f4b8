"""The result of grading an attempt."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import msgspec
from msgspec import Struct

from .._core.task import Json

Fault: TypeAlias = Literal["agent", "user", "harness"]

_MOST_FOR_A_FAILURE = 0.5


class Reason(Struct, frozen=True, omit_defaults=True):
    """One cause of a failure. `step` and `call` count from 0. docs/grading.md lists the codes."""

    code: str
    message: str
    step: int | None = None
    argument: str | None = None
    call: int | None = None


class Verdict(Struct, frozen=True):
    """`fault` is None for a pass. Only a failure of the agent's counts against it."""

    passed: bool
    reasons: tuple[Reason, ...] = ()
    fault: Fault | None = None
    reward: float = 0.0


class Grade(Struct, frozen=True):
    """The verdict on one attempt at a task.

    Attributes:
        fault: who caused a failure; None for a pass.
        reward: 1 for a pass. A failure earns up to 0.5, by the share of the asked-for changes
            that were made, and 0 if anything else changed.
    """

    task_id: str
    trial: int
    passed: bool
    fault: Fault | None
    reasons: tuple[Reason, ...]
    reward: float = 0.0


PASSED = Verdict(True, reward=1.0)


def verdict_from(reasons: Sequence[Reason], share_done: float) -> Verdict:
    """A pass if there are no reasons, or else a failure of the agent's."""
    if not reasons:
        return PASSED
    return Verdict(False, tuple(reasons), "agent", round(_MOST_FOR_A_FAILURE * share_done, 6))


def harness_failure(code: str, message: str) -> Verdict:
    return Verdict(False, (Reason(code, message),), "harness")


def grade_from(task_id: str, trial: int, verdict: Verdict) -> Grade:
    return Grade(task_id, trial, verdict.passed, verdict.fault, verdict.reasons, verdict.reward)


def shown(value: Json) -> str:
    """A value as a reason quotes it."""
    text = msgspec.json.encode(value).decode()
    return text if len(text) <= 200 else f"{text[:200]}..."
