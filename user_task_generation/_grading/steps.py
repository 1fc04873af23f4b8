"""Scoring by calls: each step must be made, where order matters in order, and nothing else."""

from collections.abc import Mapping
from functools import partial

from .case import Attempt, Case, Rules
from .comparison import CallComparison, is_write
from .finishing import finishing_reasons
from .matching import pair_in_order
from .ordering import StepOrder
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
        pairs = pair_in_order(comparison.fits(), order)
        accepted = [index for index, made in enumerate(calls) if made.status == "ok"]
        reasons = [*comparison.reasons(pairs, accepted), *finishing_reasons(case, attempt)]
        if not reasons:
            return verdict_from((), 1)

        paired = set(pairs.values())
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
