"""The totals and notes that a spreadsheet has among and below its records."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise, starmap
from typing import NamedTuple

from msgspec import Struct

_PARTIAL = r"(?:grand|sub)[ -]?totals?"
_LABEL_END = r"(?: ?\(.*\))?(?::[\W\d]*)?"
_TOTAL = re.compile(rf"(?:{_PARTIAL}|totals?|sum){_LABEL_END}", re.IGNORECASE)
_SUBTOTAL = re.compile(_PARTIAL + _LABEL_END, re.IGNORECASE)
_MAYBE_TOTAL = re.compile(rf"^(?:{_PARTIAL}|totals?)\b|\b(?:sub)?total:?$", re.IGNORECASE)
_NOTE = re.compile(r"(?:data )?(?:sources?|notes?) ?:", re.IGNORECASE)
_AMOUNT = re.compile(r"[\W\d]*")
_MOST_CLOSING_ROWS = 20


class CsvRow(Struct, frozen=True):
    line: int
    """The line of the file on which the row starts."""
    cells: tuple[str, ...]
    """Without surrounding spaces."""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class SortedRows(NamedTuple):
    records: list[CsvRow]
    left_out: list[CsvRow]
    doubtful: list[CsvRow]
    """Those of the records that may be totals or notes, as "Total Recall" may."""


def sort_rows(rows: Sequence[CsvRow], width: int) -> SortedRows:
    """Tell the records from the rest. The first row is always a record.

    A label alone leaves no row out, since Total is also a company and SUM a function. A total must
    add up, and a note must stand apart from the records.
    """
    tail = _start_of_tail(rows)
    records = list(rows[:1])
    left_out: list[CsvRow] = []
    group = 0
    has_ended = False
    for at, row in enumerate(rows[1:], 1):
        is_subtotal = _is_total(row, _SUBTOTAL)
        if at >= tail and not has_ended:
            has_ended = _closes(row, records, rows[at - 1], width)
        if has_ended or (is_subtotal and _adds_up(row, records[group:])):
            left_out.append(row)
        else:
            records.append(row)
        if is_subtotal:
            group = len(records)
    doubtful = [row for row in records[:-1] if _may_be_total(row)]
    if records:
        last = records[-1]
        is_sparse = len(last.filled) == 1 and len(records) > 1 and _are_wide(records[:-1])
        if is_sparse or _MAYBE_TOTAL.search(last.filled[0]) or _is_new_note(last, rows[0]):
            doubtful.append(last)
    return SortedRows(records, left_out, doubtful)


def _start_of_tail(rows: Sequence[CsvRow]) -> int:
    """Where the last few rows start that may all be totals and notes."""
    start = len(rows)
    while start > max(1, len(rows) - _MOST_CLOSING_ROWS):
        row = rows[start - 1]
        is_lone = len(row.filled) == 1 and len(rows[0].filled) > 1
        if not (is_lone or _is_new_note(row, rows[0]) or _is_total(row, _TOTAL)):
            break
        start -= 1
    return start


def _closes(row: CsvRow, records: list[CsvRow], above: CsvRow, width: int) -> bool:
    """Whether the records end above this row of the tail."""
    is_total = _is_total(row, _TOTAL)
    if not is_total and not _is_new_note(row, records[0]):
        return False
    if is_total and len(records) > 1 and _adds_up(row, records):
        return True
    # A note with commas in it may have more cells than the table.
    if len(row.filled) > width or (len(row.filled) == 1 and _are_wide(records)):
        return True
    return _has_gap(above, row) and not any(starmap(_has_gap, pairwise(records)))


def _adds_up(total: CsvRow, records: Sequence[CsvRow]) -> bool:
    """Whether one of the row's amounts is its column's sum, or its label ends in the row count."""
    label = total.filled[0]
    if label.partition(":")[2].strip() == str(len(records)):
        return True
    for at, cell in enumerate(total.cells):
        for mark in ".,":
            if cell != label and (amount := _number(cell, mark)):
                column = (_number(row.cells[at], mark) for row in records if at < len(row.cells))
                # Spreadsheets add before they round.
                decimals = len(re.sub(r"\D", "", cell.partition(mark)[2]))
                slack = len(records) / 2 / 10**decimals if decimals else 0
                if math.isclose(sum(column), amount, abs_tol=min(slack, abs(amount) / 100)):
                    return True
    return False


def _number(cell: str, decimal_mark: str) -> float:
    """Without its currency sign and separators, or 0 if it is no number."""
    try:
        return float(re.sub(rf"[^\d{decimal_mark}-]", "", cell).replace(decimal_mark, "."))
    except ValueError:
        return 0


def _are_wide(records: Sequence[CsvRow]) -> bool:
    return all(len(row.filled) > 1 for row in records)


def _has_gap(above: CsvRow, below: CsvRow) -> bool:
    return below.line > above.line + 1 + sum(cell.count("\n") for cell in above.cells)


def _is_new_note(row: CsvRow, first: CsvRow) -> bool:
    """In a column of notes, the first row starts with "Note:" as well."""
    return bool(_NOTE.match(row.filled[0])) and not _NOTE.match(first.filled[0])


def _is_total(row: CsvRow, labels: re.Pattern[str]) -> bool:
    label, *amounts = row.filled
    return bool(labels.fullmatch(label)) and all(map(_AMOUNT.fullmatch, amounts))


def _may_be_total(row: CsvRow) -> bool:
    label, *amounts = row.filled
    return bool(_MAYBE_TOTAL.search(label)) and all(map(_AMOUNT.fullmatch, amounts))
