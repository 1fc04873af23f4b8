"""What a reply's `finish_reason` means. A word that is not listed here is an ordinary end."""

from msgspec.structs import replace

from .protocol import ChatReply

FILTERED = "content_filter"
"""The provider withheld the reply, or part of it."""
REFUSED = "refusal"
"""The model itself declined, and the text is what it said."""
NOT_AN_ANSWER = ("length", FILTERED, REFUSED)

_INTERRUPTED = ("abort", "insufficient_system_resource", "network_error")  # vLLM, DeepSeek, Z.ai
_CONTEXT_FULL = ("model_length", "model_context_window_exceeded")  # Mistral, Z.ai
_FILTERS = (FILTERED, "sensitive")  # OpenAI, Z.ai
_CALLED = ("tool_calls", "function_call", "function_call_filter")  # OpenAI twice, Gemini


def with_ending_read(reply: ChatReply) -> ChatReply:
    """With `error` set if the finish reason reports a failure, and one name for all filters."""
    if reply.error is not None:
        return reply
    if _word(reply) in _FILTERS:
        return replace(reply, finish_reason=FILTERED)
    if fault := _fault(reply):
        return failed(reply, f'{fault} (finish_reason "{reply.finish_reason}")')
    return reply


def failed(reply: ChatReply, error: str) -> ChatReply:
    """Without the part that arrived, so that nothing acts on it."""
    return replace(reply, text="", tool_calls=(), echo={}, error=error)


def is_context_full(reply: ChatReply) -> bool:
    return _word(reply) in _CONTEXT_FULL


def _fault(reply: ChatReply) -> str | None:
    word = _word(reply)
    if word == "error":
        return "the model reported an error, and gave no cause"
    if word in _INTERRUPTED:
        return "the server stopped before the reply was complete"
    if word in _CONTEXT_FULL:
        return "the model's context is full"
    if word in _CALLED and not reply.tool_calls:
        return "the server lost the model's tool call"
    return None


def _word(reply: ChatReply) -> str:
    # Gemini adds its own word, as in "content_filter: RECITATION".
    return str(reply.finish_reason).partition(":")[0].strip().lower()
