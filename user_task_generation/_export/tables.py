"""A task as a row: of JSON, of Parquet, and of a spreadsheet."""

import codecs
import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from .._core.problems import needs_extra
from .._core.task import Json, Task
from .._files.output import atomic_write
from .sinks import Write, json_text

_ROWS_IN_A_GROUP = 4096
_CHARACTERS_IN_A_GROUP = 8 * 2**20
_FIRST_KEYS = Task.__struct_fields__[: Task.__struct_fields__.index("any_order")]
# The fields that only a file of format version 2 needs. A table holds them as text.
LATER_KEYS = Task.__struct_fields__[len(_FIRST_KEYS) :]
_PLAIN_TEXT = ("kind", "closing")
_COLUMNS = (
    "id domain composition instruction original_instruction rephrased_by "
    "operations steps dropped_steps unstated"
).split()
# A leading apostrophe is escaped too, so that a reader can always strip exactly one.
_FORMULA = re.compile(r"['\t\r\n]|\s*[=+\-@＝＋－＠]")


def record(task: Task) -> dict[str, Json]:
    """A task as a row with every key, because loaders take the columns from the first rows."""
    return dict.fromkeys(_FIRST_KEYS) | dict(msgspec.to_builtins(task))


@contextmanager
def parquet_file(path: Path, later: Sequence[str] = ()) -> Iterator[Write]:
    with needs_extra("parquet", "the parquet format"):
        import pyarrow as pa  # type: ignore[import-untyped]
        from pyarrow.parquet import ParquetWriter  # type: ignore[import-untyped]

    text, number = pa.string(), pa.int64()
    # Arrow would merge unlike objects and pad them with nulls, so arguments are JSON text.
    step = pa.struct({"primitive_operation": text, "instruction": text, "arguments": text})
    schema = pa.schema(
        dict.fromkeys([*_FIRST_KEYS, *later], text)
        | {
            "steps": pa.list_(step),
            "dropped_steps": pa.list_(number),
            "unstated": pa.list_(pa.struct({"step": number, "argument": text})),
        }
    )
    rows: list[dict[str, Json]] = []
    size = 0

    def flush() -> None:
        nonlocal size
        if rows:
            writer.write_table(pa.Table.from_pylist(rows, schema))
        rows.clear()
        size = 0

    def write(task: Task) -> None:
        nonlocal size
        rows.append(row := msgspec.to_builtins(task) | (texts := _as_text(task, later)))
        size += sum(map(len, texts.values()))
        for one in row["steps"]:
            one["arguments"] = json_text(one["arguments"])
            size += len(one["arguments"]) + len(one["instruction"])
        if len(rows) == _ROWS_IN_A_GROUP or size > _CHARACTERS_IN_A_GROUP:
            flush()

    with atomic_write(path) as file, ParquetWriter(file, schema) as writer:
        yield write
        flush()


@contextmanager
def csv_file(path: Path, later: Sequence[str] = ()) -> Iterator[Write]:
    with atomic_write(path) as file:
        # Without a byte-order mark, Excel reads the file in the machine's code page.
        writer = csv.writer(codecs.getwriter("utf-8-sig")(file), quoting=csv.QUOTE_ALL)
        writer.writerow([*_COLUMNS, *later])
        yield lambda task: writer.writerow(_cells(task, later))


def _cells(task: Task, later: Sequence[str]) -> list[str]:
    fields = record(task) | {
        "operations": " > ".join(step.primitive_operation for step in task.steps)
    }
    texts = _as_text(task, later)
    values = [*(fields[column] for column in _COLUMNS), *map(texts.get, later)]
    cells = (
        json_text(value) if isinstance(value, tuple | list) else value or "" for value in values
    )
    return [f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells]


def _as_text(task: Task, keys: Sequence[str]) -> dict[str, str]:
    values = ((key, getattr(task, key)) for key in keys)
    return {
        key: value if key in _PLAIN_TEXT else json_text(value)
        for key, value in values
        if value is not None and (value or key != "any_order")
    }
