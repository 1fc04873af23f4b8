"""A task as a conversation to train on: an episode of the scripted user and the oracle."""

import sys

from .._catalog.tools import FINISH
from .._core.task import Task
from .._episodes.episode import Episode, EpisodeOptions
from .._episodes.log import as_text, call_id
from .._episodes.oracle import Oracle
from .._grading.case import MadeCall
from .._models.protocol import Message
from .._runtime.running_app import CallResult
from .sinks import compact_json
from .sources import Demonstration, Source


def demonstration(task: Task, source: Source) -> Demonstration | None:
    """None if the episode does not pass."""
    # The export first checks a task and then writes it, so the latest episode is kept for reuse.
    if source.latest is None or source.latest[0] is not task:
        source.latest = task, _play(task, source)
    return source.latest[1]


def _play(task: Task, source: Source) -> Demonstration | None:
    case = source.case_of(task)
    episode = Episode(case, EpisodeOptions.scripted(max_turns=sys.maxsize))
    episode._open()
    oracle = Oracle(case, episode._dialogue.goal.lines, demonstrating=True)
    text = oracle.respond(episode.call)
    while not oracle.done:
        episode.say(text)
        text = oracle.respond(episode.call)
    if not episode.grade().passed:
        return None
    messages = episode.messages
    if task.replies is not None:
        _put_real_replies(task, episode._log.made, messages)
    for place, message in enumerate(messages):
        for call in message.get("tool_calls", ()):
            call["id"] = messages[place + 1]["tool_call_id"] = call_id(place)
            call["function"]["arguments"] = compact_json(call["function"]["arguments"])
        if message["role"] == "tool":
            message["content"] = compact_json(message["content"])
    return Demonstration(episode.system, [*messages, {"role": "assistant", "content": text}])


def _put_real_replies(task: Task, made: list[MadeCall], messages: list[Message]) -> None:
    """Put in the replies that `verify` recorded, unless the calls are in another order now."""
    remaining = zip(task.steps, task.replies or (), strict=False)
    results = []
    for call in (one.call for one in made if one.call.tool != FINISH):
        for step, result in remaining:
            given = {name: value for name, value in step.arguments.items() if value is not None}
            if step.primitive_operation == call.name and call.arguments in (step.arguments, given):
                results.append(result)
                break
        else:
            return
    replies = (one for one in messages if one["role"] == "tool")
    for message, result in zip(replies, results, strict=False):
        message["content"] = as_text(CallResult("ok", result).reply())
