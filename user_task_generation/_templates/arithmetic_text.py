"""Working out arithmetic that arrives as text, as for a calculator tool. Nothing is executed."""

import ast
import operator
import re
from collections.abc import Callable

from .._core.task import Json
from .context import RenderContext
from .expression_operators import checked_number, power
from .expression_values import as_text, is_number
from .limits import TemplateError

# Digits or a bracket before a bracket would be a call, which Python's parser warns about.
_ARITHMETIC = re.compile(r"(?!.*[\d.)] *\()[0-9+\-*/(). ]{1,1000}")
_OPERATORS: dict[type[ast.AST], Callable[..., Json]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def calculate(context: RenderContext, text: Json) -> Json:
    context.spend(len(as_text(text, "calculate")))
    try:
        if _ARITHMETIC.fullmatch(text):
            return _value(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ArithmeticError, RecursionError, MemoryError):
        pass
    raise TemplateError(f'"{text[:40]}" can\'t be worked out; test it with "is arithmetic" first')


def is_arithmetic(context: RenderContext, text: Json) -> bool:
    try:
        calculate(context, text)
    except TemplateError:
        return False
    return True


def _value(node: ast.expr) -> Json:
    if isinstance(node, ast.Constant) and is_number(node.value):
        return checked_number(node.value)
    if isinstance(node, ast.UnaryOp):
        return _OPERATORS[type(node.op)](_value(node.operand))
    if isinstance(node, ast.BinOp):
        return checked_number(_OPERATORS[type(node.op)](_value(node.left), _value(node.right)))
    raise SyntaxError
