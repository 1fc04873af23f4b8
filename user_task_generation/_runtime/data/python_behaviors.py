"""Running a Python function as an operation's behavior."""

import json
from collections.abc import Callable, Iterator
from typing import NoReturn

from ..._core.task import Json
from ..._files.json_syntax import JsonFault, decode
from ..._templates.limits import TemplateError
from .interpreter import StatementRefusal
from .search import count_steps
from .start import Record, plain_copy
from .tables import LiveTable
from .transaction import Transaction


class BehaviorTable:
    """A table for Python. Its records are the call's own copies, to be changed in place."""

    def __init__(self, table: LiveTable, call: Transaction) -> None:
        self._table, self._call = table, call
        self._copies: dict[Json, Record] = {}

    def get(self, key: Json) -> Record | None:
        record = self._table.get(key)
        if record is None:
            return None
        count_steps(self._call.context, 1)
        key = record[self._table.start.key]
        if key not in self._copies:
            self._copies[key] = plain_copy(record)
        return self._copies[key]

    def __getitem__(self, key: Json) -> Record:
        record = self.get(key)
        if record is None:
            raise KeyError(key)
        return record

    def __contains__(self, key: Json) -> bool:
        return key in self._table

    def __iter__(self) -> Iterator[Record]:
        return filter(None, map(self.get, self._table.keys()))

    def __len__(self) -> int:
        return len(self._table)

    def insert(self, record: Record) -> Record:
        """Add a copy of the record, with a made-up key if it has none, and return that."""
        return self[self._call.insert(self._table, _as_json(record))[self._table.start.key]]

    def delete(self, record: Json) -> None:
        """Takes the record, or its key."""
        self._call.delete(self._table, record)
        self._copies.pop(
            record[self._table.start.key] if isinstance(record, dict) else record, None
        )

    def _store(self) -> None:
        field = self._table.start.key
        for key, copy in self._copies.items():
            if copy.get(field) != key:
                raise TemplateError(f'it changed "{field}", which is the key of {self._table.name}')
            if copy != self._table.get(key):
                self._call.put(self._table, key, _as_json(copy))


class BehaviorCall:
    """What a Python behavior gets first: `tables` by name, and `now` and `today` as ISO text."""

    def __init__(self, tables: dict[str, BehaviorTable], now: str) -> None:
        self.tables, self.now, self.today = tables, now, now[:10]

    def refuse(self, message: str) -> NoReturn:
        """End the call, undo its changes, and tell the agent why."""
        raise StatementRefusal(str(message))


def run_function(
    function: Callable[..., Json], arguments: dict[str, Json], call: Transaction, now: str
) -> Json:
    """The function's result. Raises StatementRefusal or TemplateError."""
    tables = {name: BehaviorTable(table, call) for name, table in call.tables.items()}
    try:
        result = function(BehaviorCall(dict(tables), now), **plain_copy(arguments))
    except (StatementRefusal, TemplateError):
        raise
    except Exception as error:
        raise TemplateError(f"{function.__name__} raised {error!r:.200}") from error
    for table in tables.values():
        table._store()
    return _as_json(result)


def _as_json(value: object) -> Json:
    try:
        return decode(json.dumps(value))
    except (TypeError, ValueError, RecursionError, JsonFault) as error:
        raise TemplateError(f"it made {value!r:.80}, which JSON can't hold") from error
