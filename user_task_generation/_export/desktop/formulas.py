"""Cell references, and the values of simple spreadsheet formulas."""

import ast
import operator
import re
import statistics
from collections.abc import Callable, Iterator
from decimal import ROUND_HALF_UP, Decimal
from functools import reduce
from typing import TypeAlias

from ..._core.task import Json
from .directives import DirectiveError, Undecidable

# A row and a column, both from 1.
Cell: TypeAlias = tuple[int, int]

_CELL = re.compile(r"(?<![\w.])(\$?)([A-Z]{1,2})(\$?)([1-9][0-9]{0,6})(?![\w(!])")
_RANGE = re.compile(
    r"(?:(\w+|'[^']+')!)?(?<![\w.])(\$?[A-Z]{1,2}\$?\d+(?::\$?[A-Z]{1,2}\$?\d+)?)\b"
)
_MOST_CELLS = 100_000
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_FUNCTIONS: dict[str, Callable[[list[float]], float]] = {
    # From left to right, as a spreadsheet adds. `sum` compensates for rounding since Python 3.12.
    "SUM": lambda numbers: reduce(operator.add, numbers, 0.0),
    "AVERAGE": lambda numbers: reduce(operator.add, numbers, 0.0) / len(numbers),
    "COUNT": len,
    "MAX": max,
    "MEDIAN": statistics.median,
    "MIN": min,
    "ROUND": lambda pair: float(
        Decimal(f"{pair[0]:.15g}").quantize(Decimal(10) ** -int(pair[1]), ROUND_HALF_UP)
    ),
}


def cell_name(cell: Cell) -> str:
    return f"{_letters(cell[1])}{cell[0]}"


def cells_in(text: str) -> list[Cell]:
    """The cells of `B2` or `B2:D9`, row by row."""
    corners = [(int(row), _column(letters)) for _, letters, _, row in _CELL.findall(text.upper())]
    if not corners:
        raise DirectiveError(f'"{text}" is not a cell or a range, such as B2 or B2:D9')
    rows, columns = (range(min(line), max(line) + 1) for line in zip(*corners, strict=True))
    if rows[-1] * columns[-1] > _MOST_CELLS:
        raise DirectiveError(f"a table that reaches {text} has over {_MOST_CELLS:,} cells")
    return [(row, column) for row in rows for column in columns]


def references(formula: str) -> Iterator[tuple[str | None, str]]:
    """The sheet, where one is named, and the range of each reference."""
    return ((sheet.strip("'") or None, cells) for sheet, cells in _RANGE.findall(formula))


def shifted(formula: str, start: Cell, end: Cell) -> str:
    """The formula of one cell, as filling copies it to another."""

    def move(found: re.Match[str]) -> str:
        fixed_column, letters, fixed_row, row = found.groups()
        column = _column(letters) + (0 if fixed_column else end[1] - start[1])
        line = int(row) + (0 if fixed_row else end[0] - start[0])
        return f"{fixed_column}{_letters(column)}{fixed_row}{line}"

    return _CELL.sub(move, formula)


def calculate(formula: str, read: Callable[[str | None, Cell], Json]) -> float:
    """`read` gives a cell's value. Raises Undecidable beyond arithmetic and a few functions."""
    ranges = [[read(sheet, one) for one in cells_in(cells)] for sheet, cells in references(formula)]
    numbers = iter(range(len(ranges)))
    source = _RANGE.sub(lambda _: f"r{next(numbers)}", formula[1:])

    def values(node: ast.expr) -> list[Json]:
        return ranges[int(node.id[1:])] if isinstance(node, ast.Name) else [number(node)]

    def number(node: ast.expr) -> float:
        match node:
            case ast.Constant(int(value) | float(value)):
                return value
            case ast.Name():
                (only,) = values(node)
                return float(only or 0)
            case ast.UnaryOp(ast.USub(), operand):
                return -number(operand)
            case ast.BinOp(left, sign, right):
                return float(_OPERATORS[type(sign)](number(left), number(right)))
            case ast.Call(ast.Name(name), arguments):
                given = [one for argument in arguments for one in values(argument)]
                return _FUNCTIONS[name.upper()]([n for n in given if isinstance(n, int | float)])
        raise Undecidable

    try:
        return number(ast.parse(source.strip(), mode="eval").body)
    except (ArithmeticError, LookupError, SyntaxError, ValueError):
        raise Undecidable from None


def _column(letters: str) -> int:
    return reduce(lambda number, letter: number * 26 + ord(letter) - 64, letters, 0)


def _letters(column: int) -> str:
    before, last = divmod(column - 1, 26)
    return (chr(64 + before) if before > 0 else "") + chr(65 + last)
