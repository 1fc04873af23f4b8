"""What taskgen asks of a chat model, and what it gets back."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeAlias

from msgspec import Struct, field

from .._core.task import Json

# OpenAI's chat format, which servers and chat templates both take: {"role": ..., "content": ...}.
Message: TypeAlias = dict[str, Json]
# One long wait on a thread would sleep through a Ctrl-C that came just before it, and any on
# Windows. So each is made of waits this long.
POLL_SECONDS = 0.1


class ToolCall(Struct, frozen=True):
    """`arguments` is the model's own text. It should be a JSON object, and may not be."""

    id: str
    name: str
    arguments: str


class ChatRequest(Struct, frozen=True, kw_only=True):
    """`messages` and `tools` are in OpenAI's chat format. Temperature 0 is greedy."""

    messages: tuple[Message, ...]
    seed: int = 0
    max_tokens: int = 512
    temperature: float = 0.7
    tools: tuple[dict[str, Json], ...] = ()


class ChatReply(Struct, frozen=True, kw_only=True):
    """A reply or, with `error` set, why one request has none. None stands for unknown.

    `finish_reason` is "length" when the reply was cut off. `cost` is in US dollars. `echo` has
    the fields that the server wants back on this message when a tool-calling conversation goes on.
    """

    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    finish_reason: str = "stop"
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    cost: float | None = None
    error: str | None = None
    echo: Message = field(default_factory=dict)


class ChatModel(Protocol):
    """Anything with a name and a `chat` method. Cached replies are filed under the name."""

    @property
    def name(self) -> str: ...

    def chat(self, requests: Sequence[ChatRequest], /) -> Iterable[tuple[int, ChatReply]]:
        """Yield each request's index and reply as it arrives, in any order.

        A request that failed gets a reply with `error`. Raise TaskgenError when none can
        succeed. Several threads may call this at once.
        """
        ...
