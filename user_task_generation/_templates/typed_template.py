"""A template whose tags hold typed expressions, and which records the values that it printed."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple, TypeAlias

import jinja2
from jinja2 import nodes

from .._core.task import Json
from .context import RenderContext
from .expression import EVALUATION_FAULTS, EXPRESSION, Expression, as_template_error
from .expression_compiler import Names
from .expression_values import RecordTable, as_items, measured
from .language import Language
from .limits import MAX_NESTING, SENTENCE, TemplateError, too_much
from .placeholders import to_jinja
from .spelling import spelling

_PARSING = jinja2.Environment()


class Tag(NamedTuple):
    """An expression in a template.

    Attributes:
        number: its place in the template, which seeds any `choose` in it.
        identity: equal for the same expression in any template.
    """

    expression: Expression
    number: int
    identity: str

    def value(self, names: Names, context: RenderContext, seed: int) -> Json:
        if self.expression.draws:
            language = context.language
            context = RenderContext(random=Random(seed + self.number), now=context.now)
            context.begin(names, EXPRESSION, language)
        try:
            return self.expression.run(names, context)
        except EVALUATION_FAULTS as error:
            raise as_template_error(error) from error

    def text(self, names: Names, context: RenderContext, seed: int) -> str:
        value = self.value(names, context, seed)
        if value is None or isinstance(value, RecordTable):
            what = "null" if value is None else "a whole table"
            raise TemplateError(f"{self.expression.source} is {what}, which can't be printed")
        return context.word(measured(context, value))


class Printed(NamedTuple):
    """What one tag printed.

    `local` is true if the tag alone would not give that text again: it read a name of a `for` or a
    `set`, or it is the test that chose these words.
    """

    tag: Tag
    text: str
    local: bool


class _If(NamedTuple):
    test: Tag
    then: Sequence["_Piece"]
    otherwise: Sequence["_Piece"]


class _For(NamedTuple):
    names: tuple[str, ...]
    items: Tag
    body: Sequence["_Piece"]


class _Set(NamedTuple):
    name: str
    value: Tag


_Piece: TypeAlias = str | Tag | _If | _For | _Set


class TypedTemplate:
    """Raises TemplateError, when it is made and when it is rendered.

    Attributes:
        variables: the names that it reads, apart from those of its own `for` and `set` tags.
        required: those that it doesn't test with `is defined` or `default`.
    """

    def __init__(
        self,
        source: str,
        _pieces: Sequence[_Piece] | None = None,
        *,
        language: Language | None = None,
    ) -> None:
        self.source, self._language = source, language
        self._pieces = _Parser().parse(source) if _pieces is None else _pieces
        free = list(_expressions(self._pieces))
        self.variables = frozenset().union(*(one.variables - own for one, own in free))
        guarded = {name for one, _ in free for name in one.variables - one.required}
        self.required = self.variables - guarded

    def expressions(self) -> Iterator[tuple[Expression, frozenset[str]]]:
        """Each expression, and the template's own names that it can see."""
        return _expressions(self._pieces)

    def render(self, names: Names, context: RenderContext, seed: int = 0) -> str:
        return self.say(names, context, seed)[0]

    def say(self, names: Names, context: RenderContext, seed: int = 0) -> tuple[str, list[Printed]]:
        """The text, and each value in it. The same seed makes the same choices of wording."""
        context.begin(names, EXPRESSION, self._language)
        output = _Output(context, seed)
        output.write(self._pieces, names, frozenset())
        text = "".join(output.texts).strip()
        if len(text) > SENTENCE.value:
            raise too_much(f"it makes over {SENTENCE.value:,} characters")
        return text, output.printed

    def parts_about(self, name: str) -> list["TypedTemplate"]:
        """The stretches of the template that print a name, without the words around them."""
        setting = [piece for piece in self._pieces if isinstance(piece, _Set)]
        parts = _parts_about(self._pieces, name)
        return [
            TypedTemplate(self.source, [*setting, *part], language=self._language) for part in parts
        ]


class _Output:
    def __init__(self, context: RenderContext, seed: int) -> None:
        self._context, self._seed = context, seed
        self.texts: list[str] = []
        self.printed: list[Printed] = []

    def write(
        self, pieces: Iterable[_Piece], names: Names, own: frozenset[str]
    ) -> tuple[Names, frozenset[str]]:
        """Returns the names as any `set` left them."""
        context, seed = self._context, self._seed
        for piece in pieces:
            if isinstance(piece, str):
                self.texts.append(piece)
                context.spend(len(piece))
            elif isinstance(piece, Tag):
                text = piece.text(names, context, seed)
                self.texts.append(text)
                context.spend(len(text))
                if used := piece.expression.variables:
                    self.printed.append(Printed(piece, text, not own.isdisjoint(used)))
            elif isinstance(piece, _If):
                holds = piece.test.value(names, context, seed)
                branch = piece.then if holds else piece.otherwise
                if piece.test.expression.required - own:
                    # Words that a value chose give that value.
                    words = (one.strip(" ,.;:!?") for one in branch if isinstance(one, str))
                    self.printed += [Printed(piece.test, one, True) for one in words if one]
                names, own = self.write(branch, names, own)
            elif isinstance(piece, _Set):
                names = {**names, piece.name: piece.value.value(names, context, seed)}
                own |= {piece.name}
            else:
                self._loop(piece, names, own | {*piece.names, "loop"})
        return names, own

    def _loop(self, loop: _For, names: Names, own: frozenset[str]) -> None:
        items = as_items(self._context, loop.items.value(names, self._context, self._seed), "for")
        for index, item in enumerate(items):
            values = [item] if len(loop.names) == 1 else item
            if not isinstance(values, list) or len(values) != len(loop.names):
                raise TemplateError(f"each item must be a list of {len(loop.names)} values")
            facts = {"index": index + 1, "index0": index, "length": len(items)}
            facts |= {"first": index == 0, "last": index == len(items) - 1}
            inner = dict(zip(loop.names, values, strict=True), loop=facts)
            self.write(loop.body, {**names, **inner}, own)


class _Parser:
    def __init__(self) -> None:
        self._tags = 0

    def parse(self, source: str) -> list[_Piece]:
        if len(source) > SENTENCE.source:
            raise too_much(f"it has over {SENTENCE.source:,} characters")
        try:
            return self._pieces(_PARSING.parse(to_jinja(source)).body, 0)
        except jinja2.TemplateSyntaxError as error:
            raise TemplateError(f"Jinja syntax error: {error.message}", "template-syntax") from None
        except RecursionError:
            raise too_much(f"it nests over {MAX_NESTING} levels deep") from None
        except ValueError:
            raise too_much("it has a number of thousands of digits") from None

    def _pieces(self, body: Iterable[nodes.Node], depth: int) -> list[_Piece]:
        if depth > MAX_NESTING:
            raise RecursionError
        pieces: list[_Piece] = []
        for node in body:
            match node:
                case nodes.Output():
                    pieces += [self._printing(part, depth) for part in node.nodes]
                case nodes.If():
                    otherwise = self._pieces(node.else_, depth + 1)
                    for branch in reversed([node, *node.elif_]):
                        then = self._pieces(branch.body, depth + 1)
                        otherwise = [_If(self._tag(branch.test), then, otherwise)]
                    pieces += otherwise
                case nodes.For(test=None, else_=[], recursive=False):
                    targets = (
                        node.target.items if isinstance(node.target, nodes.Tuple) else [node.target]
                    )
                    names = tuple(map(spelling, targets))
                    pieces.append(
                        _For(names, self._tag(node.iter), self._pieces(node.body, depth + 1))
                    )
                case nodes.Assign(target=nodes.Name(name=name)):
                    pieces.append(_Set(name, self._tag(node.node)))
                case _:
                    message = "the only tags are if, set and a plain for; filter a list with select"
                    raise TemplateError(message, "template-syntax")
        return pieces

    def _printing(self, node: nodes.Node, depth: int) -> _Piece:
        if isinstance(node, nodes.TemplateData):
            return node.data
        if isinstance(node, nodes.CondExpr) and depth <= MAX_NESTING:
            # As a block, so that only the branch that is printed counts as a value.
            branches = (node.expr1, node.expr2)
            then, otherwise = ([self._printing(one, depth + 1)] if one else [] for one in branches)
            return _If(self._tag(node.test), then, otherwise)
        return self._tag(node)

    def _tag(self, node: nodes.Node) -> Tag:
        assert isinstance(node, nodes.Expr)
        self._tags += 1
        expression = Expression(spelling(node), may_draw=True, parsed=node)
        return Tag(expression, self._tags, repr(expression.tree))


def _expressions(
    pieces: Iterable[_Piece], own: frozenset[str] = frozenset()
) -> Iterator[tuple[Expression, frozenset[str]]]:
    for piece in pieces:
        if isinstance(piece, Tag):
            yield piece.expression, own
        elif isinstance(piece, _If):
            yield piece.test.expression, own
            for branch in (piece.then, piece.otherwise):
                yield from _expressions(branch, own)
            own |= {one.name for one in (*piece.then, *piece.otherwise) if isinstance(one, _Set)}
        elif isinstance(piece, _Set):
            yield piece.value.expression, own
            own |= {piece.name}
        elif isinstance(piece, _For):
            yield piece.items.expression, own
            yield from _expressions(piece.body, own | {*piece.names, "loop"})


def _parts_about(pieces: Sequence[_Piece], name: str) -> Iterator[Sequence[_Piece]]:
    direct = []
    for index, piece in enumerate(pieces):
        if isinstance(piece, _If) and name not in piece.test.expression.required:
            # The test doesn't need the name's value, so any printing of it is inside a branch.
            yield from ([_If(piece.test, part, ())] for part in _parts_about(piece.then, name))
            yield from ([_If(piece.test, (), part)] for part in _parts_about(piece.otherwise, name))
        elif not isinstance(piece, _Set) and any(
            name in one.variables - own for one, own in _expressions([piece])
        ):
            direct.append(index)
    if direct:
        yield pieces[direct[0] : direct[-1] + 1]
