"""Whether a list of calls fulfils a case and, if not, why and whose fault it is."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

import msgspec
from msgspec import Struct

from .._catalog.bfcl import LEFT_OUT
from .._core.task import Json
from .cases import Case
from .expected import ExpectedCall
from .gate import Call, Gate, Ruling
from .matching import pair_in_any_order, pair_in_order
from .values import differences

Fault: TypeAlias = Literal["agent", "user", "harness"]


class Reason(Struct, frozen=True, omit_defaults=True):
    """One cause of a failure. `step` and `call` count from 0.

    `code` is missing-step, wrong-value, out-of-order or extra-call; or, where the agent is not
    at fault, crashed, no-ground-truth or bad-ground-truth.
    """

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


def judge(case: Case, calls: Sequence[Call], *, order: Sequence[int] = ()) -> Verdict:
    """`order` has the indexes of the steps, in the order in which the user gave them."""
    if case.expected is None:
        reason = Reason("no-ground-truth", "the task has no expected calls")
        return Verdict(False, (reason,), "harness")
    reasons = _Attempt(case, calls).reasons(order)
    if not reasons:
        return Verdict(True)
    if flaw := flaw_of(case):
        return Verdict(False, (Reason("bad-ground-truth", flaw),), "harness")
    crashes = [
        Reason("crashed", f"the app crashed on {call.name}", call=index)
        for index, call in enumerate(calls)
        if call.status == "crashed"
    ]
    return Verdict(False, (*crashes, *reasons), "harness" if crashes else "agent")


def flaw_of(case: Case) -> str | None:
    """Why a case's own ground truth does not pass, as on BFCL's dirty rows; None if it does."""
    own = [Call(call.name, call.arguments) for call in case.expected or ()]
    reasons = _Attempt(case, own).reasons(())
    return f"its own ground truth fails: {reasons[0].message}" if reasons else None


class _Attempt:
    def __init__(self, case: Case, calls: Sequence[Call]) -> None:
        self._case = case
        self._needed = {
            index: step
            for index, step in enumerate(case.expected or ())
            if not (step.name in case.tools and case.tools[step.name].implied)
        }
        self._names: list[str] = []
        self._accepted: dict[int, Ruling] = {}
        self._refused: dict[int, Ruling] = {}
        gate = Gate(case)
        for index, call in enumerate(calls):
            ruling = gate.inspect(call.name, call.arguments)
            self._names.append(ruling.tool.name if ruling.tool else call.name)
            # The word of the app that took the call stands, since a user's app has its own rules.
            if call.status == "ok" or (call.status is None and not ruling.refusal):
                self._accepted[index] = ruling
                if ruling.tool:
                    gate.apply(ruling.tool)
            elif call.status != "crashed":
                self._refused[index] = ruling

    def reasons(self, order: Sequence[int]) -> list[Reason]:
        fits = {
            index: [call for call in self._of(step, self._accepted) if not self._wrong(step, call)]
            for index, step in self._needed.items()
        }
        in_bfcl = self._case.rules == "bfcl"
        pairs = pair_in_any_order(fits) if in_bfcl else pair_in_order(fits, order)
        taken = set(pairs.values())
        # BFCL's checker counts every call, whatever became of it.
        counted = self._accepted | self._refused if in_bfcl else self._accepted
        spare = {call: ruling for call, ruling in sorted(counted.items()) if call not in taken}
        reasons: list[Reason] = []
        unpaired = [index for index in fits if index not in pairs]
        # A step that has a right call in the wrong place claims it before any near miss can.
        for index in sorted(unpaired, key=lambda index: not fits[index]):
            reasons += self._explain(index, spare)
        reasons.sort(key=lambda reason: reason.step or 0)
        for call, (tool, _, refusal) in spare.items():
            if not (tool and (tool.read_only or tool.implied)):
                detail = f": {refusal.message}" if refusal else ""
                message = f"this call of {self._names[call][:100]} was not asked for{detail}"
                reasons.append(Reason("extra-call", message, call=call))
        return reasons

    def _of(self, step: ExpectedCall, calls: dict[int, Ruling]) -> list[int]:
        return [call for call in calls if self._names[call] == step.name]

    def _ruling(self, call: int) -> Ruling:
        return self._accepted.get(call) or self._refused[call]

    def _wrong(self, step: ExpectedCall, call: int) -> list[str]:
        return differences(self._case, step, self._ruling(call).arguments)

    def _explain(self, index: int, spare: dict[int, Ruling]) -> Iterator[Reason]:
        """What became of a step that has no call. Its nearest miss leaves `spare`."""
        step = self._needed[index]
        near = self._of(step, spare) or self._of(step, self._refused)
        if not near:
            yield Reason("missing-step", f"{step.name} was not called", index)
            return
        call = min(near, key=lambda call: len(self._wrong(step, call)))
        spare.pop(call, None)
        _, arguments, refusal = self._ruling(call)
        wrong = self._wrong(step, call)
        if call in self._refused and not (wrong and arguments):
            message = f"{step.name} was refused" + (f": {refusal.message}" if refusal else "")
            yield Reason("missing-step", message, index, call=call)
            return
        if not wrong:
            yield Reason("out-of-order", f"{step.name} was called out of order", index, call=call)
        for name in wrong:
            got = _shown(arguments[name]) if name in arguments else "left out"
            message = f'"{name}" of {step.name} was {got}; {_wanted(step, name)}'
            yield Reason("wrong-value", message, index, name, call)


def _wanted(step: ExpectedCall, name: str) -> str:
    others = step.alternatives.get(name)
    if name in step.arguments:
        return f"it should be {_shown(step.arguments[name])}"
    if others is not None and LEFT_OUT not in others:
        return "the answer accepts no value for it"
    return "it should be left out"


def _shown(value: Json) -> str:
    text = msgspec.json.encode(value).decode()
    return text if len(text) <= 200 else f"{text[:200]}..."
