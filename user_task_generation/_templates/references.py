"""Mapping expressions: a reference alone, arithmetic on references, or text around them."""

import ast
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from .._core.task import Json
from .context import RenderContext
from .limits import MAX_NUMBER, SENTENCE, TemplateError, too_much
from .wording import word

SELF = "self"
_REFERENCE = re.compile(r"\$\{([^{}.]++)\.([^{}]++)\}")
_ARITHMETIC = re.compile(r"[0-9. +\-*/%()]*")
_MOST_OPERATORS = 100

_Formula: TypeAlias = Callable[[Sequence[float]], float]


class Reference(NamedTuple):
    """`${label.argument}`, where the label is a step's `mapping_id`, or `self`."""

    label: str
    argument: str

    def __str__(self) -> str:
        return f"${{{self.label}.{self.argument}}}"


def has_reference(value: Json) -> bool:
    return isinstance(value, str) and _REFERENCE.search(value) is not None


class ReferenceText:
    """Raises TemplateError, when it is made and when it is evaluated."""

    def __init__(self, source: str) -> None:
        if len(source) > SENTENCE.source:
            raise too_much(f"it has over {SENTENCE.source:,} characters")
        split = _REFERENCE.split(source)
        self.source = source
        self._texts = split[::3]
        pairs = zip(split[1::3], split[2::3], strict=True)
        self.references = tuple(Reference(label.strip(), name.strip()) for label, name in pairs)
        if any("${" in text for text in self._texts):
            message = "a reference is written ${mapping_id.argument}, as in ${1.name}"
            raise TemplateError(message, "bad-reference")
        self.is_lone = self._texts == ["", ""]
        self._formula = None if self.is_lone or not self.references else _parse(self._texts)
        self.may_be_arithmetic = self._formula is not None
        self.keeps_integers = not any("." in t or re.search("(?<!/)/(?!/)", t) for t in self._texts)

    def evaluate(self, values: Sequence[Json]) -> Json:
        """The result, given a value for each of `references`."""
        if self.is_lone:
            return values[0]
        if self._formula and all(type(value) in (int, float) for value in values):
            return self._calculate(self._formula, values)
        words = [*map(word, values), ""]
        if sum(map(len, words)) > SENTENCE.value:
            raise too_much(f"it makes over {SENTENCE.value:,} characters")
        return "".join(text + said for text, said in zip(self._texts, words, strict=True))

    def _calculate(self, formula: _Formula, values: Sequence[float]) -> float:
        try:
            result = formula(values)
        except ZeroDivisionError:
            raise TemplateError(f"{self.source} divides by zero") from None
        except OverflowError:
            result = MAX_NUMBER
        if not abs(result) < MAX_NUMBER:
            raise too_much(f"{self.source} makes a number of over 100 digits")
        # 0.1 + 0.2 is 0.3 to the person who reads the instruction.
        return float(f"{result:.15g}") if isinstance(result, float) else result


class ReferencePart:
    """A `ReferenceText` that reads its values by name, "label.argument", as expressions do."""

    def __init__(self, text: ReferenceText) -> None:
        self.text = text
        self.names = [f"{label}.{argument}" for label, argument in text.references]
        self.variables = self.required = frozenset(self.names)
        self.lone = self.names[0] if text.is_lone else None

    def evaluate(self, names: Mapping[str, Json], context: RenderContext | None = None) -> Json:
        return self.text.evaluate([names[name] for name in self.names])


def _divide(left: float, right: float) -> float:
    whole = isinstance(left, int) and isinstance(right, int) and left % right == 0
    return left // right if whole else left / right


_OPERATORS: dict[type[ast.AST], Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: _divide,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def _parse(texts: list[str]) -> _Formula | None:
    """The formula that has references between these texts, or None if it is not arithmetic."""
    if not all(map(_ARITHMETIC.fullmatch, texts)):
        return None
    source = texts[0] + "".join(f" r{index} {text}" for index, text in enumerate(texts[1:]))
    if len(re.findall(r"[-+*/%(.]", source)) > _MOST_OPERATORS:
        raise too_much(f"it has over {_MOST_OPERATORS} operators")
    # Python would read "${1.a} (2)" as a call, and warn that a number can't be called.
    if re.search(r"[\d.)] *\(", source):
        return None
    try:
        return _formula(ast.parse(source.strip(), mode="eval").body)
    except SyntaxError:
        return None


def _formula(node: ast.expr) -> _Formula:
    if isinstance(node, ast.Name):
        return operator.itemgetter(int(node.id[1:]))
    if isinstance(node, ast.Constant) and isinstance(number := node.value, int | float):
        return lambda values: number
    if isinstance(node, ast.UnaryOp):
        sign, operand = _OPERATORS[type(node.op)], _formula(node.operand)
        return lambda values: sign(operand(values))
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        combine, left, right = _OPERATORS[type(node.op)], _formula(node.left), _formula(node.right)
        return lambda values: combine(left(values), right(values))
    raise SyntaxError
