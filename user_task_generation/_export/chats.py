"""Conversations for fine-tuning, from tasks and from transcripts."""

import msgspec
from msgspec import Struct

from .._catalog.tool_names import functions
from .._core.task import Json, Task
from .._episodes.script import Line, write_script
from .._episodes.transcript import Transcript
from .._grading.gate import parse_arguments
from .._models.protocol import Message
from .._templates.wording import listed, spaced
from .sinks import json_text
from .sources import Source

_RULES = (
    "You operate an app for the user, through the tools that you are given. "
    "If a value that you need was not given, ask for it."
)
# A task does not say what its calls return, and a made-up result would be learnt as fact.
_REPLY = json_text({"status": "ok"})


class _Function(Struct):
    name: str
    arguments: str


class _Call(Struct):
    id: str
    function: _Function


class _Message(Struct):
    """What an export relies on in a transcript's message."""

    role: str
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None


def obstacle(record: Task | Transcript, source: Source) -> str | None:
    if isinstance(record, Task):
        source.check_operations(record)
        return None if record.steps else "no steps"
    try:
        msgspec.convert(record.messages, list[_Message])
    except msgspec.ValidationError:
        return "a message that is not in OpenAI's format"
    messages = _until_the_last_reply(record)
    if not messages:
        return "no reply from the agent"
    if any(parse_arguments(call["function"]["arguments"])[1] for call in _calls(messages)):
        return "a call whose arguments are not a JSON object"
    return None


def for_openai(record: Task | Transcript, source: Source) -> dict[str, Json]:
    if isinstance(record, Task):
        system, messages = f"{_RULES} {source.clock}", _acted_out(record, source)
    else:
        system, messages = source.agent_prompt, _until_the_last_reply(record)
        if messages[0]["role"] == "system":
            system += f"\n\n{messages.pop(0).get('content') or ''}"
    own = record.tools if isinstance(record, Transcript) else None
    return {
        "messages": [{"role": "system", "content": system}, *messages],
        "tools": source.functions if own is None else functions({one.name: one for one in own}),
    }


def for_trl(record: Task | Transcript, source: Source) -> dict[str, Json]:
    """Chat templates encode arguments themselves, join content as text, and name replies."""
    row = for_openai(record, source)
    names = {}
    for message in row["messages"]:
        message["content"] = message.get("content") or ""
        for call in _calls([message]):
            function = call["function"]
            function["arguments"], _ = parse_arguments(function["arguments"])
            names[call["id"]] = function["name"]
        if message["role"] == "tool" and message.get("tool_call_id") in names:
            message["name"] = names[message["tool_call_id"]]
    return row


def _acted_out(task: Task, source: Source) -> list[Message]:
    """The scripted user, and an agent that makes each call once it has been told enough."""
    lines = write_script(task, source.tools).lines
    owed = set(range(len(task.steps))) - set(task.dropped_steps)
    messages: list[Message] = []
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        messages.append({"role": "user", "content": line.text})
        for index in line.steps:
            step = task.steps[index]
            # Nine letters and digits, which is all that Mistral's templates accept.
            call_id = f"call{len(messages):05d}"
            name = source.names[step.primitive_operation]
            function = {"name": name, "arguments": json_text(step.arguments)}
            call = {"id": call_id, "type": "function", "function": function}
            messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": call_id, "content": _REPLY})
        if line.supplies is not None:
            owed.add(line.supplies)
        owed -= set(line.steps)
        messages.append({"role": "assistant", "content": _handing_back(following, bool(owed))})
    return messages


def _handing_back(following: Line | None, waiting: bool) -> str:
    if following and following.values:
        return f"What should I use for the {listed([spaced(name) for name in following.values])}?"
    if following and waiting:
        return "Something has to be done before I can go on. What should I do first?"
    # The same whether or not the user has more, which the agent could not know.
    return "That is done. Is there anything else?"


def _until_the_last_reply(transcript: Transcript) -> list[Message]:
    """A training example has to end with the assistant."""
    messages = list(transcript.messages)
    while messages and not (
        messages[-1]["role"] == "assistant"
        and (messages[-1].get("content") or _calls(messages[-1:]))
    ):
        messages.pop()
    return messages


def _calls(messages: list[Message]) -> list[Json]:
    return [call for message in messages for call in message.get("tool_calls") or ()]
