"""The back end that runs a model in this process. It imports torch only when a reply is needed."""

import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from .._core.notices import notice
from .._core.problems import TaskgenError, needs_extra
from .protocol import POLL_SECONDS, ChatReply, ChatRequest

if TYPE_CHECKING:
    from .engine import Engine

_BATCHES_SORTED_TOGETHER = 16


@dataclass
class _Caller:
    replies: deque[tuple[int, ChatReply]] = field(default_factory=deque)
    gone: bool = False


@dataclass
class _QueuedRequest:
    caller: _Caller
    index: int
    request: ChatRequest
    prompt: list[int] = field(default_factory=list)

    def answer(self, reply: ChatReply) -> None:
        self.caller.replies.append((self.index, reply))


class LocalModel:
    """Threads take turns to run a batch, and a batch holds the waiting requests of them all."""

    def __init__(self, name: str, *, device: str, dtype: str | None, batch_size: int) -> None:
        self.name = self._source = name
        self.endpoint = f"local {dtype or 'auto'}"
        folder = Path(name).expanduser()
        if folder.is_dir():
            folder = folder.resolve()
            self.name, self._source = folder.name, str(folder)
            # A checkpoint that was trained further must not get the old one's replies.
            files = [
                (file.name, file.stat()) for file in sorted(folder.iterdir()) if file.is_file()
            ]
            self.endpoint += f" {[(file, one.st_size, one.st_mtime_ns) for file, one in files]}"
        elif folder.is_file() or folder.is_absolute() or name.startswith("."):
            raise TaskgenError(
                f"{name} is not a folder; name a Hugging Face model or a folder that holds one "
                "(serve a GGUF file with llama-server, and give its base URL)"
            )
        self._device, self._dtype = device, dtype
        self._full_size = self._size = batch_size
        self._waiting: deque[_QueuedRequest] = deque()
        self._sorted: list[_QueuedRequest] = []
        self._turn = threading.Condition()
        self._busy = False

    def chat(self, requests: Sequence[ChatRequest], /) -> Iterator[tuple[int, ChatReply]]:
        if any(request.tools for request in requests):
            raise TaskgenError("a local model can't call tools; serve it, and give its base URL")
        caller = _Caller()
        self._waiting.extend(
            [_QueuedRequest(caller, *numbered) for numbered in enumerate(requests)]
        )
        try:
            for _ in requests:
                while not caller.replies:
                    self._take_turn(caller)
                yield caller.replies.popleft()
        finally:
            caller.gone = True

    @cached_property
    def _engine(self) -> "Engine":
        with needs_extra("llm", "a local model"):
            from .weights import load_engine
        return load_engine(self._source, device=self._device, dtype=self._dtype)

    def _take_turn(self, caller: _Caller) -> None:
        with self._turn:
            while self._busy and not caller.replies:
                self._turn.wait(POLL_SECONDS)
            if caller.replies:
                return
            self._busy = True
        try:
            self._sorted = [job for job in self._sorted if not job.caller.gone]
            if not self._sorted:
                self._sort_waiting()
            if self._sorted:
                self._run(self._sorted[: self._size])
        finally:
            with self._turn:
                self._busy = False
                self._turn.notify_all()

    def _sort_waiting(self) -> None:
        engine = self._engine
        while self._waiting and len(self._sorted) < self._size * _BATCHES_SORTED_TOGETHER:
            # A job leaves the queue only once it is placed, so an error strands no other thread.
            job = self._waiting[0]
            if not job.caller.gone:
                job.prompt = engine.encode(job.request.messages)
                if len(job.prompt) < engine.context:
                    self._sorted.append(job)
                else:
                    sizes = f"{len(job.prompt):,} tokens, and the model takes {engine.context:,}"
                    job.answer(ChatReply(error=f"the prompt has {sizes}"))
            self._waiting.popleft()
        # Longest first, so that a batch that is too large for the memory shows at once.
        self._sorted.sort(key=lambda job: -len(job.prompt))

    def _run(self, batch: list[_QueuedRequest]) -> None:
        started = time.monotonic()
        replies = self._engine.generate([(job.prompt, job.request) for job in batch])
        if replies is None and len(batch) > 1:
            self._size = len(batch) // 2
            notice(f"out of memory with {len(batch)} prompts at once; going on with {self._size}")
            return
        if replies is None:
            replies = [ChatReply(error="out of memory, even with this prompt alone")]
            # This prompt was the cause, so the rest need not go one at a time.
            self._size = self._full_size
        seconds = round((time.monotonic() - started) / len(batch), 3)
        for job, reply in zip(batch, replies, strict=True):
            job.answer(replace(reply, seconds=seconds))
        del self._sorted[: len(batch)]
