"""A server's chat completion, read into a reply and priced."""

from typing import NamedTuple

import msgspec
from msgspec import Struct

from .._core.task import Json
from .endings import FILTERED, REFUSED, failed, with_ending_read
from .protocol import ChatReply, Message, ToolCall
from .reasoning import is_empty, split_reasoning

_PRICE_TABLE_NAMES = {"gemini": "google", "xai": "x-ai"}


class _ReplyFunction(Struct):
    name: str | None = None
    arguments: Json = None


class _ReplyCall(Struct):
    function: _ReplyFunction
    id: str | None = None
    extra_content: Json = None


class _ContentPart(Struct):
    text: str = ""


class _ReplyMessage(Struct):
    content: str | list[_ContentPart] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: Json = None
    tool_calls: list[_ReplyCall] | None = None


class _Choice(Struct):
    message: _ReplyMessage | None = None
    finish_reason: str | None = None
    error: Json = None


class _PromptDetails(Struct):
    cached_tokens: int | None = None


class _CompletionDetails(Struct):
    reasoning_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None
    completion_tokens_details: _CompletionDetails | None = None
    cost: Json = None

    @property
    def output_tokens(self) -> int | None:
        """Gemini and xAI bill for thinking, but count it only in the total."""
        if self.total_tokens is None or self.prompt_tokens is None:
            return self.completion_tokens
        return max(self.completion_tokens or 0, self.total_tokens - self.prompt_tokens)

    @property
    def has_hidden_tokens(self) -> bool:
        details = self.completion_tokens_details or _CompletionDetails()
        uncounted = (self.output_tokens or 0) > (self.completion_tokens or 0)
        return uncounted or bool(details.reasoning_tokens)


class _Body(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Json = None


class Completion(NamedTuple):
    reply: ChatReply
    thought: bool = False
    """Whether the model spent tokens on thinking, shown or hidden."""


def read_completion(text: str, *, model: str, url: str, provider: str | None) -> Completion | None:
    """What a response with status 200 holds, or None if it is no chat completion.

    The reply has `error`, in the server's own words, if the body reports one or is empty.
    """
    try:
        body = msgspec.json.decode(text, type=_Body)
    except (msgspec.DecodeError, RecursionError):
        return None
    if not body.choices and not body.error:
        return None
    choice = body.choices[0] if body.choices else _Choice()
    message, usage = choice.message or _ReplyMessage(), body.usage or _Usage()
    content = message.content or message.refusal or ""
    reply = ChatReply(
        text=content if isinstance(content, str) else "".join(part.text for part in content),
        tool_calls=tuple(
            ToolCall(call.id or f"call_{number}", call.function.name or "", _text(call.function))
            for number, call in enumerate(message.tool_calls or (), 1)
        ),
        reasoning=message.reasoning_content or message.reasoning or "",
        finish_reason=REFUSED if message.refusal else choice.finish_reason or "stop",
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.output_tokens,
        cost=_price(usage, model, url, provider),
        echo=_echo(message),
    )
    if error := body.error or choice.error:
        detail = error.get("message", error) if isinstance(error, dict) else error
        reply = failed(reply, f"the server reported an error: {detail or 'it gave no cause'}")
    reply = with_ending_read(reply)
    if reply.error is None and is_empty(reply) and reply.finish_reason not in ("length", FILTERED):
        reply = failed(reply, f'the reply is empty (finish_reason "{reply.finish_reason}")')
    if reply.error is not None:
        return Completion(reply)
    shown = reply.reasoning or split_reasoning(reply.text)[1]
    return Completion(reply, bool(shown) or usage.has_hidden_tokens)


def _echo(message: _ReplyMessage) -> Message:
    """DeepSeek, Gemini, OpenRouter and vLLM want a history of calls to keep its reasoning."""
    echo = _present(
        reasoning_content=message.reasoning_content,
        reasoning_details=message.reasoning_details,
        # OpenRouter's is only the readable part of its details.
        reasoning=None if message.reasoning_details else message.reasoning or None,
    )
    calls = message.tool_calls or []
    if calls and (echo or any(call.extra_content for call in calls)):
        # With their ids, to which the reasoning may refer.
        echo["tool_calls"] = [
            _present(id=call.id or None, extra_content=call.extra_content) for call in calls
        ]
    return echo


def _present(**fields: Json) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value is not None}


def _text(function: _ReplyFunction) -> str:
    """Some servers send the arguments decoded, and some send nothing for an empty object."""
    arguments = function.arguments or {}
    return arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()


def _price(usage: _Usage, model: str, url: str, provider: str | None) -> float | None:
    if isinstance(usage.cost, int | float):
        return float(usage.cost)
    # A model's name alone gives no price: on the user's own server, it has none.
    hosted = provider is not None or url.startswith("https:")
    if not hosted or usage.prompt_tokens is None or usage.output_tokens is None:
        return None
    from genai_prices import Usage, calc_price

    tokens = Usage(
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=(usage.prompt_tokens_details or _PromptDetails()).cached_tokens,
    )
    try:
        if provider is None:
            return float(calc_price(tokens, model, provider_api_url=url).total_price)
        provider_id = _PRICE_TABLE_NAMES.get(provider, provider)
        return float(calc_price(tokens, model, provider_id=provider_id).total_price)
    except (LookupError, ValueError):
        return None
