"""Reading a user's own records, from a JSON file or a folder of CSV files."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .._core.problems import InvalidFileError, Problem, invalid_file, suggest
from .._core.task import Json
from .._files.csv_tables import read_csv
from .._files.document import Document, Pointer
from .._files.json_syntax import JsonFault, decode
from .._files.schema_check import is_ignored
from .data_model import TableSpec

MOST_PROBLEMS = 50
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NUMBER = re.compile(r"[-+]?(\d{1,100}\.?\d*|\.\d+)([eE][-+]?\d\d?)?", re.ASCII)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", re.ASCII)

# By delimiter: a mark that may stand for thousands or for decimals. Such a cell is refused.
_TWO_READINGS = {
    ";": re.compile(r"-?[1-9]\d{0,2}\.\d{3}"),
    "\t": re.compile(r"-?[1-9]\d{0,2},\d{3}"),
}


class FieldFacts(NamedTuple):
    """What an app's own records say of one of their fields.

    Attributes:
        kinds: its JSON types, with "date", "datetime" and "time" for ISO text. Empty if unknown.
        required: whether every record has it.
        inner: the same for the fields of the object, or of the objects in the list, that it holds.
    """

    kinds: frozenset[str]
    required: bool
    inner: dict[str, "FieldFacts"]


class UserRecords:
    """The records in a user's files, by table, each with its place for a later problem."""

    def __init__(
        self,
        path: Path,
        tables: Mapping[str, TableSpec],
        facts: Mapping[str, dict[str, FieldFacts]],
    ) -> None:
        self.tables: dict[str, list[dict[str, Json]]] = {}
        self._path, self._specs, self._facts = path, tables, facts
        self._places: dict[str, list[tuple[Document, Pointer] | tuple[Path, int]]] = {}
        self._problems: list[Problem] = []
        if path.is_dir():
            self._read_folder()
        elif path.suffix.lower() in (".csv", ".tsv"):
            message = "name the folder that has a CSV file for each table, not one of the files"
            raise invalid_file(path, "wrong-file", message)
        else:
            self._read_json(Document.read(path))
        for name, table in tables.items():
            if name not in self.tables and table.recipe.is_repeated and not self._problems:
                empty = f"{name}.csv with only its header" if path.is_dir() else f'"{name}": []'
                self._report(path, "missing-table", f'it has no table "{name}"; add it, or {empty}')
        self.raise_errors()

    def error(self, table: str, index: int, field: str | None, code: str, message: str) -> None:
        """Record a fault in a record. Raises InvalidFileError once there are too many to read."""
        places = self._places.get(table)
        match places[index] if places else (self._path, 1):
            case (Document() as document, tuple(at)):
                self._report_at(
                    document, (*at, *(field.split(".") if field else ())), code, message
                )
            case (Path() as path, int(line)):
                self._report(path, code, message, line)

    def raise_errors(self) -> None:
        if self._problems:
            raise InvalidFileError(sorted(set(self._problems)))

    def _report(self, path: Path, code: str, message: str, line: int = 1) -> None:
        self._add(Problem(str(path), line, 1, "error", code, message))

    def _report_at(self, document: Document, at: Pointer, code: str, message: str) -> None:
        document.error(at, code, message, key=True)
        self._add(document.problems[-1])

    def _add(self, problem: Problem) -> None:
        self._problems.append(problem)
        if len(self._problems) >= MOST_PROBLEMS:
            self.raise_errors()

    def _table_named(self, name: str) -> str | None:
        similar = (one for one in self._specs if one.casefold() == name.strip().casefold())
        return name if name in self._specs else next(similar, None)

    def _unknown_table(self, name: str) -> str:
        return f'the app has no table "{name}"{suggest(name, self._specs)}'

    def _read_json(self, document: Document) -> None:
        document.raise_errors()
        if not isinstance(document.value, dict):
            message = (
                f'it must be an object of tables, as in {{"{next(iter(self._specs), "")}": []}}'
            )
            raise invalid_file(self._path, "wrong-type", message)
        for given, records in document.value.items():
            name = self._table_named(given)
            if is_ignored(given):
                continue
            if name is None:
                self._report_at(document, (given,), "unknown-table", self._unknown_table(given))
            elif name in self.tables:
                self._report_at(document, (given,), "duplicate-key", f"{name} is given twice")
            elif not isinstance(records, list | dict):
                message = f"{name} must be a list of records, or an object of them by key"
                self._report_at(document, (given,), "wrong-type", message)
            else:
                self._add_json_table(name, document, given)

    def _add_json_table(self, name: str, document: Document, given: str) -> None:
        key, records = self._specs[name].key, document.value[given]
        kept, places = self.tables.setdefault(name, []), self._places.setdefault(name, [])
        for label, record in records.items() if isinstance(records, dict) else enumerate(records):
            at = (given, label)
            if isinstance(label, str) and is_ignored(label) and not isinstance(record, dict):
                continue
            if not isinstance(record, dict):
                self._report_at(document, at, "wrong-type", f"a record of {name} is an object")
                continue
            if isinstance(label, str) and key not in record:
                record = {key: _cell_value(label, self._facts[name].get(key), ","), **record}
            elif isinstance(label, str) and str(record[key]) != label:
                message = f'{name} {label}: its "{key}" is {record[key]}; make the two the same'
                self._report_at(document, (*at, key), "bad-record", message)
            kept.append(record)
            places.append((document, at))

    def _read_folder(self) -> None:
        for path in sorted(self._path.iterdir()):
            # Editors and macOS leave such files beside the real ones.
            if path.suffix.lower() not in (".csv", ".tsv") or path.name.startswith((".", "~$")):
                continue
            name = self._table_named(path.stem)
            if name is None:
                self._report(path, "unknown-table", self._unknown_table(path.stem))
            elif name in self.tables:
                self._report(path, "duplicate-key", f"another file also holds {name}; remove one")
            else:
                self._add_csv_table(name, path)
        if not self.tables and not self._problems:
            wanted = ", ".join(f"{name}.csv" for name in self._specs)
            self._report(self._path, "missing-table", f"it has no CSV files; add {wanted}")

    def _add_csv_table(self, name: str, path: Path) -> None:
        known = dict(_columns(self._facts[name]))
        table = read_csv(path, columns=known)
        columns = list(table.header.cells)
        for column in known.keys() - set(columns):
            for at in table.columns_named(column):
                columns[at] = columns[at] if columns[at] in known else column
        for at, column in enumerate(columns):
            if not column or any(
                f"{column}.".startswith(f"{one}.") for one in _others(columns, at)
            ):
                fault = f'"{column}" is given twice' if column else f"column {at + 1} has no name"
                raise invalid_file(path, "bad-header", fault, table.header.line)
        self._places[name] = [(path, row.line) for row in table.rows]
        self.tables[name] = [
            _csv_record(dict(zip(columns, row.cells, strict=True)), known, table.delimiter)
            for row in table.rows
        ]


def _others(columns: list[str], at: int) -> list[str]:
    return columns[:at] + columns[at + 1 :]


def _columns(fields: dict[str, FieldFacts], prefix: str = "") -> Iterator[tuple[str, FieldFacts]]:
    """A nested object may be JSON in one cell, or have columns such as `address.city`."""
    for name, facts in fields.items():
        yield prefix + name, facts
        if "object" in facts.kinds:
            yield from _columns(facts.inner, f"{prefix}{name}.")


def _csv_record(cells: dict[str, str], known: dict[str, FieldFacts], delimiter: str) -> Json:
    record: dict[str, Json] = {}
    for column, cell in cells.items():
        facts = known.get(column)
        if cell or (facts and facts.required and facts.kinds & {"null", "string", "array"}):
            *parents, name = column.split(".") if column.split(".")[0] in known else [column]
            owner = record
            for parent in parents:
                owner = owner.setdefault(parent, {})
            owner[name] = _cell_value(cell, facts, delimiter)
    return record


def _cell_value(cell: str, facts: FieldFacts | None, delimiter: str) -> Json:
    """The value of the field's type. Text that isn't one stays text, for a check to report."""
    kinds = facts.kinds if facts else frozenset()
    if not cell:
        return None if "null" in kinds else "" if "string" in kinds or not kinds else []
    if "string" in kinds:
        return cell
    if "boolean" in kinds and cell.lower() in _BOOLEANS:
        return _BOOLEANS[cell.lower()]
    if kinds & {"integer", "number"}:
        number = _number(cell, delimiter)
        # pandas writes 7 as "7.0" in any column that has a gap.
        is_whole = isinstance(number, float) and number.is_integer() and abs(number) < 2**53
        return int(number) if is_whole and "number" not in kinds else number
    if kinds & {"array", "object"}:
        with suppress(JsonFault):
            return decode(cell)
    return cell


def _number(cell: str, delimiter: str) -> Json:
    if delimiter in _TWO_READINGS and _TWO_READINGS[delimiter].fullmatch(cell):
        return cell
    # A spreadsheet separates with semicolons where the comma is the decimal mark.
    if delimiter == ";" and "," in cell:
        text = cell.translate({ord(","): ".", ord("."): ","})
    else:
        text = cell
    if _THOUSANDS.fullmatch(text):
        text = text.replace(",", "")
    if not _NUMBER.fullmatch(text):
        return cell
    return int(text) if text.lstrip("+-").isdecimal() else float(text)
