"""How many requests a server is sent at once."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import openai

from .._core.notices import notice


class Slots:
    """At most `most` attempts are in flight, and fewer while the server can't keep up.

    A slow server queues what it can't start. Requests then time out just as their turn comes,
    and their retries join the same queue, so that hardly any is ever finished.
    """

    def __init__(self, most: int, *, timeout: float, url: str) -> None:
        self._free = threading.Semaphore(most)
        self._most, self._timeout, self._url = most, timeout, url
        self._lock = threading.Lock()
        self._retired = self._answers = 0
        self._told = False

    @contextmanager
    def attempt(self) -> Iterator[None]:
        self._free.acquire()
        started, answers_before, freed = time.monotonic(), self._answers, 1
        try:
            yield
        except openai.APITimeoutError:
            with self._lock:
                # A server that answers nothing is down, and fewer slots would only drag that out.
                if self._answers > answers_before and self._retired < self._most - 1:
                    self._retired, freed = self._retired + 1, 0
                self._tell()
            raise
        else:
            with self._lock:
                self._answers += 1
                if self._retired and time.monotonic() - started < self._timeout / 4:
                    self._retired, freed = self._retired - 1, 2
        finally:
            if freed:
                self._free.release(freed)

    def _tell(self) -> None:
        if not self._told:
            self._told = True
            notice(
                f"a request to {self._url} got no answer in {self._timeout:g} seconds; if the "
                "server is slow, lower --batch-size or --concurrency, or raise TASKGEN_TIMEOUT"
            )
