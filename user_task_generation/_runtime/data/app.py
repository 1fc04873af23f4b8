"""An app that holds data, compiled once: its start states, and a state for each episode."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

from ..._catalog.app import Catalog
from ..._catalog.user_data import FieldFacts, UserRecords
from ..._core.clock import DEFAULT_NOW
from ..._core.problems import TaskgenError
from ..._files.output import StrPath
from .comparing import CompareRules
from .drawing import draw_records
from .fitting import misfits, table_facts
from .interpreter import AuthorError, StatementCompiler
from .invariants import Breach, Invariant
from .keys import KeyStyle
from .operations import CompiledOperation
from .start import Record, StartState, StartTable
from .state import DataState


class DataApp:
    """For a catalog that has `data`. Threads may share it. To pickle, send the definition.

    Wherever `now` is None, it is the data file's, or else the default clock.

    Attributes:
        change_rules: each table's `compare` rules, by which a record counts as changed.
    """

    def __init__(self, catalog: Catalog) -> None:
        if catalog.data is None:
            raise TaskgenError(
                f"{catalog.definition.name} holds no data; `taskgen init APP --with-data` writes "
                "an app that does"
            )
        self.data, self._catalog = catalog.data, catalog
        tables = self.data.tables
        self.change_rules = {name: CompareRules(one.compare) for name, one in tables.items()}
        self._grading_rules: dict[tzinfo, dict[str, CompareRules]] = {}
        self.invariants = [
            Invariant(table, one, tables) for table in tables.values() for one in table.invariants
        ]
        self._key_styles: WeakKeyDictionary[StartTable, KeyStyle] = WeakKeyDictionary()

    @cached_property
    def operations(self) -> dict[str, CompiledOperation]:
        compiler = StatementCompiler()
        return {
            name: CompiledOperation(operation, compiler, self.data.shapes)
            for name, operation in self._catalog.operations.items()
        }

    def grading_rules(self, now: datetime | None) -> dict[str, CompareRules]:
        """`change_rules`, with floats equal to the cent and times equal in any spelling."""
        zone = self._clock(now).tzinfo or UTC
        if zone not in self._grading_rules:
            self._grading_rules[zone] = {
                name: CompareRules(one.compare, grading=True, zone=zone)
                for name, one in self.data.tables.items()
            }
        return self._grading_rules[zone]

    def open(self, start: StartState) -> DataState:
        """A new episode's data. It costs the same for any number of records."""
        return DataState(self, start)

    def draw(self, seed: int = 0, index: int = 0, now: datetime | None = None) -> StartState:
        """A run's start state of that index. Raises AuthorError."""
        start = self.draw_unchecked(seed, index, now)
        for breach in self.breaches(start):
            raise AuthorError(breach.invariant.node, breach.message, "broken-invariant")
        return start

    def draw_unchecked(self, seed: int, index: int, now: datetime | None) -> StartState:
        """`draw`, without checking the invariants."""
        return self.from_json(draw_records(self.data, seed, index, self._clock(now)), now)

    def from_json(
        self, tables: Mapping[str, Sequence[Record]], now: datetime | None = None
    ) -> StartState:
        """The start state whose `to_json` gave these tables. They are copied, and not checked."""
        keys = {name: table.key for name, table in self.data.tables.items()}
        try:
            return StartState(keys, tables, self._clock(now))
        except (KeyError, TypeError) as error:
            raise TaskgenError(f"a stored start state doesn't fit its app: {error!r}") from error

    def read(self, path: StrPath, now: datetime | None = None) -> StartState:
        """A user's records, from `--data`. Raises InvalidFileError.

        A table that the app doesn't draw may be left out, and then has the app's own rows.
        """
        given = UserRecords(Path(path), self.data.tables, self._facts)
        records = {name: given.tables.get(name, one.rows) for name, one in self.data.tables.items()}
        for misfit in misfits(self.data, records, self._facts):
            given.error(*misfit)
        given.raise_errors()
        start = self.from_json(records, now)
        for invariant, key, field, message in self.breaches(start):
            name = invariant.table.name
            given.error(name, start.tables[name].positions[key], field, "broken-invariant", message)
        given.raise_errors()
        return start

    def breaches(self, start: StartState) -> Iterator[Breach]:
        state = self.open(start)
        for invariant in self.invariants:
            records = start.tables[invariant.table.name].records
            yield from invariant.breaches(records, state.scope(), state.context())

    def key_style(self, table: StartTable) -> KeyStyle:
        if table not in self._key_styles:
            self._key_styles[table] = KeyStyle(table, self.data.tables[table.name])
        return self._key_styles[table]

    def _clock(self, now: datetime | None) -> datetime:
        return now or self.data.now or DEFAULT_NOW

    @cached_property
    def _facts(self) -> dict[str, dict[str, FieldFacts]]:
        sample = draw_records(self.data, 0, 0, self._clock(None))
        return {name: table_facts(table, sample[name]) for name, table in self.data.tables.items()}
