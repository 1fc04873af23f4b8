"""Notices, progress and closing summaries. All go to stderr, so stdout holds only results."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Self, TypeVar

import click

from .._core.counting import count_of
from .._core.notices import LOGGER
from .._core.problems import visible

PARTIAL = 3
DRY_SHOWN = 5
_SECONDS_BETWEEN_LINES = 10

T = TypeVar("T")


class _NoticeHandler(logging.Handler):
    """Shows each notice once, though a command may load the same file several times."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() in self._shown:
            return
        self._shown.add(record.getMessage())
        if sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.write(f"Note: {record.getMessage()}", file=sys.stderr)
        else:
            click.echo(f"Note: {record.getMessage()}", err=True)


@contextmanager
def showing_notices() -> Iterator[None]:
    handler = _NoticeHandler()
    LOGGER.addHandler(handler)
    LOGGER.propagate = False
    try:
        yield
    finally:
        LOGGER.removeHandler(handler)
        LOGGER.propagate = True


class Progress:
    """A bar on a terminal, and an occasional line otherwise. `unit` is a plural."""

    def __init__(self, label: str, *, unit: str, total: int | None = None) -> None:
        self._label, self._unit, self._total = label, unit, total
        self._last_line = time.monotonic()
        self._bar = None
        if sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(desc=label, total=total, unit=f" {unit}", leave=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def update(self, done: int, detail: str = "") -> None:
        if self._bar is not None:
            self._bar.set_postfix_str(detail, refresh=False)
            self._bar.update(done - self._bar.n)
        elif time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            total = f" of {self._total:,}" if self._total else ""
            tail = f", {detail}" if detail else ""
            click.echo(f"{self._label}: {done:,}{total} {self._unit}{tail}", err=True)

    def counting(self, items: Iterable[T]) -> Iterator[T]:
        for done, item in enumerate(items, 1):
            yield item
            self.update(done)


def summary(headline: str, facts: Mapping[str, object]) -> None:
    """How every command ends: "Wrote 10,000 tasks to PATH", then a fact on each line."""
    click.echo(headline, err=True)
    table([[name, value] for name, value in facts.items()])


def explain_dry(made: Mapping[str, int], dry: Mapping[str, str], *, rest: str = "") -> None:
    """Why each composition yields no more tasks."""
    rows = [[name, f"after {count_of(made[name], 'task')}", why] for name, why in dry.items()]
    table(rows, most=DRY_SHOWN, rest=rest)


def table(rows: Sequence[Sequence[object]], *, most: int | None = None, rest: str = "") -> None:
    """Indented, aligned columns. Rows past `most` are counted, and `rest` says where they are."""
    cells = [
        [f"{cell:,}" if type(cell) is int else visible(str(cell)) for cell in row]
        for row in rows[:most]
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        click.echo(f"  {line.rstrip()}", err=True)
    if len(rows) > len(cells):
        click.echo(f"  and {len(rows) - len(cells):,} more{rest}", err=True)
