"""A workbook that holds what the steps refer to, and what their edits make of it."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import permutations

from ..._core.seeding import stream
from ..._core.task import Json
from .directives import Comparison, Directive, DirectiveError, Undecidable, samples, without_times
from .formulas import Cell, calculate, cell_name, cells_in, references, shifted

_FIRST_SHEET = "Sheet1"
_USUAL_ROWS, _FEWEST_COLUMNS = 13, 3
_MOST_SHEETS_TO_ORDER = 4
_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")
_SHEET_NAME = re.compile(r"[^\\/?*:\[\]]{1,31}")
# Excel's names for number formats, and the codes that it saves for them. The Arena can't read the
# format of a date or a time, and General is what a cell has already.
_FORMAT_CODES = {
    "Accounting": r"\* ",
    "Currency": r"^(?!.*\* ).*[$€£]",
    "Fraction": r"\?/",
    "Number": r"^(#,##)?0(\.0+)?($|[_;])",
    "Percentage": "%",
    "Scientific": r"E\+",
    "Text": "^@$",
}


@dataclass
class Workbook:
    """`formats` has those that edits set, by sheet and cell."""

    sheets: dict[str, dict[Cell, Json]] = field(default_factory=lambda: {_FIRST_SHEET: {}})
    formats: dict[str, dict[Cell, str]] = field(default_factory=dict, repr=False)
    current: str | None = field(default=_FIRST_SHEET, repr=False)
    added: list[str] = field(default_factory=list, repr=False)

    @classmethod
    def holding(cls, directives: Sequence[Directive]) -> "Workbook":
        """Each sheet has a table, with headers in row 1, that reaches the cells that are read."""
        headers: list[str] = next((value for kind, value in directives if kind == "headers"), [])
        ranges = _needed_ranges(directives)
        return cls({name: _table(name, needed, headers) for name, needed in ranges.items()})

    def apply(self, directive: Directive) -> None:
        match directive:
            case ("sheet", name):
                self.current = name
            case ("cells" | "headers", _):
                pass
            case ("add_sheet", name) if name not in self.sheets:
                self.sheets[name], self.current = {}, name
                self.added.append(name)
            case ("rename_sheet", [old, new]) if old in self.sheets and new not in self.sheets:
                self.sheets = {new if k == old else k: v for k, v in self.sheets.items()}
                self.formats[new], self.current = self.formats.pop(old, {}), new
                self.added = [new if name == old else name for name in self.added]
            case ("delete_sheet", name) if name in self.sheets and len(self.sheets) > 1:
                del self.sheets[name]
                self.current = next(iter(self.sheets)) if len(self.sheets) == 1 else None
            case ("set_cell", [cell, value]):
                self._cells()[cells_in(cell)[0]] = _as_entered(value)
            case ("fill", [start, end]):
                self._fill(cells_in(start)[0], cells_in(f"{start}:{end}"))
            case ("number_format", [cells, name]) if name in _FORMAT_CODES and self.current:
                self.formats.setdefault(self.current, {}).update(
                    dict.fromkeys(cells_in(cells), str(name))
                )
            case _:
                raise Undecidable

    def comparisons(self) -> list[Comparison]:
        """One for each order of the sheets, since a new one may go anywhere. Any may hold."""
        values = {
            name: {cell: self._value(name, cell) for cell in cells}
            for name, cells in self.sheets.items()
        }
        rules: list[Json] = [{"type": "sheet_name"}]
        rules += [
            {"type": "sheet_data", "sheet_idx0": f"RN{name}", "sheet_idx1": f"EN{name}"}
            for name in values
        ]
        rules += [rule for name in values for rule in self._format_rules(name, values[name])]
        return [
            Comparison("compare_table", replace(self, sheets=ordered), {"rules": rules})
            for ordered in ({name: values[name] for name in order} for order in self._orders())
        ]

    def to_bytes(self) -> bytes:
        import openpyxl
        from openpyxl.writer.excel import ExcelWriter

        book = openpyxl.Workbook()
        book.remove(book.worksheets[0])
        for name, cells in self.sheets.items():
            if not _SHEET_NAME.fullmatch(name):
                raise DirectiveError(f'Excel takes no sheet called "{name}"')
            sheet = book.create_sheet(name)
            sheet.column_dimensions["A"].width = 18
            for (row, column), value in cells.items():
                cell = sheet.cell(row, column, value)
                if isinstance(value, str):
                    cell.data_type = "s"
        book.properties.created = book.properties.modified = datetime.fromisoformat("2026-01-01")
        buffer = io.BytesIO()
        # Workbook.save would record the time.
        ExcelWriter(book, zipfile.ZipFile(buffer, "w")).save()
        return without_times(buffer)

    def _cells(self) -> dict[Cell, Json]:
        if self.current not in self.sheets:
            raise Undecidable
        return self.sheets[self.current]

    def _fill(self, start: Cell, targets: list[Cell]) -> None:
        cells = self._cells()
        value = cells.get(start)
        if not isinstance(value, float) and not _is_formula(value):
            # Excel continues some texts as a series.
            raise Undecidable
        for cell in targets:
            cells[cell] = shifted(value, start, cell) if isinstance(value, str) else value

    def _value(self, sheet: str, cell: Cell, depth: int = 0) -> Json:
        if sheet not in self.sheets or depth > 20:
            raise Undecidable
        value = self.sheets[sheet].get(cell)
        if not _is_formula(value):
            return value
        return calculate(str(value), lambda other, at: self._value(other or sheet, at, depth + 1))

    def _format_rules(self, sheet: str, values: dict[Cell, Json]) -> Iterator[Json]:
        for cell, name in self.formats.get(sheet, {}).items():
            if not isinstance(values.get(cell), int | float):
                # The Arena reads the format of a number only.
                raise Undecidable
            yield {
                "type": "check_cell",
                "sheet_idx": f"RN{sheet}",
                "coordinate": cell_name(cell),
                "props": {"number_format": {"method": "re", "ref": _FORMAT_CODES[name]}},
            }

    def _orders(self) -> list[Sequence[str]]:
        kept = [name for name in self.sheets if name not in self.added]
        if len(kept) == len(self.sheets):
            return [kept]
        if len(self.sheets) > _MOST_SHEETS_TO_ORDER:
            raise Undecidable
        return [one for one in permutations(self.sheets) if [n for n in one if n in kept] == kept]


def _needed_ranges(directives: Sequence[Directive]) -> dict[str, list[list[Cell]]]:
    """For each sheet that has to be there at the start, the ranges that have to hold values."""
    ranges: dict[str, list[list[Cell]]] = {_FIRST_SHEET: []}
    # The name at the start of each sheet that the steps named; None for one that they added.
    first_names: dict[str, str | None] = {}
    entered: defaultdict[str, dict[Cell, Json]] = defaultdict(dict)
    current = _FIRST_SHEET

    def need(sheet: str, cells: Sequence[Cell] = ()) -> None:
        if name := first_names.get(sheet, sheet):
            ranges.setdefault(name, []).append([one for one in cells if one not in entered[sheet]])

    def need_inputs(value: Json) -> None:
        for sheet, cells in references(value) if _is_formula(value) else ():
            need(sheet or current, cells_in(cells))

    for directive in directives:
        match directive:
            case ("sheet", name):
                need(current := name)
            case ("cells", cells):
                need(current, cells_in(cells))
            case ("add_sheet", name):
                first_names[current := name] = None
            case ("rename_sheet", [old, new]):
                need(old)
                first_names[current := new] = first_names.get(old, old)
            case ("delete_sheet", name):
                need(name)
            case ("set_cell", [cell, value]):
                need_inputs(value)
                entered[current][cells_in(cell)[0]] = value
            case ("fill", [start, end]):
                first, targets = cells_in(start)[0], cells_in(f"{start}:{end}")
                value = entered[current].get(first)
                need(current, [first])
                if first[0] < targets[-1][0] and _is_formula(value):
                    need(current, [(first[0], 1), (targets[-1][0], 1)])
                for cell in targets:
                    entered[current][cell] = value
                    need_inputs(shifted(str(value), first, cell))
    return ranges


def _table(sheet: str, ranges: list[list[Cell]], headers: Sequence[str]) -> dict[Cell, Json]:
    body = [[cell for cell in cells if cell[0] > 1] for cells in ranges]
    rows = max((row for cells in body for row, _ in cells), default=0)
    if not any(cells and cells[0][0] < cells[-1][0] for cells in body):
        # Only a range says where the table ends, as it must for a total to go under it.
        rows = max(rows, _USUAL_ROWS)
    columns = max([_FEWEST_COLUMNS, len(headers), *(at for cells in body for _, at in cells)])
    names = [*headers, *samples("headers")[len(headers) :]]
    table: dict[Cell, Json] = {}
    for column in range(1, columns + 1):
        table[1, column] = names[column - 1] if column <= len(names) else f"Amount {column}"
        random = stream(sheet, column)
        for row in range(2, rows + 1):
            # Quarters add up exactly, in any order.
            number = random.randint(2, 90) if column == 2 else random.randint(20, 2000) / 4
            table[row, column] = float(number) if column > 1 else _item(row - 2)
    return table


def _item(index: int) -> str:
    turn, at = divmod(index, len(samples("items")))
    return str(samples("items")[at]) + (f" {turn + 1}" if turn else "")


def _is_formula(value: Json) -> bool:
    return isinstance(value, str) and value.startswith("=")


def _as_entered(text: str) -> Json:
    if _NUMBER.fullmatch(text):
        return float(text)
    if not _is_formula(text) and (re.search(r"^\W|\d", text) or text.upper() in ("TRUE", "FALSE")):
        # Excel may take it for a date, an amount, a formula or a truth value.
        raise Undecidable
    return text
