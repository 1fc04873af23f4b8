"""Spreadsheet cells and ranges, in A1 notation."""

from math import floor
from string import ascii_uppercase
from typing import Annotated, TypeAlias

from msgspec import Meta

from ._builtin import Draw, ParameterError, builtin, check_order
from ._context import Context

_LAST_COLUMN = 16_384
_RowNumber: TypeAlias = Annotated[int, Meta(ge=1, le=1_048_576)]


@builtin(yields="string")
def generate_a1_cell(
    min_col: str = "A", max_col: str = "Z", min_row: _RowNumber = 1, max_row: _RowNumber = 100
) -> Draw:
    """A spreadsheet cell, such as B5."""
    check_order("min_row", min_row, "max_row", max_row)
    columns = _columns(min_col, max_col)
    width, height = len(columns), max_row - min_row + 1

    def draw(context: Context) -> str:
        uniform = context.random.random
        return f"{columns[floor(uniform() * width)]}{min_row + floor(uniform() * height)}"

    return draw


@builtin(yields="string")
def generate_a1_range(
    min_col: str = "A",
    max_col: str = "Z",
    min_row: _RowNumber = 1,
    max_row: _RowNumber = 100,
    prefer_rectangular: bool = True,
) -> Draw:
    """A range of at least two cells, such as A1:C10."""
    check_order("min_row", min_row, "max_row", max_row)
    columns = _columns(min_col, max_col)
    width, height = len(columns), max_row - min_row + 1
    if width == height == 1:
        raise ParameterError("a range needs two cells; raise max_col or max_row", "max_row")

    def draw(context: Context) -> str:
        uniform = context.random.random
        wide, tall = width > 1, height > 1
        if wide and tall and not prefer_rectangular:
            wide, tall = ((True, True), (True, False), (False, True))[floor(uniform() * 3)]
        # People select a few columns and a few dozen rows, not most of the sheet.
        across = 1 + floor(uniform() * min(width - 1, 7)) if wide else 0
        down = 1 + floor(uniform() * min(height - 1, 50)) if tall else 0
        left, top = (
            floor(uniform() * (width - across)),
            min_row + floor(uniform() * (height - down)),
        )
        return f"{columns[left]}{top}:{columns[left + across]}{top + down}"

    return draw


def _columns(min_col: str, max_col: str) -> list[str]:
    first, last = _number(min_col, "min_col"), _number(max_col, "max_col")
    if first > last:
        raise ParameterError(f"min_col {min_col} is after max_col {max_col}; swap them", "min_col")
    return [_letters(number) for number in range(first, last + 1)]


def _number(column: str, parameter: str) -> int:
    letters, number = column.strip(), 0
    if letters.isascii() and letters.isalpha() and len(letters) <= 3:
        for letter in letters.upper():
            number = number * 26 + ascii_uppercase.index(letter) + 1
    if not 1 <= number <= _LAST_COLUMN:
        raise ParameterError(f'"{column}" is not a column; write letters from A to XFD', parameter)
    return number


def _letters(number: int) -> str:
    rest, last = divmod(number - 1, 26)
    return (_letters(rest) if rest else "") + ascii_uppercase[last]
