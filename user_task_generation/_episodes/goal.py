"""What a user knows and wants, and how much of that its own words have given."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from .._core.clock import DEFAULT_NOW
from .._core.task import Json, Task
from .._grading.case import Case
from .._templates.mentions import atoms, mentions
from .._templates.wording import listed, quote, spaced
from .script import Line, doable_order, request, write_script

# In words. A user may put a longer description in words of its own.
_LONGEST_VALUE = 3
_EMPTY_WORDS = frozenset("the and for with that this then into from please now its all".split())


class Need(NamedTuple):
    """A step that must be asked for, and the traces that asking leaves in any wording."""

    step: int
    text: str
    values: list[Json]
    stems: set[str]

    def is_in(self, text: str) -> bool:
        named = not self.stems or not self.stems.isdisjoint(_stems(text))
        return named and all(mentions(text, value) for value in self.values)


class Goal(NamedTuple):
    """`lines` are what a scripted user says: the opening, then each detail that it lacks.

    With `withholds`, even the scripted user waits to be asked for those details.
    """

    lines: tuple[Line, ...]
    order: tuple[int, ...] = ()
    now: datetime = DEFAULT_NOW
    withholds: bool = False

    @property
    def text(self) -> str:
        return self.lines[0].text

    @property
    def details(self) -> list[str]:
        return [line.text for line in self.lines[1:]]


def goal_of(case: Case, max_turns: int) -> Goal:
    if case.task is None:
        steps = tuple(range(len(case.expected or ())))
        return Goal((Line(case.instruction, steps),), steps, case.now)
    if case.task.start is not None:
        return _goal_from_data(case.task, case.now)
    script = write_script(case.task, case.tools)
    lines = script.lines
    # No agent should fail for want of turns, so the last line that fits takes all the rest. One
    # turn stays free for an agent that asks before it acts.
    room = max(max_turns - 1, 2)
    if len(lines) > room:
        rest = lines[room - 1 :]
        steps = tuple(index for line in rest for index in line.steps)
        lines = (*lines[: room - 1], Line(" ".join(line.text for line in rest), steps))
    return Goal(lines, script.order, case.now)


def _goal_from_data(task: Task, now: datetime) -> Goal:
    """The user knows the goal and what it withheld, and nothing that the agent looks up."""
    steps = tuple(range(len(task.steps)))
    if not task.withheld:
        return Goal((Line(task.instruction, steps),), steps, now, withholds=True)
    # With no full stop, which could be taken for part of the value.
    told = "\n".join(f"{spaced(name).capitalize()}: {text}" for name, text in task.withheld.items())
    lines = Line(task.instruction, ()), Line(told, steps, values=tuple(task.withheld))
    return Goal(lines, steps, now, withholds=True)


def needs_of(case: Case, goal: Goal) -> list[Need]:
    """For users that choose their own words. Only a value that the goal prints can be needed."""
    if case.task is not None and case.task.start is not None:
        # A withheld value is left for the agent to ask for.
        printed = [one.strip('"“”') for one in case.task.printed or ()]
        short = [one for one in printed if len(one.split()) <= _LONGEST_VALUE]
        return [Need(0, goal.text, [one for one in short if mentions(goal.text, one)], set())]
    known = " ".join(line.text for line in goal.lines)
    values = {
        index: [one for one in call.arguments.values() if any(atoms(one)) and mentions(known, one)]
        for index, call in enumerate(case.expected or ())
        if not (call.name in case.tools and case.tools[call.name].implied)
    }
    if case.task is None:
        return [Need(i, listed([*map(quote, own)]), own, set()) for i, own in values.items() if own]
    needs = []
    for index, own in values.items():
        step = case.task.steps[index]
        others = [other for other in values if other != index]
        stems: set[str] = set()
        if all(any(value in values[other] for other in others) for value in own):
            # No value marks this step out, so one of its own words has to.
            theirs = " ".join(case.task.steps[other].instruction for other in others)
            stems = (_stems(step.instruction) & _stems(known)) - _stems(theirs)
        missing = [gap.argument for gap in case.task.unstated if gap.step == index]
        needs.append(Need(index, request(step, missing), own, stems))
    return needs


def order_given(case: Case, needs: Sequence[Need], said: Sequence[str]) -> tuple[int, ...]:
    """The steps by the turn that gave them. Within a turn, they keep the task's order."""
    expected = case.expected or ()
    if not all(call.name in case.tools for call in expected):
        return ()
    heard = [" ".join(said[: turn + 1]) for turn in range(len(said))]
    turns = {
        need.step: next((turn for turn, text in enumerate(heard) if need.is_in(text)), len(said))
        for need in needs
    }
    given = sorted(range(len(expected)), key=lambda index: turns.get(index, 0))
    done, stuck = doable_order(given, [case.tools[call.name] for call in expected])
    return (*done, *stuck)


def _stems(text: str) -> set[str]:
    # Only Latin words: in other scripts, a run of letters may be a whole clause.
    words = re.findall("[a-z]{3,}", text.lower())
    return {word[:3] for word in words if word not in _EMPTY_WORDS}
