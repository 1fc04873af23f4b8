"""The record of what is said and done in one episode."""

import json
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import NamedTuple, Self

import msgspec

from .._core.task import Json
from .._grading.case import MadeCall
from .._models.protocol import Message
from .._runtime.calls import parse_arguments
from .._runtime.running_app import CallResult
from .errors import storable
from .transcript import RecordedCall

_ENCODE = json.JSONEncoder(ensure_ascii=False).encode


class Exchange(NamedTuple):
    """A call as the agent sent it, and its reply.

    Attributes:
        arguments: as text, so that the agent can't change them afterwards.
        made: None for a call that is not the app's, such as a question for the user.
    """

    name: str
    arguments: str
    result: CallResult
    made: MadeCall | None


class Log:
    """An episode's messages and calls.

    Attributes:
        messages: in OpenAI's chat format.
        made: the app's calls, for the scorer.
    """

    def __init__(
        self, safe_names: Mapping[str, str], watch: Callable[[Message], None] | None = None
    ) -> None:
        self.messages: list[Message] = []
        self.made: list[MadeCall] = []
        self.call_count = 0
        self._texts: list[tuple[str, str]] = []
        self._safe_names, self._watch = safe_names, watch

    def fork(self) -> Self:
        other = copy(self)
        other.messages, other.made, other._texts = [*self.messages], [*self.made], [*self._texts]
        return other

    def add_text(self, role: str, text: str) -> None:
        self._add({"role": role, "content": text})

    def add_calls(self, text: str | None, exchanges: Sequence[Exchange]) -> None:
        """One message of the agent's, and the reply to each of its calls."""
        ids = [call_id(self.call_count + number) for number in range(len(exchanges))]
        self.call_count += len(exchanges)
        tool_calls = [
            {
                "id": key,
                "type": "function",
                "function": {"name": self._safe_names.get(name, name), "arguments": arguments},
            }
            for key, (name, arguments, _, _) in zip(ids, exchanges, strict=True)
        ]
        self._add({"role": "assistant", "content": text, "tool_calls": tool_calls})
        for key, (_, arguments, result, made) in zip(ids, exchanges, strict=True):
            # msgspec is quicker, but spells some floats of a user's own app in another way.
            write = as_text if made and made.by_own_app else _reply_text
            reply = write(result.reply())
            if made:
                self.made.append(made)
                self._texts.append((arguments, reply))
            self._add({"role": "tool", "tool_call_id": key, "content": reply})

    def recorded_calls(self) -> tuple[RecordedCall, ...]:
        calls = []
        for made, (sent, reply) in zip(self.made, self._texts, strict=True):
            given, unreadable = parse_arguments(sent)
            calls.append(
                RecordedCall(
                    made.call.name,
                    sent if unreadable else given,
                    app_error=bool(made.app_error),
                    **json.loads(reply),
                )
            )
        return tuple(calls)

    def _add(self, message: Message) -> None:
        self.messages.append(message)
        if self._watch:
            self._watch(message)


def call_id(number: int) -> str:
    """Our own ids, since a server's are random. Mistral's API needs nine letters and digits."""
    return f"call{number:05d}"


def _reply_text(reply: Json) -> str:
    return msgspec.json.format(msgspec.json.encode(reply), indent=0).decode()


def as_text(value: Json) -> str:
    """Arguments or a reply as JSON text. Raises TypeError or ValueError if it is not JSON."""
    return storable(value if isinstance(value, str) else _ENCODE({} if value is None else value))
