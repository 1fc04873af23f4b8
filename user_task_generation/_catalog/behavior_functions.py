"""The Python functions that an operation's `behavior` may name."""

from collections.abc import Callable
from typing import TypeVar

from .._core.argument_types import name_of
from .._core.problems import TaskgenError, suggest
from .._core.task import Json

BEHAVIOR_FUNCTIONS: dict[str, Callable[..., Json]] = {}
F = TypeVar("F", bound=Callable[..., Json])


def register_behavior(function: F) -> F:
    """A decorator that lets an operation say `"behavior": "<the function's name>"`.

    The function takes the call, which has `tables`, `now`, `today` and `refuse(message)`, and then
    the operation's arguments as keywords. What it returns is the result.
    """
    name = name_of(function, "register_behavior")
    if BEHAVIOR_FUNCTIONS.setdefault(name, function) is not function:
        raise TaskgenError(f'there is already a behavior "{name}"; rename one')
    return function


def unknown_behavior(name: str) -> str:
    hint = suggest(name, BEHAVIOR_FUNCTIONS) or "; load the file that registers it with --plugin"
    return f'there is no Python behavior "{name}"{hint}'
