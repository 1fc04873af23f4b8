"""An agent's turn in `simulate`, and the limits within which its code may call tools."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from datetime import datetime
from functools import partial
from typing import Any

from .._core.notices import notice
from .._core.task import Json
from .._episodes.episode import MAX_CHARACTERS, Episode
from .._episodes.errors import ConversationError, Stopped, storable
from .._episodes.log import as_text
from .._episodes.own_app import in_a_loop
from .._models.protocol import Message
from .background import AgentThread

# Calls in one turn, beyond one for each of the task's steps.
SPARE_CALLS = 50


class Turn:
    """What an agent is given each time that the user has spoken.

    Attributes:
        text: what the user just said.
        messages: the conversation so far in OpenAI's chat format, ending with that.
        tools: the app's operations, in OpenAI's format.
        now: the run's clock, from which the user's dates count.
        system: a system prompt that states the clock.
        task_id: the task's id.
        seed: different for each task, trial and run seed.
    """

    def __init__(self, _guard: "TurnGuard", _text: str) -> None:
        self._guard, self._episode = _guard, _guard.episode
        self.text = _text
        self.now: datetime = self._episode._case.now
        self.system, self.task_id = self._episode.system, self._episode.task_id
        self.seed = self._episode._seed

    @property
    def messages(self) -> list[Message]:
        return self._episode.messages

    @property
    def tools(self) -> list[dict[str, Json]]:
        return self._episode.tools

    def call(self, name: str, arguments: dict[str, Json] | str | None = None) -> dict[str, Json]:
        """Call a tool. The reply's `status` is "ok", or "refused" with an `error`."""
        self._guard.warn_of_blocking()
        return self._guard.act(self, None, [(name, arguments)])[0]

    async def acall(
        self, name: str, arguments: dict[str, Json] | str | None = None
    ) -> dict[str, Json]:
        """`call` for an async agent: other agents go on while your own app answers."""
        if self._episode._own_app is None:
            return self.call(name, arguments)
        work = partial(self._guard.act, self, None, [(name, as_text(arguments))])
        replies: list[dict[str, Json]] = await asyncio.wrap_future(self._guard.submit(self, work))
        return replies[0]


class TurnGuard:
    """Lets an agent's threads act on an episode, and only until its turn is over.

    Attributes:
        error: what has to end the conversation, whatever the agent's code does with it.
    """

    def __init__(self, episode: Episode, thread: AgentThread, warned: threading.Event) -> None:
        self.episode, self._thread, self._warned = episode, thread, warned
        self.error: Exception | None = None
        self._turn: Turn | None = None
        self._calls_allowed = SPARE_CALLS + len(episode._case.expected or ())
        self._calls_made = 0
        # Two locks, so that a turn can be ended while a user's app hangs in a call.
        self._acting, self._writing = threading.Lock(), threading.Lock()

    def begin_turn(self, text: str) -> Turn:
        self._calls_made = 0
        turn = self._turn = Turn(self, text)
        return turn

    def end_turn(self) -> None:
        with self._writing:
            self._turn = None

    def submit(self, turn: Turn, work: Callable[[], Any]) -> "Future[Any]":
        """The conversation's own thread is idle while an async agent runs, so the app uses it."""
        self._require(turn)
        return self._thread.submit(work)

    def warn_of_blocking(self) -> None:
        if self.episode._own_app and not self._warned.is_set() and in_a_loop():
            self._warned.set()
            notice(
                "turn.call holds up every async agent until your app answers; "
                "write await turn.acall(...) instead"
            )

    def act(
        self, turn: Turn, text: str | None, calls: Sequence[tuple[str, Json]]
    ) -> list[dict[str, Json]]:
        """Carry out the calls of one message of the agent's, and return their replies."""
        with self._acting:
            self._require(turn)
            sent = [(storable(str(name)), as_text(arguments)) for name, arguments in calls]
            self._calls_made += len(sent)
            if self._calls_made > self._calls_allowed:
                self._fail(f"the agent made over {self._calls_allowed} calls in one turn")
            if any(len(name) + len(arguments) > MAX_CHARACTERS for name, arguments in sent):
                self._fail(f"the agent made a call of over {MAX_CHARACTERS:,} characters")
            exchanges = [self.episode._exchange(*call) for call in sent]
            with self._writing:
                self._require(turn)
                try:
                    self.episode._record(text, exchanges)
                except Exception as error:
                    # From `on_message`. It passes through the agent's code, which is not at fault.
                    self.error = error
                    raise
            if failure := self.episode._error:
                self.error = ConversationError(failure.by, failure.message)
                raise Stopped
            return [exchange.result.reply() for exchange in exchanges]

    def _require(self, turn: Turn) -> None:
        if turn is not self._turn or self.error:
            raise Stopped

    def _fail(self, message: str) -> None:
        self.error = ConversationError("agent", message)
        raise Stopped
