"""Putting a conversation's failure down to the party that caused it."""

from collections.abc import Sequence

from .._grading.verdict import Reason, Verdict
from .transcript import Failure, Flag

_OF_THE_OUTCOME = ("missing-change", "wrong-answer", "wrong-outcome", "not-finished")


def with_blame(
    verdict: Verdict, *, unsaid: set[int], flags: Sequence[Flag], error: Failure | None
) -> Verdict:
    """`unsaid` has the steps that the user had the chance to give in full, and did not."""
    if error:
        by = "harness" if verdict.fault == "harness" else error.by
        return Verdict(False, (Reason("error", error.message), *verdict.reasons), by)
    if verdict.fault != "agent":
        return verdict
    left = any(flag.code == "left-agent-waiting" for flag in flags)
    not_given = sorted(unsaid.intersection(reason.step for reason in verdict.reasons))

    def excused(reason: Reason) -> bool:
        # An agent is right to hold back the steps that follow one for which it is waiting.
        held = left or any(step < (reason.step or 0) for step in not_given)
        if reason.step is None and reason.code in _OF_THE_OUTCOME:
            # Such a reason has no step of its own, and any part of the goal may be behind it.
            return bool(unsaid) or left
        return reason.step in unsaid or (reason.code == "missing-step" and held)

    if not all(map(excused, verdict.reasons)):
        return verdict
    causes = [
        Reason("not-given", "the user never gave this step, or one of its values", step)
        for step in not_given
    ]
    if not causes:
        lapse = (
            "left while the agent was waiting for an answer"
            if left
            else "never gave all of the goal"
        )
        causes = [Reason("not-given", f"the user {lapse}")]
    return Verdict(False, (*causes, *verdict.reasons), "user", verdict.reward)
