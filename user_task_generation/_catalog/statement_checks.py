"""Following statements to find unknown tables, names and fields, without running them."""

from collections.abc import Iterable, Mapping

from jinja2 import nodes

from .._core.problems import suggest
from .._files.node import Node
from .expression_checks import ExpressionChecker, check_template
from .shapes import NOTHING, Shape, item_of, merge
from .statement_model import (
    CheckStatement,
    DeleteStatement,
    FaultyStatement,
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

MOST_STATEMENTS = 10_000


class StatementChecker:
    """Checks statements in order, and learns the names that they bind.

    Args:
        names: the shapes of the names at the start: `DataModel.shapes`, and any arguments.
        learning: for a first pass, which adds the fields that statements write to the tables'
            shapes, and reports only those that look misspelt or undeclared.

    Attributes:
        names: those that the next statement can use. A caller with statements of its own, such as
            `pick`, adds to it.
    """

    def __init__(self, names: Mapping[str, Shape | None], *, learning: bool = False) -> None:
        self.names = dict(names)
        self._learning = learning
        self._followed = 0

    def expression(self, placed: PlacedExpression | None) -> Shape | None:
        return placed and self._shape(placed.expression.tree, placed.node)

    def items(self, source: PlacedExpression) -> Shape | None:
        """Checks a statement's `in`, and gives the shape of its items."""
        shape = self.expression(source)
        if shape is not None and shape.kind == "scalar":
            self._error(source.node, "wrong-type", '"in" takes a table, a list or an object')
        return item_of(shape)

    def check_all(self, statements: Iterable[Statement]) -> None:
        for statement in statements:
            self.check(statement)

    def check(self, statement: Statement) -> None:
        self._followed += 1
        match statement:
            case FindStatement():
                self._find(statement)
            case ListStatement():
                outer, item = dict(self.names), self.items(statement.source)
                self.names[statement.each] = item
                self.expression(statement.where)
                given = self.expression(statement.give) if statement.give else item
                self.names = outer | {statement.name: Shape("list", given)}
            case CheckStatement():
                self.expression(statement.test)
                self._refusal(statement.refusal)
            case LetStatement():
                for name, value in statement.values:
                    self.names[name] = self.expression(value)
            case WriteStatement():
                for target, value in statement.writes:
                    write = self._append if statement.appends else self._set
                    write(target, self.expression(value))
            case InsertStatement():
                self._insert(statement)
            case DeleteStatement():
                self.expression(statement.value)
                self.expression(statement.source)
            case IfStatement():
                self.expression(statement.test)
                self._either(statement.then, statement.otherwise)
            case ForStatement():
                self.names.update(unpacked(statement.names, self.items(statement.source)))
                self._either(statement.body, ())
            case RunStatement() if self._followed > MOST_STATEMENTS:
                message = f"with its blocks, an operation has over {MOST_STATEMENTS:,} statements"
                self._error(statement.node, "template-limit", message)
            case RunStatement():
                self.check_all(statement.body)
            case FaultyStatement():
                self.names.update(dict.fromkeys(statement.names))

    def _shape(self, tree: nodes.Node, node: Node) -> Shape | None:
        return ExpressionChecker(self.names, None if self._learning else node).shape(tree)

    def _error(self, node: Node, code: str, message: str, *, key: bool = False) -> None:
        if not self._learning:
            node.error(code, message, key=key)

    def _either(self, one: Iterable[Statement], other: Iterable[Statement]) -> None:
        before = dict(self.names)
        self.check_all(one)
        first, self.names = self.names, before
        self.check_all(other)
        for name, shape in first.items():
            self.names[name] = merge(shape, self.names.get(name, NOTHING))

    def _refusal(self, refusal: RefusalText | None) -> None:
        if refusal and not self._learning:
            check_template(*refusal, self.names)

    def _find(self, statement: FindStatement) -> None:
        source = self.expression(statement.source)
        if statement.key and source is not None and source.kind == "list":
            message = 'the items of a list have no keys; use "where"'
            self._error(statement.key.node, "bad-statement", message, key=True)
        self.expression(statement.key)
        self._refusal(statement.refusal)
        self.names[statement.name] = self.items(statement.source)
        self.expression(statement.where)

    def _set(self, target: PlacedExpression, value: Shape | None) -> None:
        tree = target.expression.tree
        assert isinstance(tree, nodes.Getattr | nodes.Getitem)
        owner = self._shape(tree.node, target.node)
        field = tree.attr if isinstance(tree, nodes.Getattr) else getattr(tree.arg, "value", None)
        if isinstance(tree, nodes.Getitem):
            self._shape(tree.arg, target.node)
        if owner is None:
            return
        if owner.kind == "table":
            message = 'a whole record can\'t be set; set its fields, or use "insert"'
            self._error(target.node, "bad-statement", message, key=True)
        elif owner.kind == "object" and isinstance(field, str):
            if field == owner.key:
                message = f'"{field}" is the key of {owner.table}, and a key can\'t be set'
                self._error(target.node, "bad-statement", message, key=True)
            self._learn_field(owner, field, value, target.node)
        elif isinstance(tree, nodes.Getattr):
            self._shape(tree, target.node)
        elif self._learning and owner.kind == "object":
            owner.is_open = owner.is_open or owner.table is None
        elif self._learning and owner.kind in ("list", "map"):
            owner.item = merge(owner.item, value)

    def _append(self, target: PlacedExpression, value: Shape | None) -> None:
        shape = self.expression(target)
        if shape is not None and shape.kind not in ("list", "nothing"):
            message = '"append" adds to a list in a record; use "set" or "insert" for this'
            self._error(target.node, "bad-statement", message, key=True)
        elif shape is not None and shape.kind == "list" and self._learning:
            shape.item, shape.row = merge(shape.item, value), None

    def _insert(self, statement: InsertStatement) -> None:
        record, name = self.expression(statement.record), statement.table.value
        everything = self.names.get("tables")
        tables = everything.fields if everything else {}
        stored = item_of(tables.get(name))
        if name not in tables:
            message = f'there is no table "{name}"{suggest(name, tables)}'
            self._error(statement.table, "unknown-table", message)
        elif record is not None and record.kind not in ("object", "map"):
            message = "a record is an object, as in {'name': name}"
            self._error(statement.record.node, "wrong-type", message)
        elif stored is not None and self._learning:
            stored.is_open |= record is None or record.is_open or record.kind == "map"
            for field, shape in dict(record.fields if record else {}).items():
                self._learn_field(stored, field, shape, statement.record.node)
        if statement.name:
            self.names[statement.name] = stored

    def _learn_field(self, owner: Shape, field: str, value: Shape | None, node: Node) -> None:
        if not self._learning:
            return
        if owner.declared and field not in owner.declared:
            hint = suggest(field, owner.declared)
            whose = f"the records of {owner.table} have" if owner.table else "this object has"
            declare = f'if it is new, add {{"name": "{field}"}} to its "fields" in the data file'
            if "did you mean" in hint:
                message = f'{whose} no field "{field}"{hint} Or {declare}'
                node.error("unknown-field", message)
            else:
                node.warning("unknown-field", f'{whose} no field "{field}"; {declare}')
        owner.fields[field] = merge(owner.fields.get(field, NOTHING), value)


def unpacked(names: tuple[str, ...], item: Shape | None) -> dict[str, Shape | None]:
    """The shapes of a loop's names, given that of its items."""
    if len(names) == 1:
        return {names[0]: item}
    if item is not None and item.row is not None and len(item.row) == len(names):
        return dict(zip(names, item.row, strict=True))
    return dict.fromkeys(names, item_of(item))
