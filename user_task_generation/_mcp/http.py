"""Serving many episodes over HTTP, each at an address of its own.

`POST /episodes` opens one, and `DELETE` on its address ends it. The address, and not an MCP
session, identifies the episode, since the protocol's newest version has no sessions.
"""

import secrets
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import anyio
import msgspec
import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import (
    DEFAULT_MAX_REQUEST_BODY_SIZE,
    RequestBodyLimitMiddleware,
    TransportSecurityMiddleware,
    TransportSecuritySettings,
)
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from .._core.counting import count_of
from .._core.notices import notice
from .._core.problems import TaskgenError
from .address import Address
from .served import ServedEpisode, ServedTasks
from .server import server_for

_GRACE_SECONDS = 3


def serve_http(
    tasks: ServedTasks,
    address: Address,
    *,
    max_episodes: int,
    idle_timeout: float,
    on_ready: Callable[[str], None],
) -> None:
    """Serve until the process is told to stop. `on_ready` is told the URL that opens episodes."""
    security = TransportSecuritySettings(
        allowed_hosts=[name + port for name in address.names for port in ("", ":*")],
        allowed_origins=[f"http://{name}:*" for name in address.names],
    )
    episodes = _OpenEpisodes(tasks, security, max_episodes, idle_timeout)
    app = Starlette(
        routes=[
            Route("/episodes", episodes.open, methods=["POST"]),
            Route("/episodes/{key}/mcp", episodes),
        ],
        middleware=[
            Middleware(_AccessCheck, security, address.token),
            Middleware(RequestBodyLimitMiddleware, DEFAULT_MAX_REQUEST_BODY_SIZE),
        ],
        exception_handlers={ClientDisconnect: lambda request, error: Response(status_code=400)},
        lifespan=episodes.expiring,
    )
    config = uvicorn.Config(
        app, log_level="error", ws="none", timeout_graceful_shutdown=_GRACE_SECONDS
    )
    with _listen(address) as listener:
        try:
            with suppress(KeyboardInterrupt):
                on_ready(f"http://{address.names[0]}:{listener.getsockname()[1]}/episodes")
                uvicorn.Server(config).run([listener])
        finally:
            episodes.end_all()


def _listen(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server((address.host, address.port), family=family, backlog=2048)
    except OSError as error:
        raise TaskgenError(
            f"can't listen on port {address.port} of {address.host}: {error.strerror}; "
            "--http 0 takes any free port"
        ) from error
    # Connections inherit this. Without it, each reply waits 40 ms between its headers and body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _AccessCheck:
    """The SDK's checks of Host and Origin, on every route, and then the token."""

    def __init__(
        self, app: ASGIApp, security: TransportSecuritySettings, token: str | None
    ) -> None:
        self._app, self._headers, self._token = app, TransportSecurityMiddleware(security), token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = await self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    async def _refusal(self, request: Request) -> Response | None:
        if refusal := await self._headers.validate_request(request):
            return refusal
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if self._token and not (
            scheme.lower() == "bearer"
            and secrets.compare_digest(given.encode("latin-1"), self._token.encode())
        ):
            refusal = _error(401, "send the header Authorization: Bearer TOKEN")
            refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal


class _Opening(msgspec.Struct, forbid_unknown_fields=True):
    task_id: str | None = None


class _OpenEpisode:
    def __init__(self, served: ServedEpisode) -> None:
        self.served, self.server = served, server_for(served.episode, served.try_to_end)
        self.last_used, self.reached = time.monotonic(), False

    def end(self) -> int | None:
        """An episode that no client reached is not an attempt, and leaves no transcript."""
        return self.served.end() if self.reached else None


class _OpenEpisodes:
    """All of it runs in the event loop's thread, so calls to one episode never overlap."""

    def __init__(
        self,
        tasks: ServedTasks,
        security: TransportSecuritySettings,
        max_episodes: int,
        idle_timeout: float,
    ) -> None:
        self._tasks, self._security = tasks, security
        self._max_episodes, self._idle_timeout = max_episodes, idle_timeout
        self._open: dict[str, _OpenEpisode] = {}

    async def open(self, request: Request) -> Response:
        try:
            task_id = msgspec.json.decode(await request.body() or b"{}", type=_Opening).task_id
        except (msgspec.DecodeError, UnicodeError) as error:
            return _error(400, f'send {{"task_id": "..."}}: {error!s:.200}')
        if len(self._open) >= self._max_episodes and not self._drop_one_that_is_over():
            return _error(503, f"{self._max_episodes:,} episodes are open; DELETE one, or wait")
        try:
            served = self._tasks.start(task_id)
        except TaskgenError as error:
            return _error(400 if task_id is None else 404, str(error))
        key = secrets.token_urlsafe(18)
        self._open[key] = _OpenEpisode(served)
        url = f"{request.base_url}episodes/{key}/mcp"
        return JSONResponse({"url": url, "instruction": served.episode.instruction}, 201)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A request to an episode's address."""
        key = scope["path_params"]["key"]
        episode = self._open.get(key)
        if episode is None:
            await _error(404, "no episode is open at this address")(scope, receive, send)
        elif scope["method"] == "DELETE":
            await self._delete(key)(scope, receive, send)
        else:
            episode.last_used, episode.reached = time.monotonic(), True
            manager = StreamableHTTPSessionManager(
                episode.server, json_response=True, stateless=True, security_settings=self._security
            )
            async with manager.run():
                await manager.handle_request(scope, receive, send)

    @asynccontextmanager
    async def expiring(self, app: Starlette) -> AsyncIterator[None]:
        async with anyio.create_task_group() as group:
            group.start_soon(self._end_idle_ones)
            yield
            group.cancel_scope.cancel()

    def end_all(self) -> None:
        cut = sum(one.reached and not one.served.episode.done for one in self._open.values())
        if cut and self._tasks.file:
            notice(f"graded as it stood, since it was still open: {count_of(cut, 'episode')}")
        for episode in self._open.values():
            episode.end()

    def _delete(self, key: str) -> Response:
        try:
            trial = self._open[key].end()
        except TaskgenError as error:
            notice(str(error))
            return _error(500, "the transcript can't be written; the server's log says why")
        del self._open[key]
        # Not the grade: a client that could see it could try one answer after another.
        return JSONResponse({"trial": trial})

    def _drop_one_that_is_over(self) -> bool:
        over = next((key for key, one in self._open.items() if one.served.episode.done), None)
        return over is not None and self._delete(over).status_code == 200

    async def _end_idle_ones(self) -> None:
        while True:
            await anyio.sleep(min(self._idle_timeout / 4, 5))
            oldest = time.monotonic() - self._idle_timeout
            for key in [key for key, one in self._open.items() if one.last_used < oldest]:
                if self._delete(key).status_code != 200:
                    break


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)
