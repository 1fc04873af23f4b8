"""A typed expression: Jinja's syntax, compiled once to closures, with no undefined values."""

import json
import re
from collections.abc import Iterator
from random import Random

import jinja2
from jinja2 import nodes
from jinja2.parser import Parser
from jinja2.visitor import NodeTransformer

from .._core.task import Json
from .context import RenderContext
from .expression_compiler import Closure, Names, compile_node
from .expression_filters import DEFAULT_FILTERS, RANDOM_FILTERS
from .expression_operators import PRESENCE_TESTS
from .instrument import variable_of
from .limits import MAX_NESTING, SENTENCE, Limits, TemplateError, too_much

EXPRESSION = Limits(source=SENTENCE.source, value=2_000_000, work=10_000_000, turns=200_000)
# What an operation on values of the wrong kind can raise, where no check has a better message.
EVALUATION_FAULTS = (ArithmeticError, AttributeError, RecursionError, TypeError, ValueError)

STRING_LITERAL = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""", re.DOTALL)
_REFERENCE = re.compile(rf"{STRING_LITERAL.pattern}|\$\{{([^\s{{}}.]++\.[^{{}}]++)\}}", re.DOTALL)
_REFERENCES = "_references_"
_PARSING = jinja2.Environment()
# For expressions that never draw from it. Seeding a new one would cost more than most do.
UNUSED_RANDOM = Random(0)


class Expression:
    """Raises TemplateError, when it is made and when it is evaluated.

    Args:
        may_draw: allow `choose` and `sample`, which draw from the context's random source.
        self_is_record: `self` is a name like any other. Otherwise `self["api-key"]` is the name
            `api-key`, as in a template.
        parsed: its syntax tree, if it is a part of a template that has been parsed.

    Attributes:
        tree: Jinja's syntax tree. A reference is a `Name` such as "1.query".
        names: the names that it reads, without the references.
        references: each `${label.argument}` as "label.argument", the key that it is read under.
        variables: the names and the references together.
        required: those that it doesn't test with `is defined` or `default`.
        lone: the name or reference, if the expression is nothing else.
        draws: whether it uses the random source.
        run: the bare closure, for a caller that has begun a context and catches EVALUATION_FAULTS.
    """

    def __init__(
        self,
        source: str,
        *,
        may_draw: bool = False,
        self_is_record: bool = False,
        parsed: nodes.Expr | None = None,
    ) -> None:
        self.source = source
        self.tree = _parse(source, self_is_record) if parsed is None else _resolved(parsed)
        self.run: Closure = compile_node(self.tree)
        self.variables = names_in(self.tree)
        self.references = frozenset(name for name in self.variables if "." in name)
        self.names = self.variables - self.references
        self.required = self.variables - _guarded(self.tree)
        self.lone = self.tree.name if isinstance(self.tree, nodes.Name) else None
        filters = {node.name for node in walk(self.tree) if isinstance(node, nodes.Filter)}
        self.draws = bool(filters & RANDOM_FILTERS)
        if self.draws and not may_draw:
            message = f"{min(filters & RANDOM_FILTERS)} is random, and can't be used here"
            raise TemplateError(message, "unknown-filter")

    def evaluate(self, names: Names, context: RenderContext | None = None) -> Json:
        """The value, which may share parts with `names`. The context gives the clock and seed."""
        context = context or RenderContext(random=None if self.draws else UNUSED_RANDOM)
        context.begin(names, EXPRESSION)
        try:
            return self.run(names, context)
        except EVALUATION_FAULTS as error:
            raise as_template_error(error) from error

    def __repr__(self) -> str:
        return f"Expression({self.source!r})"


def as_template_error(error: Exception) -> TemplateError:
    if isinstance(error, TemplateError):
        return error
    if isinstance(error, RecursionError):
        return too_much("it makes a value that nests too deeply")
    return TemplateError(str(error) or type(error).__name__)


def walk(tree: nodes.Node) -> Iterator[nodes.Node]:
    """A node and all below it, except the name of a function."""
    yield tree
    for child in tree.iter_child_nodes(exclude=("node",) if isinstance(tree, nodes.Call) else None):
        yield from walk(child)


def names_in(tree: nodes.Node) -> frozenset[str]:
    return frozenset(node.name for node in walk(tree) if isinstance(node, nodes.Name))


def _guarded(tree: nodes.Node) -> set[str]:
    return {
        node.node.name
        for node in walk(tree)
        if isinstance(node, nodes.Filter | nodes.Test)
        and node.name in (*DEFAULT_FILTERS, *PRESENCE_TESTS)
        and isinstance(node.node, nodes.Name)
    }


def _parse(source: str, self_is_record: bool) -> nodes.Expr:
    if len(source) > EXPRESSION.source:
        raise too_much(f"it has over {EXPRESSION.source:,} characters")
    rewritten = _REFERENCE.sub(_reference_as_jinja, source)
    outside_strings = STRING_LITERAL.sub("''", rewritten)
    if "{{" in outside_strings or "{%" in outside_strings:
        message = "write the expression alone, as in old != new, with no {{ }} around it"
        raise TemplateError(message, "template-syntax")
    if "${" in outside_strings:
        message = "a reference is written ${mapping_id.argument}, as in ${1.name}"
        raise TemplateError(message, "bad-reference")
    try:
        parser = Parser(_PARSING, rewritten, state="variable")
        tree = parser.parse_expression()
        if not parser.stream.eos:
            parser.fail(f'unexpected "{parser.stream.current.value}"; text goes in quotes')
        _check_nesting(tree, 0)
    except jinja2.TemplateSyntaxError as error:
        message = f"syntax error: {error.message}".replace("of template", "of the expression")
        raise TemplateError(message, "template-syntax") from None
    except RecursionError:
        raise too_much(f"it nests over {MAX_NESTING} levels deep") from None
    except ValueError:
        raise too_much("it has a number of thousands of digits") from None
    resolved: nodes.Expr = _NameResolver(self_is_record).visit(tree)
    return resolved


def _resolved(tree: nodes.Expr) -> nodes.Expr:
    _check_nesting(tree, 0)
    resolved: nodes.Expr = _NameResolver(self_is_record=False).visit(tree)
    return resolved


def _reference_as_jinja(found: re.Match[str]) -> str:
    if not found[1]:
        return found[0]
    return f"{_REFERENCES}[{json.dumps(found[1].strip(), ensure_ascii=False)}]"


def _check_nesting(node: nodes.Node, depth: int) -> None:
    if depth > MAX_NESTING:
        raise too_much(f"it nests over {MAX_NESTING} levels deep")
    for child in node.iter_child_nodes():
        _check_nesting(child, depth + 1)


class _NameResolver(NodeTransformer):
    """Turns each way of spelling a variable into a `Name`."""

    def __init__(self, self_is_record: bool) -> None:
        self._self_is_record = self_is_record

    def generic_visit(self, node: nodes.Node, *args: Json, **kwargs: Json) -> nodes.Node:
        match node:
            case nodes.Getitem(node=nodes.Name(name=owner), arg=nodes.Const(value=str(name))) if (
                owner == _REFERENCES
            ):
                own = name.removeprefix("self.")
                if own != name and self._self_is_record:
                    return nodes.Getattr(nodes.Name("self", "load"), own, "load")
                return nodes.Name(own, "load")
        if not self._self_is_record and (variable := variable_of(node)) is not None:
            return nodes.Name(variable, "load")
        return super().generic_visit(node)
