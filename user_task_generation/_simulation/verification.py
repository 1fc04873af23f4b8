"""`verify`: running each task's steps against the real app, to keep the tasks that work there."""

import contextlib
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from msgspec.structs import replace

from .._core.problems import TaskgenError
from .._core.task import Json, Step, Task
from .._episodes.errors import describe
from .._episodes.own_app import OwnApp
from .._files.task_file import TaskStream, manifest_of
from .._runtime.calls import CheckedCall
from .._runtime.running_app import CallResult
from .background import AgentThread, EventLoop, TooSlow

# Starts the app in a folder and runs a task's steps. It gives their results up to the first that is
# not "ok", and raises TaskgenError if the app does not start.
Runner: TypeAlias = Callable[[Task, Path], list[CallResult]]

# After this many tasks without one start, the fault is in the command and not in the tasks.
_FAILED_STARTS = 3
START = "(starting)"


class Verification:
    """The counts are whole once `kept` has been read to its end.

    Attributes:
        calls, failures: by operation. A task's calls stop at its first failure.
        errors: each operation's first error.
        crashes: the failures in which the app hung, crashed or did not start.
    """

    def __init__(self, run: Runner, on_progress: Callable[[int], None]) -> None:
        self._run, self._on_progress = run, on_progress
        self.tried = self.crashes = 0
        self.calls, self.failures = Counter[str](), Counter[str]()
        self.errors: dict[str, str] = {}

    def kept(self, tasks: TaskStream) -> TaskStream:
        """The tasks whose steps all succeed, with the replies. Each pass makes real changes."""

        def with_replies() -> Iterator[Task]:
            for task in tasks:
                replies = self._replies(task)
                self._on_progress(self.tried)
                if replies is not None:
                    # An app that holds data has replies of its own, which its answers depend on.
                    yield task if task.changes is not None else replace(task, replies=replies)
            if self.failures.total() == self.tried:
                raise NoneSucceeded("no task succeeded, so nothing was written")

        # Filtering corrects the manifest's counts.
        return TaskStream(with_replies, lambda: manifest_of(tasks)).filter(lambda _: True)

    def _replies(self, task: Task) -> tuple[Json, ...] | None:
        self.tried += 1
        self.calls[START] += 1
        with tempfile.TemporaryDirectory(prefix="taskgen-", ignore_cleanup_errors=True) as folder:
            try:
                results = self._run(task, Path(folder))
            except TaskgenError as error:
                self._count_failure(START, CallResult("crashed", error=str(error)))
                if self.failures[START] == self.tried == _FAILED_STARTS:
                    raise TaskgenError(f"it failed to start {self.tried} times: {error}") from None
                return None
        for step, result in zip(task.steps, results, strict=False):
            self.calls[step.primitive_operation] += 1
            if result.status != "ok":
                self._count_failure(step.primitive_operation, result)
                return None
        return tuple(result.result for result in results)

    def _count_failure(self, operation: str, result: CallResult) -> None:
        self.failures[operation] += 1
        self.crashes += result.status == "crashed"
        self.errors.setdefault(operation, result.error or "")


class NoneSucceeded(TaskgenError):
    """Raised at the end of the stream, so that an empty file replaces nothing."""


class OwnAppRunner:
    """Runs tasks on a user's Python app. A class is made anew for each, with the task's id."""

    def __init__(self, app: Any, timeout: float) -> None:
        self._app, self._timeout = app, timeout

    def __call__(self, task: Task, folder: Path) -> list[CallResult]:
        thread, loop = AgentThread(), EventLoop()

        def timed(work: Callable[[], Any]) -> Any:
            try:
                return thread.run(work, self._timeout, threading.Event(), loop).result()
            except TooSlow:
                raise TaskgenError(f"the app gave no reply in {self._timeout:g} s") from None
            except (Exception, SystemExit) as error:
                raise TaskgenError(describe(error)) from None

        with contextlib.chdir(folder), contextlib.closing(thread), contextlib.closing(loop):
            is_class = isinstance(self._app, type)
            made = timed(lambda: self._app(task.id)) if is_class else self._app
            try:
                return _call_each(OwnApp(made, loop.wait_for), task.steps, timed)
            finally:
                if is_class and hasattr(made, "close"):
                    with contextlib.suppress(TaskgenError):
                        timed(made.close)


def _call_each(
    app: OwnApp, steps: Sequence[Step], timed: Callable[[Callable[[], Any]], Any]
) -> list[CallResult]:
    results: list[CallResult] = []
    for step in steps:
        call = CheckedCall(step.primitive_operation, None, step.arguments, None)
        try:
            results.append(timed(partial(app.call, call)))
        except TaskgenError as error:
            results.append(CallResult("crashed", error=str(error)))
        if results[-1].status != "ok":
            break
    return results
