"""One attempt at one task, driven by the caller."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import msgspec

from .._catalog.tools import FINISH, Tool
from .._core.problems import TaskgenError
from .._core.seeding import derive_seed
from .._core.task import Json, Task
from .._grading.case import Attempt, Case, MadeCall, made_call
from .._grading.comparison import is_write
from .._grading.judging import judge
from .._grading.verdict import Grade, Verdict, grade_from
from .._models.protocol import Message
from .._models.receipts import Receipt, Totals
from .._runtime.calls import Call, CheckedCall, Toolkit
from .._runtime.running_app import CallResult
from .blame import with_blame
from .dialogue import Dialogue
from .errors import ConversationError, storable
from .log import Exchange, Log, as_text
from .prompting import our_prompts
from .transcript import Ending, ExpectedOutcome, Failure, RecordedTool, Transcript
from .users import UserFactory

if TYPE_CHECKING:
    from .own_app import OwnApp

T = TypeVar("T")

DEFAULT_MAX_TURNS = 10
MAX_CHARACTERS = 200_000

ASK_USER = Tool(
    "ask_user",
    "Ask the user a question, and get the reply. The user may want more, so ask before you end.",
    {
        "type": "object",
        "properties": {"question": {"type": "string", "description": "What you need to know."}},
        "required": ["question"],
        "additionalProperties": False,
    },
    read_only=True,
)
_ASKING = Toolkit([ASK_USER])


class EpisodeOptions(NamedTuple):
    """What the episodes of one run share."""

    users: UserFactory
    max_turns: int = DEFAULT_MAX_TURNS
    max_calls: int | None = None
    ask_tool: bool = False

    @classmethod
    def scripted(cls, max_turns: int = DEFAULT_MAX_TURNS) -> Self:
        return cls(UserFactory("scripted", None, our_prompts(), None), max_turns)


class Episode:
    """One attempt at one task, from `Environment.start`. Use it from one thread at a time.

    Attributes:
        task_id: the task's id.
        system: the agent's system prompt.
        instruction: the user's first message.
    """

    def __init__(
        self,
        _case: Case,
        _options: EpisodeOptions,
        _seed: int = 0,
        _trial: int = 0,
        _watch: Callable[[Message], None] | None = None,
    ) -> None:
        self._case, self._options = _case, _options
        self._trial, self._seed = _trial, derive_seed(_seed, _case.id, _trial)
        self._app = _case.start_app()
        self._own_app: OwnApp | None = None
        self._made_app: Any = None
        self._log = Log(_case.toolkit.safe_names, _watch)
        self._dialogue = Dialogue(_case, _options.users, _options.max_turns, self._seed)
        self._error: Failure | None = None
        self._out_of_calls = False
        # Where the agent's turn began, among the log's entries and among the calls.
        self._turn_start = (0, 0)
        self.task_id = _case.id
        self.instruction = _case.instruction
        self.system = _options.users.prompts.for_agent(_case.now)
        if _case.system:
            self.system += f"\n\n{_case.system}"

    def __repr__(self) -> str:
        return f"<Episode of {self.task_id}>"

    @property
    def tools(self) -> list[dict[str, Json]]:
        """The tools on offer, in OpenAI's format. Each read gives a new copy."""
        toolkits = [self._case.toolkit, *([_ASKING] if self._options.ask_tool else [])]
        return [one for kit in toolkits for one in msgspec.json.decode(kit.encoded_functions)]

    @property
    def messages(self) -> list[Message]:
        """The conversation so far in OpenAI's chat format, without the system prompt."""
        return [one for one in self._log.messages() if one["role"] != "system"]

    @property
    def done(self) -> bool:
        """Whether it takes no more calls: after `finish`, past `max_calls`, or after an error."""
        return bool(self._app.finished or self._out_of_calls or self._error)

    def call(self, name: str, arguments: dict[str, Json] | str | None = None) -> dict[str, Json]:
        """Call a tool. The reply has `status` "ok" and any `result`, or "refused" and `error`."""
        exchange = self._exchange(*_as_sent(name, arguments))
        self._record(None, [exchange])
        return exchange.result.reply()

    async def acall(
        self, name: str, arguments: dict[str, Json] | str | None = None
    ) -> dict[str, Json]:
        """`call`, without holding up the event loop while your own app or a model user works."""
        name, text = _as_sent(name, arguments)
        if self._is_question(name):
            return await self._off_the_loop(lambda: self.call(name, text))
        call = self._check(name, text)
        if self._own_app is None or not self._goes_to_own_app(call):
            return self.call(name, text)
        exchange = self._from_own_app(call, text, await self._own_app.acall(call))
        self._record(None, [exchange])
        return exchange.result.reply()

    def say(self, text: str) -> str | None:
        """Tell the user something. Returns the reply, or None once the user has left."""
        if not isinstance(text, str):
            raise TaskgenError(f"say() takes text, not {type(text).__name__}")
        self._log.add_text("assistant", storable(text[:MAX_CHARACTERS]))
        if self.done:
            return None
        return self._hear(self._log.said_by_agent(self._turn_start[0]))

    async def asay(self, text: str) -> str | None:
        """`say`, without holding up the event loop while a model user works."""
        return await self._off_the_loop(lambda: self.say(text))

    def grade(self) -> Grade:
        """The grade of what has been done so far. It changes nothing, and may be repeated."""
        return grade_from(self.task_id, self._trial, self._verdict())

    def fork(self) -> "Episode":
        """A copy that goes on independently from this point."""
        if self._own_app is not None:
            raise TaskgenError("an episode can't be forked when your own app holds its state")
        other = copy(self)
        other._app, other._log = self._app.fork(), self._log.fork()
        other._dialogue = self._dialogue.fork()
        return other

    def close(self) -> Awaitable[Any] | None:
        """Close the instance of your own app, if one was made. No other episode needs this.

        If that app's `close` is async and this is called in a coroutine, await the result.
        """
        made, self._made_app = self._made_app, None
        return self._own_app.close(made) if self._own_app else None

    # The rest is for the drivers: `Environment`, `simulate`, `grade`, `serve` and the exports.

    def _open(self) -> str | None:
        """Have the user speak first. Raises ConversationError if its model fails."""
        if self._case.system:
            self._log.add_text("system", self._case.system)
        opening = self._hear(None)
        self.instruction = opening or self.instruction
        return opening

    def _hear(self, heard: str | None) -> str | None:
        reply = self._users_reply(heard)
        if reply is not None:
            self._log.add_text("user", reply)
        self._turn_start = self._log.entry_count, len(self._log.made)
        return reply

    def _users_reply(self, heard: str | None) -> str | None:
        acted = any(made.status == "ok" for made in self._log.made[self._turn_start[1] :])
        try:
            return self._dialogue.reply(heard, acted=acted, position=self._log.message_count)
        except ConversationError as error:
            self._error = Failure(error.by, str(error))
            raise

    def _check(self, name: str, text: str) -> CheckedCall:
        if self.done:
            return CheckedCall(name, None, {}, "the episode is over")
        limit = self._options.max_calls
        if limit is not None and self._log.call_count >= limit:
            self._out_of_calls = True
            return CheckedCall(name, None, {}, f"the episode is over: it allows {limit:,} calls")
        if len(name) + len(text) > MAX_CHARACTERS:
            return CheckedCall(name, None, {}, f"the call has over {MAX_CHARACTERS:,} characters")
        return _ASKING.check(name, text) if self._is_question(name) else self._app.check(name, text)

    def _exchange(self, name: str, text: str) -> Exchange:
        """Carry out a call. `_record` then adds it to the log."""
        call = self._check(name, text)
        text = text[:MAX_CHARACTERS]
        if self.done or (call.refusal and self._is_question(name)):
            return Exchange(name, text, CallResult("refused", error=call.refusal), None)
        if call.tool is ASK_USER:
            return Exchange(name, text, self._ask(call.arguments["question"]), None)
        if self._own_app and self._goes_to_own_app(call):
            return self._from_own_app(call, text, self._own_app.call(call))
        result = self._app.run(call)
        return Exchange(call.name, text, result, made_call(call, result))

    def _record(self, text: str | None, exchanges: Sequence[Exchange]) -> None:
        self._log.add_calls(text, exchanges)
        for one in exchanges:
            if one.result.status == "crashed" and not self._error:
                message = f"the app crashed on {one.name}: {one.result.error}"
                self._error = Failure("harness", message)

    def _is_question(self, name: str) -> bool:
        return self._options.ask_tool and name == ASK_USER.name

    def _ask(self, question: str) -> CallResult:
        # Any call of the tool counts as a question, however the agent words it.
        asked = question if question.rstrip().endswith("?") else f"{question.rstrip(' .')}?"
        reply = self._users_reply(asked)
        self._turn_start = self._turn_start[0], len(self._log.made)
        return (
            CallResult("ok", reply) if reply else CallResult("refused", error="the user has left")
        )

    @staticmethod
    def _goes_to_own_app(call: CheckedCall) -> bool:
        return not call.refusal and call.tool != FINISH

    def _from_own_app(self, call: CheckedCall, text: str, result: CallResult) -> Exchange:
        if result.status == "ok":
            self._app.accept(call)
        return Exchange(call.name, text, result, MadeCall(call, result.status, by_own_app=True))

    async def _off_the_loop(self, work: Callable[[], T]) -> T:
        if self._dialogue.follows_a_script:
            return work()
        import asyncio

        return await asyncio.to_thread(work)

    def _replay(self, calls: Iterable[Call]) -> None:
        """Make calls that were recorded elsewhere.

        A recorded status is trusted, unless our own app holds the data.
        """
        for recorded in calls:
            if self._app.finished:
                return
            call = self._app.check(recorded.name, recorded.arguments)
            if recorded.status is None or self._app.data is not None:
                self._log.made.append(made_call(call, self._app.run(call)))
                continue
            if recorded.status == "ok":
                self._app.accept(call)
            self._log.made.append(MadeCall(call, recorded.status))

    def _verdict(self, order: Sequence[int] = ()) -> Verdict:
        """`order` is the one in which another conversation's user gave the steps."""
        dialogue = self._dialogue
        return with_blame(
            judge(self._case, Attempt(self._log.made, self._app, order or dialogue.order())),
            unsaid=dialogue.unsaid(),
            flags=dialogue.flags,
            error=self._error,
        )

    def _ending(self) -> Ending:
        if self._error:
            return "error"
        by_user = self._dialogue.ending or self._dialogue.leaving
        return by_user or ("finished" if self._app.finished else "agent-ended")

    def _transcript(self, receipts: Sequence[Receipt] = ()) -> Transcript:
        """`receipts` are those of the agent's model."""
        case, dialogue = self._case, self._dialogue
        tools = (
            RecordedTool(one.name, one.description, one.parameters) for one in case.tools.values()
        )
        return Transcript(
            task_id=case.id,
            trial=self._trial,
            domain=case.task.domain if case.task else "",
            composition=case.task.composition if case.task else "",
            messages=tuple(self._log.messages()),
            calls=self._log.recorded_calls(),
            turns=len(dialogue.said),
            ended=self._ending(),
            error=self._error,
            flags=tuple(dialogue.flags),
            cost=Totals([*dialogue.user.receipts, *receipts]).cost,
            order=dialogue.order(),
            grade=self._verdict(),
            tools=tuple(tools) if case.own_tools else None,
            expected=_expected(case.task, case) if case.task and self._app.data else msgspec.UNSET,
            changes=tuple(self._app.data.changes()) if self._app.data else msgspec.UNSET,
        )


def _expected(task: Task, case: Case) -> ExpectedOutcome:
    writes = sum(is_write(case.tools.get(step.primitive_operation)) for step in task.steps)
    size = len(task.steps) - writes, writes, len(task.goals or [task.composition])
    return ExpectedOutcome(task.kind, task.start or 0, task.changes or (), task.answer, *size)


def _as_sent(name: object, arguments: Json) -> tuple[str, str]:
    """Arguments that JSON can't hold become text that is then refused."""
    try:
        text = as_text(arguments)
    except (TypeError, ValueError, RecursionError) as error:
        text = storable(f"({error})")
    return storable(str(name)[:MAX_CHARACTERS]), text
