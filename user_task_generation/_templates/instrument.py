"""One pass over a parsed template: refuse what is not allowed, and weave in limits and marks."""

from jinja2 import nodes
from jinja2.tests import TESTS

from .._core.problems import suggest
from .item_fields import item_field
from .limits import MAX_NESTING, TemplateError, too_much
from .sandbox import FILTER_NAMES
from .stated import ITEM, KEEPS_THE_VALUE, SHOWS_A_PART, TRUTH, WHOLE

_GROWING = (nodes.Filter, nodes.Call, nodes.Concat, nodes.List, nodes.Tuple, nodes.Dict)


def variable_of(node: nodes.Node) -> str | None:
    """The name in `name`, `self.name` or `self["name"]`."""
    if isinstance(node, nodes.Name):
        return node.name
    key = _key_of(node)
    owner = getattr(node, "node", None)
    return key if isinstance(owner, nodes.Name) and owner.name == "self" else None


def _key_of(node: nodes.Node) -> str | None:
    if isinstance(node, nodes.Getattr):
        return node.attr
    if isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const):
        return str(node.arg.value)
    return None


def _woven(name: str, node: nodes.Expr, *constants: str) -> nodes.Expr:
    arguments = [nodes.Const(constant) for constant in constants]
    return nodes.Filter(node, name, arguments, [], None, None)


class Instrumenter:
    """Rewrites the tree in place, and learns its variables on the way."""

    def __init__(self, tree: nodes.Template) -> None:
        self.variables: set[str] = set()
        # Variables that the template tests for, and so can do without.
        self.guarded: set[str] = set()
        # For each variable, the names that a plain `if` tests around every use of it.
        self.only_if: dict[str, frozenset[str]] = {}
        self._tested: frozenset[str] = frozenset()
        self.marks: set[tuple[str, str]] = set()
        # Each name that the template binds, and the mark that printing it leaves, if any.
        self._locals: dict[str, tuple[str, str] | None] = {}
        self._statements(tree.body, 0)

    def _statements(self, body: list[nodes.Node], depth: int) -> None:
        for node in body:
            if isinstance(node, nodes.Output):
                node.nodes = [self._printed(child, depth) for child in node.nodes]
            elif isinstance(node, nodes.If):
                self._if(node, depth + 1)
            elif isinstance(node, nodes.For) and not node.recursive:
                self._loop(node, depth + 1)
            elif isinstance(node, nodes.Assign):
                mark = self._mark_of(node.node)
                node.node = self._expression(node.node, None, depth + 1)
                self._bind(node.target, mark)
            else:
                raise TemplateError(
                    "only the tags if, for and set (with =) can be used here", "template-syntax"
                )

    def _if(self, node: nodes.If, depth: int) -> None:
        outer, tested = self._tested, variable_of(node.test)
        node.test = self._condition(node.test, depth)
        if tested is not None and tested not in self._locals:
            self._tested = outer | {tested}
        self._statements(node.body, depth)
        self._tested = outer
        self._statements([*node.elif_, *node.else_], depth)

    def _loop(self, node: nodes.For, depth: int) -> None:
        outer = dict(self._locals)
        mark = self._mark_of(node.iter)
        node.iter = _woven("$turn", self._expression(node.iter, None, depth))
        self._bind(node.target, (mark[0], ITEM) if mark and mark[1] == WHOLE else None)
        self._locals["loop"] = None
        if node.test:
            node.test = self._expression(node.test, None, depth)
        self._statements(node.body, depth)
        self._locals = outer
        self._statements(node.else_, depth)

    def _bind(self, target: nodes.Node, mark: tuple[str, str] | None) -> None:
        if isinstance(target, nodes.Name):
            self._locals[target.name] = mark
        else:
            self._locals.update({name.name: None for name in target.find_all(nodes.Name)})

    def _mark_of(self, node: nodes.Node) -> tuple[str, str] | None:
        if isinstance(node, nodes.Name) and node.name in self._locals:
            return self._locals[node.name]
        name = variable_of(node)
        return None if name is None else (name, WHOLE)

    def _printed(self, node: nodes.Expr, depth: int) -> nodes.Expr:
        if isinstance(node, nodes.TemplateData):
            return node
        return _woven("$word", self._expression(node, WHOLE, depth + 1))

    def _condition(self, node: nodes.Node, depth: int) -> nodes.Expr:
        """A branch gives a value that it compares, and a boolean that it tests."""
        _check_depth(depth)
        if isinstance(node, nodes.And | nodes.Or):
            node.left = self._condition(node.left, depth + 1)
            node.right = self._condition(node.right, depth + 1)
        elif isinstance(node, nodes.Not):
            node.node = self._condition(node.node, depth + 1)
        elif isinstance(node, nodes.Compare):
            node.expr = self._expression(node.expr, WHOLE, depth + 1)
            for operand in node.ops:
                operand.expr = self._expression(operand.expr, WHOLE, depth + 1)
        else:
            return self._expression(node, TRUTH, depth + 1)
        return node

    def _expression(self, node: nodes.Node, part: str | None, depth: int) -> nodes.Expr:
        """`part` is what the reader learns of this node's value; None for nothing."""
        _check_depth(depth)
        assert isinstance(node, nodes.Expr)
        if (name := variable_of(node)) is not None:
            return self._variable(node, name, part)
        if isinstance(node, nodes.Filter | nodes.Test):
            self._check_name(node)
        if part is not None and isinstance(node, nodes.CondExpr):
            return nodes.CondExpr(
                self._condition(node.test, depth + 1),
                self._expression(node.expr1, part, depth + 1),
                self._expression(node.expr2 or nodes.Const(""), part, depth + 1),
            )
        if part == WHOLE and (options := _worded_options(node)):
            return self._one_of(options, depth + 1)
        self._children(node, _shown_parts(node, part), depth + 1)
        if isinstance(node, nodes.Concat):
            node.nodes = [_woven("$word", child) for child in node.nodes]
        return _woven("$bounded", node) if isinstance(node, _GROWING) else node

    def _children(self, node: nodes.Node, parts: dict[str, str], depth: int) -> None:
        def rewritten(child: object, part: str | None) -> object:
            if isinstance(child, list):
                return [rewritten(item, part) for item in child]
            if isinstance(child, nodes.Expr):
                return self._expression(child, part, depth)
            if isinstance(child, nodes.Node):
                self._children(child, {}, depth)
            return child

        for field, child in node.iter_fields():
            if not (isinstance(node, nodes.Call) and child == nodes.Name("range", "load")):
                setattr(node, field, rewritten(child, parts.get(field)))

    def _one_of(self, options: list[nodes.Expr], depth: int) -> nodes.Expr:
        """A choice that evaluates only the chosen wording, so that only its marks are left."""
        first = self._expression(options[0], WHOLE, depth)
        if len(options) == 1:
            return first
        chance = _woven("$chance", nodes.Const(len(options)))
        return nodes.CondExpr(chance, first, self._one_of(options[1:], depth + 1))

    def _variable(self, node: nodes.Expr, name: str, part: str | None) -> nodes.Expr:
        mark = self._mark_of(node)
        if not (isinstance(node, nodes.Name) and name in self._locals):
            self.variables.add(name)
            self.only_if[name] = self.only_if.get(name, self._tested) & self._tested
            node = _woven("$value", nodes.Const(name))
        if mark and mark[1] == ITEM and part:
            mark = (mark[0], item_field(part[1:])) if part.startswith(".") else None
        if mark is None or part is None:
            return node
        mark = (mark[0], mark[1] or part)
        self.marks.add(mark)
        return _woven("$mark", node, *mark)

    def _check_name(self, node: nodes.Filter | nodes.Test) -> None:
        is_filter = isinstance(node, nodes.Filter)
        known = FILTER_NAMES if is_filter else list(TESTS)
        if node.name == "gives" and not (node.args and all(map(variable_of, node.args))):
            message = 'gives takes arguments\' names without quotes, as in "noon" | gives(time)'
            raise TemplateError(message, "template-syntax")
        if node.name not in known:
            message = f'there is no {"filter" if is_filter else "test"} "{node.name}"'
            raise TemplateError(message + suggest(node.name, known), "unknown-filter")
        tested = node.node and variable_of(node.node)
        if tested and node.name in ("d", "default", "defined", "undefined"):
            self.guarded.add(tested)


def _check_depth(depth: int) -> None:
    if depth > MAX_NESTING:
        raise too_much(f"it nests over {MAX_NESTING} levels deep")


def _worded_options(node: nodes.Node) -> list[nodes.Expr]:
    """The options of `[...] | choose`, if they hold variables."""
    if isinstance(node, nodes.Filter) and node.name in ("choose", "random"):
        options = node.node
        if isinstance(options, nodes.List) and options.find(nodes.Name):
            return options.items
    return []


def _shown_parts(node: nodes.Expr, part: str | None) -> dict[str, str]:
    """What the reader learns of each field of a node, given what they learn of the node."""
    if isinstance(node, nodes.Filter) and node.name == "gives":
        return {"args": WHOLE} if part is None else {"args": WHOLE, "node": part}
    if part != WHOLE:
        return {}
    if isinstance(node, nodes.Concat):
        return {"nodes": WHOLE}
    if isinstance(node, nodes.List):
        return {"items": WHOLE}
    if (key := _key_of(node)) is not None:
        return {"node": f".{key}"}
    if isinstance(node, nodes.Getitem) and not isinstance(node.arg, nodes.Slice):
        return {"arg": WHOLE}
    if isinstance(node, nodes.Filter):
        shown = filter_shows(node)
        arguments = {"args": WHOLE} if node.name == "plural" else {}
        return {} if shown is None else {"node": shown, **arguments}
    return {}


def filter_shows(node: nodes.Filter) -> str | None:
    """The part of its input that a filter's output shows."""
    if node.name == "decimals":
        places = [*node.args, *(keyword.value for keyword in node.kwargs), nodes.Const(2)][0]
        return f"decimals {places.value}" if isinstance(places, nodes.Const) else None
    if node.name in SHOWS_A_PART:
        return node.name
    return WHOLE if node.name in KEEPS_THE_VALUE else None
