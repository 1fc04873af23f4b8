"""The users that need no model: a script, and a person at the terminal."""

import sys
from collections.abc import Sequence

from .._core.problems import TaskgenError
from .._models.receipts import Receipt
from .asking import asks_for_something
from .errors import storable
from .goal import Goal
from .speech import Said, asks, read_line, shown, waits

GO_AHEAD = "That's everything I have. Please go ahead with whatever is left."
# It must not accept an alternative that the agent offers, which the task would count against it.
CONFIRMATION = "I have nothing to add. Please go ahead with what I asked for, and nothing else."
# In a row, while the agent does nothing.
_MOST_CONFIRMATIONS = 3


class ScriptedUser:
    """Gives one missing step, or one step's missing values, at each turn."""

    receipts: Sequence[Receipt] = ()
    waits_to_be_asked = False

    def __init__(self, goal: Goal) -> None:
        self._lines, self._given = goal.lines, 0
        self._urged = False

    def speak(self, heard: str | None, *, acted: bool = False) -> Said:
        """`acted` tells "Done. Anything else?" from an agent that gathers all before it starts."""
        if self._given < len(self._lines):
            self._given += 1
            return Said(self._lines[self._given - 1].text)
        heard = heard or ""
        if waits(heard) if acted else asks(heard) and not self._urged:
            self._urged = True
            return Said(GO_AHEAD)
        return Said("", "finished")


class ReticentUser:
    """Gives what is missing only when the agent asks a question, and otherwise leaves.

    "Anything else?" gets a step that was left out, which no agent could ask for by name. It does
    not get a value.
    """

    receipts: Sequence[Receipt] = ()
    waits_to_be_asked = True

    def __init__(self, goal: Goal) -> None:
        self._lines, self._given = goal.lines, 0
        self._confirmed = 0

    def speak(self, heard: str | None, *, acted: bool = False) -> Said:
        is_asked = heard is None or asks_for_something(heard)
        if self._given < len(self._lines):
            line = self._lines[self._given]
            if is_asked or (not line.values and asks(heard or "")):
                self._given += 1
                return Said(line.text)
        self._confirmed = 0 if acted else self._confirmed
        if is_asked and self._confirmed < _MOST_CONFIRMATIONS:
            self._confirmed += 1
            return Said(CONFIRMATION)
        return Said("", "finished")


class HumanUser:
    """The one part of the library that uses the terminal, since that is what it is for."""

    receipts: Sequence[Receipt] = ()
    waits_to_be_asked = False

    def __init__(self, goal: Goal, persona: str | None) -> None:
        briefing = ["", shown("Your goal", goal.text)]
        briefing += [shown("Also", detail) for detail in goal.details]
        briefing += [shown("You are", persona)] if persona else []
        briefing += ["Type [DONE] when it is all done, or [STUCK] to give up."]
        self._briefing = "\n".join(briefing)

    def speak(self, heard: str | None, *, acted: bool = False) -> Said:
        sys.stderr.write(f"{self._briefing if heard is None else shown('agent', heard)}\n")
        while True:
            sys.stderr.write("you: ")
            sys.stderr.flush()
            typed = sys.stdin.readline()
            if not typed:
                raise TaskgenError("the input ended before the conversation did")
            said = read_line(storable(typed))
            if said.text or said.ending:
                return said
