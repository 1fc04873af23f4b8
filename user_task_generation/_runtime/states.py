"""An app's states, and how an operation changes them."""

from collections.abc import Set
from typing import Protocol


class HasStates(Protocol):
    """An operation, or the tool that stands for it."""

    @property
    def requires(self) -> tuple[str, ...]: ...

    @property
    def provides(self) -> tuple[str, ...]: ...

    @property
    def removes(self) -> tuple[str, ...]: ...


def missing_states(states: Set[str], operation: HasStates) -> list[str]:
    """The states that the operation requires and that don't hold."""
    return [state for state in operation.requires if state not in states]


def states_after(states: frozenset[str], operation: HasStates) -> frozenset[str]:
    """A state that the operation both removes and provides holds afterwards."""
    return states.difference(operation.removes).union(operation.provides)
