"""Remembering what a start state alone decides, since drafts ask for it again and again."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import TypeVar

from ..._core.task import Json
from ..._runtime.data.state import DataState

T = TypeVar("T")


class StartStateCache:
    """The values that were last used. They are shared, and must not be changed."""

    def __init__(self, size: int = 2048) -> None:
        self._entries: OrderedDict[Hashable, Json] = OrderedDict()
        self._size = size

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._entries:
            self._entries[key] = make()
            if len(self._entries) > self._size:
                self._entries.popitem(last=False)
        self._entries.move_to_end(key)
        found: T = self._entries[key]
        return found


def is_unchanged(state: DataState) -> bool:
    return not any(table.changed for table in state.tables.values())
