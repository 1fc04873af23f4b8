"""Parsing statements and their expressions. `statement_checks` then checks their names."""

import json
from collections.abc import Iterable

from jinja2 import nodes

from .._core.problems import suggest
from .._files.node import Node
from .._files.schema_check import members
from .._templates.expression import Expression
from .._templates.limits import MAX_NESTING, TemplateError
from .._templates.template import Template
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
    Statements,
    WriteStatement,
)

# For each statement, the other keys that it needs, and those that it may have.
STATEMENT_KEYS = {
    "find": (("in", "else"), ("key", "where")),
    "list": (("each", "in"), ("where", "give")),
    "check": (("else",), ()),
    "let": ((), ()),
    "set": ((), ()),
    "append": ((), ()),
    "insert": (("into",), ("as",)),
    "delete": (("from",), ()),
    "if": (("then",), ("else",)),
    "for": (("in", "do"), ()),
    "run": ((), ()),
}
_ALL_KEYS = {key for keys in STATEMENT_KEYS.values() for key in (*keys[0], *keys[1])}
_RESERVED = frozenset(
    "and else false False if in is none None not now or self tables today true True".split()
)


class _Reported(Exception):
    """A part of the statement has a fault, which has been recorded."""


def read_expression(
    node: Node, *, may_draw: bool = False, self_is_record: bool = False
) -> PlacedExpression | None:
    """None once its fault is reported. A bare number, boolean or null stands for itself."""
    value = node.value
    source = value if isinstance(value, str) else "none" if value is None else json.dumps(value)
    try:
        expression = Expression(source, may_draw=may_draw, self_is_record=self_is_record)
    except TemplateError as error:
        node.error(error.code, str(error))
        return None
    return PlacedExpression(expression, node)


def check_name(name: str, node: Node, *, key: bool = False) -> bool:
    """Whether an expression could spell the name. Reports it if not."""
    if name in _RESERVED:
        node.error("bad-name", f'"{name}" has a meaning in expressions; choose another', key=key)
    elif not name.isidentifier():
        message = f'"{name}" can\'t be a name; use letters, digits and _, with a letter first'
        node.error("bad-name", message, key=key)
    return name.isidentifier() and name not in _RESERVED


def loop_names(node: Node) -> tuple[str, ...]:
    """The names in "item" or "old, new"."""
    names = tuple(name.strip() for name in node.value.split(","))
    for name in names:
        check_name(name, node)
    return names


class StatementReader:
    """Reads the statements of one app.

    Args:
        blocks: the data file's `blocks`, by name.
        needs_else: False where a failed `check` or `find` is told to nobody, as in a scenario.
    """

    def __init__(self, blocks: dict[str, Node] | None = None, *, needs_else: bool = True) -> None:
        self._blocks = blocks or {}
        self._needs_else = needs_else
        self._bodies: dict[str, Statements] = {}
        self._running: list[str] = []
        self._depth = 0
        for name in self._blocks:
            self._block(name)

    def read_all(self, listed: Node | None) -> Statements:
        if listed is None:
            return ()
        if not isinstance(listed.value, list):
            listed.error("wrong-type", f'"{listed.key}" must be a list of statements here')
            return (FaultyStatement(()),)
        if self._depth >= MAX_NESTING:
            listed.error("template-limit", f"statements nest over {MAX_NESTING} levels deep")
            return (FaultyStatement(()),)
        self._depth += 1
        statements = tuple(map(self.read, listed.children()))
        self._depth -= 1
        return statements

    def read(self, node: Node) -> Statement:
        try:
            return self._statement(self._kind(node), node)
        except _Reported:
            return FaultyStatement(_names_bound_by(node))

    def _kind(self, node: Node) -> str:
        keys = members(node.value)
        kinds = [key for key in keys if key in STATEMENT_KEYS]
        if len(kinds) > 1:
            message = f'"{kinds[0]}" and "{kinds[1]}" are two statements; give each its own {{...}}'
            node.member(kinds[1]).error("bad-statement", message, key=True)
            raise _Reported
        if not kinds:
            first = next((key for key in keys if key not in _ALL_KEYS), "")
            node.error("bad-statement", f"this is no statement{suggest(first, STATEMENT_KEYS)}")
            raise _Reported
        [kind] = kinds
        needed, allowed = STATEMENT_KEYS[kind]
        for key in keys:
            # A misspelt "where" that was only ignored would select every record.
            if key not in (kind, *needed, *allowed):
                message = f'"{kind}" takes no "{key}"{suggest(key, [*needed, *allowed])}'
                node.member(key).error("bad-statement", message, key=True)
        for key in needed:
            if key not in keys and (key != "else" or self._needs_else):
                node.error("missing-key", f'"{kind}" needs "{key}"; add it')
        if any(map(node.is_faulty, keys)):
            raise _Reported
        return kind

    def _statement(self, kind: str, node: Node) -> Statement:
        match kind:
            case "find":
                if "key" not in node.value and "where" not in node.value:
                    node.error("missing-key", '"find" needs "key" or "where"; add one')
                source, key, where = _expressions(node, "in", "key", "where")
                return FindStatement(_name(node, kind), _given(source), key, where, _refusal(node))
            case "list":
                source, where, give = _expressions(node, "in", "where", "give")
                name, each = _name(node, kind), _name(node, "each")
                return ListStatement(name, each, _given(source), where, give)
            case "check":
                refusal = _refusal(node)
                return CheckStatement(_given(*_expressions(node, kind)), refusal)
            case "let":
                entries = _entries(node, kind)
                for entry in entries:
                    check_name(entry.key, entry, key=True)
                values = _all_given(map(read_expression, entries))
                return LetStatement(tuple(zip((one.key for one in entries), values, strict=True)))
            case "set" | "append":
                entries = _entries(node, kind)
                targets = [_target(entry, kind) for entry in entries]
                values = _all_given(map(read_expression, entries))
                writes = tuple(zip(_all_given(targets), values, strict=True))
                return WriteStatement(kind == "append", writes)
            case "insert":
                record, table = _given(*_expressions(node, kind)), node.child("into")
                if table is None:
                    raise _Reported
                named = _name(node, "as") if "as" in node.value else None
                return InsertStatement(record, table, named)
            case "delete":
                return DeleteStatement(*_all_given(_expressions(node, kind, "from")))
            case "if":
                then, otherwise = (self.read_all(node.child(key)) for key in ("then", "else"))
                return IfStatement(_given(*_expressions(node, kind)), then, otherwise)
            case "for":
                names, body = loop_names(node.member(kind)), self.read_all(node.child("do"))
                return ForStatement(names, _given(*_expressions(node, "in")), body)
        return self._run(node.member("run"))

    def _run(self, node: Node) -> RunStatement:
        name = node.value
        if name not in self._blocks:
            hint = suggest(name, self._blocks) or '; add it to "blocks" in the data file'
            node.error("unknown-block", f'there is no block "{name}"{hint}')
            raise _Reported
        if name in self._running:
            route = " runs ".join([*self._running[self._running.index(name) :], name])
            node.error("recursive-block", f'a block runs itself ({route}); use "for" to repeat')
            raise _Reported
        return RunStatement(self._block(name), node)

    def _block(self, name: str) -> Statements:
        if name not in self._bodies:
            self._running.append(name)
            self._bodies[name] = self.read_all(self._blocks[name])
            self._running.pop()
        return self._bodies[name]


def _expressions(node: Node, *keys: str) -> list[PlacedExpression | None]:
    """Each key's expression, or None where the key is absent."""
    read = {key: read_expression(node.member(key)) for key in keys if key in node.value}
    _all_given(read.values())
    return [read.get(key) for key in keys]


def _given(placed: PlacedExpression | None) -> PlacedExpression:
    if placed is None:
        raise _Reported
    return placed


def _all_given(placed: Iterable[PlacedExpression | None]) -> list[PlacedExpression]:
    return [_given(one) for one in list(placed)]


def _entries(node: Node, key: str) -> list[Node]:
    entries = node.each(key)
    if len(entries) < len(members(node.value[key])):
        raise _Reported
    return entries


def _name(node: Node, key: str) -> str:
    named = node.child(key)
    if named is None or not check_name(named.value, named):
        raise _Reported
    return str(named.value)


def _refusal(node: Node) -> RefusalText | None:
    text = node.child("else")
    if text is None:
        return None
    try:
        if not isinstance(text.value, str):
            raise TemplateError('this "else" is the refusal, as text in quotes', "wrong-type")
        return RefusalText(Template(text.value), text)
    except TemplateError as error:
        text.error(error.code, str(error))
        return None


def _target(entry: Node, kind: str) -> PlacedExpression | None:
    target = read_expression(entry._replace(value=entry.key))
    if target is None:
        return None
    tree = target.expression.tree
    is_item = isinstance(tree, nodes.Getitem) and not isinstance(tree.arg, nodes.Slice)
    if is_item or isinstance(tree, nodes.Getattr) or (kind == "append" and target.expression.lone):
        return PlacedExpression(target.expression, entry)
    message = f'"{kind}" changes a field of a record, such as "loan.due"; "let" names a value'
    entry.error("bad-statement", message, key=True)
    return None


def _names_bound_by(node: Node) -> tuple[str, ...]:
    """The names that a faulty statement would bind, so that their later uses aren't reported."""
    names: list[str] = []
    pending = [node.value]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            for key, member in value.items():
                if key in ("then", "else", "do"):
                    pending.append(member)
                elif isinstance(member, dict):
                    names += member
                elif isinstance(member, str) and (key == "as" or key not in _ALL_KEYS):
                    names += [name.strip() for name in member.split(",")]
    return tuple(filter(str.isidentifier, names))
