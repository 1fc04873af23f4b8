"""A table in one episode: the start state's records, and those that differ from them."""

from collections.abc import Hashable, Sequence

from ..._core.task import Json
from ..._templates.expression_values import RecordTable
from .start import INDEXING_FAULTS, IndexedValue, Record, StartTable


class LiveTable(RecordTable):
    """`changed` has each record that was written, in order, with None for a deleted one."""

    __slots__ = ("_records", "changed", "name", "start")

    def __init__(self, start: StartTable, changed: dict[Json, Record | None] | None = None) -> None:
        self.name, self.start = start.name, start
        self.changed = changed or {}
        self._records: Sequence[Record] | None = None if changed else start.records

    def get(self, key: Json) -> Record | None:
        if type(key) not in (str, int, float):
            return None
        changed = self.changed
        return changed[key] if key in changed else self.start.by_key.get(key)

    def put(self, key: Json, record: Record | None) -> None:
        self.changed[key] = record
        self._records = None

    def restore(self, key: Json) -> None:
        """Forget that the record was written."""
        del self.changed[key]
        self._records = None

    def records(self) -> Sequence[Record]:
        if self._records is None:
            merged = self.start.by_key | self.changed
            self._records = [record for record in merged.values() if record is not None]
        return self._records

    def keys(self) -> list[Json]:
        return [record[self.start.key] for record in self.records()]

    def __len__(self) -> int:
        stored = self.start.by_key
        written = self.changed.items()
        return len(stored) + sum((record is not None) - (key in stored) for key, record in written)

    def in_stored_order(self, keys: Sequence[Json]) -> list[Json]:
        """Keys of new records keep their order, after the others."""
        positions = self.start.positions if len(keys) > 1 else {}
        return sorted(keys, key=lambda key: positions.get(key, len(positions)))

    def matching(self, field: str, value: Json) -> Sequence[Record] | None:
        return self.indexed(field, lambda record: record[field], value)

    def indexed(
        self, name: Hashable, value_of: IndexedValue, value: Json
    ) -> Sequence[Record] | None:
        """The records for which `value_of` gives the value; None if it takes a scan to tell."""
        index = self.start.index(name, value_of)
        if index is None or isinstance(value, list | dict):
            return None
        found, changed, key = index.get(value, ()), self.changed, self.start.key
        if not changed:
            return found
        by_key = {record[key]: record for record in found if record[key] not in changed}
        try:
            by_key |= {at: one for at, one in changed.items() if one and value_of(one) == value}
        except INDEXING_FAULTS:
            return None
        return [by_key[at] for at in self.in_stored_order(list(by_key))]
