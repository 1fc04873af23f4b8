"""The agents that come with taskgen, and finding a user's own."""

import inspect
import sys
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from .._core.problems import TaskgenError, suggest
from .._core.seeding import derive_seed
from .._episodes.errors import ConversationError, describe
from .._episodes.script import Line
from .._episodes.speech import SILENCE
from .._grading.cases import Case
from .._grading.gate import parse_arguments
from .._models.client import ModelClient
from .._models.protocol import ChatRequest, Message
from .._models.receipts import Receipt
from .._templates.wording import listed, spaced
from .stage import Turn

BUILT_IN = ("model", "oracle", "idle")
_MAX_TOKENS = 1024

AgentReply: TypeAlias = str | Awaitable[str | None] | None


class Agent(Protocol):
    """A class of this shape is made anew for each conversation. It may also have `close()`."""

    def respond(self, turn: Turn, /) -> AgentReply:
        """Call tools through `turn`. Return what to tell the user, or None to end the talk."""
        ...


OwnAgent: TypeAlias = Callable[[Turn], AgentReply] | Agent | type[Agent]


class ModelAgent:
    def __init__(self, client: ModelClient) -> None:
        self._client = client
        self.receipts: list[Receipt] = []

    def respond(self, turn: Turn) -> str:
        system, tools = {"role": "system", "content": turn.system}, tuple(turn.tools)
        while True:
            request = ChatRequest(
                messages=(system, *map(_sendable, self._history(turn))),
                tools=tools,
                seed=derive_seed(turn.seed, "agent", len(self.receipts)),
                max_tokens=_MAX_TOKENS,
            )
            receipt = self._client.ask(request, purpose="agent")
            self.receipts.append(receipt)
            if receipt.error is not None:
                raise ConversationError("harness", f"the agent's model failed: {receipt.error}")
            if not receipt.tool_calls:
                return receipt.reply
            calls = [(call.name, call.arguments) for call in receipt.tool_calls]
            turn._stage.act(turn, receipt.reply or None, calls)

    def _history(self, turn: Turn) -> Iterator[Message]:
        """The messages, with what the server wants back and a transcript does not hold."""
        echoes = (dict(receipt.echo) for receipt in self.receipts)
        ids: dict[str, str] = {}
        for message in turn.messages:
            if message["role"] == "assistant":
                echo: Message = next(echoes, {})
                calls = message.get("tool_calls", ())
                for call, fields in zip(calls, echo.pop("tool_calls", ()), strict=False):
                    ids[call["id"]] = fields.get("id", call["id"])
                    call.update(fields)
                message.update(echo)
            elif message.get("tool_call_id") in ids:
                message["tool_call_id"] = ids[message["tool_call_id"]]
            yield message


def _sendable(message: Message) -> Message:
    """Servers refuse a history with broken JSON or an empty turn, even their own model's."""
    if message["content"] == "":
        message["content"] = SILENCE
    for call in message.get("tool_calls", ()):
        arguments = call["function"]["arguments"]
        if not parse_arguments(arguments)[0]:
            call["function"]["arguments"] = "{}"
    return message


class Oracle:
    """Does the steps that each of the user's lines makes possible."""

    def __init__(self, case: Case, lines: Sequence[Line]) -> None:
        self._expected, self._lines = case.expected or (), list(lines)

    def respond(self, turn: Turn) -> str:
        for index in self._lines.pop(0).steps if self._lines else ():
            turn.call(self._expected[index].name, self._expected[index].arguments)
        if not self._lines:
            return "That's done."
        names = [spaced(name) for name in self._lines[0].values]
        return f"What should I use for the {listed(names)}?" if names else "Anything else?"


def idle(turn: Turn) -> str:
    return "I see."


def import_own(reference: str, what: str, choices: Sequence[str] = ()) -> Any:
    """What `package.module:name` names, looked for from the working directory first."""
    module, _, name = reference.strip().rpartition(":")
    if module.endswith(".py"):
        mend = f"{Path(module).stem}:{name}"
        raise TaskgenError(f'"{reference}" is no {what}; in its folder, name it as {mend}')
    if not all(part.isidentifier() for part in f"{module}.{name}".split(".")):
        near = f", or a built-in one{suggest(reference, choices)}" if choices else ""
        raise TaskgenError(f'"{reference}" is no {what}; write package.module:name{near}')
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)
    try:
        found = import_module(module)
    except (Exception, SystemExit) as error:
        raise TaskgenError(f"can't import the {what} {reference}: {describe(error)}") from error
    try:
        return reduce(getattr, name.split("."), found)
    except AttributeError:
        own = [key for key, one in vars(found).items() if inspect.getmodule(one) is found]
        raise TaskgenError(f'{module} has no "{name}"{suggest(name, own)}') from None


def check_shape(own: Any, what: str, method: str, call: str, *, made_with: str = "") -> None:
    """Refuse now what would fail in every conversation. `call` names the method's parameters."""
    if isinstance(own, type):
        fits = hasattr(own, method) and _takes(own, made_with)
    else:
        fits = _takes(getattr(own, method, own), call)
    if not fits:
        raise TaskgenError(
            f"the {what} {name_of(own)} must be a function of ({call}), "
            f"or a class made with ({made_with}) that has a method {method}({call})"
        )


def _takes(function: Any, parameters: str) -> bool:
    try:
        inspect.signature(function).bind(*parameters.split())
    except (TypeError, ValueError):
        return False
    return True


def name_of(own: Any) -> str:
    named = own if hasattr(own, "__qualname__") else type(own)
    return f"{named.__module__}:{named.__qualname__}"
