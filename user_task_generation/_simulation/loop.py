"""One conversation, from the user's opening to its transcript."""

import threading
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from .._core.clock import told
from .._core.notices import notice
from .._core.seeding import derive_seed
from .._episodes.blame import verdict_of
from .._episodes.errors import ConversationError, Stopped, describe, storable
from .._episodes.goal import goal_of, needs_of, order_given
from .._episodes.script import Line
from .._episodes.speech import waits
from .._episodes.transcript import Ending, Failure, Flag, Transcript
from .._episodes.users import UserFactory
from .._grading.cases import Case
from .._models.client import ModelClient
from .._models.protocol import Message
from .._models.receipts import Totals
from .agents import ModelAgent, Oracle, idle
from .background import AgentThread, EventLoop, TooSlow, unless_stopped
from .stage import MAX_CHARACTERS, Stage

CLOSING_SECONDS = 10


class Setup(NamedTuple):
    """What a run's conversations share. `agent` is a built-in's name, or the user's own."""

    users: UserFactory
    agent: Any
    agent_client: ModelClient | None
    app: Any
    max_turns: int
    turn_timeout: float
    seed: int
    on_message: Callable[[str, int, Message], None] | None
    event_loop: EventLoop
    stop: threading.Event


class Conversation:
    def __init__(self, setup: Setup, case: Case, trial: int) -> None:
        self._setup, self._case, self._trial = setup, case, trial
        self._seed = derive_seed(setup.seed, case.id, trial)
        self._scripted = setup.users.strategy == "scripted"
        self._goal = goal_of(case, setup.max_turns)
        self._needs = [] if self._scripted else needs_of(case, self._goal)
        self._user = setup.users.speaker(self._goal, self._needs, self._seed)
        self._stage = Stage(case, partial(setup.on_message or (lambda *_: None), case.id, trial))
        self._worker = AgentThread(setup.event_loop)
        self._agent: Any = None
        self._made: list[Any] = []
        self._said: list[str] = []
        self._flags: list[Flag] = []
        clock = setup.users.prompts.render("agent", **told(case.now))
        self._system = f"{clock}\n\n{case.system}" if case.system else clock

    def run(self, save: Callable[[Transcript], None]) -> None:
        """Raises only what ends the whole run, such as a wrong key or Ctrl-C."""
        try:
            self._cast()
            save(self._transcript(self._talk(), None))
        except ConversationError as error:
            save(self._transcript("error", Failure(error.by, str(error))))
        finally:
            self._close()

    def _cast(self) -> None:
        setup, case = self._setup, self._case
        if setup.app is not None:
            app = self._instance(setup.app, "app", case.id)
            self._stage.backend = app if hasattr(app, "call") else SimpleNamespace(call=app)
        if setup.agent_client is not None:
            self._agent = ModelAgent(setup.agent_client)
        elif setup.agent == "oracle":
            follows = self._scripted and setup.max_turns > 1
            at_once = [Line("", tuple(range(len(case.expected or ()))))]
            self._agent = Oracle(case, self._goal.lines if follows else at_once)
        else:
            self._agent = idle if setup.agent == "idle" else self._instance(setup.agent, "agent")

    def _instance(self, own: Any, what: str, *arguments: str) -> Any:
        if not isinstance(own, type):
            return own
        self._made.append(self._bounded(partial(own, *arguments), what))
        return self._made[-1]

    def _talk(self) -> Ending:
        stage, setup = self._stage, self._setup
        if self._case.system:
            stage.say("system", self._case.system)
        heard, acted = None, False
        while not setup.stop.is_set():
            speak = partial(self._user.speak, heard, acted=acted)
            # A model can take minutes, and a stopped run has its agents to close.
            said = unless_stopped(speak, setup.stop) if setup.users.client else speak()
            if said.text and len(self._said) == setup.max_turns:
                return "ran-out-of-turns"
            self._flags += [Flag(len(stage.messages), code) for code in said.flags]
            if not said.text:
                return said.ending or "finished"
            stage.say("user", said.text)
            self._said.append(said.text)
            done_before = len(stage.calls)
            heard = self._agent_turn()
            if heard is None:
                return said.ending or "agent-ended"
            # A closing line that draws a question was not the end after all.
            if said.ending == "gave-up" or (said.ending and not waits(heard)):
                return said.ending
            acted = any(call.status == "ok" for call in stage.calls[done_before:])
        raise Stopped

    def _agent_turn(self) -> str | None:
        """All that the agent said to the user; None if it ended the conversation."""
        stage, start = self._stage, len(self._stage.messages)
        respond = getattr(self._agent, "respond", self._agent)
        text = self._bounded(partial(respond, stage.begin_turn(self._system, self._seed)), "agent")
        if text is None:
            return None
        if not isinstance(text, str):
            fault = f"the agent returned a {type(text).__name__}; it must return text, or None"
            raise ConversationError("agent", fault)
        if len(text) > MAX_CHARACTERS:
            raise ConversationError("agent", f"the agent said over {MAX_CHARACTERS:,} characters")
        stage.say("assistant", storable(text))
        spoken = [one["content"] for one in stage.messages[start:] if one["role"] == "assistant"]
        return "\n".join(filter(None, spoken))

    def _bounded(self, work: Callable[[], Any], what: str) -> Any:
        """Run the agent's or the app's code, and turn its failure into the right party's."""
        stage, seconds = self._stage, self._setup.turn_timeout
        ours = isinstance(self._agent, ModelAgent)
        try:
            outcome = self._worker.run(work, seconds, self._setup.stop)
        except TooSlow:
            what = "app" if stage.in_backend else what
            message = f"the {what} took over {seconds:g} seconds (--turn-timeout)"
            # A slow or rate-limited server says nothing about the model behind it.
            late = ConversationError("harness" if ours or what == "app" else "agent", message)
            raise stage.error or late from None
        finally:
            stage.end_turn()
        if stage.error:
            raise stage.error
        if not ours and (error := outcome.exception()):
            message = f"the {what} raised {describe(error)}"
            raise ConversationError("harness" if what == "app" else "agent", message)
        return outcome.result()

    def _close(self) -> None:
        seconds = min(CLOSING_SECONDS, max(1, self._setup.turn_timeout))
        for made in reversed(self._made):
            if not hasattr(made, "close"):
                continue
            name = f"{type(made).__name__}.close()"
            try:
                if error := self._worker.run(made.close, seconds, threading.Event()).exception():
                    notice(f"{name} raised {describe(error)}")
            except TooSlow:
                notice(f"{name} took over {seconds:g} seconds, and was left running")
        self._worker.close()

    def _transcript(self, ended: Ending, error: Failure | None) -> Transcript:
        case, stage, said = self._case, self._stage, self._said
        if self._scripted:
            order = self._goal.order
            unsaid = {index for line in self._goal.lines[len(said) :] for index in line.steps}
        else:
            order, own = order_given(case, self._needs, said), " ".join(said)
            unsaid = {need.step for need in self._needs if not need.is_in(own)}
        agent_receipts = self._agent.receipts if isinstance(self._agent, ModelAgent) else []
        return Transcript(
            task_id=case.id,
            trial=self._trial,
            domain=case.task.domain if case.task else "",
            composition=case.task.composition if case.task else "",
            messages=tuple(stage.messages),
            calls=tuple(stage.calls),
            turns=len(said),
            ended=ended,
            error=error,
            flags=tuple(self._flags),
            cost=Totals([*self._user.receipts, *agent_receipts]).cost,
            order=order,
            grade=verdict_of(
                case,
                stage.calls,
                order=order,
                unsaid=set() if ended == "agent-ended" else unsaid,
                flags=self._flags,
                error=error,
            ),
            tools=tuple(case.tools.values()) if case.rules == "bfcl" else None,
        )
