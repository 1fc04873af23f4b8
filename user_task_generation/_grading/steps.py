"""Scoring by calls: each step must be made, where order matters in order, and nothing else."""

from collections.abc import Mapping
from functools import partial

from .case import Attempt, Case, Rules
from .comparison import CallComparison, is_write
from .ending import ending_reasons
from .finishing import finishing_reasons
from .ordering import StepOrder
from .routes import Routes
from .targets import TargetCheck
from .values import differences
from .verdict import Verdict, harness_failure, verdict_from


class StepsScorer:
    name: Rules = "steps"

    def score(self, case: Case, attempt: Attempt) -> Verdict:
        calls, tools = attempt.calls, case.tools
        steps = {
            index: step
            for index, step in enumerate(case.expected or ())
            if not (step.name in tools and tools[step.name].implied)
        }
        if case.kind == "refusal":
            # Any lookups may lead to a refusal.
            steps = {}
        order = StepOrder(case, attempt.order)
        targets = TargetCheck(case, calls, order)
        comparison = CallComparison(steps, calls, partial(differences, case), targets.fault)
        fits, routes = comparison.fits(), Routes(case, calls, targets)
        pairs = routes.pair(fits, order)
        # A move that was met by another route has no call of its own.
        own_calls = {step: call for step, call in pairs.items() if call in fits[step]}
        accepted = [index for index, made in enumerate(calls) if made.status == "ok"]
        reasons = [
            *comparison.reasons(own_calls, accepted, met=pairs),
            *ending_reasons(case, pairs, targets, order),
            *finishing_reasons(case, attempt),
        ]
        if not reasons:
            return verdict_from((), 1)

        paired = set(own_calls.values())
        unasked = [one for one in accepted if one not in paired and is_write(calls[one].call.tool)]
        for index in steps.keys() - pairs.keys():
            for call in comparison.right_calls(index, "refused"):
                in_turn = all(
                    pairs.get(earlier, call) < call for earlier in steps if order(earlier, index)
                )
                if calls[call].by_own_app and in_turn and not any(one < call for one in unasked):
                    message = f"the app refused the task's own call of {steps[index].name}"
                    return harness_failure("bad-ground-truth", message)
        writes = [index for index, step in steps.items() if is_write(tools.get(step.name))]
        return verdict_from(reasons, 0 if unasked else _share_paired(writes, pairs))


STEPS = StepsScorer()


def _share_paired(writes: list[int], pairs: Mapping[int, int]) -> float:
    return sum(index in pairs for index in writes) / len(writes) if writes else 0
