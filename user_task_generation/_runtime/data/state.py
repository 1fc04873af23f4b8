"""The data of one episode: what its calls have made of the start state."""

from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ..._catalog.data_model import DataModel
from ..._core.problems import TaskgenError
from ..._core.task import Change, Json
from ..._templates.context import RenderContext
from ..._templates.expression import EXPRESSION, UNUSED_RANDOM
from ..._templates.limits import Limits
from ..._templates.time_filters import wall_clock
from .comparing import CompareRules
from .interpreter import AuthorError, StatementRefusal
from .start import Record, StartState, plain_copy
from .tables import LiveTable
from .transaction import Transaction

if TYPE_CHECKING:
    from .app import DataApp

# A call's limits grow with the data, so that it can always search each table several times.
_STEPS_A_RECORD = 20
_WORK_A_RECORD = 1_000


class CallOutcome(NamedTuple):
    """How a call ended.

    Attributes:
        result: a copy that the caller may keep or change.
        error: why it was refused, for the agent; None if it succeeded.
        author_error: set as well if the app is at fault. Its `node` is the place in the files.
    """

    result: Json = None
    error: str | None = None
    author_error: AuthorError | None = None


@lru_cache
def _limits(records: int) -> Limits:
    return EXPRESSION._replace(
        value=EXPRESSION.value + _STEPS_A_RECORD * records,
        work=EXPRESSION.work + _WORK_A_RECORD * records,
        turns=EXPRESSION.turns + _STEPS_A_RECORD * records,
    )


def shared_names(
    data: DataModel, tables: Mapping[str, LiveTable], now: datetime
) -> dict[str, Json]:
    """The names that every expression of an app sees."""
    moment = wall_clock(now)
    return {**data.constants, **tables, "tables": tables, "now": moment, "today": moment[:10]}


class DataState:
    """From `DataApp.open`. One call at a time.

    Attributes:
        made_up_keys: each key that `insert` made up, as (table, key), in order.
    """

    __slots__ = ("_app", "_names", "made_up_keys", "start", "tables")

    def __init__(
        self, app: "DataApp", start: StartState, tables: dict[str, LiveTable] | None = None
    ) -> None:
        self._app, self.start = app, start
        self.tables = tables or {name: LiveTable(table) for name, table in start.tables.items()}
        self._names = shared_names(app.data, self.tables, start.now)
        self.made_up_keys: list[tuple[str, Json]] = []

    def fork(self) -> "DataState":
        tables = {
            name: LiveTable(one.start, dict(one.changed)) for name, one in self.tables.items()
        }
        copy = DataState(self._app, self.start, tables)
        copy.made_up_keys = list(self.made_up_keys)
        return copy

    def scope(self) -> dict[str, Json]:
        """A new dict of names for an Expression or a Template: the tables, `now` and `today`.

        The tables follow later calls. What is read through them is shared, and must not be changed.
        """
        return dict(self._names)

    def context(self) -> RenderContext:
        """A context with the clock and fresh limits, for compiled statements and searches."""
        context = RenderContext(random=UNUSED_RANDOM, now=self.start.now)
        context.limits = _limits(self.start.size)
        return context

    def call(self, name: str, arguments: Mapping[str, Json]) -> CallOutcome:
        """Run an operation, whole or not at all. `Toolkit.check` must have passed its arguments.

        Raises TaskgenError only if the operation or its Python function doesn't exist.
        """
        operation = self._app.operations.get(name)
        if operation is None:
            raise TaskgenError(f'there is no operation "{name}"')
        given = operation.declared_arguments(arguments)
        names = self._names | given
        for absent in operation.hidden_names - given.keys():
            del names[absent]
        call = Transaction(names, self.start, self.tables, self.context(), self._make_key)
        made = len(self.made_up_keys)
        try:
            result = operation.run(call, given, self._names["now"])
            if call.undo:
                self._check_invariants(call)
            return CallOutcome(result)
        except BaseException as error:
            call.roll_back()
            del self.made_up_keys[made:]
            if isinstance(error, StatementRefusal):
                return CallOutcome(error=str(error))
            if isinstance(error, AuthorError):
                return CallOutcome(error=f"{name} failed: {error}", author_error=error)
            raise

    def changes(self, rules: Mapping[str, CompareRules] | None = None) -> list[Change]:
        """Copies of the records that differ from the start state's, under the `compare` rules.

        They come by table, in stored order, and new records in the order of their making.
        """
        changes, rules = [], rules or self._app.change_rules
        for name, table in self.tables.items():
            for key in table.in_stored_order(list(table.changed)):
                before, after = table.start.by_key.get(key), table.changed[key]
                if not rules[name].same(before, after):
                    changes.append(Change(name, key, plain_copy(before), plain_copy(after)))
        return changes

    def to_json(self) -> dict[str, list[Record]]:
        """A copy of the records as they are now, by table."""
        return {name: plain_copy(list(table.records())) for name, table in self.tables.items()}

    def _check_invariants(self, call: Transaction) -> None:
        for invariant in self._app.invariants:
            records = invariant.records_at_risk(self.tables, call.undo)
            for breach in invariant.breaches(records, self._names, call.context):
                raise AuthorError(invariant.node, breach.message, "broken-invariant")

    def _make_key(self, table: LiveTable, taken: set[Json]) -> Json:
        """`taken` has the values in the records that calls have written."""
        made = len(self.made_up_keys)
        key = next(
            key
            for key in self._app.key_style(table.start).candidates(made)
            if key not in table.changed
            and all(one not in taken and one not in self.start.scalars for one in (key, str(key)))
        )
        self.made_up_keys.append((table.name, key))
        return key
