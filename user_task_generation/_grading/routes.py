"""Reads that only go to a named target. Being at that target does for such a step, by any route."""

from collections.abc import Sequence
from functools import cached_property

from .._catalog.tools import Tool
from .._runtime.states import states_after
from .case import Case, MadeCall
from .matching import Fits, pair_in_order
from .ordering import StepOrder
from .selections import TargetSelection, name_inputs, same_target
from .targets import TargetCheck, depends_on


class Routes:
    """A move is a read whose arguments do nothing but name the targets that it selects."""

    def __init__(self, case: Case, calls: Sequence[MadeCall], targets: TargetCheck) -> None:
        self._case, self._calls, self._targets = case, calls, targets
        self._tools = targets.tools
        # For each move, whether the later steps check all that it changes.
        self._moves: dict[int, bool] = {}
        # Each move that only leads to a relative one, and that one.
        self._leads_to: dict[int, int] = {}

    def pair(self, fits: Fits, order: StepOrder) -> dict[int, int]:
        """Each step's call. For a move, it is the last call made by then, or -1 for none."""
        pairs = pair_in_order(fits, order)
        if len(pairs) == len(fits) or not self._find_moves():
            return pairs
        # Several moves may be met between one call and the next, so each has its own time there.
        scale = len(self._tools) + 1
        times = {step: [(call + 1) * scale for call in calls] for step, calls in fits.items()}
        for step in self._moves.keys() & fits.keys():
            counts = {call + 1 for call in fits[step]}.union(self._arrivals(step))
            times[step] = [count * scale + step + 1 for count in sorted(counts)]
        needed = {step: found for step, found in times.items() if step not in self._leads_to}
        pairs = {step: time // scale - 1 for step, time in pair_in_order(needed, order).items()}
        for step, following in sorted(self._leads_to.items(), reverse=True):
            if following in pairs:
                pairs[step] = pairs[following]
            elif times.get(step):
                pairs[step] = times[step][0] // scale - 1
        return pairs

    def _find_moves(self) -> bool:
        reference = self._targets.reference
        for step, tool in reversed(list(enumerate(self._tools))):
            if tool is None or not tool.selects or not tool.read_only or tool.implied:
                continue
            before, after = reference[step], reference[step + 1]
            changed = [
                one for one in tool.selects if not self._same(before.get(one), after.get(one))
            ]
            if not self._only_names_targets(step, tool, changed):
                continue
            users = [self._first_user(step, target) for target in changed or tool.selects]
            # A step that changes no target, and that nothing uses, is there for another purpose.
            if changed or any(user is not None for user in users):
                self._moves[step] = bool(changed) and None not in users
            if self._moves.get(step) and all(user in self._moves for user in users):
                self._leads_to[step] = max(user for user in users if user is not None)
        return bool(self._moves)

    def _only_names_targets(self, step: int, tool: Tool, changed: list[str]) -> bool:
        after = self._targets.reference[step + 1]
        arguments = (self._case.expected or ())[step].arguments
        unused = set(arguments)
        for target in tool.selects:
            inputs = name_inputs(tool, target)
            # Opening a file leaves the folder as it is, and so goes nowhere.
            stays = target not in changed and target.rpartition(".")[2] in inputs.difference(
                arguments
            )
            if stays or target not in after or (changed and after[target].name is None):
                return False
            # A target with no name is identified by the whole call. Only a repeat of it is a move.
            unused -= set(arguments) if after[target].name is None else inputs
        return not unused

    def _first_user(self, step: int, target: str) -> int | None:
        """A later step that fails without this selection; a relative move if there is no other."""
        reference = self._targets.reference
        selection, relative = reference[step + 1][target], None
        for later in range(step + 1, len(self._tools)):
            tool = self._tools[later]
            if tool is None or tool.implied or reference[later].get(target) is not selection:
                continue
            if later not in self._moves:
                if self._targets.matters(later, target):
                    return later
            elif self._moves[later] and target in tool.selects and depends_on(tool, target):
                relative = later
        return relative

    def _arrivals(self, step: int) -> list[int]:
        """After how many calls the attempt was where the step goes."""
        tool = self._tools[step]
        assert tool
        wanted = self._targets.reference[step + 1]
        # With no later step to tell, the states show that slide 5 is in the show, not the editor.
        states = {*tool.requires}.difference(tool.removes).union(tool.provides)
        return [
            count
            for count, got in enumerate(self._targets.attempt)
            if all(self._stands_for(wanted[one], got.get(one)) for one in tool.selects)
            and (self._moves[step] or states <= self._states[count])
        ]

    def _stands_for(self, wanted: TargetSelection, got: TargetSelection | None) -> bool:
        """Two reads that `use` one order, to get it and to track it, are not the same move."""
        if got is None or not self._same(wanted, got):
            return False
        is_other_read = (
            got.call.name != wanted.call.name and self._case.tools[got.call.name].read_only
        )
        return wanted.computed or got.computed or not is_other_read

    def _same(self, wanted: TargetSelection | None, got: TargetSelection | None) -> bool:
        return same_target(self._case, wanted, got)

    @cached_property
    def _states(self) -> list[frozenset[str]]:
        """Before each call, and after the last. The app provides those of implied steps."""
        implied = {one for tool in self._tools if tool and tool.implied for one in tool.provides}
        states = [frozenset(implied)]
        for made in self._calls:
            tool = made.call.tool if made.status == "ok" else None
            states.append(states_after(states[-1], tool) if tool else states[-1])
        return states
