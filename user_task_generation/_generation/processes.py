"""Worker processes on this machine.

Each has a pipe of its own. ProcessPoolExecutor shares one among all, and waits for ever if a
worker is killed halfway through a reply.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count, cycle
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from queue import SimpleQueue

from .._core.problems import TaskgenError
from .remote import DraftJob, do_job


class _WorkerProcess:
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._sent, self._received = count(), count()
        self._replies: dict[int, bytes] = {}

    def submit(self, job: DraftJob) -> Callable[[], bytes]:
        with _watching():
            self._pipe.send(job)
        ticket = next(self._sent)
        return lambda: self._reply(ticket)

    def _reply(self, ticket: int) -> bytes:
        with _watching():
            while ticket not in self._replies:
                self._replies[next(self._received)] = self._pipe.recv_bytes()
        return self._replies.pop(ticket)


class ProcessPool:
    blocks_per_job = 1

    def __init__(self, workers: list[_WorkerProcess]) -> None:
        self.size = len(workers)
        self._turns = cycle(workers)

    def submit(self, job: DraftJob) -> Callable[[], bytes]:
        return next(self._turns).submit(job)


@contextmanager
def process_pool(recipe: bytes, size: int) -> Iterator[ProcessPool]:
    spawn = multiprocessing.get_context("spawn")
    started = []
    try:
        for _ in range(size):
            ours, theirs = spawn.Pipe()
            process = spawn.Process(target=_serve, args=(theirs,), daemon=True)
            with _holding_back_ctrl_c():
                process.start()
                started.append((process, ours))
            theirs.close()
        with _watching():
            for _, pipe in started:
                pipe.send_bytes(recipe)
        yield ProcessPool([_WorkerProcess(pipe) for _, pipe in started])
    finally:
        for process, _ in started:
            process.kill()
        for process, pipe in started:
            process.join()
            pipe.close()


@contextmanager
def _holding_back_ctrl_c() -> Iterator[None]:
    """A worker inherits the block, so Ctrl-C can't end it with a traceback while it starts."""
    if sys.platform == "win32":
        yield
        return
    # Starting this helper would lift the block.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _watching() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError) as error:
        raise TaskgenError(
            "a worker process died, perhaps for lack of memory; try again with fewer workers"
        ) from error


def _serve(pipe: Connection) -> None:
    # Ctrl-C reaches the whole process group, and the parent ends the run.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Replies go out on a thread, which should not wait 5 ms for each turn.
    sys.setswitchinterval(0.0005)
    replies: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_send, args=(pipe, replies), daemon=True).start()
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        recipe = pipe.recv_bytes()
        while True:
            replies.put(do_job(recipe, pipe.recv()))


def _send(pipe: Connection, replies: SimpleQueue[bytes]) -> None:
    with suppress(OSError):
        while True:
            pipe.send_bytes(replies.get())


def _end_with_the_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    wait([parent.sentinel])
    os._exit(1)
