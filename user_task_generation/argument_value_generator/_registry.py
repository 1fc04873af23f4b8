"""The table of generators by name."""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

from .._core.argument_types import name_of
from .._core.problems import TaskgenError
from .._core.task import Json

Generator: TypeAlias = Callable[..., Json]
G = TypeVar("G", bound=Generator)

ARGUMENT_GENERATORS: dict[str, Generator] = {}


def register_generator(function: G) -> G:
    """A decorator that adds a generator under its own name, unless the name is taken."""
    name = name_of(function, "register_generator")
    if name in ARGUMENT_GENERATORS:
        raise TaskgenError(
            f'the generator name "{name}" is taken; rename yours, or replace the other on '
            f'purpose with ARGUMENT_GENERATORS["{name}"] = ...'
        )
    ARGUMENT_GENERATORS[name] = function
    return function
