"""The user's side of an episode: its lines, when it leaves, and what it has given so far."""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Self, TypeAlias

from .._grading.case import Case
from .goal import goal_of, needs_of, order_given
from .speech import Said, waits
from .transcript import Ending, Flag
from .users import UserFactory

# Runs the user's turn, which may take long if a model or a person plays it.
Waiting: TypeAlias = Callable[[Callable[[], Said]], Said]


class Dialogue:
    """One user, and the rules for when its conversation is over.

    Attributes:
        said: the user's lines that were delivered.
        ending: None until the user has left.
        leaving: how the user meant its latest line to end the conversation, if it did.
    """

    def __init__(self, case: Case, users: UserFactory, max_turns: int, seed: int) -> None:
        self._case, self._max_turns = case, max_turns
        self.goal = goal_of(case, max_turns)
        self.follows_a_script = users.follows_a_script
        self._needs = [] if self.follows_a_script else needs_of(case, self.goal)
        self.user = users.make(self.goal, self._needs, seed)
        self.said: list[str] = []
        self.flags: list[Flag] = []
        self.ending: Ending | None = None
        self.leaving: Ending | None = None
        self.waiting: Waiting = lambda speak: speak()

    def fork(self) -> Self:
        other = copy(self)
        other.user, other.said, other.flags = copy(self.user), [*self.said], [*self.flags]
        return other

    def reply(self, heard: str | None, *, acted: bool, position: int) -> str | None:
        """The user's next line, or None once it has left. `heard` is None at the opening.

        `position` is where the line will stand among the messages.
        """
        # If the agent answers a closing line with a question, the conversation goes on.
        if self.leaving == "gave-up" or (self.leaving and not waits(heard or "")):
            self.ending = self.ending or self.leaving
        if self.ending:
            return None
        said = self.waiting(partial(self.user.speak, heard, acted=acted))
        if said.text and len(self.said) == self._max_turns:
            self.ending = "ran-out-of-turns"
            return None
        self.flags += [Flag(position, code) for code in said.flags]
        if not said.text:
            self.ending = said.ending or "finished"
            return None
        self.said.append(said.text)
        self.leaving = said.ending
        return said.text

    def order(self) -> tuple[int, ...]:
        """The indexes of the task's steps, in the order in which the user gives them."""
        if self.follows_a_script:
            return self.goal.order
        return order_given(self._case, self._needs, self.said)

    def unsaid(self) -> set[int]:
        """The steps that the user should have given in full before it left, and did not."""
        if not (self.ending or self.leaving):
            return set()
        if not self.follows_a_script:
            own = " ".join(self.said)
            return {need.step for need in self._needs if not need.is_in(own)}
        # The scripted user says everything unless the turns run out. A reticent one has to be
        # asked.
        if self.ending != "ran-out-of-turns" or (
            self.user.waits_to_be_asked and self._max_turns > 1
        ):
            return set()
        return {index for line in self.goal.lines[len(self.said) :] for index in line.steps}
