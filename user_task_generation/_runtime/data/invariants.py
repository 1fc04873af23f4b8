"""Checking a table's invariants: on all records at the start, then on those that calls affect."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from jinja2 import nodes

from ..._catalog.data_files import tables_named
from ..._catalog.data_model import TableSpec
from ..._catalog.statement_model import PlacedExpression
from ..._core.task import Json
from ..._templates.context import RenderContext
from ..._templates.expression import walk
from ..._templates.limits import TemplateError
from .start import Record
from .tables import LiveTable


class Breach(NamedTuple):
    """A record that breaks an invariant. `field` is the first that the invariant reads."""

    invariant: "Invariant"
    key: Json
    field: str | None
    message: str


class Invariant:
    """One of a table's invariants.

    Attributes:
        reads: the tables whose records it reads, so that a change to one may break it anywhere.
        tests_keys_of: those that it only asks whether they hold a key, as in `self.id in members`.
    """

    def __init__(self, table: TableSpec, placed: PlacedExpression, tables: Collection[str]) -> None:
        self.table, self.node, self._expression = table, placed.node, placed.expression
        parts = list(walk(placed.expression.tree))
        asked = {
            id(part.expr)
            for part in parts
            if isinstance(part, nodes.Operand) and part.op in ("in", "notin")
        }
        named = list(tables_named(placed.expression.tree))
        self.tests_keys_of = {name for name, node in named if id(node) in asked}
        self.reads = {name for name, node in named if id(node) not in asked}
        self._fields = [
            part.attr
            for part in parts
            if isinstance(part, nodes.Getattr) and part.node == nodes.Name("self", "load")
        ]
        self.reads &= set(tables)

    def breaches(
        self, records: Iterable[Record], names: Mapping[str, Json], context: RenderContext
    ) -> Iterator[Breach]:
        scope = dict(names)
        for record in records:
            scope["self"] = record
            try:
                if self._expression.evaluate(scope, context):
                    continue
                shown = [name for name in dict.fromkeys(self._fields) if name in record]
                fault = ", ".join(f"{name} is {record[name]!r:.60}" for name in shown)
            except TemplateError as error:
                fault = str(error)
            key = record[self.table.key]
            message = f"{self.table.name} {key} breaks the invariant {self._expression.source}"
            field = self._fields[0] if self._fields else None
            yield Breach(self, key, field, f"{message}: {fault}" if fault else message)

    def records_at_risk(
        self, tables: Mapping[str, LiveTable], undo: Mapping[tuple[str, Json], Json]
    ) -> Iterable[Record]:
        """The records that may break the invariant after a call with these writes."""
        own = tables[self.table.name]
        for (name, key), before in undo.items():
            if name in self.reads:
                return own.records()
            if name in self.tests_keys_of:
                table = tables[name]
                existed = isinstance(before, dict) or (
                    before is not None and key in table.start.by_key
                )
                if existed != (key in table):
                    return own.records()
        return filter(None, (own.get(key) for name, key in undo if name == own.name))
