"""Serving one episode over standard input and output."""

import asyncio
import sys
import threading
from concurrent.futures import Future
from typing import IO

import anyio
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import DEFAULT_MAX_REQUEST_BODY_SIZE

from .served import ServedEpisode
from .server import server_for


def serve_stdio(served: ServedEpisode) -> None:
    """Return when the client leaves or the process is told to stop, with the episode ended."""

    async def run() -> None:
        server = server_for(served.episode, served.try_to_end)
        # Not sys.stdin, which Python can't close at exit while a thread waits on it.
        lines = _Lines(open(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False))  # noqa: SIM115
        async with stdio_server(stdin=lines) as (received, sent):
            await server.run(received, sent, server.create_initialization_options())

    try:
        anyio.run(run)
    except* (KeyboardInterrupt, BrokenPipeError):
        pass
    finally:
        served.end()


class _Lines(anyio.AsyncFile[str]):
    """The SDK's own reader takes a line of any length, and can't be interrupted."""

    async def readline(self) -> str:
        line: Future[str] = Future()

        def read() -> None:
            if line.set_running_or_notify_cancel():
                try:
                    line.set_result(_short_line(self.wrapped))
                except OSError:
                    line.set_result("")

        # A daemon, so that the process can end while the client keeps the pipe open.
        threading.Thread(target=read, daemon=True).start()
        return await asyncio.wrap_future(line)


def _short_line(file: IO[str]) -> str:
    """The start of a line that is too long, which the SDK then refuses as malformed."""
    line = rest = file.readline(DEFAULT_MAX_REQUEST_BODY_SIZE)
    while rest and not rest.endswith("\n"):
        rest = file.readline(DEFAULT_MAX_REQUEST_BODY_SIZE)
    return line
