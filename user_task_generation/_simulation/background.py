"""Running code that may hang. Every thread here is a daemon, so none holds up the exit."""

import asyncio
import inspect
import math
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from .._episodes.errors import Stopped
from .._models.protocol import POLL_SECONDS

_UNBLOCKING_SECONDS = 1

T = TypeVar("T")


class TooSlow(Exception):
    """Not TimeoutError, which the code that we run may raise itself."""


def in_background(work: Callable[[], Any]) -> "Future[Any]":
    future: Future[Any] = Future()
    threading.Thread(target=_settle, args=(future, work), daemon=True).start()
    return future


def unless_stopped(work: Callable[[], T], stop: threading.Event) -> T:
    """The result of `work`. If the run stops first, it is left behind, and Stopped is raised."""
    future: Future[T] = in_background(work)
    _finish(future, lambda: None, math.inf, stop)
    return future.result()


def _settle(future: "Future[Any]", work: Callable[[], Any]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)


class _DaemonExecutor(ThreadPoolExecutor):
    """For `asyncio.to_thread`: Python waits at exit for the threads of an ordinary pool."""

    def submit(self, work: Callable[..., Any], /, *args: Any, **keys: Any) -> "Future[Any]":
        return in_background(partial(work, *args, **keys))


class EventLoop:
    """One loop for a run, because an async client that agents share belongs to one loop."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()

    def start(self, awaitable: Awaitable[Any]) -> tuple["Future[Any]", Callable[[], None]]:
        """The result to come, and a function that abandons it."""
        future: Future[Any] = Future()

        async def settle() -> None:
            try:
                future.set_result(await awaitable)
            except BaseException as error:
                # SystemExit would otherwise stop the loop, and every other agent with it.
                future.set_exception(error)

        def abandon() -> None:
            alive = threading.Event()
            with self._lock:
                if self._loop is not loop:
                    return
                task.cancel()
                loop.call_soon_threadsafe(alive.set)
            # A coroutine that blocks the loop would hang all the agents that come after it.
            if not alive.wait(_UNBLOCKING_SECONDS) and self._loop is loop:
                self.close()

        with self._lock:
            loop = self._loop = self._loop or self._open()
            task = asyncio.run_coroutine_threadsafe(settle(), loop)
        return future, abandon

    def wait_for(self, awaitable: Awaitable[Any]) -> Any:
        return self.start(awaitable)[0].result()

    def close(self) -> None:
        """A later coroutine gets a new loop."""
        with self._lock:
            loop, self._loop = self._loop, None
        if loop:
            loop.call_soon_threadsafe(loop.stop)

    @staticmethod
    def _open() -> asyncio.AbstractEventLoop:
        loop = asyncio.new_event_loop()
        loop.set_default_executor(_DaemonExecutor())
        in_background(loop.run_forever).add_done_callback(lambda _: loop.close())
        return loop


class AgentThread:
    """One thread for all of a conversation's calls, as a browser or a database may insist."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None] | None] | None = None

    def submit(self, work: Callable[[], Any]) -> "Future[Any]":
        if self._jobs is None:
            jobs = self._jobs = SimpleQueue()
            in_background(lambda: [job() for job in iter(jobs.get, None)])
        future: Future[Any] = Future()
        self._jobs.put(partial(_settle, future, work))
        return future

    def run(
        self, work: Callable[[], Any], seconds: float, stop: threading.Event, loop: EventLoop
    ) -> "Future[Any]":
        """The outcome of `work`, awaited on `loop` if need be. Raises TooSlow or Stopped."""
        deadline = time.monotonic() + seconds
        future = self.submit(work)
        _finish(future, self.close, deadline, stop)
        if future.exception() is None and inspect.isawaitable(future.result()):
            future, abandon = loop.start(future.result())
            _finish(future, abandon, deadline, stop)
        return future

    def close(self) -> None:
        """Let the thread go. Later work, such as closing a hung agent, gets a new one."""
        if self._jobs is not None:
            self._jobs.put(None)
            self._jobs = None


def _finish(
    future: "Future[Any]", abandon: Callable[[], None], deadline: float, stop: threading.Event
) -> None:
    try:
        while not wait([future], max(0, min(POLL_SECONDS, deadline - time.monotonic()))).done:
            if stop.is_set():
                raise Stopped
            if time.monotonic() >= deadline:
                raise TooSlow
    except BaseException:
        abandon()
        raise
