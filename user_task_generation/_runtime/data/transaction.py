"""The writes of one call, which can be undone, and the names through which it makes them."""

from collections.abc import Callable, Mapping
from functools import cached_property

from ..._core.task import Json
from ..._templates.context import RenderContext
from ..._templates.expression_values import ABSENT, copy_value, describe, member_of, no_member
from ..._templates.limits import TemplateError
from .search import count_steps
from .start import Record, StartState, containers_in, plain_copy, scalars_in
from .tables import LiveTable

# For each list and object, since storing one costs several times what a statement does.
_STEPS_TO_STORE = 4


class Transaction(dict[str, Json]):
    """A call's names, by which its expressions read, with the methods by which it writes.

    The first write to a record replaces it with a copy. A name may hold the original, or a part of
    it, or a list with it inside. So such names are set aside, and updated when next read.

    Attributes:
        undo: for each record written, what its table's `changed` held before, or ABSENT.
    """

    def __init__(
        self,
        names: Mapping[str, Json],
        start: StartState,
        tables: Mapping[str, LiveTable],
        context: RenderContext,
        make_key: Callable[[LiveTable, set[Json]], Json],
    ) -> None:
        super().__init__(names)
        self.tables, self.context = tables, context
        self.undo: dict[tuple[str, Json], Json] = {}
        self._first_names, self._start, self._make_key = names, start, make_key
        self._set_aside: dict[str, Json] = {}
        # By `id`: the copy of each list and object that has one, and those that this call made.
        self._copies: dict[int, Json] = {}
        self._writable: dict[int, tuple[str, Json, Json]] = {}
        # The values in all written records, gathered once a key has to be made up.
        self._written_values: set[Json] | None = None

    def __missing__(self, name: str) -> Json:
        value = self[name] = self.current(self._set_aside.pop(name))
        return value

    def all_names(self) -> dict[str, Json]:
        return {name: self[name] for name in [*self, *self._set_aside]}

    def current(self, value: Json) -> Json:
        """The value, with each stored part that has been copied replaced by its copy."""
        if not self._copies or (type(value) is not dict and type(value) is not list):
            return value
        if (identity := id(value)) in self._copies:
            return self._copies[identity]
        if identity in self._writable or self._owner(value):
            return value
        self.context.spend(len(value))
        if type(value) is dict:
            return {key: self.current(item) for key, item in value.items()}
        return [self.current(item) for item in value]

    def copy_of(self, value: Json) -> Json:
        """A stored value is of a bounded size, so it is copied without being counted."""
        is_stored = id(value) in self._writable or id(value) in self._start.owners
        return plain_copy(value) if is_stored else copy_value(value, self.context)

    def assign(self, owner: Json, field: Json, value: Json, written: str) -> None:
        """`written` is how the author spelt the owner."""
        value = copy_value(value, self.context)
        owner, place = self._changeable(owner, field, written)
        old = member_of(owner, field)
        if old is ABSENT and not (isinstance(owner, dict) and isinstance(field, str)):
            raise no_member(written, owner, field)
        self._mark_removed(old)
        owner[int(field) if isinstance(owner, list) else field] = value
        self._mark_writable(value, place)

    def append(self, items: Json, value: Json, written: str) -> None:
        if not isinstance(items, list):
            raise TemplateError(f"can't append to {written}, which is {describe(items)}")
        value = copy_value(value, self.context)
        items, place = self._changeable(items, None, written)
        items.append(value)
        self._mark_writable(value, place)

    def remove(self, owner: Json, field: Json, written: str) -> None:
        owner, _ = self._changeable(owner, field, written)
        self._mark_removed(owner.pop(field))

    def insert(self, table: LiveTable, value: Json) -> Record:
        if not isinstance(value, dict):
            raise TemplateError(f"a record of {table.name} is an object, not {describe(value)}")
        record: Record = copy_value(value, self.context)
        field = table.start.key
        if record.get(field) is None:
            record.pop(field, None)
            record = {field: self._new_key(table, record), **record}
        key = record[field]
        if type(key) not in (str, int):
            raise TemplateError(f"a key is text or a whole number, not {describe(key)}")
        if table.get(key) is not None:
            raise TemplateError(f'{table.name} already has a record with the key "{key}"')
        self.put(table, key, record)
        self._mark_writable(record, (table.name, key))
        return record

    def delete(self, table: LiveTable, value: Json) -> None:
        """Takes the record, or its key."""
        key = value.get(table.start.key) if isinstance(value, dict) else value
        record = table.get(key)
        if record is None:
            raise no_member(table.name, table, key)
        self._mark_removed(record)
        self.put(table, record[table.start.key], None)

    def put(self, table: LiveTable, key: Json, record: Record | None) -> None:
        self.undo.setdefault((table.name, key), table.changed.get(key, ABSENT))
        table.put(key, record)

    def roll_back(self) -> None:
        for (name, key), before in self.undo.items():
            if before is ABSENT:
                self.tables[name].restore(key)
            else:
                self.tables[name].put(key, before)

    def _new_key(self, table: LiveTable, record: Record) -> Json:
        if self._written_values is None:
            written = [list(other.changed.values()) for other in self.tables.values()]
            self._written_values = scalars_in(written)
        self._written_values |= scalars_in(record)
        return self._make_key(table, self._written_values)

    def _changeable(self, part: Json, field: Json, written: str) -> tuple[Json, tuple[str, Json]]:
        """This call's own copy of a stored list or object, and its record's table and key."""
        if id(part) not in self._writable and (place := self._owner(part)):
            table = self.tables[place[0]]
            if place not in self.undo and (record := table.get(place[1])) is not None:
                self.put(table, place[1], self._copy(record, place))
                self._set_names_aside()
            part = self._copies.get(id(part))
        if id(part) not in self._writable:
            raise TemplateError(f"{written} is not part of a stored record, so it can't be changed")
        name, key, _ = self._writable[id(part)]
        table = self.tables[name]
        if field == table.start.key and part is table.get(key):
            raise TemplateError(f'"{field}" is the key of {name}, and a key can\'t be changed')
        return part, (name, key)

    def _owner(self, part: Json) -> tuple[str, Json] | None:
        return self._start.owners.get(id(part)) or self._changed_earlier.get(id(part))

    @cached_property
    def _changed_earlier(self) -> dict[int, tuple[str, Json]]:
        """`StartState.owners`, for the records that earlier calls wrote."""
        return {
            id(part): (name, key)
            for name, table in self.tables.items()
            for key, record in table.changed.items()
            for part in containers_in(self.undo.get((name, key), record))
        }

    def _copy(self, part: Json, place: tuple[str, Json]) -> Json:
        copy = self._copies[id(part)] = part.copy()
        self._writable[id(copy)] = (*place, copy)
        for at, item in part.items() if type(part) is dict else enumerate(part):
            if type(item) is dict or type(item) is list:
                copy[at] = self._copy(item, place)
        return copy

    def _set_names_aside(self) -> None:
        for name, value in list(self.items()):
            if type(value) in (dict, list) and value is not self._first_names.get(name):
                self._set_aside[name] = self.pop(name)

    def _mark_writable(self, value: Json, place: tuple[str, Json]) -> None:
        for part in containers_in(value):
            count_steps(self.context, _STEPS_TO_STORE)
            self._writable[id(part)] = (*place, part)
        if self._written_values is not None:
            self._written_values |= scalars_in(value)

    def _mark_removed(self, value: Json) -> None:
        for part in containers_in(value):
            self._writable.pop(id(part), None)
