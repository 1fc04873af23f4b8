"""Statements, compiled once to closures. Each closure takes the names, then the context.

`find`, `list`, `check` and `let` work on any dict of names. Those that write need a Transaction.
"""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from jinja2 import nodes

from ..._catalog.statement_model import (
    CheckStatement,
    DeleteStatement,
    FindStatement,
    ForStatement,
    IfStatement,
    InsertStatement,
    LetStatement,
    ListStatement,
    PlacedExpression,
    RefusalText,
    RunStatement,
    Statement,
    WriteStatement,
)
from ..._core.problems import TaskgenError
from ..._core.task import Json
from ..._files.node import Node
from ..._templates.context import RenderContext
from ..._templates.expression import EVALUATION_FAULTS, as_template_error
from ..._templates.expression_compiler import Closure, compile_node
from ..._templates.expression_values import (
    ABSENT,
    RecordTable,
    describe,
    measured,
    member_of,
    wrong_type,
)
from ..._templates.limits import TemplateError
from ..._templates.spelling import spelling
from .search import Locals, Search, bind_loop_names, count_steps, items_of
from .tables import LiveTable
from .transaction import Transaction

Runner: TypeAlias = Callable[[Locals, RenderContext], None]


class StatementRefusal(Exception):
    """A `check` or a `find` failed. The message is its `else`, or empty if it has none."""


class AuthorError(TemplateError):
    """An expression failed or an invariant broke. `node` is its place in the app's files."""

    def __init__(self, node: Node, message: str, code: str = "behavior-failed") -> None:
        super().__init__(message, code)
        self.node = node

    def with_place(self) -> str:
        return f"{self.node.document.place(self.node.at)}: {self}"


def at_place(node: Node, run: Callable[[Json, RenderContext], Json]) -> Closure:
    """`run`, with any fault in it turned into an AuthorError at `node`."""

    def placed(names: Json, context: RenderContext) -> Json:
        try:
            return run(names, context)
        except AuthorError:
            raise
        except (TemplateError, *EVALUATION_FAULTS) as error:
            raise AuthorError(node, str(as_template_error(error))) from error

    return placed


def compile_expression(placed: PlacedExpression) -> Closure:
    """A closure that raises only AuthorError."""
    return at_place(placed.node, placed.expression.run)


class StatementCompiler:
    """What it makes raises StatementRefusal or AuthorError. A block is compiled once."""

    def __init__(self) -> None:
        self._blocks: dict[int, Runner] = {}

    def compile_all(self, statements: Iterable[Statement]) -> Runner:
        runners = [self.compile(statement) for statement in statements]

        def run(names: Locals, context: RenderContext) -> None:
            context.turns += len(runners)
            for runner in runners:
                runner(names, context)

        return run

    def compile(self, statement: Statement) -> Runner:
        match statement:
            case FindStatement():
                return _find(statement)
            case ListStatement():
                return _list(statement)
            case CheckStatement():
                return _check(statement)
            case LetStatement():
                return _let(statement)
            case WriteStatement():
                return _write(statement)
            case InsertStatement():
                return _insert(statement)
            case DeleteStatement():
                return _delete(statement)
            case IfStatement():
                test = compile_expression(statement.test)
                then, otherwise = map(self.compile_all, (statement.then, statement.otherwise))
                return lambda names, context: (then if test(names, context) else otherwise)(
                    names, context
                )
            case ForStatement():
                return _for(statement, self.compile_all(statement.body))
            case RunStatement():
                if id(statement.body) not in self._blocks:
                    self._blocks[id(statement.body)] = self.compile_all(statement.body)
                return self._blocks[id(statement.body)]
        raise TaskgenError("the stored app has a statement that this taskgen can't run; upgrade it")


def _refusal(refusal: RefusalText | None, names: Locals, context: RenderContext) -> Exception:
    if refusal is None:
        return StatementRefusal("")
    values = names.all_names() if isinstance(names, Transaction) else names
    try:
        own = RenderContext(now=context.now)
        return StatementRefusal(refusal.template.render(values, own))
    except TemplateError as error:
        return AuthorError(refusal.node, str(error))


def _find(statement: FindStatement) -> Runner:
    name, source, key, where = statement.name, statement.source, statement.key, statement.where
    if key is None:
        search = Search(name, source.expression, where and where.expression)
        look = at_place((where or source).node, search.first)
    else:

        def by_key(names: Locals, context: RenderContext) -> Json:
            whole = source.expression.run(names, context)
            if not isinstance(whole, dict | RecordTable):
                raise wrong_type('"find" with "key"', "a table or an object", whole)
            return member_of(whole, key.expression.run(names, context))

        look = at_place(key.node, by_key)
    fits = compile_expression(where) if key and where else None

    def find(names: Locals, context: RenderContext) -> None:
        found = look(names, context)
        if found is not ABSENT and fits:
            everything = names.all_names() if isinstance(names, Transaction) else names
            found = found if fits({**everything, name: found}, context) else ABSENT
        if found is ABSENT:
            raise _refusal(statement.refusal, names, context)
        names[name] = found

    return find


def _list(statement: ListStatement) -> Runner:
    name, source, where = statement.name, statement.source, statement.where
    search = Search(statement.each, source.expression, where and where.expression)
    give = compile_expression(statement.give) if statement.give else None

    def collect(names: Locals, context: RenderContext) -> None:
        names[name] = search.all(names, context, give)

    return at_place((where or source).node, collect)


def _check(statement: CheckStatement) -> Runner:
    test = compile_expression(statement.test)

    def check(names: Locals, context: RenderContext) -> None:
        if not test(names, context):
            raise _refusal(statement.refusal, names, context)

    return check


def _let(statement: LetStatement) -> Runner:
    values = [(name, compile_expression(value)) for name, value in statement.values]

    def let(names: Locals, context: RenderContext) -> None:
        for name, value in values:
            names[name] = value(names, context)

    return let


def _for(statement: ForStatement, body: Runner) -> Runner:
    source = statement.source.expression.run

    def loop(names: Locals, context: RenderContext) -> None:
        for item in list(items_of(source(names, context))):
            count_steps(context, 1)
            current = names.current(item) if isinstance(names, Transaction) else item
            bind_loop_names(names, statement.names, current)
            body(names, context)

    return at_place(statement.source.node, loop)


def _owner_and_field(tree: nodes.Node) -> tuple[Closure, Closure] | None:
    """For `a.b` or `a[b]`: what gives a, and what gives b."""
    if isinstance(tree, nodes.Getattr):
        return compile_node(tree.node), compile_node(nodes.Const(tree.attr))
    if isinstance(tree, nodes.Getitem) and not isinstance(tree.arg, nodes.Slice):
        return compile_node(tree.node), compile_node(tree.arg)
    return None


def _write(statement: WriteStatement) -> Runner:
    compile_one = _append if statement.appends else _set
    writes = [
        at_place(target.node, compile_one(target, value.expression.run))
        for target, value in statement.writes
    ]

    def write(names: Locals, context: RenderContext) -> None:
        for one in writes:
            one(names, context)

    return write


def _set(target: PlacedExpression, value: Closure) -> Callable[[Transaction, RenderContext], None]:
    tree = target.expression.tree
    parts = _owner_and_field(tree)
    assert parts and isinstance(tree, nodes.Getattr | nodes.Getitem)
    (owner, field), written = parts, spelling(tree.node)
    return lambda call, context: call.assign(
        owner(call, context), field(call, context), value(call, context), written
    )


def _append(
    target: PlacedExpression, value: Closure
) -> Callable[[Transaction, RenderContext], None]:
    items, written = target.expression.run, spelling(target.expression.tree)
    return lambda call, context: call.append(items(call, context), value(call, context), written)


def _insert(statement: InsertStatement) -> Runner:
    value, table, name = statement.record.expression.run, statement.table.value, statement.name

    def insert(call: Transaction, context: RenderContext) -> None:
        record = call.insert(call.tables[table], value(call, context))
        if name:
            call[name] = record

    return at_place(statement.record.node, insert)


def _delete(statement: DeleteStatement) -> Runner:
    value, source = statement.value.expression, statement.source.expression
    parts, written = _owner_and_field(value.tree), spelling(source.tree)

    def delete(call: Transaction, context: RenderContext) -> None:
        whole, doomed = source.run(call, context), value.run(call, context)
        if isinstance(whole, LiveTable):
            call.delete(whole, doomed)
        elif not isinstance(whole, list | dict):
            raise wrong_type('"from"', "a table, a list or an object", whole)
        elif parts and parts[0](call, context) is whole:
            # Another member may have an equal value.
            call.remove(whole, parts[1](call, context), written)
        else:
            context.spend(len(whole))
            call.remove(whole, _place_of(measured(context, doomed), whole, written), written)

    return at_place(statement.value.node, delete)


def _place_of(value: Json, whole: Json, written: str) -> Json:
    """The key or index of that very list or object, or else of the first equal value."""
    members = list(whole.items() if isinstance(whole, dict) else enumerate(whole))
    same = [at for at, item in members if item is value and isinstance(item, list | dict)]
    for at in same or (at for at, item in members if item == value):
        return at
    hint = f"; to delete by name, write {written}[name]" if isinstance(whole, dict) else ""
    raise TemplateError(f"{describe(value)} is not among the values of {written}{hint}")
