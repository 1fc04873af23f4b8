"""Scoring an attempt, and telling the agent's failures from those of the task or the app."""

from .._catalog.tools import FINISH
from .case import Attempt, Case, MadeCall
from .expected import ExpectedCall
from .verdict import Reason, Verdict, harness_failure


def judge(case: Case, attempt: Attempt) -> Verdict:
    if case.expected is None:
        return harness_failure("no-ground-truth", "the task has no expected calls")
    verdict = case.scorer.score(case, attempt)
    if verdict.fault != "agent":
        return verdict
    if flaw := flaw_of(case):
        return harness_failure("bad-ground-truth", flaw)
    crashes = [
        Reason("crashed", f"the app crashed on {made.call.name}", call=index)
        for index, made in enumerate(attempt.calls)
        if made.status == "crashed"
    ]
    return Verdict(False, (*crashes, *verdict.reasons), "harness") if crashes else verdict


def flaw_of(case: Case) -> str | None:
    """Why a case's own ground truth does not pass, as in a few BFCL rows; None if it does."""
    app, calls = case.start_app(), []
    for step in (*(case.expected or ()), *finishing_calls(case)):
        call = app.check(step.name, step.arguments)
        calls.append(MadeCall(call, app.run(call).status))
    reasons = case.scorer.score(case, Attempt(calls, app)).reasons
    return f"its own ground truth fails: {reasons[0].message}" if reasons else None


def finishing_calls(case: Case) -> list[ExpectedCall]:
    """The right call of `finish`, if the case offers that tool."""
    if case.kind is None:
        return []
    arguments = {"outcome": "refused" if case.kind == "refusal" else "done"}
    answer = {} if case.answer is None else {"answer": case.answer}
    return [ExpectedCall(FINISH.name, arguments | answer)]
