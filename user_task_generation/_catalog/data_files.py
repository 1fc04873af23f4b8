"""Reading an app's data file, together with those of the apps that it joins."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from jinja2 import nodes

from .._core.clock import resolve_now
from .._core.problems import TaskgenError
from .._files.node import Node
from .._templates.expression import walk
from ..argument_value_generator._files import AssetFiles
from .data_checks import table_shapes
from .data_model import DataModel, Recipe, TableSpec
from .data_tables import read_table
from .statement_model import PlacedExpression
from .statements import StatementReader, check_name


class DataSource(NamedTuple):
    """One app's data file. `joined_at` is where a composition names it, if it is another app's."""

    app: str
    root: Node
    files: AssetFiles
    joined_at: Node | None = None


def statement_reader(root: Node | None) -> StatementReader:
    """A reader for an app's behaviors, which knows the blocks in its data file."""
    return StatementReader({block.key: block for block in root.each("blocks")} if root else {})


def read_data(sources: Sequence[DataSource]) -> DataModel:
    """The app's own file, if it has one, comes last."""
    chosen = _by_name(sources, "tables")
    tables = {name: read_table(node, source.files) for name, (source, node) in chosen.items()}
    constants = {name: node for name, (_, node) in _by_name(sources, "constants").items()}
    for name, table in tables.items():
        check_name(name, table.node, key=True)
    for name, node in constants.items():
        if check_name(name, node, key=True) and name in tables:
            node.error("bad-name", f'"{name}" is also a table; rename one', key=True)
    if len(sources) > 1:
        tables = _in_drawing_order(tables)
    values = {name: node.value for name, node in constants.items()}
    shapes, now = table_shapes(tables, values), _clock(sources)
    policies = dict.fromkeys(_policy(source.root) for source in sources)
    problems = [problem for source in sources for problem in source.root.document.problems]
    sound = not any(problem.severity == "error" for problem in problems)
    return DataModel("\n\n".join(filter(None, policies)), now, tables, values, shapes, sound)


def _policy(root: Node) -> str:
    return "\n".join(line.value for line in root.each("policy")).strip()


def _by_name(sources: Sequence[DataSource], key: str) -> dict[str, tuple[DataSource, Node]]:
    """The app's own entry replaces any other of its name."""
    own = {node.key for one in sources if one.joined_at is None for node in one.root.each(key)}
    chosen: dict[str, tuple[DataSource, Node]] = {}
    for source in sources:
        for node in source.root.each(key):
            first, earlier = chosen.get(node.key, (source, node))
            if source.joined_at and node.key not in own and earlier.value != node.value:
                source.joined_at.error(
                    "shared-name",
                    f'{first.app} and {source.app} both have "{node.key}" in their {key}; declare '
                    "the one that they are to share in this app's data file",
                )
            chosen[node.key] = source, node
    return chosen


def _clock(sources: Sequence[DataSource]) -> datetime | None:
    clocks: dict[datetime, DataSource] = {}
    for source in sources:
        if node := source.root.child("now"):
            try:
                if not node.value[:1].isdigit():
                    raise TaskgenError("write a fixed moment, such as 2026-03-02T09:00+01:00")
                moment = resolve_now(node.value)
            except TaskgenError as error:
                node.error("bad-value", str(error))
                continue
            if source.joined_at is None:
                return moment
            clocks.setdefault(moment, source)
    for other in list(clocks.values())[1:]:
        assert other.joined_at is not None
        message = (
            f'{other.app} has another clock than the apps before it; set "now" in the data file'
        )
        other.joined_at.error("shared-name", message)
    return next(iter(clocks), None)


def _in_drawing_order(tables: dict[str, TableSpec]) -> dict[str, TableSpec]:
    """Each table after those that it uses, since a replacement may use any other."""
    ordered: dict[str, TableSpec] = {}
    started: set[str] = set()

    def place(name: str) -> None:
        if name in tables and name not in started:
            started.add(name)
            for used in _names_used(tables[name].recipe):
                place(used)
            ordered[name] = tables[name]

    for name in tables:
        place(name)
    return ordered


def _names_used(recipe: Recipe) -> Iterator[str]:
    parts: list[object] = [recipe.source, recipe.count, recipe.where]
    parts += [
        part for one in recipe.fields if not one.deferred for part in (one.source, one.condition)
    ]
    for part in parts:
        if isinstance(part, Recipe):
            yield from _names_used(part)
        elif isinstance(part, Node):
            yield part.value
        elif isinstance(part, PlacedExpression):
            yield from (name for name, _ in tables_named(part.expression.tree))


def tables_named(tree: nodes.Node) -> Iterator[tuple[str, nodes.Node]]:
    """Each name in an expression that may be a table's, bare or after `tables.`, and its node."""
    for node in walk(tree):
        match node:
            case nodes.Getattr(node=nodes.Name(name="tables"), attr=name) | nodes.Name(name=name):
                yield name, node
            case nodes.Getitem(node=nodes.Name(name="tables"), arg=nodes.Const(value=name)):
                yield name, node
