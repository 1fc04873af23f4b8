"""The back end for any OpenAI-compatible server."""

import os
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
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
from .completions import read_completion
from .endpoints import Endpoint
from .protocol import POLL_SECONDS, ChatReply, ChatRequest
from .reasoning import split_reasoning
from .receipts import known_sum
from .slots import Slots

RETRIES = 3
RATE_LIMIT_RETRIES = 8
FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 300
_CONNECT_SECONDS = 10
_REASONING_TOKENS = 4096

_Arrivals: TypeAlias = SimpleQueue[tuple[int, ChatReply] | Exception]


class ServerModel:
    """At most `concurrency` requests are in flight, however many threads call it."""

    def __init__(
        self,
        name: str | None,
        endpoint: Endpoint,
        *,
        provider: str | None,
        concurrency: int,
        timeout: float,
    ) -> None:
        self.endpoint = endpoint.url
        self._address, self._concurrency = endpoint, concurrency
        self._provider = provider or endpoint.provider
        self._slots = Slots(concurrency, timeout=timeout, url=endpoint.url)
        self._refused: set[str] = set()
        self._reached = self._answered = False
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

    def chat(self, requests: Sequence[ChatRequest], /) -> Iterator[tuple[int, ChatReply]]:
        stop = threading.Event()
        waiting = deque(enumerate(requests))
        arrived: _Arrivals = SimpleQueue()

        def work() -> None:
            while not stop.is_set():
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
            for _ in range(min(self._concurrency, len(requests))):
                threading.Thread(target=work, daemon=True).start()
            for _ in requests:
                if isinstance(result := _next_of(arrived), Exception):
                    raise result
                yield result
        finally:
            stop.set()

    def _answer(self, request: ChatRequest, stop: threading.Event) -> ChatReply:
        started = time.monotonic()
        reply = self._retrying(request, stop)
        if _spent_on_reasoning(reply, request):
            roomier = replace(request, max_tokens=request.max_tokens + _REASONING_TOKENS)
            reply = _billed_with(self._retrying(roomier, stop), reply)
        return replace(reply, seconds=round(time.monotonic() - started, 3))

    def _retrying(self, request: ChatRequest, stop: threading.Event) -> ChatReply:
        failures = 0
        while True:
            try:
                with self._slots.attempt():
                    if stop.is_set():
                        return ChatReply(error="the run was stopped")
                    body = self._body(request)
                    return self._send(body)
            except openai.APIError as error:
                if refused := faults.refused_parameters(error) & body.keys():
                    self._refused |= refused
                    continue
                pause = self._pause_after(error, failures)
                if pause is None:
                    tries = f" ({failures + 1} attempts)" if failures else ""
                    return ChatReply(error=faults.describe(error, self._address) + tries)
            failures += 1
            stop.wait(pause)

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
            return FIRST_PAUSE_SECONDS * 2.0 ** min(failures, 5) * self._jitter.uniform(0.75, 1)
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
        return {name: value for name, value in body.items() if name not in refused}

    def _send(self, body: dict[str, Json]) -> ChatReply:
        text = self._client.post("/chat/completions", body=body, cast_to=str)
        self._reached = True
        url = self._address.url
        if reply := read_completion(text, model=self._model, url=url, provider=self._provider):
            self._answered = True
            return reply if "tools" in body else replace(reply, echo={})
        fault = f"the answer is not a chat completion: {faults.excerpt(text, self._address)}"
        if self._answered or text.lstrip().startswith("{"):
            return ChatReply(error=fault)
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
    return {name: openai.Omit() for name in names if name.lower() != "authorization"}


def _spent_on_reasoning(reply: ChatReply, request: ChatRequest) -> bool:
    used_up = reply.finish_reason == "length" and (reply.output_tokens or 0) >= request.max_tokens
    return used_up and not reply.tool_calls and not split_reasoning(reply.text)[0]


def _billed_with(reply: ChatReply, wasted: ChatReply) -> ChatReply:
    return replace(
        reply,
        input_tokens=known_sum(reply.input_tokens, wasted.input_tokens),
        output_tokens=known_sum(reply.output_tokens, wasted.output_tokens),
        cost=None if reply.cost is None or wasted.cost is None else reply.cost + wasted.cost,
    )
