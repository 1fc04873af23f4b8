"""The totals and notes that a spreadsheet has among and below its records."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

_PARTIAL = r"(?:grand|sub)[ -]?totals?"
_LABEL_END = r"(?: ?\(.*\))?(?::[\W\d]*)?"
_TOTAL = re.compile(rf"(?:{_PARTIAL}|totals?|sum){_LABEL_END}", re.IGNORECASE)
_SUBTOTAL = re.compile(_PARTIAL + _LABEL_END, re.IGNORECASE)
_MAYBE_TOTAL = re.compile(rf"^(?:{_PARTIAL}|totals?)\b|\b(?:sub)?total:?$", re.IGNORECASE)
_NOTE = re.compile(r"(?:data )?(?:sources?|notes?) ?:", re.IGNORECASE)
_AMOUNT = re.compile(r"[\W\d]*")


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
    """Tell the records from the rest. The first row is always a record."""
    end = _end_of_records(rows, width)
    records = list(rows[:1])
    left_out: list[CsvRow] = []
    for row in rows[1:end]:
        is_subtotal = width > 1 and _is_total(row, _SUBTOTAL)
        (left_out if is_subtotal else records).append(row)
    doubtful = [row for row in records[:-1] if _may_be_total(row)]
    if records:
        last = records[-1]
        is_sparse = len(last.filled) == 1 and all(len(row.filled) > 1 for row in records[:-1])
        if (is_sparse and len(records) > 1) or _MAYBE_TOTAL.search(last.filled[0]):
            doubtful.append(last)
    return SortedRows(records, [*left_out, *rows[end:]], doubtful)


def _end_of_records(rows: Sequence[CsvRow], width: int) -> int:
    """Where the closing rows start. Below a total or a source, a lone cell is a note too."""
    end = len(rows)
    for at in range(len(rows) - 1, 0, -1):
        row = rows[at]
        # In a column of notes, the first row starts with "Note:" as well.
        is_note = _NOTE.match(row.filled[0]) and not _NOTE.match(rows[0].filled[0])
        if is_note or _is_total(row, _TOTAL):
            end = at
        elif width == 1 or len(row.filled) > 1 or len(rows[0].filled) == 1:
            break
    return end


def _is_total(row: CsvRow, labels: re.Pattern[str]) -> bool:
    label, *amounts = row.filled
    return bool(labels.fullmatch(label)) and all(map(_AMOUNT.fullmatch, amounts))


def _may_be_total(row: CsvRow) -> bool:
    label, *amounts = row.filled
    return bool(_MAYBE_TOTAL.search(label)) and all(map(_AMOUNT.fullmatch, amounts))
