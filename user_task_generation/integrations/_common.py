"""What the adapters have in common."""

import msgspec

from .._core.problems import TaskgenError
from .._core.task import Json
from .._episodes.environment import Environment


def reply_text(reply: dict[str, Json]) -> str:
    """A call's reply as exported demonstrations have it, so that a tuned model knows the form."""
    return msgspec.json.encode(reply).decode()


def check_environment(env: object) -> None:
    if not isinstance(env, Environment):
        raise TaskgenError(f"pass an Environment, not {type(env).__name__}: Environment(tasks)")
