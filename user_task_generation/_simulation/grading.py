"""`grade`: tasks and recorded calls in, a grade for each line of calls out."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping

import msgspec

from .._core.argument_types import explains_types
from .._core.notices import notice
from .._core.problems import TaskgenError, invalid_file
from .._core.task import Json
from .._datasets.attempts import IN_MEMORY, RecordedAttempt, listed_attempts, read_attempts
from .._datasets.dataset import Dataset
from .._episodes.episode import Episode, EpisodeOptions
from .._files.manifest import Manifest, write_manifest
from .._files.output import StrPath, atomic_write, json_line
from .._files.replacing import check_output
from .._files.scratch import IdSample, input_hashes, scratch_database
from .._files.task_file import TaskStream
from .._grading.case import Case
from .._grading.tally import AppErrors, Tally
from .._grading.verdict import Grade, Verdict, grade_from, harness_failure


@explains_types
def grade(
    tasks: StrPath | TaskStream,
    calls: StrPath | Iterable[Mapping[str, Json]],
    *,
    answers: StrPath | None = None,
    primitive_operation: StrPath | None = None,
) -> "Grades":
    """Grade each attempt against a task file, a `TaskStream`, a BFCL file or a workload.

    `calls` is a file with an attempt on each line, or a list of them: `{"task_id", "calls"}`.
    """
    dataset = Dataset(tasks, answers=answers, primitive_operation=primitive_operation)
    if answers is None and dataset.kind == "bfcl":
        raise TaskgenError(f"{tasks} has only BFCL's questions; name their answers with --answers")
    return Grades(dataset, calls)


class Grades:
    """A `Grade` for each line of calls, in that file's order. Each pass grades them afresh."""

    def __init__(self, _dataset: Dataset, _calls: StrPath | Iterable[Mapping[str, Json]]) -> None:
        self._dataset = _dataset
        self._path = _calls if isinstance(_calls, str | os.PathLike) else None
        self._listed = [] if self._path is not None else listed_attempts(_calls)
        self._calls = IN_MEMORY if self._path is None else self._path
        self._tally, self._app_errors = Tally(), AppErrors()
        self._without_calls = self._unknown = 0

    def __iter__(self) -> Iterator[Grade]:
        return self._graded(None)

    def write(self, path: StrPath, *, on_progress: Callable[[int], None] | None = None) -> int:
        """Replace `path` and its manifest atomically, and return the number of grades.

        `on_progress` is told the lines graded so far.
        """
        check_output(path, "grades", *self._dataset.files, self._path)
        with atomic_write(path) as file:
            file.writelines(map(json_line, self._graded(on_progress)))
            file.flush()
            tally = self._tally
            counts = {
                "attempted": tally.attempted,
                "graded": tally.graded,
                "errored": tally.errored,
                "passed": tally.passed,
                "pass_rate": tally.pass_rate,
                "interval": tally.interval,
                "pass_k": tally.pass_k(),
                "tasks_without_calls": self._without_calls,
                "unknown_tasks": self._unknown,
            }
            hashes = {"tasks": self._dataset.content_hash}
            hashes |= input_hashes(calls=self._path, answers=self._dataset.answers)
            write_manifest(Manifest(kind="grades", inputs=hashes, counts=counts), path)
        return tally.attempted

    def _graded(self, on_progress: Callable[[int], None] | None) -> Iterator[Grade]:
        cases = self._dataset.cases()
        self._tally, self._app_errors = Tally(), AppErrors()
        # The two files may be in any order and of any size, so they are joined on disk.
        with scratch_database() as database:
            self._load_attempts(database)
            self._grade_cases(cases, database, on_progress)
            self._check_unknown(database)
            decode = msgspec.json.Decoder(Grade).decode
            for task_id, stored in database.execute("SELECT task, grade FROM lines ORDER BY rowid"):
                if stored is None:
                    verdict = harness_failure("unknown-task", "no task has this id")
                    self._tally.add(task_id, verdict)
                    yield grade_from(task_id, 0, verdict)
                else:
                    yield decode(stored)

    def _load_attempts(self, database: sqlite3.Connection) -> None:
        database.execute("CREATE TABLE lines (line, task TEXT, attempt, grade)")
        rows = (
            (line, attempt.task_id, msgspec.json.encode(attempt))
            for line, attempt in (self._listed if self._path is None else read_attempts(self._path))
        )
        if not database.executemany("INSERT INTO lines VALUES (?, ?, ?, NULL)", rows).rowcount:
            raise invalid_file(self._calls, "empty-file", "it holds no calls")
        database.execute("CREATE INDEX by_task ON lines (task)")

    def _grade_cases(
        self,
        cases: Iterator[Case],
        database: sqlite3.Connection,
        on_progress: Callable[[int], None] | None,
    ) -> None:
        decode = msgspec.json.Decoder(RecordedAttempt).decode
        ungradable, repeated = IdSample(), IdSample()
        self._without_calls = 0
        for case in cases:
            rows = _lines_for(case, database)
            self._without_calls += not rows
            trials = set()
            for position, (row, stored, graded) in enumerate(rows):
                if graded is not None:
                    raise TaskgenError(
                        f'{self._dataset.name} has two tasks with the id "{case.id}"'
                    )
                attempt = decode(stored)
                trials.add(attempt.trial)
                verdict = _verdict(case, attempt, self._app_errors)
                trial = position if attempt.trial is None else attempt.trial
                result = grade_from(attempt.task_id, trial, verdict)
                database.execute(
                    "UPDATE lines SET grade = ?, attempt = NULL WHERE rowid = ?",
                    (msgspec.json.encode(result), row),
                )
                self._tally.add(case.id, verdict)
                if on_progress:
                    on_progress(self._tally.attempted)
                if position == 0 and any(one.code.endswith("truth") for one in verdict.reasons):
                    ungradable.add(case.id)
            if len(trials) < len(rows):
                repeated.add(case.id)
        if ungradable.count:
            notice(f"not graded, since the ground truth is missing or can't pass: {ungradable}")
        if repeated.count:
            notice(f"lines that repeat a task_id count as further trials: {repeated}")

    def _check_unknown(self, database: sqlite3.Connection) -> None:
        query = "SELECT count(*), min(line), task FROM lines WHERE grade IS NULL"
        self._unknown, line, task_id = database.execute(query).fetchone()
        if not self._unknown:
            return
        message = f'{self._dataset.name} has no task "{task_id[:200]}"'
        if not self._tally.attempted:
            message += ", nor any other that is named here; is it the right file?"
            raise invalid_file(self._calls, "unknown-task", message, line)
        more = f", nor those of {self._unknown - 1:,} more lines" if self._unknown > 1 else ""
        notice(f"{self._calls}:{line}: {message}{more}; such a line counts as errored")


def _lines_for(case: Case, database: sqlite3.Connection) -> list[tuple[int, bytes, bytes | None]]:
    """In the file's order. For `IN` and `ORDER BY`, SQLite would make two tables each time."""
    query = "SELECT rowid, attempt, grade FROM lines WHERE task = ?"
    names = {case.id, case.alias} - {None}
    return sorted(row for name in names for row in database.execute(query, (name,)))


def _verdict(case: Case, attempt: RecordedAttempt, app_errors: AppErrors) -> Verdict:
    """A transcript knows what its calls don't show: an error, or a lapse of the user or the app."""
    recorded = attempt.recorded_failure()
    if recorded and attempt.ended == "error":
        return recorded
    episode = Episode(case, EpisodeOptions.scripted())
    episode._replay(attempt.calls)
    for made in episode._log.made:
        if made.app_error:
            app_errors.add(made.app_error)
    verdict = episode._verdict(attempt.order)
    if recorded and verdict.fault == "agent":
        by_own_app = any(call.status == "refused" for call in attempt.calls) and any(
            reason.code == "bad-ground-truth" for reason in recorded.reasons
        )
        if recorded.fault == "user" or by_own_app:
            return recorded
    return verdict
