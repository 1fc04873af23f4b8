"""The simulated app, and the record of all that is said and done in one conversation."""

import json
import threading
from collections.abc import Callable, Sequence
from copy import deepcopy
from datetime import datetime
from typing import Protocol

from .._catalog.tool_names import functions, safe_names
from .._core.problems import TaskgenError
from .._core.task import Json
from .._episodes.errors import ConversationError, Stopped, describe, storable
from .._episodes.transcript import RecordedCall
from .._grading.cases import Case
from .._grading.gate import Gate, Status, parse_arguments
from .._models.protocol import Message

# Calls in one turn, beyond one for each of the task's steps.
SPARE_CALLS = 50
MAX_CHARACTERS = 200_000


class Backend(Protocol):
    """A user's own app. It gets only the calls that pass the tool's schema and `requires`."""

    def call(self, name: str, arguments: dict[str, Json], /) -> Json:
        """The result for the agent. Raise TaskgenError to refuse; any other error is a crash."""
        ...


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

    def __init__(self, _stage: "Stage", _system: str, _seed: int) -> None:
        self._stage = _stage
        self.text: str = _stage.messages[-1]["content"]
        self.now: datetime = _stage.case.now
        self.system, self.task_id, self.seed = _system, _stage.case.id, _seed

    @property
    def messages(self) -> list[Message]:
        return deepcopy([one for one in self._stage.messages if one["role"] != "system"])

    @property
    def tools(self) -> list[dict[str, Json]]:
        return deepcopy(functions(self._stage.case.tools))

    def call(self, name: str, arguments: dict[str, Json] | str | None = None) -> dict[str, Json]:
        """Call a tool. The reply's `status` is "ok", or "refused" with an `error`."""
        return self._stage.act(self, None, [(name, arguments)])[0]


class Stage:
    """An agent's threads write here, and only until its turn is over."""

    def __init__(self, case: Case, watch: Callable[[Message], None]) -> None:
        self.case, self.names = case, safe_names(case.tools)
        self.messages: list[Message] = []
        self.calls: list[RecordedCall] = []
        self.backend: Backend | None = None
        self.in_backend = False
        self.error: Exception | None = None
        self._gate, self._watch = Gate(case), watch
        self._turn: Turn | None = None
        self._calls_allowed = SPARE_CALLS + len(case.expected or ())
        self._calls_before = 0
        # Two locks, so that a turn can be ended while a user's app hangs in a call.
        self._acting, self._writing = threading.Lock(), threading.Lock()

    def say(self, role: str, text: str) -> None:
        self._add({"role": role, "content": text})

    def begin_turn(self, system: str, seed: int) -> Turn:
        self._calls_before = len(self.calls)
        turn = self._turn = Turn(self, system, seed)
        return turn

    def end_turn(self) -> None:
        with self._writing:
            self._turn = None

    def act(
        self, turn: Turn, text: str | None, calls: Sequence[tuple[str, Json]]
    ) -> list[dict[str, Json]]:
        """Carry out the calls of one message of the agent's, and return their replies."""
        with self._acting:
            self._require(turn)
            sent = [(storable(str(name)), _as_text(arguments)) for name, arguments in calls]
            if len(self.calls) - self._calls_before + len(sent) > self._calls_allowed:
                self._fail(f"the agent made over {self._calls_allowed} calls in one turn")
            if any(len(name) + len(arguments) > MAX_CHARACTERS for name, arguments in sent):
                self._fail(f"the agent made a call of over {MAX_CHARACTERS:,} characters")
            outcomes = [self._run(*call) for call in sent]
            with self._writing:
                self._require(turn)
                self._record(text, sent, outcomes)
            for call, _ in outcomes:
                if call.status == "crashed":
                    message = f"the app crashed on {call.name}: {call.error}"
                    self.error = ConversationError("harness", message)
                    raise Stopped
            return [reply for _, reply in outcomes]

    def _require(self, turn: Turn) -> None:
        if turn is not self._turn or self.error:
            raise Stopped

    def _fail(self, message: str) -> None:
        self.error = ConversationError("agent", message)
        raise Stopped

    def _run(self, name: str, text: str) -> tuple[RecordedCall, dict[str, Json]]:
        given, unreadable = parse_arguments(text)
        tool, arguments, refusal = self._gate.inspect(name, text)
        name, result = tool.name if tool else name, None
        status: Status = "refused" if refusal else "ok"
        error = refusal.message if refusal else None
        if self.backend is not None and not refusal:
            self.in_backend = True
            try:
                answer = self.backend.call(name, deepcopy(arguments))
                result = json.loads(json.dumps(answer, allow_nan=False))
            except TaskgenError as refused:
                status, error = "refused", storable(str(refused))
            except (Exception, SystemExit) as crash:
                status, error = "crashed", describe(crash)
            self.in_backend = False
        if tool and status == "ok":
            self._gate.apply(tool)
        parts = {"status": status, "error": error, "result": result}
        reply = {key: part for key, part in parts.items() if part is not None}
        return RecordedCall(name, text if unreadable else given, status, error), reply

    def _record(
        self,
        text: str | None,
        sent: list[tuple[str, str]],
        outcomes: list[tuple[RecordedCall, dict[str, Json]]],
    ) -> None:
        # Our own ids: a server's are random. Mistral's API insists on nine letters and digits.
        ids = [f"call{len(self.calls) + number:05d}" for number in range(len(sent))]
        tool_calls = [
            {
                "id": key,
                "type": "function",
                "function": {"name": self.names.get(name, name), "arguments": arguments},
            }
            for key, (name, arguments) in zip(ids, sent, strict=True)
        ]
        self._add({"role": "assistant", "content": text, "tool_calls": tool_calls})
        for key, (call, reply) in zip(ids, outcomes, strict=True):
            self.calls.append(call)
            self._add({"role": "tool", "tool_call_id": key, "content": _as_text(reply)})

    def _add(self, message: Message) -> None:
        self.messages.append(message)
        try:
            self._watch(message)
        except Exception as error:
            # It may pass through the agent's code, and is no fault of the agent's.
            self.error = error
            raise


def _as_text(value: Json) -> str:
    """As JSON, which also keeps the record safe from an agent that goes on to change the value."""
    if not isinstance(value, str):
        value = json.dumps({} if value is None else value, ensure_ascii=False)
    return storable(value)
