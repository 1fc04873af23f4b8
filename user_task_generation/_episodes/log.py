"""The record of what is said and done in one episode."""

import json
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import Self

import msgspec
from msgspec import Struct

from .._core.task import Json
from .._grading.case import MadeCall
from .._models.protocol import Message
from .._runtime.calls import parse_arguments
from .._runtime.running_app import CallResult
from .errors import storable
from .transcript import RecordedCall

_ENCODE = json.JSONEncoder(ensure_ascii=False).encode


class Exchange(Struct, frozen=True):
    """A call as the agent sent it, and its reply.

    Attributes:
        arguments: as text, so that the agent can't change them afterwards.
        made: None for a call that is not the app's, such as a question for the user.
    """

    name: str
    arguments: str
    result: CallResult
    made: MadeCall | None


class _LoggedCall(Struct, frozen=True):
    """`reply` is its text, or else compact JSON that still has to be spaced."""

    number: int
    name: str
    arguments: str
    reply: str | bytes

    def reply_text(self) -> str:
        reply = self.reply
        return reply if isinstance(reply, str) else msgspec.json.format(reply, indent=0).decode()


class _Entry(Struct, frozen=True):
    """A message, and any calls that it makes."""

    role: str
    text: str | None
    calls: list[_LoggedCall] | None = None


class Log:
    """An episode's messages and calls. Many drivers read no message, so they are built on demand.

    Attributes:
        made: the app's calls, for the scorer.
    """

    def __init__(
        self, safe_names: Mapping[str, str], watch: Callable[[Message], None] | None = None
    ) -> None:
        self.made: list[MadeCall] = []
        self.call_count = 0
        self._entries: list[_Entry] = []
        self._made_as_sent: list[_LoggedCall] = []
        self._safe_names, self._watch = safe_names, watch

    def fork(self) -> Self:
        other = copy(self)
        other.made, other._entries = [*self.made], [*self._entries]
        other._made_as_sent = [*self._made_as_sent]
        return other

    @property
    def message_count(self) -> int:
        return len(self._entries) + self.call_count

    def messages(self) -> list[Message]:
        """New copies, in OpenAI's chat format."""
        return [message for entry in self._entries for message in self._messages_of(entry)]

    @property
    def entry_count(self) -> int:
        """The messages other than replies to calls."""
        return len(self._entries)

    def said_by_agent(self, first_entry: int) -> str:
        entries = self._entries[first_entry:]
        return "\n".join(one.text for one in entries if one.role == "assistant" and one.text)

    def add_text(self, role: str, text: str) -> None:
        self._add(_Entry(role, text))

    def add_calls(self, text: str | None, exchanges: Sequence[Exchange]) -> None:
        """One message of the agent's, and the reply to each of its calls."""
        calls = []
        for exchange in exchanges:
            made, reply = exchange.made, exchange.result.reply()
            # msgspec is quicker, but spells some floats of a user's own app in another way.
            written = as_text(reply) if made and made.by_own_app else msgspec.json.encode(reply)
            calls.append(_LoggedCall(self.call_count, exchange.name, exchange.arguments, written))
            self.call_count += 1
            if made:
                self.made.append(made)
                self._made_as_sent.append(calls[-1])
        self._add(_Entry("assistant", text, calls))

    def recorded_calls(self) -> tuple[RecordedCall, ...]:
        calls = []
        for made, sent in zip(self.made, self._made_as_sent, strict=True):
            given, unreadable = parse_arguments(sent.arguments)
            calls.append(
                RecordedCall(
                    made.call.name,
                    sent.arguments if unreadable else given,
                    app_error=bool(made.app_error),
                    **json.loads(sent.reply),
                )
            )
        return tuple(calls)

    def _add(self, entry: _Entry) -> None:
        self._entries.append(entry)
        if self._watch:
            for message in self._messages_of(entry):
                self._watch(message)

    def _messages_of(self, entry: _Entry) -> list[Message]:
        if entry.calls is None:
            return [{"role": entry.role, "content": entry.text}]
        tool_calls, replies = [], []
        for call in entry.calls:
            key, name = call_id(call.number), self._safe_names.get(call.name, call.name)
            function = {"name": name, "arguments": call.arguments}
            tool_calls.append({"id": key, "type": "function", "function": function})
            replies.append({"role": "tool", "tool_call_id": key, "content": call.reply_text()})
        return [{"role": entry.role, "content": entry.text, "tool_calls": tool_calls}, *replies]


def call_id(number: int) -> str:
    """Our own ids, since a server's are random. Mistral's API needs nine letters and digits."""
    return f"call{number:05d}"


def as_text(value: Json) -> str:
    """Arguments or a reply as JSON text. Raises TypeError or ValueError if it is not JSON."""
    return storable(value if isinstance(value, str) else _ENCODE({} if value is None else value))
