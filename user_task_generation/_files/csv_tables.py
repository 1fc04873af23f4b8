"""Reading a CSV or TSV file as spreadsheets save it: any usual delimiter, titles and totals."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import PurePath

from msgspec import Struct

from .._core.notices import notice
from .._core.problems import InvalidFileError, invalid_file, visible
from .closing_rows import CsvRow, sort_rows
from .fences import notice_fence, without_fence
from .output import StrPath
from .text import read_spreadsheet_text

# The header and the delimiter are chosen from this many rows at the top.
_SAMPLED_ROWS = 200
_DELIMITER_LINE = re.compile(r'\s*"?sep=(.)"?[,;\t]*(?=\n)')


class CsvTable(Struct, frozen=True):
    header: CsvRow
    rows: tuple[CsvRow, ...]
    """Each has a cell for each column. Blank rows, repeated headers and totals are left out."""
    delimiter: str

    def columns_named(self, name: str) -> list[int]:
        """The columns with exactly this name or, if there are none, with it in another case."""
        names, wanted = self.header.cells, name.strip()
        return [at for at, one in enumerate(names) if one == wanted] or [
            at for at, one in enumerate(names) if one.casefold() == wanted.casefold()
        ]


def read_csv(path: StrPath, *, columns: Collection[str] = ()) -> CsvTable:
    """The table in a file, with a notice of any totals and notes. Raises InvalidFileError.

    `columns` are names that the caller expects in the header. They locate it under a title, and
    settle the delimiter. Without them, the header is the first row that isn't blank.
    """
    return parse_csv(read_spreadsheet_text(path), path, columns=columns)


def parse_csv(text: str, path: StrPath, *, columns: Collection[str] = ()) -> CsvTable:
    """`read_csv` for text that has already been read from `path`."""
    wanted = {name.strip().casefold() for name in columns}
    text = without_fence(text)
    is_tsv = PurePath(path).suffix.lower() == ".tsv"
    delimiters = "\t,;" if is_tsv else ",;\t"
    if declared := _DELIMITER_LINE.match(text):
        delimiters = declared[1]
        text = "\n" * declared[0].count("\n") + text[declared.end() :]
    delimiter = max(delimiters, key=lambda one: _fit(text, one, wanted))
    try:
        rows = list(_rows(text, delimiter, path))
    except InvalidFileError:
        if delimiter != "\t" or not (is_tsv or "\t" in text):
            raise
        # Databases and scripts write TSV without quoting, so a quote is part of its cell.
        rows = list(_rows(text, delimiter, path, quoted=False))
    if not rows or not text.strip(",; \t\n"):
        raise invalid_file(path, "empty-file", "it is empty; add a header and rows")
    top = _header_index(rows[:_SAMPLED_ROWS], wanted)
    return _table(rows[top], rows[top + 1 :], delimiter, path)


def _rows(
    text: str, delimiter: str, path: StrPath, *, quoted: bool = True, strict: bool = True
) -> Iterator[CsvRow]:
    """The rows that aren't blank."""
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            row = CsvRow(line, tuple(map(str.strip, cells)))
            if any(row.cells):
                yield row
            line = reader.line_num + 1
    except csv.Error as error:
        message = f"this row is not CSV ({error}); close its quotes, and double any inside a cell"
        raise invalid_file(path, "invalid-csv", message, line) from None


def _fit(text: str, delimiter: str, wanted: set[str]) -> tuple[float, ...]:
    """How well a delimiter splits the top of the file into a table. Greater is better."""
    rows: list[CsvRow] = []
    with suppress(InvalidFileError):
        rows.extend(islice(_rows(text, delimiter, "", strict=False), _SAMPLED_ROWS))
    if not rows:
        return ()
    header, *body = rows[_header_index(rows, wanted) :]
    width, found = len(header.cells), _found(header, wanted)
    if width == 1:
        # If the expected header is the only column, a comma must be part of a value.
        return found, False, bool(found) and not any(any(row.cells[1:]) for row in body)
    even = sum(len(row.cells) == width for row in body) / max(len(body), 1)
    # Commas also turn up in names and decimals, so the other delimiters win a tie.
    return found, True, even, delimiter != ","


def _found(row: CsvRow, wanted: set[str]) -> int:
    return len(wanted.intersection(map(str.casefold, row.cells)))


def _header_index(rows: list[CsvRow], wanted: set[str]) -> int:
    if not wanted:
        return 0
    # A title fills one cell, so on a tie the header is the first row that fills several.
    first_wide = next((row for row in rows if len(row.filled) > 1), None)
    ranks = [(_found(row, wanted), row is first_wide) for row in rows]
    return ranks.index(max(ranks))


def _table(header: CsvRow, body: list[CsvRow], delimiter: str, path: StrPath) -> CsvTable:
    width = len(header.cells)
    if len(header.filled) > 1:
        body = [row for row in body if row.filled != header.filled]
    notice_fence(path, ((row.line, row.cells[0]) for row in body if len(row.filled) == 1))
    body, left_out, doubtful = sort_rows(body, len(header.filled))
    for row in body:
        if any(row.cells[width:]):
            message = (
                f"this row has more cells than the header on line {header.line}, "
                f"{delimiter.join(header.cells):.60}; "
                f'put quotes around a value that holds "{delimiter}"'
            )
            raise invalid_file(path, "extra-cells", message, row.line)
    # Spreadsheets also save the empty columns around a table.
    used = sorted({at for row in (header, *body) for at, cell in enumerate(row.cells) if cell})
    header, *rows = (
        CsvRow(row.line, tuple(row.cells[at] if at < len(row.cells) else "" for at in used))
        for row in (header, *body)
    )
    _notice_rows(path, left_out, "left out as a total or a note", "if a row is data, put it first")
    _notice_rows(path, doubtful, "read as data", "delete any total or note")
    return CsvTable(header, tuple(rows), delimiter)


def _notice_rows(path: StrPath, rows: list[CsvRow], fate: str, fix: str) -> None:
    if rows:
        labels = ", ".join(f'"{row.filled[0]:.40}"' for row in rows[:3])
        more = f" and {len(rows) - 3:,} more" if len(rows) > 3 else ""
        notice(visible(f"{path}:{rows[0].line}: {fate}: {labels}{more}; {fix}"))
