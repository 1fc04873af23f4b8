"""A server's chat completion, read into a reply and priced."""

import msgspec
from msgspec import Struct

from .._core.task import Json
from .protocol import ChatReply, Message, ToolCall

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
    message: _ReplyMessage
    finish_reason: str | None = None


class _PromptDetails(Struct):
    cached_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None
    cost: Json = None


class _Completion(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


def read_completion(text: str, *, model: str, url: str, provider: str | None) -> ChatReply | None:
    """The reply in a response's body, or None if that is no chat completion."""
    try:
        completion = msgspec.json.decode(text, type=_Completion)
        choice = completion.choices[0]
    except (msgspec.DecodeError, RecursionError, IndexError):
        return None
    message, usage = choice.message, completion.usage or _Usage()
    content = message.content or ""
    return ChatReply(
        text=content if isinstance(content, str) else "".join(part.text for part in content),
        tool_calls=tuple(
            ToolCall(call.id or f"call_{number}", call.function.name or "", _text(call.function))
            for number, call in enumerate(message.tool_calls or (), 1)
        ),
        reasoning=message.reasoning_content or message.reasoning or "",
        finish_reason="content_filter" if message.refusal else choice.finish_reason or "stop",
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.completion_tokens,
        cost=_price(usage, model, url, provider),
        echo=_echo(message),
    )


def _echo(message: _ReplyMessage) -> Message:
    """DeepSeek, Gemini and OpenRouter refuse a history of calls that lacks its reasoning."""
    echo = _present(
        reasoning_content=message.reasoning_content, reasoning_details=message.reasoning_details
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
    if not hosted or usage.prompt_tokens is None or usage.completion_tokens is None:
        return None
    from genai_prices import Usage, calc_price

    tokens = Usage(
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.completion_tokens,
        cache_read_tokens=(usage.prompt_tokens_details or _PromptDetails()).cached_tokens,
    )
    try:
        if provider is None:
            return float(calc_price(tokens, model, provider_api_url=url).total_price)
        provider_id = _PRICE_TABLE_NAMES.get(provider, provider)
        return float(calc_price(tokens, model, provider_id=provider_id).total_price)
    except (LookupError, ValueError):
        return None
