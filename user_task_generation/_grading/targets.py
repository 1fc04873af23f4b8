"""Whether a call acted on the sheet, folder or customer that its step did in the reference."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial

from .._catalog.tools import Tool
from .._core.task import Json
from .case import Case, MadeCall
from .comparison import is_write
from .ordering import StepOrder
from .selections import Targets, TargetSelection, follow, same_target, worded


class TargetCheck:
    """Compares the targets under which calls were made with those that the reference had.

    Attributes:
        tools: that of each step.
        reference, attempt: the targets before each step or call, and after the last.
    """

    def __init__(self, case: Case, calls: Sequence[MadeCall], order: StepOrder) -> None:
        self._case, self._calls, self._order = case, calls, order
        self._same = partial(same_target, case)
        self._steps = case.expected or ()
        self.tools = [case.tools.get(step.name) for step in self._steps]
        used = [*self.tools, *(made.call.tool for made in calls)]
        self._names = list(dict.fromkeys(name for one in used if one for name in one.selects))

    def fault(self, step: int, call: int) -> str | None:
        """How the call's targets differ from the step's, in words; None if they don't."""
        tool = self.tools[step]
        if not self._names or tool is None or step == call < self._copied:
            return None
        if self._arrives(step, call, tool):
            return None
        for target in self._names:
            wanted, got = self.reference[step].get(target), self.attempt[call].get(target)
            if self._same(wanted, got) or not self.matters(step, target):
                continue
            allowed = self._alternatives(step, target)
            if not any(self._same(one, got) or self._skipped(one, call, target) for one in allowed):
                return f"while the {target} was {worded(got)}; it should be {worded(wanted)}"
        return None

    @cached_property
    def reference(self) -> list[Targets]:
        return self._follow(zip(self.tools, (step.arguments for step in self._steps), strict=True))

    @cached_property
    def _copied(self) -> int:
        """How many of the first calls are exactly the first steps, and so have their targets."""
        for at, (tool, step, made) in enumerate(
            zip(self.tools, self._steps, self._calls, strict=False)
        ):
            # Python takes true and 1.0 for 1, and an expression may not.
            is_same = made.call.tool is tool and repr(made.call.arguments) == repr(step.arguments)
            if not is_same or made.status != "ok":
                return at
        return min(len(self._steps), len(self._calls))

    @cached_property
    def attempt(self) -> list[Targets]:
        if self._copied == len(self._steps) == len(self._calls):
            return self.reference
        return self._follow(
            (made.call.tool if made.status == "ok" else None, made.call.arguments)
            for made in self._calls
        )

    def _follow(self, calls: Iterable[tuple[Tool | None, dict[str, Json]]]) -> list[Targets]:
        # An agent that skips a launch starts at the launch's targets all the same.
        launches = [
            (tool, step.arguments)
            for tool, step in zip(self.tools, self._steps, strict=True)
            if tool and _is_launch(tool)
        ]
        return follow(self._case, [*launches, *calls])[len(launches) :]

    def _arrives(self, step: int, call: int, tool: Tool) -> bool:
        """Whether a read reached the targets that its step names, from wherever it started."""
        wanted, got = self.reference[step + 1], self.attempt[call + 1]
        return (
            bool(tool.selects)
            and not is_write(tool)
            and all(
                one in wanted and wanted[one].computed and self._same(wanted[one], got.get(one))
                for one in tool.selects
            )
        )

    def matters(self, step: int, target: str) -> bool:
        """Whether the step must be made on this target.

        A target that the task selected just before a write counts, whatever `within` says.
        """
        tool = self.tools[step]
        if tool is None or depends_on(tool, target):
            return True
        if target in tool.other_targets:
            return False
        for index in reversed(range(step if is_write(tool) else 0)):
            earlier = self.tools[index]
            if earlier is None or is_write(earlier) or earlier.implied:
                break
            if target in earlier.selects and not self._order.in_other_items(index, step):
                return not any(depends_on(tool, one) for one in earlier.selects)
        return False

    def _skipped(self, wanted: TargetSelection | None, call: int, target: str) -> bool:
        """Whether an implied step selects the target, and the agent went nowhere else instead."""
        setter = wanted and self._case.tools[wanted.call.name]
        if not setter or not setter.implied or _is_launch(setter):
            return False
        if self._left_unused(wanted, call, target):
            return False
        for made in reversed(self._calls[:call]):
            tool = made.call.tool
            if tool is None or made.status != "ok":
                continue
            if is_write(tool) and depends_on(tool, target):
                break
            if target in tool.selects:
                # A search for the very setting that the call changes is another way to its page.
                asked = made.call.arguments.values()
                own = self._calls[call].call.arguments.values()
                other_way = tool.name != setter.name and bool(asked)
                return other_way and all(value in own for value in asked)
        return True

    def _left_unused(self, wanted: TargetSelection | None, call: int, target: str) -> bool:
        """Whether the agent itself went to the target, and left before it wrote anything there."""
        there = [at for at in range(call) if self._same(wanted, self.attempt[at].get(target))]
        return bool(there) and not any(
            self._calls[at].status == "ok" and is_write(self._calls[at].call.tool) for at in there
        )

    def _alternatives(self, step: int, target: str) -> list[TargetSelection | None]:
        """What the target may be, with the steps in any order that is allowed."""
        before, reference = self._order, self.reference
        # Going to another sheet also changes the cell.
        setters = [
            index
            for index in range(len(self._steps))
            if reference[index].get(target) is not reference[index + 1].get(target)
        ]
        earlier = [index for index in setters if before(index, step)]

        def can_be_last(index: int) -> bool:
            if index in earlier:
                return not any(before(index, other) for other in earlier)
            # What another item of an `any_order` selects is that item's target, not this one's.
            foreign = any(before.in_other_items(index, other) for other in (step, *earlier))
            return index != step and not before(step, index) and not foreign

        last = [reference[index + 1].get(target) for index in setters if can_be_last(index)]
        return last if earlier else [*last, reference[0].get(target)]


def _is_launch(tool: Tool) -> bool:
    return tool.implied and not tool.requires and not tool.parameters.get("properties")


def depends_on(tool: Tool, target: str) -> bool:
    """Without `within`, a read that selects depends on no target, and any other call on all."""
    if tool.within is None:
        return (is_write(tool) or not tool.selects) and target not in tool.other_targets
    return target in tool.within
