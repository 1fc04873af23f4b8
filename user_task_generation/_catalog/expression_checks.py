"""Finding an expression's unknown names and fields without running it."""

from collections.abc import Mapping

from jinja2 import nodes

from .._core.problems import suggest
from .._files.node import Node
from .._templates.expression_filters import DEFAULT_FILTERS, ONE_ITEM_FILTERS
from .._templates.expression_operators import PRESENCE_TESTS
from .._templates.filters import PURE_FILTERS
from .._templates.instrument import variable_of
from .._templates.placeholders import to_jinja
from .._templates.sandbox import environment
from .._templates.spelling import spelling
from .._templates.template import Template
from .._templates.time_filters import TIME_FILTERS
from .shapes import NOTHING, SCALAR, Shape, item_of, merge, merge_all, row_shape
from .statement_model import PlacedExpression

_KEEP_ITEMS = "list reject rejectattr sample select selectattr sort unique values".split()
_GIVE_SCALARS = frozenset([*PURE_FILTERS, *TIME_FILTERS, "count", "join", "length", "round"])


class ExpressionChecker:
    """Reports at `node` what one expression or template gets wrong, and infers its shape.

    Args:
        names: the shape of each name that it may use; None where only the name is known.
        node: where to report. With None, it only infers.
    """

    def __init__(self, names: Mapping[str, Shape | None], node: Node | None) -> None:
        self._names, self._node = names, node

    def shape(self, tree: nodes.Node, may_be_absent: bool = False) -> Shape | None:
        match tree:
            case nodes.Const():
                return NOTHING if tree.value is None else SCALAR
            case nodes.Name():
                return self._name(tree.name)
            case nodes.Getattr():
                owner = self.shape(tree.node, may_be_absent)
                return self._field(owner, tree.attr, spelling(tree.node), may_be_absent)
            case nodes.Getitem():
                return self._item(tree, may_be_absent)
            case nodes.List() | nodes.Tuple():
                return row_shape([self.shape(item) for item in tree.items])
            case nodes.Dict():
                return self._object(tree)
            case nodes.CondExpr(expr2=nodes.Node() as otherwise):
                self.shape(tree.test)
                return merge(self.shape(tree.expr1), self.shape(otherwise))
            case nodes.And() | nodes.Or() | nodes.Add():
                return merge(self.shape(tree.left), self.shape(tree.right))
            case nodes.Filter(node=nodes.Node() as source):
                return self._filter(tree, self.shape(source, tree.name in DEFAULT_FILTERS))
            case nodes.Test() if tree.name in PRESENCE_TESTS:
                self.shape(tree.node, may_be_absent=True)
                return SCALAR
        skipped = ("node",) if isinstance(tree, nodes.Call) else None
        for child in tree.iter_child_nodes(exclude=skipped):
            self.shape(child)
        return SCALAR if isinstance(tree, nodes.Compare | nodes.Concat | nodes.Not) else None

    def _report(self, code: str, message: str, *, surely: bool = True) -> None:
        if self._node is not None:
            (self._node.error if surely else self._node.warning)(code, message)

    def _name(self, name: str) -> Shape | None:
        # References to steps are the composition reader's to check.
        if name not in self._names and "." not in name:
            hint = suggest(name, self._names)
            if "did you mean" not in hint:
                hint = "; write none" if name == "null" else f"{hint}; or for text, write '{name}'"
            self._report("unknown-variable", f'there is no table or name "{name}" here{hint}')
        return self._names.get(name)

    def _field(
        self, owner: Shape | None, name: str, written: str, may_be_absent: bool = False
    ) -> Shape | None:
        if owner is None or owner is NOTHING:
            return None
        if owner.kind == "map":
            return owner.item
        if owner.kind != "object":
            if not may_be_absent:
                mend = f"; write | map(attribute='{name}') for that of each item"
                what = "a plain value" if owner.kind == "scalar" else f"a {owner.kind}"
                message = f'{written} is {what}, which has no field "{name}"'
                self._report("unknown-field", message + (mend if owner.item else ""))
            return None
        if name not in owner.fields and owner.fields and not owner.is_open:
            hint = suggest(name, owner.fields)
            whose = f"the records of {owner.table} have" if owner.table else f"{written} has"
            surely = not may_be_absent or "did you mean" in hint
            self._report("unknown-field", f'{whose} no field "{name}"{hint}', surely=surely)
        return owner.fields.get(name)

    def _item(self, tree: nodes.Getitem, may_be_absent: bool) -> Shape | None:
        owner = self.shape(tree.node, may_be_absent)
        self.shape(tree.arg)
        key = tree.arg.value if isinstance(tree.arg, nodes.Const) else None
        if owner is None or owner is SCALAR:
            return owner
        if isinstance(tree.arg, nodes.Slice):
            return Shape("list", owner.item)
        if isinstance(key, str) and owner.kind == "object":
            return self._field(owner, key, spelling(tree.node), may_be_absent)
        if isinstance(key, int) and owner.row and key < len(owner.row):
            return owner.row[key]
        return item_of(owner)

    def _object(self, tree: nodes.Dict) -> Shape:
        shape = Shape("object")
        for pair in tree.items:
            self.shape(pair.key)
            value = self.shape(pair.value)
            if isinstance(pair.key, nodes.Const):
                shape.fields[str(pair.key.value)] = value
            else:
                shape.is_open = True
        return shape

    def _filter(self, tree: nodes.Filter, source: Shape | None) -> Shape | None:
        name, item = tree.name, item_of(source)
        arguments = [self.shape(argument) for argument in tree.args]
        for keyword in tree.kwargs:
            self.shape(keyword.value)
        attribute = self._attribute(tree, item)
        if name in DEFAULT_FILTERS:
            return merge(source, arguments[0] if arguments else None)
        if name in _KEEP_ITEMS or (name == "reverse" and source and source.kind == "list"):
            return Shape("list", item)
        if name in ONE_ITEM_FILTERS or name in ("choose", "random"):
            return item
        if name == "map":
            return Shape("list", attribute if len(tree.kwargs) == 1 else None)
        if name == "zip":
            return Shape("list", row_shape([item, *map(item_of, arguments)]))
        if name in ("items", "dictsort"):
            return Shape("list", row_shape([SCALAR, item]))
        if name == "flatten":
            return Shape("list", item_of(item))
        if name in ("merge", "only", "without") and source and source.kind == "object":
            return _changed_object(source, arguments if name == "merge" else [])
        return SCALAR if name in _GIVE_SCALARS else None

    def _attribute(self, tree: nodes.Filter, item: Shape | None) -> Shape | None:
        """Checks the fields that a filter such as `map` or `selectattr` names."""
        named = [keyword.value for keyword in tree.kwargs if keyword.key == "attribute"]
        named += tree.args[:1] if tree.name in ("selectattr", "rejectattr") else []
        if not (named and isinstance(named[0], nodes.Const) and isinstance(named[0].value, str)):
            return None
        tolerant = any(keyword.key == "default" for keyword in tree.kwargs) or any(
            isinstance(test, nodes.Const) and test.value in PRESENCE_TESTS
            for test in tree.args[1:2]
        )
        shape = None
        for path in named[0].value.split(","):
            shape = item
            for part in path.strip().split("."):
                shape = None if part.isdecimal() else self._field(shape, part, "an item", tolerant)
        return shape


def _changed_object(source: Shape, added: list[Shape | None]) -> Shape:
    changed = Shape("object", fields=dict(source.fields))
    changed.is_open = source.is_open
    for other in added:
        if other is None or other.kind != "object" or other.is_open:
            changed.is_open = True
        else:
            for name, shape in other.fields.items():
                changed.fields[name] = merge_all([changed.fields.get(name, NOTHING), shape])
    return changed


def check_expression(placed: PlacedExpression, names: Mapping[str, Shape | None]) -> Shape | None:
    """Report an expression's unknown names and fields, and give its shape."""
    return ExpressionChecker(names, placed.node).shape(placed.expression.tree)


def check_template(template: Template, node: Node, names: Mapping[str, Shape | None]) -> None:
    """Report the unknown names and fields in a template's text, such as a refusal or a goal."""
    tree = environment(False).parse(to_jinja(template.source))
    own = {name.name: None for name in tree.find_all(nodes.Name) if name.ctx != "load"}
    checker = ExpressionChecker({**names, **own, "loop": None, "self": None}, node)
    for name in sorted(template.variables):
        checker.shape(nodes.Name(name, "load"))
    pending: list[nodes.Node] = [tree]
    while pending:
        part = pending.pop()
        if isinstance(part, nodes.Expr) and variable_of(part) is None:
            checker.shape(part)
        else:
            pending += part.iter_child_nodes()
