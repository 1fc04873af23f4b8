"""The one way that taskgen calls a model: through the cache, with a receipt for each call."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from .._core.problems import TaskgenError
from .._files.locking import exclusive
from .._files.output import StrPath, check_writable, json_line
from .cache import ReplyCache, cache_key
from .endings import with_ending_read
from .protocol import ChatModel, ChatReply, ChatRequest
from .receipts import Receipt, Totals, make_receipt

_RECEIPT_START = b'{"format_version":'


class ModelClient:
    """Any ChatModel, with a cache and receipts. Threads may share one.

    Replies are kept in `cache_dir`, and receipts are appended to the JSON Lines file `receipts`,
    each as it arrives; None does without. A failed request or an empty reply is not cached, so it
    is asked again. Only one client at a time may append to a receipts file.
    """

    def __init__(
        self, model: ChatModel, *, cache_dir: StrPath | None = None, receipts: StrPath | None = None
    ) -> None:
        self.name = model.name
        self.totals = Totals()
        self._model = model
        # Our back ends say where their replies come from: one name can mean different weights.
        self._endpoint = str(getattr(model, "endpoint", type(model).__qualname__))
        # True if the user has set the token budget, so that a request's own has no effect.
        self.has_fixed_budget = bool(getattr(model, "has_fixed_budget", False))
        self._lock = threading.Lock()
        self._receipts = None if receipts is None else Path(receipts)
        self._cache = None
        with ExitStack() as opened:
            if self._receipts:
                check_writable(self._receipts)
                opened.enter_context(exclusive(self._receipts))
                _drop_torn_line(self._receipts)
            if cache_dir is not None:
                self._cache = ReplyCache(cache_dir)
                opened.callback(self._cache.close)
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._opened.close()

    def ask(self, request: ChatRequest, *, purpose: str) -> Receipt:
        """One call. If it failed, the receipt has `error`. A fatal fault raises TaskgenError."""
        ((_, receipt),) = self.ask_each([request], purpose=purpose)
        return receipt

    def ask_each(
        self, requests: Sequence[ChatRequest], *, purpose: str
    ) -> Iterator[tuple[int, Receipt]]:
        """Each request's index and receipt: cached ones first, then the rest as they arrive.

        The back end does the batching, and does it best with several batches' worth at once.
        """
        missing: list[tuple[int, bytes]] = []
        for index, request in enumerate(requests):
            key = cache_key(self.name, self._endpoint, request) if self._cache else b""
            if self._cache and (reply := self._cache.get(key, request)):
                yield index, self._record(request, reply, purpose, cached=True)
            else:
                missing.append((index, key))
        for position, reply in self._call([requests[index] for index, _ in missing]):
            index, key = missing[position]
            if self._cache:
                reply = self._cache.put(key, requests[index], reply)
            yield index, self._record(requests[index], reply, purpose, cached=False)

    def _call(self, requests: list[ChatRequest]) -> Iterator[tuple[int, ChatReply]]:
        """The model's replies, held to the protocol, since the model may be a user's."""
        if not requests:
            return
        waiting = set(range(len(requests)))
        started = time.monotonic()
        for pair in self._model.chat(requests):
            match pair:
                case (int(position), ChatReply() as reply) if position in waiting:
                    waiting.remove(position)
                case _:
                    raise self._broken(f"gave {pair!r:.80}")
            reply = with_ending_read(reply)
            if reply.seconds is None:
                reply = replace(reply, seconds=round(time.monotonic() - started, 3))
            yield position, reply
            started = time.monotonic()
        if waiting:
            raise self._broken(f"left {len(waiting)} of {len(requests)} requests unanswered")

    def _broken(self, fault: str) -> TaskgenError:
        return TaskgenError(
            f'the model "{self.name}" {fault}; '
            "its chat() must yield (index, ChatReply) once for each request"
        )

    def _record(
        self, request: ChatRequest, reply: ChatReply, purpose: str, *, cached: bool
    ) -> Receipt:
        receipt = make_receipt(request, reply, model=self.name, purpose=purpose, cached=cached)
        with self._lock:
            self.totals.add(receipt)
            if self._receipts:
                try:
                    with self._receipts.open("ab") as file:
                        file.write(json_line(receipt))
                except OSError as error:
                    raise TaskgenError(f"can't write {self._receipts}: {error.strerror}") from error
        return receipt


def _drop_torn_line(path: Path) -> None:
    """A run that was killed in mid-write leaves half a line, which would spoil the next one."""
    if not path.exists():
        return
    with path.open("r+b") as file:
        size = end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(0, end - 2**16))
            end = start + file.read(end - start).rfind(b"\n") + 1
            if end > start:
                break
        file.seek(end)
        if _RECEIPT_START.startswith(file.read(len(_RECEIPT_START))):
            if end < size:
                file.truncate(end)
        else:
            # The last line is not ours, so it is not ours to drop.
            file.seek(size)
            file.write(b"\n")
