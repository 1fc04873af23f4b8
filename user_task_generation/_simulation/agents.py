"""The agents that `simulate` comes with, and the shape of a user's own."""

from collections.abc import Awaitable, Callable, Iterator
from typing import Protocol, TypeAlias

from .._core.seeding import derive_seed
from .._episodes.errors import ConversationError
from .._episodes.speech import SILENCE
from .._models.client import ModelClient
from .._models.endings import FILTERED
from .._models.protocol import ChatRequest, Message
from .._models.receipts import Receipt
from .._runtime.calls import parse_arguments
from .turn import Turn

BUILT_IN = ("model", "oracle", "idle")
# Small at first, because a server refuses a budget that its context has no room for.
_TOKEN_BUDGETS = (1024, 4096)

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
        self._echoes: list[Message] = []

    def respond(self, turn: Turn) -> str | None:
        while not turn._episode.done:
            receipt = self._ask(turn)
            self._echoes.append(receipt.echo)
            if not receipt.tool_calls:
                return receipt.reply
            calls = [(call.name, call.arguments) for call in receipt.tool_calls]
            turn._guard.act(turn, receipt.reply or None, calls)
        return None

    def _ask(self, turn: Turn) -> Receipt:
        """A whole reply. One that was cut off is neither acted on nor held against the agent."""
        system = {"role": "system", "content": turn.system}
        for budget in _TOKEN_BUDGETS:
            request = ChatRequest(
                messages=(system, *map(_sendable, self._history(turn))),
                tools=tuple(turn.tools),
                seed=derive_seed(turn.seed, "agent", len(self._echoes)),
                max_tokens=budget,
            )
            receipt = self._client.ask(request, purpose="agent")
            self.receipts.append(receipt)
            if receipt.error is not None:
                raise ConversationError("harness", f"the agent's model failed: {receipt.error}")
            if receipt.finish_reason == FILTERED:
                message = "the provider's content filter withheld the agent's reply"
                raise ConversationError("harness", message)
            if receipt.finish_reason != "length":
                return receipt
            if self._client.has_fixed_budget:
                break
        raise ConversationError(
            "harness",
            "the agent's reply was cut off; raise max_tokens with --agent-extra, "
            "or the server's context",
        )

    def _history(self, turn: Turn) -> Iterator[Message]:
        """The messages, with what the server wants back and a transcript does not hold."""
        echoes = map(dict, self._echoes)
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


def idle(turn: Turn) -> str:
    return "I see."
