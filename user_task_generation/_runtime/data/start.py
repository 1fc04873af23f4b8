"""A start state, which any number of episodes share, and the indexes that speed up its searches."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from typing import TypeAlias

import msgspec

from ..._core.task import Json
from ..._templates.expression import EVALUATION_FAULTS
from ..._templates.limits import TemplateError

Record: TypeAlias = dict[str, Json]
# The value by which an index finds a record.
IndexedValue: TypeAlias = Callable[[Record], Json]
INDEXING_FAULTS = (TemplateError, LookupError, *EVALUATION_FAULTS)


def plain_copy(value: Json) -> Json:
    """A quick copy of a stored value."""
    return msgspec.to_builtins(value)


def _unshared_copy(value: Json) -> Json:
    """A copy in which no list or object appears twice, so that each belongs to one record."""
    return msgspec.json.decode(msgspec.json.encode(value))


def containers_in(value: Json) -> Iterator[Json]:
    """A list or an object, and every one inside it."""
    pending = [value]
    while pending:
        item = pending.pop()
        if type(item) is dict or type(item) is list:
            yield item
            pending.extend(item.values() if type(item) is dict else item)


def scalars_in(value: Json) -> set[Json]:
    """Every number, text and field name in a value."""
    found: set[Json] = set()
    for container in containers_in([value]):
        parts = [*container, *container.values()] if type(container) is dict else container
        found.update(part for part in parts if type(part) in (str, int, float))
    return found


class StartTable:
    """Two threads may build the same index at once, which only wastes the work."""

    def __init__(self, name: str, key: str, records: Iterable[Record]) -> None:
        self.name, self.key = name, key
        self.records = tuple(records)
        self.by_key = {record[key]: record for record in self.records}
        self._indexes: dict[Hashable, dict[Json, list[Record]] | None] = {}

    @cached_property
    def positions(self) -> dict[Json, int]:
        return {key: position for position, key in enumerate(self.by_key)}

    def index(self, name: Hashable, value_of: IndexedValue) -> dict[Json, list[Record]] | None:
        """The records by a value of theirs. None if one has no such value, or a list or object."""
        if name not in self._indexes:
            groups: dict[Json, list[Record]] = {}
            try:
                for record in self.records:
                    groups.setdefault(value_of(record), []).append(record)
                self._indexes[name] = groups
            except INDEXING_FAULTS:
                self._indexes[name] = None
        return self._indexes[name]


class StartState:
    """The tables' records before any call, and the clock. It never changes, and can be pickled.

    Make one with `DataApp.draw`, `read` or `from_json`. Start states compare by identity.
    """

    def __init__(
        self, keys: Mapping[str, str], records: Mapping[str, Iterable[Record]], now: datetime
    ) -> None:
        self.now = now
        self.tables = {
            name: StartTable(name, key, _unshared_copy(list(records[name])))
            for name, key in keys.items()
        }

    def to_json(self) -> dict[str, list[Record]]:
        """A copy of the records by table, in the form that `--data` and `from_json` take."""
        return {name: plain_copy(list(table.records)) for name, table in self.tables.items()}

    def __reduce__(self) -> tuple[Json, ...]:
        keys = {name: table.key for name, table in self.tables.items()}
        records = {name: table.records for name, table in self.tables.items()}
        return StartState, (keys, records, self.now)

    @cached_property
    def size(self) -> int:
        return sum(len(table.records) for table in self.tables.values())

    @cached_property
    def owners(self) -> dict[int, tuple[str, Json]]:
        """For the `id` of each stored list and object, the table and the key of its record."""
        found: dict[int, tuple[str, Json]] = {}
        for name, table in self.tables.items():
            for key, record in table.by_key.items():
                found.update(dict.fromkeys(map(id, containers_in(record)), (name, key)))
        return found

    @cached_property
    def scalars(self) -> set[Json]:
        return scalars_in([list(table.records) for table in self.tables.values()])
