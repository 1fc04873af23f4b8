"""The agent that knows the ground truth: `--agent oracle`, and the one in demonstrations."""

from collections.abc import Callable, Sequence

from .._core.task import Json
from .._grading.case import Case
from .._grading.judging import finishing_calls
from .._templates.wording import listed, spaced, word
from .script import Line


class Oracle:
    """At each turn it makes the calls that the user's latest line allows, and then speaks.

    Without `lines`, it does everything at its first turn. With `demonstrating`, it says only
    what an agent that lacked the ground truth could say.
    """

    def __init__(
        self, case: Case, lines: Sequence[Line] | None = None, *, demonstrating: bool = False
    ) -> None:
        self._case, self._steps = case, case.expected or ()
        self._lines = list(lines or [Line("", tuple(range(len(self._steps))))])
        self._demonstrating = demonstrating
        dropped = case.task.dropped_steps if case.task else ()
        # The steps that have been asked for and not yet done.
        self._pending = set(range(len(self._steps))).difference(dropped)

    @property
    def done(self) -> bool:
        return not self._lines

    def respond(self, call: Callable[[str, dict[str, Json]], object]) -> str:
        if self._lines:
            line = self._lines.pop(0)
            calls = [self._steps[index] for index in line.steps]
            for step in calls + ([] if self._lines else finishing_calls(self._case)):
                call(step.name, step.arguments)
            self._pending |= set() if line.supplies is None else {line.supplies}
            self._pending -= set(line.steps)
        return self._words(self._lines[0] if self._lines else None)

    def _words(self, following: Line | None) -> str:
        task = self._case.task
        if following and following.values:
            written = (task and task.questions) or {}
            others = [spaced(name) for name in following.values if name not in written]
            questions = [written[name] for name in following.values if name in written]
            return " ".join(
                questions + ([f"What should I use for the {listed(others)}?"] if others else [])
            )
        if not following and self._case.kind is not None:
            return (task and task.closing) or _closing(self._case)
        if not self._demonstrating:
            return "Anything else?" if following else "That's done."
        if following and self._pending:
            return "Something has to be done before I can go on. What should I do first?"
        # The same whether or not the user has more, which the agent could not know.
        return "That is done. Is there anything else?"


def _closing(case: Case) -> str:
    if case.kind == "refusal":
        return "I'm sorry, but I can't do that."
    return "That is done." if case.answer is None else f"The answer is {word(case.answer)}."
