"""Conversations for fine-tuning, from tasks and from transcripts."""

import msgspec
from msgspec import Struct

from .._catalog.tool_names import functions
from .._catalog.tools import FINISH, Tool
from .._core.seeding import stream
from .._core.task import Json, Task
from .._episodes.prompting import our_prompts
from .._episodes.transcript import Transcript
from .._models.protocol import Message
from .._runtime.calls import parse_arguments
from .demonstrations import demonstration
from .sources import Source

_RULES = (
    "You operate an app for the user, through the tools that you are given. "
    "If a value that you need was not given, ask for it."
)


class _StoredFunction(Struct):
    name: str
    arguments: str


class _StoredCall(Struct):
    id: str
    function: _StoredFunction


class _StoredMessage(Struct):
    """What an export relies on in a transcript's message."""

    role: str
    tool_calls: list[_StoredCall] | None = None
    tool_call_id: str | None = None


def obstacle(record: Task | Transcript, source: Source) -> str | None:
    if isinstance(record, Task):
        source.check_operations(record)
        if not record.steps and record.kind is None:
            return "no steps"
        return None if demonstration(record, source) else "its own steps don't pass"
    try:
        msgspec.convert(record.messages, list[_StoredMessage])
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
        system = " ".join(filter(None, [_RULES, source.clock_for(record)]))
        if desktop := source.desktop_prompt.for_task(record):
            system += f"\n\n{desktop}"
        shown = demonstration(record, source)
        assert shown is not None
        task_id, messages = record.id, shown.messages
        if record.kind is not None:
            # With the policy and the use of `finish`, as an episode will give them.
            system = shown.system
    else:
        system = our_prompts().for_agent(source.now)
        task_id, messages = record.task_id, _until_the_last_reply(record)
        if messages[0]["role"] == "system":
            system += f"\n\n{messages.pop(0).get('content') or ''}"
    own = record.tools if isinstance(record, Transcript) else None
    return {
        "messages": [{"role": "system", "content": system}, *messages],
        "tools": source.functions
        if own is None
        else functions({one.name: Tool(one.name, one.description, one.parameters) for one in own}),
        "task_id": task_id,
    }


def for_trl(record: Task | Transcript, source: Source) -> dict[str, Json]:
    """A row for TRL, with arguments as objects, content as text, and names on tool replies."""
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


def keep_few_tools(row: dict[str, Json], most: int, seed: int) -> dict[str, Json]:
    """The row with the tools that it calls, and seeded others up to `most`, in their own order."""
    listed = row["tools"]
    tools = msgspec.json.decode(listed) if isinstance(listed, msgspec.Raw) else listed
    names = [tool["function"]["name"] for tool in tools]
    needed = {FINISH.name, *(call["function"]["name"] for call in _calls(row["messages"]))}
    others = [name for name in names if name not in needed]
    room = min(len(others), max(0, most - (len(names) - len(others))))
    needed.update(stream(seed, "tools", row["task_id"]).sample(others, room))
    return row | {
        "tools": [tool for name, tool in zip(names, tools, strict=True) if name in needed]
    }


def _until_the_last_reply(transcript: Transcript) -> list[Message]:
    """The messages up to the assistant's last, since a training example must end with one."""
    messages = list(transcript.messages)
    while messages and not (
        messages[-1]["role"] == "assistant"
        and (messages[-1].get("content") or _calls(messages[-1:]))
    ):
        messages.pop()
    return messages


def _calls(messages: list[Message]) -> list[Json]:
    return [call for message in messages for call in message.get("tool_calls") or ()]
