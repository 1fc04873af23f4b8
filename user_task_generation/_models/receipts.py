"""The record of one model call, and the totals of many."""

from collections.abc import Iterable
from fractions import Fraction

from msgspec import Struct, field

from .._core.task import Json
from .._files.manifest import newest_version
from .protocol import ChatReply, ChatRequest, Message, ToolCall
from .reasoning import split_reasoning


class Receipt(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One call. `reply` is the visible text, without reasoning. None stands for unknown.

    A receipt from the cache repeats the tokens, time and cost of the call that filled it.
    """

    # On each line rather than in a manifest, because later runs append to the same file.
    format_version: int
    purpose: str
    model: str
    seed: int
    temperature: float
    max_tokens: int
    messages: tuple[Message, ...]
    tools: tuple[str, ...]
    reply: str
    tool_calls: tuple[ToolCall, ...]
    reasoning: str
    finish_reason: str
    input_tokens: int | None
    output_tokens: int | None
    seconds: float | None
    cost: float | None
    error: str | None
    cached: bool
    echo: Message = field(default_factory=dict)


def make_receipt(
    request: ChatRequest, reply: ChatReply, *, model: str, purpose: str, cached: bool
) -> Receipt:
    text, reasoning = split_reasoning(reply.text)
    return Receipt(
        format_version=newest_version("receipts"),
        purpose=purpose,
        model=model,
        seed=request.seed,
        temperature=request.temperature,
        max_tokens=request.max_tokens,
        messages=tuple(request.messages),
        tools=tuple(tool.get("function", tool)["name"] for tool in request.tools),
        reply=text,
        tool_calls=tuple(reply.tool_calls),
        reasoning="\n".join(filter(None, [reply.reasoning.strip(), reasoning])),
        finish_reason=reply.finish_reason if reply.error is None else "error",
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        seconds=reply.seconds,
        cost=reply.cost,
        error=reply.error,
        cached=cached,
        echo=reply.echo,
    )


class Totals:
    """Running sums over receipts. A sum with an unknown part is unknown: None."""

    def __init__(self, receipts: Iterable[Receipt] = ()) -> None:
        self.calls = self.cached = self.failed = 0
        self.input_tokens: int | None = 0
        self.output_tokens: int | None = 0
        # Exact, so that the order in which replies arrive can't change the last digit.
        self._known_cost = Fraction()
        self._unpriced = 0
        for receipt in receipts:
            self.add(receipt)

    def add(self, receipt: Receipt) -> None:
        self.calls += 1
        self.cached += receipt.cached
        if receipt.error is not None:
            self.failed += 1
            return
        self.input_tokens = known_sum(self.input_tokens, receipt.input_tokens)
        self.output_tokens = known_sum(self.output_tokens, receipt.output_tokens)
        self._known_cost += Fraction(receipt.cost or 0)
        self._unpriced += receipt.cost is None

    @property
    def cost(self) -> float | None:
        """US dollars for all replies, cached ones included."""
        return None if self._unpriced else float(round(self._known_cost, 10))

    def for_manifest(self) -> dict[str, Json]:
        """Without time and cache hits, so that a resumed run writes the same bytes."""
        names = ("calls", "failed", "input_tokens", "output_tokens", "cost")
        return {name: getattr(self, name) for name in names}


def known_sum(first: int | None, second: int | None) -> int | None:
    return None if first is None or second is None else first + second
