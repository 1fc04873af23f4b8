"""One conversation of `simulate`: an episode, with the agent's and the app's code run safely."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from .._catalog.tools import FINISH
from .._core.notices import notice
from .._episodes.episode import MAX_CHARACTERS, Episode, EpisodeOptions
from .._episodes.errors import ConversationError, Stopped, describe
from .._episodes.oracle import Oracle
from .._episodes.own_app import OwnApp
from .._episodes.transcript import Failure, Transcript
from .._grading.case import Case
from .._models.client import ModelClient
from .._models.protocol import Message
from .agents import ModelAgent, idle
from .background import AgentThread, EventLoop, TooSlow, unless_stopped
from .turn import TurnGuard

CLOSING_SECONDS = 10
USER_HAS_LEFT = f"(The user has left. Call {FINISH.name} to end the conversation.)"


class RunSetup(NamedTuple):
    """What a run's conversations share.

    Attributes:
        agent: a built-in's name, or the user's own.
        agent_loop, app_loop: two, so that an async agent can wait for an async app.
        warned: set once the run has said that `turn.call` blocks async agents.
    """

    options: EpisodeOptions
    agent: Any
    agent_client: ModelClient | None
    app: Any
    turn_timeout: float
    seed: int
    on_message: Callable[[str, int, Message], None] | None
    agent_loop: EventLoop
    app_loop: EventLoop
    stop: threading.Event
    warned: threading.Event


class Conversation:
    def __init__(self, setup: RunSetup, case: Case, trial: int) -> None:
        self._setup, self._case = setup, case
        watch = partial(setup.on_message, case.id, trial) if setup.on_message else None
        self._episode = Episode(case, setup.options, setup.seed, trial, watch)
        if setup.options.users.client:
            # A model can take minutes, and a stopped run has its agents to close.
            self._episode._dialogue.waiting = partial(unless_stopped, stop=setup.stop)
        self._thread = AgentThread()
        self._guard = TurnGuard(self._episode, self._thread, setup.warned)
        self._agent: Any = None
        # The instances to close, and what each is.
        self._made: list[tuple[Any, str]] = []

    def run(self, save: Callable[[Transcript], None]) -> None:
        """Raises only what ends the whole run, such as a wrong key or Ctrl-C."""
        try:
            try:
                self._make_app_and_agent()
                self._talk()
            except ConversationError as error:
                self._episode._error = Failure(error.by, str(error))
            receipts = self._agent.receipts if isinstance(self._agent, ModelAgent) else []
            save(self._episode._transcript(receipts))
        finally:
            self._close()

    def _make_app_and_agent(self) -> None:
        setup, dialogue = self._setup, self._episode._dialogue
        if setup.app is not None:
            app = self._instance(setup.app, "app", self._case.id)
            self._episode._own_app = OwnApp(app, setup.app_loop.wait_for)
        if setup.agent_client is not None:
            self._agent = ModelAgent(setup.agent_client)
        elif setup.agent == "oracle":
            follows = dialogue.follows_a_script and setup.options.max_turns > 1
            oracle = Oracle(self._case, dialogue.goal.lines if follows else None)
            self._agent = lambda turn: oracle.respond(turn.call)
        else:
            self._agent = idle if setup.agent == "idle" else self._instance(setup.agent, "agent")

    def _instance(self, own: Any, what: str, *arguments: str) -> Any:
        if not isinstance(own, type):
            return own
        made = self._bounded(partial(own, *arguments), what)
        self._made.append((made, what))
        return made

    def _talk(self) -> None:
        episode = self._episode
        self._check_stop()
        heard = episode._open()
        while heard is not None:
            text = self._agent_turn(heard)
            if text is None:
                return
            heard = episode.say(text)
            if heard is not None:
                self._check_stop()
        if self._case.kind is not None and not episode.done:
            # An agent only acts when it is spoken to, and this one has yet to finish.
            episode._log.add_text("user", USER_HAS_LEFT)
            if text := self._agent_turn(USER_HAS_LEFT):
                episode.say(text)

    def _check_stop(self) -> None:
        if self._setup.stop.is_set():
            raise Stopped

    def _agent_turn(self, heard: str) -> str | None:
        """What the agent says to the user; None if it ends the conversation."""
        respond = getattr(self._agent, "respond", self._agent)
        text = self._bounded(partial(respond, self._guard.begin_turn(heard)), "agent")
        if not isinstance(text, str | None):
            fault = f"the agent returned a {type(text).__name__}; it must return text, or None"
            raise ConversationError("agent", fault)
        if text and len(text) > MAX_CHARACTERS:
            raise ConversationError("agent", f"the agent said over {MAX_CHARACTERS:,} characters")
        return text

    def _bounded(self, work: Callable[[], Any], what: str) -> Any:
        """Run the agent's or the app's code, and put a failure down to the right party."""
        guard, seconds = self._guard, self._setup.turn_timeout
        ours = isinstance(self._agent, ModelAgent)
        try:
            outcome = self._thread.run(work, seconds, self._setup.stop, self._loop_of(what))
        except TooSlow:
            own_app = self._episode._own_app
            what = "app" if own_app and own_app.busy else what
            message = f"the {what} took over {seconds:g} seconds (--turn-timeout)"
            # A slow or rate-limited server says nothing about the model behind it.
            late = ConversationError("harness" if ours or what == "app" else "agent", message)
            raise guard.error or late from None
        finally:
            guard.end_turn()
        if guard.error:
            raise guard.error
        if not ours and (error := outcome.exception()):
            message = f"the {what} raised {describe(error)}"
            raise ConversationError("harness" if what == "app" else "agent", message)
        return outcome.result()

    def _loop_of(self, what: str) -> EventLoop:
        return self._setup.app_loop if what == "app" else self._setup.agent_loop

    def _close(self) -> None:
        seconds = min(CLOSING_SECONDS, max(1, self._setup.turn_timeout))
        if (own_app := self._episode._own_app) and own_app.busy:
            # The thread is still inside a call of the app's, so closing gets another.
            self._thread.close()
        for made, what in reversed(self._made):
            if not hasattr(made, "close"):
                continue
            name = f"{type(made).__name__}.close()"
            try:
                closed = self._thread.run(
                    made.close, seconds, threading.Event(), self._loop_of(what)
                )
                if error := closed.exception():
                    notice(f"{name} raised {describe(error)}")
            except TooSlow:
                notice(f"{name} took over {seconds:g} seconds, and was left running")
        self._thread.close()
