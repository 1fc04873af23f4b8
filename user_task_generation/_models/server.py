"""The back end for any OpenAI-compatible server."""

import os
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath, PureWindowsPath
from queue import Empty, SimpleQueue
from random import Random
from typing import Any, TypeAlias

import msgspec
import openai
from msgspec.structs import replace

from .._core.notices import notice
from .._core.problems import TaskgenError
from .._core.task import Json
from . import server_faults as faults
from .completions import Completion, read_completion
from .endings import is_context_full
from .endpoints import ServerEndpoint
from .protocol import POLL_SECONDS, ChatReply, ChatRequest
from .reasoning import is_empty
from .receipts import known_sum
from .slots import Slots

RETRIES = 3
RATE_LIMIT_RETRIES = 8
FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 300
_CONNECT_SECONDS = 10
_REASONING_TOKENS = 4096
_BUDGETS = {"max_tokens", "max_completion_tokens"}

_Arrivals: TypeAlias = SimpleQueue[tuple[int, ChatReply] | Exception]


class ServerModel:
    """At most `concurrency` requests are in flight, however many threads call it.

    `extra` has fields for each request's body. They replace ours, and None removes one.
    """

    def __init__(
        self,
        name: str | None,
        endpoint: ServerEndpoint,
        *,
        provider: str | None,
        concurrency: int,
        timeout: float,
        extra: Mapping[str, Json],
    ) -> None:
        self.endpoint = endpoint.url
        self.server_identity = endpoint.url, dict(extra)
        self.extra = dict(extra)
        self.has_fixed_budget = bool(_BUDGETS & extra.keys())
        self._address, self._concurrency = endpoint, concurrency
        self._provider = provider or endpoint.provider
        self._slots = Slots(concurrency, timeout=timeout, url=endpoint.url)
        self._refused: set[str] = set()
        self._reached = self._answered = self._thinks = False
        self._jitter = Random()
        withheld = {} if self._provider == "openai" else _without_ambient_headers()
        self._client = openai.OpenAI(
            base_url=endpoint.url,
            # Never None or empty, or the SDK would send OPENAI_API_KEY to this address.
            api_key=endpoint.key or "none",
            default_headers={**withheld, "Authorization": endpoint.authorization},
            default_query=endpoint.query,
            timeout=openai.Timeout(timeout, connect=_CONNECT_SECONDS),
            # The SDK would also retry a wrong address, and can't be stopped while it waits.
            max_retries=0,
        )
        if endpoint.provider != "openai":
            self._client.organization = self._client.project = None
        self._model = self.name = name or self._only_model()
        if PurePosixPath(self._model).is_absolute() or PureWindowsPath(self._model).is_absolute():
            # llama-server and vLLM name a model by its path, which stored files must not hold.
            self.name = PureWindowsPath(self._model).name
            self.endpoint += f" {self._model}"
        if extra:
            self.endpoint += f" {msgspec.json.encode(self.extra, order='sorted').decode()}"

    def chat(self, requests: Sequence[ChatRequest], /) -> Iterator[tuple[int, ChatReply]]:
        stop = threading.Event()
        waiting = deque(enumerate(requests))
        arrived: _Arrivals = SimpleQueue()

        # A permit comes back once the caller has dealt with a reply, as by storing it. So a kill
        # loses no more replies than there can be requests in flight.
        senders = min(self._concurrency, len(requests))
        permits = threading.Semaphore(senders)

        def work() -> None:
            while permits.acquire() and not stop.is_set():
                try:
                    index, request = waiting.popleft()
                except IndexError:
                    return
                try:
                    arrived.put((index, self._answer(request, stop)))
                except Exception as error:
                    arrived.put(error)
                    stop.set()

        try:
            # Not an executor: its threads would hold up Ctrl-C until a stalled request ends.
            for _ in range(senders):
                threading.Thread(target=work, daemon=True).start()
            for _ in requests:
                if isinstance(result := _next_of(arrived), Exception):
                    raise result
                yield result
                permits.release()
        finally:
            stop.set()
            permits.release(senders + 1)

    def _answer(self, request: ChatRequest, stop: threading.Event) -> ChatReply:
        started = time.monotonic()
        roomier = replace(request, max_tokens=request.max_tokens + _REASONING_TOKENS)
        asked = roomier if self._thinks else request
        first = self._retrying(asked, stop)
        reply = first.reply
        may_grow = asked is request and not self.has_fixed_budget
        if may_grow and _cut_off_by_thinking(first, request):
            reply = _billed_with(self._retrying(roomier, stop).reply, reply)
            # Later requests get the room at once, so that each is not paid for twice.
            self._thinks |= reply.error is None and "max_tokens" not in self._refused
        return replace(reply, seconds=round(time.monotonic() - started, 3))

    def _retrying(self, request: ChatRequest, stop: threading.Event) -> Completion:
        failures = 0
        spent = ChatReply()
        while True:
            try:
                with self._slots.attempt():
                    if stop.is_set():
                        return Completion(ChatReply(error="the run was stopped"))
                    body = self._body(request)
                    reply, thought = self._send(body)
            except openai.APIError as error:
                if refused := faults.refused_parameters(error) & body.keys() - self.extra.keys():
                    self._refused |= refused
                    continue
                fault = faults.describe(error, self._address)
                pause = self._pause_after(error, failures)
            else:
                spent = _billed_with(reply, spent)
                if reply.error is None:
                    return Completion(spent, thought)
                fault = faults.excerpt(reply.error, self._address)
                may_retry = failures < RETRIES and not is_context_full(reply)
                pause = self._backoff(failures) if may_retry else None
            if pause is None:
                tries = f" ({failures + 1} attempts)" if failures else ""
                return Completion(ChatReply(error=fault + tries))
            failures += 1
            stop.wait(pause)

    def _backoff(self, failures: int) -> float:
        return FIRST_PAUSE_SECONDS * 2.0 ** min(failures, 5) * self._jitter.uniform(0.75, 1)

    def _pause_after(self, error: openai.APIError, failures: int) -> float | None:
        """Seconds until the next attempt, or None for no more. Raises if the fault is fatal."""
        retries = RATE_LIMIT_RETRIES if isinstance(error, openai.RateLimitError) else RETRIES
        if faults.is_unreachable(error):
            # A server that has answered before may only be restarting.
            if not self._reached or failures >= retries:
                raise faults.unreachable(error, self._address) from None
        elif fatal := faults.fatal(error, self._address, self._model):
            raise fatal from None
        self._reached = True
        if failures >= retries or not faults.is_transient(error):
            return None
        asked = faults.retry_after(error)
        if asked is None:
            return self._backoff(failures)
        if asked > _LONGEST_PAUSE_SECONDS:
            raise TaskgenError(
                f"{self._address.url} asks for a wait of {asked / 60:,.0f} minutes "
                f"({faults.describe(error, self._address)}); run this again then"
            ) from None
        return asked

    def _body(self, request: ChatRequest) -> dict[str, Json]:
        body: dict[str, Json] = {
            "model": self._model,
            "messages": list(request.messages),
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            # Some servers hold a seed in 32 bits, and take -1 for "random".
            "seed": request.seed % 2**31,
        }
        if request.tools:
            body["tools"] = list(request.tools)
        refused = set(self._refused)
        if "max_tokens" in refused:
            # Reasoning models refuse it, and their own budget has to cover the reasoning too.
            body["max_completion_tokens"] = request.max_tokens + _REASONING_TOKENS
        if self.has_fixed_budget:
            refused |= _BUDGETS
        body = {name: value for name, value in body.items() if name not in refused} | self.extra
        return {name: value for name, value in body.items() if value is not None}

    def _send(self, body: dict[str, Json]) -> Completion:
        text = self._client.post("/chat/completions", body=body, cast_to=str)
        self._reached = True
        url = self._address.url
        if read := read_completion(text, model=self._model, url=url, provider=self._provider):
            self._answered = True
            return read if "tools" in body else read._replace(reply=replace(read.reply, echo={}))
        fault = f"the answer is not a chat completion: {faults.excerpt(text, self._address)}"
        if self._answered or text.lstrip().startswith("{"):
            return Completion(ChatReply(error=fault))
        raise TaskgenError(f"{url}: {fault}; check the base URL, which usually ends in /v1")

    def _only_model(self) -> str:
        try:
            text = self._client.get("/models", cast_to=str)
            names = [model.id for model in msgspec.json.decode(text, type=_Listing).data]
        except openai.APIError as error:
            if faults.is_unreachable(error):
                raise faults.unreachable(error, self._address) from None
            if fatal := faults.fatal(error, self._address, None):
                raise fatal from None
            names = []
        except msgspec.DecodeError:
            names = []
        if len(names) != 1:
            offer = f"; it has {faults.excerpt(', '.join(names), self._address)}" if names else ""
            raise TaskgenError(f"name the model that {self._address.url} should use{offer}")
        notice(f"using {names[0]}, the only model at {self._address.url}")
        return names[0]


class _Listed(msgspec.Struct):
    id: str


class _Listing(msgspec.Struct):
    data: list[_Listed]


def _next_of(arrived: _Arrivals) -> tuple[int, ChatReply] | Exception:
    while True:
        with suppress(Empty):
            return arrived.get(timeout=POLL_SECONDS)


def _without_ambient_headers() -> dict[str, Any]:
    """The SDK sends this variable's headers to any address, and they often hold a gateway's key."""
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    names = {line.partition(":")[0].strip() for line in lines if ":" in line}
    # Ours replaces that one spelling. Older SDKs would send any other spelling beside it.
    return {name: openai.Omit() for name in names - {"Authorization"}}


def _cut_off_by_thinking(completion: Completion, request: ChatRequest) -> bool:
    reply = completion.reply
    unseen = is_empty(reply) and (reply.output_tokens or request.max_tokens) >= request.max_tokens
    return reply.finish_reason == "length" and (completion.thought or unseen)


def _billed_with(reply: ChatReply, wasted: ChatReply) -> ChatReply:
    if wasted.input_tokens is None:
        return reply
    return replace(
        reply,
        input_tokens=known_sum(reply.input_tokens, wasted.input_tokens),
        output_tokens=known_sum(reply.output_tokens, wasted.output_tokens),
        cost=None if reply.cost is None or wasted.cost is None else reply.cost + wasted.cost,
    )
