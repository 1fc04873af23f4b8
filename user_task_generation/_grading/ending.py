"""Whether an attempt ends on the selection that its task ends by making."""

from collections.abc import Collection, Iterator

from .._catalog.tools import Tool
from .case import Case
from .comparison import is_write
from .ordering import StepOrder
from .selections import same_target, worded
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
        if not (tool and tool.selects and tool.read_only and _is_last(step, tool, targets, order)):
            continue
        for target in tool.selects:
            wanted, got = targets.reference[step + 1].get(target), targets.attempt[-1].get(target)
            replacing = {target, *(tool.within or ())}
            # Another item of an `any_order` may be done last.
            last = (
                targets.reference[index + 1].get(target)
                for index, other in enumerate(targets.tools)
                if other and not replacing.isdisjoint(other.selects) and not order(index, step)
            )
            if not any(same_target(case, one, got) for one in last):
                message = f"at the end, the {target} was {worded(got)}; it should be"
                yield Reason("wrong-target", f"{message} {worded(wanted)}", step)
                break


def _is_last(step: int, tool: Tool, targets: TargetCheck, order: StepOrder) -> bool:
    """Whether no step that must follow it writes, or uses or replaces what it selects."""
    replacing = {*tool.selects, *(tool.within or ())}
    return not any(
        later is None
        or is_write(later)
        or not replacing.isdisjoint(later.selects)
        or any(depends_on(later, target) for target in tool.selects)
        for index, later in enumerate(targets.tools)
        if order(step, index)
    )
