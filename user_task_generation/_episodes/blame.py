"""Putting a conversation's failure down to the party that caused it."""

from collections.abc import Sequence

from .._grading.verdict import Reason, Verdict
from .transcript import Failure, Flag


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
        return reason.step in unsaid or (reason.code == "missing-step" and held)

    if not all(map(excused, verdict.reasons)):
        return verdict
    causes = [
        Reason("not-given", "the user never gave this step, or one of its values", step)
        for step in not_given
    ] or [Reason("not-given", "the user left while the agent was waiting for an answer")]
    return Verdict(False, (*causes, *verdict.reasons), "user", verdict.reward)
