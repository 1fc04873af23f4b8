"""`export`: files of tasks or transcripts in, the files of a trainer or a harness out."""

import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias, cast

from msgspec import Struct
from msgspec.structs import replace

from .._core.argument_types import explains_types
from .._core.notices import notice
from .._core.problems import TaskgenError, suggest
from .._core.seeding import derive_seed
from .._core.task import Task
from .._datasets.dataset import check_source
from .._episodes.transcript import Transcript
from .._files.manifest import Manifest, manifest_bytes, manifest_path
from .._files.output import StrPath, atomic_write
from .._files.replacing import check_output
from .._files.scratch import scratch_database
from .._files.task_file import TaskStream
from .formats import CHAT_FORMATS, FORMATS, TASK_FORMATS, chosen_format
from .sources import Source
from .splitting import Splitter, name_the_parts, parse_split
from .staging import KIND, staged

SPLIT_BY = ("task", "composition", "start")
_WHOLE = "all"
_CountRow: TypeAlias = Callable[[str, Task | Transcript], None]


class ExportResult(Struct, frozen=True):
    """What an export did.

    Attributes:
        written: the rows in each part. Without a split, the one part is "all".
        files: each part's file; for BFCL its questions, and for WAA its index.
        left_out: the records that were not written, by reason.
    """

    written: dict[str, int]
    files: dict[str, Path]
    left_out: dict[str, int]


@explains_types
def export(
    paths: StrPath | TaskStream | Iterable[StrPath | TaskStream],
    out: StrPath,
    *,
    format: str,
    split: Mapping[str, float] | str | None = None,
    split_by: str = "task",
    seed: int = 0,
    passed_only: bool = False,
    allow_unscored: bool = False,
    max_tools: int | None = None,
    primitive_operation: StrPath | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> ExportResult:
    """Write the tasks of one file or `TaskStream`, or of several, in flat memory, all or nothing.

    `out` is a file, or a folder for bfcl, waa, tau2 and splits. Chat formats also take transcripts.
    `on_progress` is told the rows written so far.
    """
    run = Export(
        paths,
        format,
        split,
        split_by,
        seed,
        passed_only,
        primitive_operation,
        allow_unscored,
        max_tools,
    )
    return run.write(Path(out), on_progress=on_progress)


class Export:
    """One run of `export`, with its options checked."""

    def __init__(
        self,
        paths: StrPath | TaskStream | Iterable[StrPath | TaskStream],
        format: str,
        split: Mapping[str, float] | str | None,
        split_by: str,
        seed: int,
        passed_only: bool,
        primitive_operation: StrPath | None,
        allow_unscored: bool = False,
        max_tools: int | None = None,
    ) -> None:
        if format not in FORMATS:
            raise TaskgenError(f'there is no format "{format}"{suggest(format, FORMATS)}')
        if split_by not in SPLIT_BY:
            raise TaskgenError(f'a split can\'t be by "{split_by}"{suggest(split_by, SPLIT_BY)}')
        self._shares = None if split is None else parse_split(split)
        given = _distinct(paths)
        self._sources = [Source(one, primitive_operation, alone=len(given) == 1) for one in given]
        files = [source.path for source in self._sources if source.path]
        talks = [source.path for source in self._sources if source.holds_transcripts]
        if talks and format not in CHAT_FORMATS:
            raise TaskgenError(f"{talks[0]} holds transcripts, which only openai and trl take")
        if passed_only and not talks:
            raise TaskgenError("--passed-only is for transcripts, and these files hold tasks")
        self._inputs = [*files, *map(manifest_path, files)]
        self._inputs += [Path(primitive_operation)] if primitive_operation else []
        options: dict[str, Any] = {"allow_unscored": allow_unscored, "max_tools": max_tools}
        self._name, self._format = (
            format,
            chosen_format(format, self._sources, seed=seed, **options),
        )
        self._format_options = {name: value for name, value in options.items() if value}
        self._split_by, self._seed, self._passed_only = split_by, seed, passed_only
        self._written = dict.fromkeys(self._shares or [_WHOLE], 0)
        self._left_out: Counter[str] = Counter()
        self._failures = 0

    def write(
        self,
        out: Path,
        *,
        on_progress: Callable[[int], None] | None = None,
        on_task: Callable[[str, Task], None] | None = None,
    ) -> ExportResult:
        """`on_task` is told each task that is written, and its part."""

        def count(part: str, record: Task | Transcript) -> None:
            self._written[part] += 1
            if isinstance(record, Transcript):
                self._failures += not record.grade.passed
            elif on_task:
                on_task(part, record)
            if on_progress:
                on_progress(sum(self._written.values()))

        several = self._shares or self._format.whole
        files = self._write_several(out, count) if several else self._write_one(out, count)
        for part in files:
            if not self._written[part]:
                unit = "start state" if self._split_by == "start" else self._split_by
                few = f"there are too few {unit}s for this split"
                notice(f'the part "{part}" is empty; {few}')
        if self._failures:
            notice(
                f"{self._failures:,} of the conversations written did not pass; "
                "to train on the others alone, add --passed-only"
            )
        return ExportResult(self._written, files, dict(self._left_out.most_common()))

    def _write_one(self, out: Path, count: _CountRow) -> dict[str, Path]:
        kind = "tasks" if self._name in TASK_FORMATS else KIND
        check_output(out, kind, *self._inputs, ending=Path(self._format.file_name).suffix)
        self._write_rows({_WHOLE: out}, count, with_manifests=True)
        return {_WHOLE: out}

    def _write_several(self, out: Path, count: _CountRow) -> dict[str, Path]:
        record, pattern, whole = out / KIND, self._format.file_name, self._format.whole
        beside = not whole and out.suffix.lower() == Path(pattern).suffix and not out.is_dir()
        if beside:
            record, pattern = out.with_suffix(f".{KIND}"), f"{out.stem}.{pattern}"
        names = {part: part.join(pattern.rsplit("{}", 1)) for part in self._shares or ()}
        names = names or {_WHOLE: pattern.format(_WHOLE) if self._format.assemble else str(whole)}
        with staged(record, self._describe, inputs=self._inputs) as folder:
            files = {part: folder / name for part, name in names.items()}
            self._write_rows(files, count, with_manifests=self._name in TASK_FORMATS)
            if self._format.assemble:
                self._format.assemble(files, self._sources, folder / str(whole))
                names = dict.fromkeys(names, str(whole))
            if not whole and not beside:
                name_the_parts(folder, {part: names[part] for part in names if self._written[part]})
        return {part: record.with_name(name) for part, name in names.items()}

    def _write_rows(
        self, files: dict[str, Path], count: _CountRow, *, with_manifests: bool
    ) -> None:
        splitter = Splitter(self._shares or {_WHOLE: 1}, self._seed)
        with ExitStack() as stack:
            # Opened first, and so put in place last: a file that fails keeps its old manifest.
            manifests = {
                part: stack.enter_context(atomic_write(manifest_path(files[part])))
                for part in (files if with_manifests else ())
            }
            sinks = {part: stack.enter_context(self._format.open(files[part])) for part in files}
            if self._shares and self._split_by == "composition":
                splitter.assign_groups(self._sources)
                splitter.fill_empty_parts(self._key(record) for record, _ in self._admitted())
            for record, source in self._admitted():
                if self._split_by == "start":
                    part = splitter.part_of_start(_start_of(record))
                else:
                    part = splitter.part_of(self._key(record))
                sinks[part](self._format.row(record, source))
                count(part, record)
            if not any(self._written.values()):
                reasons = [f"{reason} ({n:,})" for reason, n in self._left_out.most_common()]
                why = (
                    f"all were left out, for {', '.join(reasons)}" if reasons else "there are none"
                )
                raise TaskgenError(f"no tasks to export as {self._name}: {why}")
            for part, manifest in manifests.items():
                manifest.write(manifest_bytes(self._describe_file(part)))
                manifest.flush()

    def _admitted(self) -> Iterator[tuple[Task | Transcript, Source]]:
        self._left_out.clear()
        with scratch_database() as ids:
            ids.execute("PRAGMA cache_size = -16000")
            ids.execute("CREATE TABLE ids (hash INTEGER PRIMARY KEY)")
            for source in self._sources:
                for record in source:
                    if reason := self._obstacle(record, source, ids):
                        self._left_out[reason] += 1
                    else:
                        yield record, source

    def _obstacle(
        self, record: Task | Transcript, source: Source, ids: sqlite3.Connection
    ) -> str | None:
        if isinstance(record, Transcript) and self._passed_only and not record.grade.passed:
            return "did not pass"
        reason = self._format.obstacle(record, source)
        if reason or isinstance(record, Transcript):
            return reason
        added = ids.execute("INSERT OR IGNORE INTO ids VALUES (?)", (derive_seed(record.id),))
        return None if added.rowcount else "a repeated id"

    def _key(self, record: Task | Transcript) -> tuple[str, ...]:
        """A task and its transcripts have the same key, so they land in the same part."""
        task_id = record.id if isinstance(record, Task) else record.task_id
        if self._split_by == "task":
            return (task_id,)
        if not record.composition:
            raise TaskgenError(f"{task_id} has no composition to split by; split by task")
        if isinstance(record, Task) and record.goals:
            raise TaskgenError(
                f"{task_id} joins several compositions, so no split keeps them apart; "
                "split by start or by task"
            )
        return record.domain, record.composition

    @cached_property
    def _hashes(self) -> dict[str, str]:
        """The inputs' hashes, computed once for all the parts' manifests."""
        hashes: dict[str, str] = {}
        for number, source in enumerate(self._sources, 1):
            name = source.path.name if source.path else "tasks"
            hashes[f"{name} ({number})" if name in hashes else name] = source.content_hash
        return hashes

    def _describe(self) -> Manifest:
        options = {"format": self._name, "split": self._shares, "split_by": self._split_by}
        return Manifest(
            kind=KIND,
            seed=self._seed,
            options=options | {"passed_only": self._passed_only} | self._format_options,
            inputs=self._hashes,
            counts={"written": self._written, "left_out": dict(sorted(self._left_out.items()))},
        )

    def _describe_file(self, part: str) -> Manifest:
        """One part's manifest. A task file keeps its app and clock, if all inputs share them."""
        made = self._describe()
        if self._name not in TASK_FORMATS:
            return made
        app = self._sources[0].manifest and self._sources[0].manifest.app
        clocks = {source.now.isoformat() for source in self._sources}
        if len(clocks) > 1 or any((s.manifest and s.manifest.app) != app for s in self._sources):
            app = None
        known = len(clocks) == 1 and all(source.has_clock for source in self._sources)
        options = made.options | ({"now": clocks.pop()} if known else {})
        counts = {"tasks": self._written[part]}
        version = max(s.manifest.format_version if s.manifest else 1 for s in self._sources)
        made = replace(made, kind="tasks", format_version=version, options=options, counts=counts)
        first = self._sources[0].manifest
        return replace(made, app=app, start_states=first.start_states) if first else made


def _start_of(record: Task | Transcript) -> int:
    outcome = record if isinstance(record, Task) else record.expected
    if not outcome or outcome.start is None:
        raise TaskgenError("only tasks from data have a start state to split by; split by task")
    return outcome.start


def _distinct(
    paths: StrPath | TaskStream | Iterable[StrPath | TaskStream],
) -> list[StrPath | TaskStream]:
    one = isinstance(paths, str | os.PathLike | TaskStream) or not isinstance(paths, Iterable)
    given: list[Any] = [paths] if one else list(cast(Iterable[Any], paths))
    for source in given:
        # A list of tasks is reported as a list, and not by its first item.
        check_source(paths if isinstance(source, Task) else source)
    by_identity = {
        one if isinstance(one, TaskStream) else Path(one).resolve(): one for one in given
    }
    return list(by_identity.values())
