"""The sheet, folder or customer that a call acts on, as earlier calls selected it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

from .._catalog.tools import Tool
from .._core.task import Json
from .case import Case, MadeCall
from .comparison import is_write
from .expected import ExpectedCall
from .ordering import StepOrder
from .values import differences, same_value
from .verdict import shown


class _Selection(NamedTuple):
    """The call that set a target.

    Attributes:
        name: the target's name, if an argument is declared to give it.
        within: the targets that the call depended on, as they were then.
    """

    call: ExpectedCall
    name: Json
    within: dict[str, "_Selection | None"]


# The targets that have been selected. The others are as they were at the start.
_Targets: TypeAlias = dict[str, _Selection]


class TargetCheck:
    """Compares the targets under which calls were made with those that the reference had."""

    def __init__(self, case: Case, calls: Sequence[MadeCall], order: StepOrder) -> None:
        self._case, self._calls, self._order = case, calls, order
        self._steps = case.expected or ()
        self._tools = [case.tools.get(step.name) for step in self._steps]
        used = [*self._tools, *(made.call.tool for made in calls)]
        self._names = list(dict.fromkeys(name for one in used if one for name in one.selects))

    def fault(self, step: int, call: int) -> str | None:
        """How the call's targets differ from the step's, in words; None if they don't."""
        tool = self._tools[step]
        if not self._names or tool is None or not is_write(tool):
            return None
        for target in self._names:
            wanted, got = self._reference[step].get(target), self._attempt[call].get(target)
            if self._same(wanted, got) or not self._matters(step, tool, target):
                continue
            if not any(self._same(one, got) for one in self._alternatives(step, target)):
                return f"while the {target} was {_worded(got)}; it should be {_worded(wanted)}"
        return None

    @cached_property
    def _reference(self) -> list[_Targets]:
        return self._follow(zip(self._tools, (step.arguments for step in self._steps), strict=True))

    @cached_property
    def _attempt(self) -> list[_Targets]:
        return self._follow(
            (made.call.tool if made.status == "ok" else None, made.call.arguments)
            for made in self._calls
        )

    def _follow(self, calls: Iterable[tuple[Tool | None, dict[str, Json]]]) -> list[_Targets]:
        """The targets before each call, and after the last."""
        history: dict[str, list[_Selection]] = {}
        targets: list[_Targets] = [{}]
        for tool, arguments in calls:
            now = targets[-1]
            if tool and tool.selects:
                call = ExpectedCall(tool.name, arguments)
                for target, argument in tool.selects.items():
                    name = arguments.get(argument) if argument else None
                    within = {one: now.get(one) for one in tool.within or ()}
                    if name is not None:
                        within.pop(target, None)
                    history.setdefault(target, []).append(_Selection(call, name, within))
                now = {one: found for one in history if (found := self._current(one, history, ()))}
            targets.append(now)
        return targets

    def _current(
        self, target: str, history: dict[str, list[_Selection]], inner: tuple[str, ...]
    ) -> _Selection | None:
        """A cell that was selected on another sheet is not the current one."""
        outer: dict[str, _Selection | None] = {}
        for selection in reversed(history.get(target, ())):
            names = [one for one in selection.within if one != target and one not in inner]
            for name in names:
                if name not in outer:
                    outer[name] = self._current(name, history, (*inner, target))
            if all(self._same(selection.within[name], outer[name]) for name in names):
                return selection
        return None

    def _same(self, wanted: _Selection | None, got: _Selection | None) -> bool:
        # A relative move holds the selection before it, so these chains can be long.
        pending, seen = [(wanted, got)], set()
        while pending:
            one, other = pending.pop()
            if one is other or (id(one), id(other)) in seen:
                continue
            if one is None or other is None or not self._same_call(one, other):
                return False
            seen.add((id(one), id(other)))
            shared = one.within.keys() & other.within.keys()
            pending += [(one.within[name], other.within[name]) for name in shared]
        return True

    def _same_call(self, wanted: _Selection, got: _Selection) -> bool:
        if wanted.name is not None:
            return same_value(self._case, wanted.name, got.name)
        return wanted.call.name == got.call.name and not differences(
            self._case, wanted.call, got.call.arguments
        )

    def _matters(self, step: int, tool: Tool, target: str) -> bool:
        """Whatever `within` says, a target that the task selected for this very write matters."""
        if tool.within is None or target in tool.within:
            return True
        for index in reversed(range(step)):
            earlier = self._tools[index]
            if earlier is None or is_write(earlier):
                break
            if target in earlier.selects and not self._order.in_other_items(index, step):
                return True
        return False

    def _alternatives(self, step: int, target: str) -> list[_Selection | None]:
        """What the target may be if the steps are done in another order that is allowed."""
        before = self._order
        setters = [i for i, one in enumerate(self._tools) if one and target in one.selects]
        earlier = [index for index in setters if before(index, step)]

        def can_be_last(index: int) -> bool:
            if index in earlier:
                return not any(before(index, other) for other in earlier)
            # A step whose own item selects the target keeps it, whatever other items select.
            own = any(before.in_other_items(index, other) for other in earlier)
            return index != step and not before(step, index) and not own

        last = [self._reference[index + 1].get(target) for index in setters if can_be_last(index)]
        return last if earlier else [*last, None]


def _worded(selection: _Selection | None) -> str:
    if selection is None:
        return "the one at the start"
    name, arguments = selection.call.name, selection.call.arguments
    if selection.name is not None:
        return shown(selection.name)
    return f"the one from {name}({', '.join(map(shown, arguments.values()))})"
