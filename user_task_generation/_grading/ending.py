"""Whether an attempt ends on the selection that its task ends by making."""

from collections.abc import Collection, Iterator

from .._catalog.tools import Tool
from .case import Case
from .comparison import is_write
from .ordering import StepOrder
from .selections import Targets, same_target, worded
from .targets import TargetCheck, depends_on
from .verdict import Reason


def ending_reasons(
    case: Case, made: Collection[int], targets: TargetCheck, order: StepOrder
) -> Iterator[Reason]:
    """A reason for each of the `made` steps whose selection should have lasted, and didn't."""
    if case.answer is not None:
        # The reads are then a way to the answer.
        return
    for step in made:
        tool = targets.tools[step]
        if tool and tool.selects and tool.read_only:
            selecting = _SelectingStep(case, step, tool, targets, order)
            if selecting.has_to_last() and (fault := selecting.fault()):
                yield Reason("wrong-target", fault, step)


class _SelectingStep:
    def __init__(
        self, case: Case, step: int, tool: Tool, targets: TargetCheck, order: StepOrder
    ) -> None:
        self._case, self._step, self._tool = case, step, tool
        self._targets, self._order = targets, order
        self._outer = [one for one in tool.within or () if one not in tool.selects]

    def has_to_last(self) -> bool:
        """Whether no step that must follow it writes, or uses or replaces what it selects."""
        tools = self._targets.tools
        following = {at: one for at, one in enumerate(tools) if self._order(self._step, at)}
        if any(map(is_write, following.values())):
            return False
        for index, later in following.items():
            touches = later and any(
                one in later.selects or depends_on(later, one) for one in self._tool.selects
            )
            if touches and self._in_same_place(self._targets.reference[index]):
                return False
        return True

    def fault(self) -> str | None:
        reference, attempt = self._targets.reference, self._targets.attempt
        end = attempt[-1]
        if not self._in_same_place(reference[-1]):
            # The task goes on to another tab. What counts is the folder that this one is left at.
            end = next(filter(self._in_same_place, reversed(attempt)), reference[self._step + 1])
        for target in self._tool.selects:
            # Another item of an `any_order` may be done last.
            last = (
                reference[index + 1].get(target)
                for index, other in enumerate(self._targets.tools)
                if other
                and not other.selects.keys().isdisjoint([target, *self._outer])
                and not (self._order(index, self._step) or self._order(self._step, index))
            )
            if not any(same_target(self._case, one, end.get(target)) for one in last):
                got, wanted = worded(end.get(target)), worded(reference[self._step + 1].get(target))
                return f"at the end, the {target} was {got}; it should be {wanted}"
        return None

    def _in_same_place(self, targets: Targets) -> bool:
        """Whether the targets that the step's selection lies within are selected."""
        own = self._targets.reference[self._step + 1]
        return all(same_target(self._case, own.get(one), targets.get(one)) for one in self._outer)
