"""Running untrusted code, each job in a new interpreter with resource limits."""

import marshal
import math
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Self, TypeAlias, TypeVar

from .._core.cores import usable_cores
from .._core.problems import TaskgenError
from .._core.task import Json
from .isolation import PYTHON, SCRATCH, Isolation, isolating_command
from .outcomes import Outcome

DEFAULT_TIMEOUT = 10.0
MAX_TIMEOUT = 3600
_START_SECONDS = 60
_MEMORY_BYTES = 2**30
_FILE_BYTES = 64 * 2**20
_RESULT_BYTES = 2**20
_PROCESSES = 64

_Process: TypeAlias = "subprocess.Popen[bytes]"
T = TypeVar("T")
R = TypeVar("R")


class HarnessFailure(TaskgenError):
    """The code never got to run, so nothing is known of it."""


class Runner:
    """Runs jobs, and kills any that remain on exit. The code can't see the `private` folders."""

    def __init__(
        self, *, timeout: float, isolation: Isolation, workers: int | None, private: Iterable[Path]
    ) -> None:
        if not 0 < timeout <= MAX_TIMEOUT:
            raise TaskgenError(f"the timeout must be above 0 and at most {MAX_TIMEOUT:,} seconds")
        if workers is not None and workers < 1:
            raise TaskgenError("there must be at least one worker")
        self._timeout = timeout
        wrapper = isolating_command(isolation, private)
        self.isolated = bool(wrapper)
        # Like -I, which we can't use: it ignores PYTHONHASHSEED, so the order of a set would vary.
        flags = ["-S", "-s", "-P", "-B", "-X", "utf8"]
        child = Path(__file__).with_name("child.py").read_text(encoding="utf-8")
        self._command = [*wrapper, PYTHON, *flags, "-c", child, *self._limits()]
        # With more workers than cores, answers would time out while waiting for a core.
        self._workers = workers or usable_cores()
        self._pool = ThreadPoolExecutor(self._workers)
        self._running: set[_Process] = set()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        for process in self._running.copy():
            _kill(process)
        self._pool.shutdown(cancel_futures=True)

    def map(self, work: Callable[[T], R], items: Iterable[T], *, ahead: int) -> Iterator[R]:
        """Apply a function in parallel, in order, with up to `ahead` items queued per worker."""
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(self._pool.submit(work, item))
            if len(pending) > ahead * self._workers:
                yield _result(pending.popleft())
        while pending:
            yield _result(pending.popleft())

    def run(
        self, programs: Sequence[str], function: str, inputs: Sequence[Json]
    ) -> list[list[Outcome]]:
        """For each program, its outcome on each input. Raises HarnessFailure."""
        arguments = [marshal.dumps(one) for one in inputs]
        job = marshal.dumps((list(programs), function, arguments, _RESULT_BYTES))
        wanted = len(programs) * len(inputs)
        try:
            # A file, not a pipe, which a process that escaped the kill could hold open for ever.
            with tempfile.TemporaryFile() as results:
                ending = self._execute(job, results)
                results.seek(0)
                lines = [results.readline(_RESULT_BYTES) for _ in range(wanted)]
            if ending.fault == "exited" and not lines[-1].endswith(b"\n"):
                _check_room()
        except OSError as error:
            raise HarnessFailure(f"can't run Python: {error}") from error
        outcomes = [Outcome.read(line) if line else ending for line in lines]
        return [outcomes[start : start + len(inputs)] for start in range(0, wanted, len(inputs))]

    def _execute(self, job: bytes, results: IO[bytes]) -> Outcome:
        """Run a job, and return the outcome to record for any call that it left unfinished."""
        with self._started(results) as process:
            assert process.stdin and process.stderr
            with _deadline(process, _START_SECONDS):
                said = b""
                while (line := process.stderr.readline(1000)) and line.strip() != b"ready":
                    said = line
                if not line or self._closed:
                    reason = said.decode(errors="replace").strip() or "it gave no reason"
                    raise HarnessFailure(f"Python did not start: {reason}")
                process.stdin.write(job)
                process.stdin.close()
            with _deadline(process, self._timeout) as expired:
                status = process.wait()
        if expired.is_set():
            return Outcome("timeout", f"it ran for over {self._timeout:g} s")
        return Outcome("exited", f"it ended with status {status} before it returned a value")

    @contextmanager
    def _started(self, results: IO[bytes]) -> Iterator[_Process]:
        with ExitStack() as stack:
            scratch = SCRATCH
            if not self.isolated:
                folder = tempfile.TemporaryDirectory(prefix="taskgen-", ignore_cleanup_errors=True)
                scratch = folder.name
                stack.callback(_remove, folder)
            process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=results,
                stderr=subprocess.PIPE,
                cwd=None if self.isolated else scratch,
                env=_environment(scratch),
                start_new_session=True,
            )
            stack.enter_context(process)
            self._running.add(process)
            stack.callback(self._running.discard, process)
            stack.callback(_kill, process)
            yield process

    def _limits(self) -> list[str]:
        # The limit on CPU time stops the code even if taskgen is killed and can't time it out.
        seconds = math.ceil(self._timeout * (os.cpu_count() or 1)) + 5
        limits = {"FSIZE": _FILE_BYTES, "CORE": 0, "CPU": seconds}
        if sys.platform != "darwin":
            limits["AS"] = _MEMORY_BYTES
        if self.isolated:
            # Outside a user namespace this would count all the user's other processes.
            limits["NPROC"] = _PROCESSES
        return [f"RLIMIT_{name}={most}" for name, most in limits.items()]


def _check_room() -> None:
    """Raise OSError if the disk is full, so that a right answer is not failed for it."""
    with tempfile.TemporaryFile() as probe:
        probe.write(bytes(_RESULT_BYTES))


def _result(future: "Future[R]") -> R:
    # One long wait would sleep through a Ctrl-C that came just before it, and any on Windows.
    while not future.done():
        wait([future], timeout=0.2)
    return future.result()


def _environment(scratch: str) -> dict[str, str]:
    # Python itself may need these to start.
    kept = {
        name: os.environ[name] for name in ("SYSTEMROOT", "LD_LIBRARY_PATH") if name in os.environ
    }
    homes = dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR"], scratch)
    return kept | homes | {"PYTHONHASHSEED": "0", "TZ": "UTC"}


@contextmanager
def _deadline(process: _Process, seconds: float) -> Iterator[threading.Event]:
    """Kill the process when time is up. Popen's own timeout polls, which slows a short run."""
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        _kill(process)

    timer = threading.Timer(seconds, expire)
    timer.start()
    try:
        yield expired
    finally:
        timer.cancel()


def _kill(process: _Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _remove(folder: "tempfile.TemporaryDirectory[str]") -> None:
    # The code may have nested folders deeper than Python can follow.
    with suppress(RecursionError):
        folder.cleanup()
