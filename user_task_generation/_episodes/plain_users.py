"""The users that need no model: a script, and a person at the terminal."""

import sys
from collections.abc import Sequence

from .._core.problems import TaskgenError
from .._models.receipts import Receipt
from .errors import storable
from .goal import Goal
from .speech import Said, asks, read_line, shown, waits

GO_AHEAD = "That's everything I have. Please go ahead with whatever is left."


class ScriptedUser:
    receipts: Sequence[Receipt] = ()

    def __init__(self, goal: Goal) -> None:
        self._lines = iter(goal.lines)
        self._urged = False

    def speak(self, heard: str | None, *, acted: bool = False) -> Said:
        """`acted` tells "Done. Anything else?" from an agent that gathers all before it starts."""
        if line := next(self._lines, None):
            return Said(line.text)
        heard = heard or ""
        if waits(heard) if acted else asks(heard) and not self._urged:
            self._urged = True
            return Said(GO_AHEAD)
        return Said("", "finished")


class HumanUser:
    """The one part of the library that uses the terminal, since that is what it is for."""

    receipts: Sequence[Receipt] = ()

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
