"""Drawing the records of a start state from the data file's `fields`."""

from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime

from ..._catalog.data_model import DataModel, FieldSpec, Recipe, TableSpec
from ..._catalog.data_tables import key_fault
from ..._catalog.model import ValueSource
from ..._catalog.statement_model import PlacedExpression
from ..._core.seeding import stream
from ..._core.task import Json
from ..._files.node import Node
from ..._templates.context import RenderContext
from ..._templates.expression_values import as_integer, copy_value, hashable
from ..._templates.limits import TemplateError
from ...argument_value_generator._binding import GeneratorFailure
from ...argument_value_generator._builtin import ParameterError
from ...argument_value_generator._context import Context
from .interpreter import AuthorError
from .search import Locals, bind_loop_names, items_of
from .start import IndexedValue, Record, StartTable
from .state import shared_names
from .tables import LiveTable

MOST_DRAWN = 1_000_000
_TRIES = 1_000
_CODE = "impossible-data"


class _GrowingTable(LiveTable):
    """The table that is being drawn. All its records are in `changed`, so no index helps."""

    def indexed(self, name: Hashable, value_of: IndexedValue, value: Json) -> None:
        return None


def draw_records(
    data: DataModel, seed: int, index: int, now: datetime
) -> dict[str, Sequence[Record]]:
    """Raises AuthorError. Each table has its own random stream, so that it shifts no other."""
    tables: dict[str, LiveTable] = {}
    drawers = {name: _Drawer(seed, index, name, now) for name in data.tables}
    for name, spec in data.tables.items():
        growing = tables[name] = _GrowingTable(StartTable(name, spec.key, spec.rows))
        if spec.recipe.is_repeated:
            names = shared_names(data, tables, now)
            for record in drawers[name].objects(spec.recipe, names, set(growing.start.by_key)):
                growing.put(record[spec.key], record)
        tables[name] = LiveTable(StartTable(name, spec.key, growing.records()))
    for name, spec in data.tables.items():
        if any(field.deferred for field in spec.recipe.fields):
            records = drawers[name].with_deferred(spec, shared_names(data, tables, now))
            tables[name] = LiveTable(StartTable(name, spec.key, records))
    return {name: table.records() for name, table in tables.items()}


class _Drawer:
    def __init__(self, seed: int, index: int, table: str, now: datetime) -> None:
        self._random = stream(seed, "start state", index, table)
        self._context = RenderContext(random=self._random, now=now)
        # The values so far of each unique field, by the `id` of its FieldSpec.
        self._used: dict[int, set[Json]] = {}
        self._drawn = 0

    def objects(self, recipe: Recipe, outer: Locals, keys: set[Json]) -> Iterator[Record]:
        """`keys` are those that are taken, and gains the new ones."""
        names, index = dict(outer), 0
        for item in self._loop_items(recipe, names):
            if recipe.source:
                self._bind(recipe, names, item)
            for local_index in range(self._count(recipe, names)):
                counters = {"index": index, "local_index": local_index}
                yield self._object(recipe, names | counters, keys)
                index += 1

    def with_deferred(self, spec: TableSpec, names: Locals) -> Iterator[Record]:
        """The table's records with their deferred fields. A row keeps a value that it has."""
        for stored in names["tables"][spec.name].records():
            record = names["self"] = dict(stored)
            for field in spec.recipe.fields:
                if field.deferred and field.name not in record and self._applies(field, names):
                    record[field.name] = self._value(field, names, None)
            yield record

    def _evaluate(self, placed: PlacedExpression, names: Locals) -> Json:
        try:
            return placed.expression.evaluate(names, self._context)
        except TemplateError as error:
            raise AuthorError(placed.node, str(error), _CODE) from error

    def _loop_items(self, recipe: Recipe, names: Locals) -> Sequence[Json]:
        if recipe.source is None:
            return [None]
        try:
            return items_of(self._evaluate(recipe.source, names))
        except TemplateError as error:
            raise AuthorError(recipe.source.node, str(error), _CODE) from error

    def _bind(self, recipe: Recipe, names: Locals, item: Json) -> None:
        try:
            bind_loop_names(names, recipe.names, item)
        except TemplateError as error:
            raise AuthorError(recipe.node.member("for"), str(error), _CODE) from error

    def _count(self, recipe: Recipe, names: Locals) -> int:
        if isinstance(recipe.count, PlacedExpression):
            try:
                count = as_integer(self._evaluate(recipe.count, names), '"count"')
            except TemplateError as error:
                raise AuthorError(recipe.count.node, str(error), _CODE) from error
        else:
            count = self._random.randint(*recipe.count) if recipe.count else 1
        self._drawn += max(count, 1)
        if self._drawn > MOST_DRAWN:
            message = f"a table draws over {MOST_DRAWN:,} records and objects; make it smaller"
            raise AuthorError(recipe.node, message, _CODE)
        return count

    def _object(self, recipe: Recipe, names: Locals, keys: set[Json]) -> Record:
        if "self" in names:
            names["parent"] = names["self"]
        unique = [field for field in recipe.fields if field.unique]
        for _ in range(_TRIES):
            record = self._fields(recipe, names)
            marks = [(one, hashable(record[one.name])) for one in unique if one.name in record]
            failure = self._failure(recipe, names, marks, keys)
            if failure is None:
                for field, mark in marks:
                    self._used.setdefault(id(field), set()).add(mark)
                if recipe.key and recipe.is_repeated:
                    keys.add(record[recipe.key])
                dropped = {field.name for field in recipe.fields if field.temporary}
                return {name: value for name, value in record.items() if name not in dropped}
        assert failure is not None
        node, fault = failure
        message = f"in {_TRIES:,} tries, {fault}; widen the values, or lower the count"
        raise AuthorError(node, message, _CODE)

    def _failure(
        self, recipe: Recipe, names: Locals, marks: list[tuple[FieldSpec, Json]], keys: set[Json]
    ) -> tuple[Node, str] | None:
        """Why the object in `self` has to be drawn again."""
        if recipe.key and recipe.is_repeated:
            if fault := key_fault(names["self"], recipe.key):
                raise AuthorError(recipe.node.member("key"), f"a drawn record: {fault}", _CODE)
            if names["self"][recipe.key] in keys:
                return recipe.node.member("key"), f'no "{recipe.key}" was new'
        for field, mark in marks:
            if mark in self._used.get(id(field), ()):
                return field.node, f'no "{field.name}" was new'
        if recipe.where and not self._evaluate(recipe.where, names):
            return recipe.where.node, "this never held"
        return None

    def _fields(self, recipe: Recipe, names: Locals) -> Record:
        context = Context(random=self._random, now=self._context.now)
        record = names["self"] = context.values
        for field in recipe.fields:
            if field.source is not None and not field.deferred and self._applies(field, names):
                record[field.name] = self._value(field, names, context)
        return record

    def _applies(self, field: FieldSpec, names: Locals) -> bool:
        return field.condition is None or bool(self._evaluate(field.condition, names))

    def _value(self, field: FieldSpec, names: Locals, context: Context | None) -> Json:
        source = field.source
        if isinstance(source, PlacedExpression):
            value = self._evaluate(source, names)
            try:
                return value if field.temporary else copy_value(value, self._context)
            except TemplateError as error:
                raise AuthorError(source.node, str(error), _CODE) from error
        if isinstance(source, Recipe):
            if not source.is_repeated:
                return self._object(source, dict(names), set())
            objects = list(self.objects(source, names, set()))
            return {str(one[source.key]): one for one in objects} if source.key else objects
        if isinstance(source, Node):
            table = names["tables"][source.value]
            if not table.records():
                raise AuthorError(source, f"{source.value} has no record to refer to", _CODE)
            return self._random.choice(table.records())[table.start.key]
        assert source is not None and context is not None
        return _generate(source, context)


def _generate(source: ValueSource, context: Context) -> Json:
    assert source.binding is not None
    try:
        if source.binding.draw:
            return source.binding.draw(context)
        parameters = {
            name: text.evaluate([context.values[one.argument] for one in text.references])
            for name, text in source.varying.items()
        }
        return source.binding.with_parameters(parameters)(context)
    except KeyError as error:
        raise AuthorError(source.node, f"the field {error} has no value here", _CODE) from error
    except (ParameterError, GeneratorFailure, TemplateError) as error:
        raise AuthorError(source.node, str(error), _CODE) from error
