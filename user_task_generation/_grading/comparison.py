"""Comparing the calls that were made with those expected, and wording the differences."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from .._catalog.bfcl import LEFT_OUT
from .._catalog.tools import Tool
from .._core.task import Json
from .case import MadeCall
from .expected import ExpectedCall
from .verdict import Reason, shown

# The names of a call's arguments that are not as a step expects.
Differences: TypeAlias = Callable[[ExpectedCall, dict[str, Json]], list[str]]
# Given a step and a call, what is wrong with the targets that the call was made under, if any.
TargetFault: TypeAlias = Callable[[int, int], str | None]


class CallComparison:
    """`steps` has the calls that must be made, by their index in the task."""

    def __init__(
        self,
        steps: Mapping[int, ExpectedCall],
        calls: Sequence[MadeCall],
        differences: Differences,
        target_fault: TargetFault = lambda step, call: None,
    ) -> None:
        self._steps, self._calls = steps, calls
        self._differences, self._target_fault = differences, target_fault
        self._by_name: dict[str, list[int]] = {}
        for index, made in enumerate(calls):
            self._by_name.setdefault(made.call.name, []).append(index)

    def fits(self) -> dict[int, list[int]]:
        """For each step, the successful calls that would do for it."""
        return {index: self.right_calls(index, "ok") for index in self._steps}

    def right_calls(self, index: int, status: str) -> list[int]:
        return [
            call
            for call in self._calls_for(index, status)
            if not self._wrong(index, call) and not self._target_fault(index, call)
        ]

    def reasons(
        self, pairs: Mapping[int, int], counted: Iterable[int], met: Container[int] = ()
    ) -> list[Reason]:
        """A reason for each step without a call, and for each counted call without a step.

        The steps in `met` need no call.
        """
        taken = set(pairs.values())
        spare = dict.fromkeys(call for call in counted if call not in taken)
        reasons: list[Reason] = []
        unpaired = [index for index in self._steps if index not in pairs and index not in met]
        # First pair steps with right calls in the wrong place, so that no near miss takes those
        # calls.
        for index in sorted(unpaired, key=lambda index: not self.right_calls(index, "ok")):
            reasons += self._explain(index, spare)
        reasons.sort(key=lambda reason: reason.step or 0)
        for call in spare:
            extra = self._calls[call].call
            if is_write(extra.tool):
                detail = f": {extra.refusal}" if extra.refusal else ""
                message = f"this call of {extra.name[:100]} was not asked for{detail}"
                reasons.append(Reason("extra-call", message, call=call))
        return reasons

    def _calls_for(self, index: int, status: str) -> list[int]:
        named = self._by_name.get(self._steps[index].name, ())
        return [call for call in named if self._calls[call].status == status]

    def _wrong(self, index: int, call: int) -> list[str]:
        return self._differences(self._steps[index], self._calls[call].call.arguments)

    def _explain(self, index: int, spare: dict[int, None]) -> Iterator[Reason]:
        """The reason why a step has no right call. The closest call is removed from `spare`."""
        step = self._steps[index]
        near = [call for call in self._by_name.get(step.name, ()) if call in spare]
        near = near or self._calls_for(index, "refused")
        if not near:
            yield Reason("missing-step", f"{step.name} was not called", index)
            return
        call = min(near, key=lambda call: len(self._wrong(index, call)))
        spare.pop(call, None)
        arguments, refusal = self._calls[call].call.arguments, self._calls[call].call.refusal
        wrong = self._wrong(index, call)
        if self._calls[call].status == "refused" and not (wrong and arguments):
            message = f"{step.name} was refused" + (f": {refusal}" if refusal else "")
            yield Reason("missing-step", message, index, call=call)
        elif wrong:
            for name in wrong:
                got = shown(arguments[name]) if name in arguments else "left out"
                message = f'"{name}" of {step.name} was {got}; {_wanted(step, name)}'
                yield Reason("wrong-value", message, index, name, call)
        elif fault := self._target_fault(index, call):
            yield Reason("wrong-target", f"{step.name} was called {fault}", index, call=call)
        else:
            yield Reason("out-of-order", f"{step.name} was called out of order", index, call=call)


def is_write(tool: Tool | None) -> bool:
    """Whether a call that nobody asked for would count against the agent."""
    return not (tool and (tool.read_only or tool.implied))


def _wanted(step: ExpectedCall, name: str) -> str:
    others = step.alternatives.get(name)
    if name in step.arguments:
        return f"it should be {shown(step.arguments[name])}"
    if others is not None and LEFT_OUT not in others:
        return "the answer accepts no value for it"
    return "it should be left out"
