"""Tool calls as the chat APIs and agent libraries log them, in our one shape."""

from typing import get_args

from .._core.task import Json
from .._runtime.calls import Status

# OpenAI's chat, Gemini in both spellings, and Bedrock put a call inside one of these.
_WRAPPERS = ("function", "functionCall", "function_call", "toolUse")
# The AI SDK has `toolName`, Pydantic AI `tool_name`, and Inspect `function`.
_NAME_KEYS = ("name", "toolName", "tool_name", "function")
_ARGUMENT_KEYS = ("arguments", "input", "args", "parameters", "params", "kwargs", "Arguments")
_CALL_TYPES = ("tool_use", "mcp_tool_use", "function_call", "tool_call", "tool-call")
_PROSE_TYPES = ("text", "thinking", "redacted_thinking", "reasoning", "message")
_REPLY_TYPES = ("tool_result", "function_call_output", "tool-result")


def plain_calls(entries: list[Json] | tuple[Json, ...]) -> list[Json]:
    """Each call as `name`, `arguments` and `status`. Text and replies are passed over."""
    if all(map(_is_plain, entries)):
        return list(entries)
    return [_plain(one) if isinstance(one, dict) else one for one in entries if not _is_aside(one)]


def calls_in(messages: Json) -> list[Json] | None:
    """The calls of a conversation; None if it is not one."""
    if not isinstance(messages, list) or not all(isinstance(one, dict) for one in messages):
        return None
    calls: list[Json] = []
    for message in messages:
        # LangChain keeps a call both in `tool_calls` and among the content's blocks.
        if listed := message.get("tool_calls"):
            calls += listed if isinstance(listed, list) else [listed]
        else:
            blocks = message.get("content") or message.get("parts")
            calls += filter(_is_call, [message, *(blocks if isinstance(blocks, list) else ())])
    return calls


def _is_plain(entry: Json) -> bool:
    return (
        isinstance(entry, dict)
        and entry.keys() == {"name", "arguments"}
        and isinstance(entry["name"], str)
    )


def _is_call(entry: Json) -> bool:
    return isinstance(entry, dict) and (
        entry.get("type") in _CALL_TYPES or any(isinstance(entry.get(k), dict) for k in _WRAPPERS)
    )


def _is_aside(entry: Json) -> bool:
    if not isinstance(entry, dict) or _is_call(entry):
        return False
    is_reply = entry.get("type") in _REPLY_TYPES or entry.keys() & {
        "functionResponse",
        "toolResult",
    }
    is_prose = entry.get("type") in _PROSE_TYPES or "text" in entry
    return bool(is_reply) or (is_prose and entry.keys().isdisjoint(_NAME_KEYS))


def _plain(call: dict[str, Json]) -> dict[str, Json]:
    wrappers = ("params",) if call.get("method") == "tools/call" else _WRAPPERS
    inner = next((call[key] for key in wrappers if isinstance(call.get(key), dict)), call)
    plain = {"status": call["status"] if call.get("status") in get_args(Status) else None}
    for ours, keys in (("name", _NAME_KEYS), ("arguments", _ARGUMENT_KEYS)):
        if given := [inner[key] for key in keys if inner.get(key) is not None]:
            plain[ours] = given[0]
    return plain
