"""`grade_code`: each answer against its task's hidden tests."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from math import comb
from pathlib import Path
from statistics import fmean

from msgspec import Struct

from .._core.argument_types import explains_types
from .._core.problems import InvalidFileError, Problem, invalid_file, suggest
from .._files.json_stream import convert_record, read_lines, read_records
from .._files.manifest import Manifest, file_hash, read_manifest, write_manifest
from .._files.output import StrPath, atomic_write, json_line
from .._files.replacing import check_output
from .extraction import extract_code
from .isolation import Isolation
from .outcomes import Outcome
from .records import PROMPTS_FILE, TASKS_FILE, TASKS_KIND, CodeAnswer, CodeResult, HiddenTest
from .runner import DEFAULT_TIMEOUT, HarnessFailure, Runner

MAX_ANSWER_CHARACTERS = 500_000
_USUAL_KS = (1, 2, 5, 10, 20, 50, 100)
_UNKNOWN_SHOWN = 10


class CodeGrades(Struct, frozen=True, kw_only=True):
    """A result for each answer, in order.

    `pass_at[k]` is the chance that one of k answers is correct, averaged over the
    `tasks_at[k]` tasks that have at least k graded answers.
    """

    results: tuple[CodeResult, ...]
    pass_at: dict[int, float]
    tasks_at: dict[int, int]
    unanswered: tuple[str, ...]
    isolated: bool


class _GradedTask(Struct, frozen=True):
    """The part of a task that grading needs. The tickets would only fill memory."""

    document_id: str
    function: str
    hidden_tests: tuple[HiddenTest, ...]


@explains_types
def grade_code(
    directory: StrPath,
    answers: StrPath | Iterable[Mapping[str, object]],
    *,
    timeout: float = DEFAULT_TIMEOUT,
    out: StrPath | None = None,
    isolation: Isolation = "auto",
    workers: int | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> CodeGrades:
    """Run each answer on the hidden tests in `directory`, and write the results to `out`, if given.

    `answers` is a file of `{document_id, code}` records, or the records themselves. `timeout` is
    the seconds that one answer has for all of its tests.
    """
    tasks_path = Path(directory) if Path(directory).is_file() else Path(directory, TASKS_FILE)
    inputs = [tasks_path, *([Path(answers)] if isinstance(answers, str | os.PathLike) else [])]
    tasks = _read_tasks(tasks_path)
    given = _read_answers(answers, tasks)
    if out is not None:
        check_output(out, "code results", *inputs, tasks_path.with_name(PROMPTS_FILE))
    private = [path.parent for path in inputs]
    results = []
    with Runner(timeout=timeout, isolation=isolation, workers=workers, private=private) as runner:
        # Queue many jobs, so that one answer's wait for its timeout does not idle the other
        # workers.
        for result in runner.map(lambda job: _grade(runner, *job), _jobs(given, tasks), ahead=1000):
            results.append(result)
            if on_progress:
                on_progress(len(results))
    marks = defaultdict(list)
    for result in results:
        if result.correct is not None:
            marks[result.document_id].append(result.correct)
    chances = _chances(list(marks.values()))
    answered = {answer.document_id for answer in given}
    grades = CodeGrades(
        results=tuple(results),
        pass_at={k: fmean(each) for k, each in chances.items()},
        tasks_at={k: len(each) for k, each in chances.items()},
        unanswered=tuple(name for name in tasks if name not in answered),
        isolated=runner.isolated,
    )
    if out is not None:
        _write(grades, out, inputs, timeout)
    return grades


def _read_tasks(path: Path) -> dict[str, _GradedTask]:
    manifest = read_manifest(path)
    if manifest and manifest.kind != TASKS_KIND:
        raise invalid_file(path, "wrong-file", f"it holds {manifest.kind}, not {TASKS_KIND}")
    tasks: dict[str, _GradedTask] = {}
    for line, record in read_lines(path):
        task = convert_record(record, _GradedTask, path=path, line=line, what="a code task")
        if not task.hidden_tests:
            message = "this task has no hidden tests, so any answer would pass; generate it again"
            raise invalid_file(path, "no-tests", message, line)
        if not task.function.isidentifier():
            raise invalid_file(path, "wrong-record", '"function" is not a Python name', line)
        if tasks.setdefault(task.document_id, task) is not task:
            message = f'"{task.document_id}" is on an earlier line too; remove one'
            raise invalid_file(path, "duplicate-id", message, line)
    if not tasks:
        raise invalid_file(path, "empty-file", "it has no tasks; run `taskgen code generate`")
    return tasks


def _read_answers(
    source: StrPath | Iterable[Mapping[str, object]], tasks: Mapping[str, _GradedTask]
) -> list[CodeAnswer]:
    records: Iterable[tuple[int, object]]
    if isinstance(source, str | os.PathLike):
        path, records = os.fspath(source), read_records(source)
    else:
        path, records = "answers", enumerate(source, 1)
    answers = []
    unknown: list[Problem] = []
    for line, record in records:
        answer = convert_record(record, CodeAnswer, path=path, line=line, what="an answer")
        answers.append(answer)
        if answer.document_id not in tasks and len(unknown) < _UNKNOWN_SHOWN:
            hint = suggest(answer.document_id, tasks)
            hint = hint if "did you mean" in hint else "; is this the folder that it came from?"
            message = f'there is no task "{answer.document_id:.200}"{hint}'
            unknown += invalid_file(path, "unknown-task", message, line).problems
    if unknown:
        raise InvalidFileError(unknown)
    if not answers:
        message = 'it has no answers; write a line of {"document_id": ..., "code": ...} for each'
        raise invalid_file(path, "empty-file", message)
    return answers


def _jobs(
    answers: list[CodeAnswer], tasks: Mapping[str, _GradedTask]
) -> Iterator[tuple[_GradedTask, str | None]]:
    """Each task with its answer's code, or with None for an answer too long to search."""
    for answer in answers:
        task, text = tasks[answer.document_id], answer.code or ""
        yield (
            task,
            extract_code(text, task.function) if len(text) <= MAX_ANSWER_CHARACTERS else None,
        )


def _grade(runner: Runner, task: _GradedTask, code: str | None) -> CodeResult:
    tests, total = task.hidden_tests, len(task.hidden_tests)
    try:
        if code is None:
            message = f"the answer has over {MAX_ANSWER_CHARACTERS:,} characters"
            outcomes = [Outcome("output-limit", message)] * total
        else:
            [outcomes] = runner.run([code], task.function, [test.input for test in tests])
    except HarnessFailure as error:
        return CodeResult(task.document_id, None, total, None, None, "harness-failure", str(error))
    failed = [(n, one) for n, one in enumerate(outcomes, 1) if not one.gives(tests[n - 1].expected)]
    if not failed:
        return CodeResult(task.document_id, total, total, 1.0, True, None, None)
    # A crash is more useful to report than an earlier wrong value.
    number, (fault, value) = next((one for one in failed if one[1].fault), failed[0])
    detail = value if fault else f"it returned {json.dumps(value):.200}"
    if fault not in ("syntax-error", "missing-function"):
        detail = f"test {number}: {detail}"
    passed = total - len(failed)
    error_kind = fault or "wrong-value"
    return CodeResult(task.document_id, passed, total, passed / total, False, error_kind, detail)


def _chances(marks: list[list[bool]]) -> dict[int, list[float]]:
    """Each task's pass@k, for each k."""
    most = max(map(len, marks), default=0)
    return {
        k: [1 - comb(one.count(False), k) / comb(len(one), k) for one in marks if len(one) >= k]
        for k in sorted({*_USUAL_KS, most})
        if 1 <= k <= most
    }


def _write(grades: CodeGrades, out: StrPath, inputs: list[Path], timeout: float) -> None:
    manifest = Manifest(
        kind="code results",
        options={"timeout": float(timeout), "isolated": grades.isolated},
        inputs={path.name: file_hash(path) for path in inputs},
        counts={
            "answers": len(grades.results),
            "correct": sum(result.correct is True for result in grades.results),
            "not_graded": sum(result.correct is None for result in grades.results),
            "unanswered_tasks": len(grades.unanswered),
            "pass_at": grades.pass_at,
            "tasks_at": grades.tasks_at,
        },
    )
    with atomic_write(out) as file:
        file.writelines(map(json_line, grades.results))
        file.flush()
        write_manifest(manifest, out)
