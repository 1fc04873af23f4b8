"""A server's process, as the pair of message streams that the SDK's session needs.

The SDK's own stdio transport leaves a crashed server's children running, and buffers a line that
never ends until memory runs out.
"""

import os
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

MAX_MESSAGE_MB = 32
# A banner or a log line on stdout breaks the protocol, but is common and does no harm.
_MOST_STRAY_LINES = 1000
_SECONDS_TO_EXIT = 1
_KEPT_BYTES = 2000
_CLOSED = (anyio.BrokenResourceError, anyio.ClosedResourceError, anyio.IncompleteRead, OSError)

Incoming = SessionMessage | Exception
Streams = tuple[MemoryObjectReceiveStream[Incoming], MemoryObjectSendStream[SessionMessage]]


class ServerProcess:
    """One run of a command. Its attributes explain a failure, once it has ended."""

    def __init__(self, command: list[str], folder: Path | None) -> None:
        self._command, self._folder = command, folder
        self.stderr = b""
        self.stray_line = b""
        self.broke_protocol = ""
        self.status: int | None = None

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Streams]:
        """Start the server. On leaving, it and every process that it started are ended."""
        deliver, incoming = anyio.create_memory_object_stream[Incoming]()
        outgoing, pending = anyio.create_memory_object_stream[SessionMessage]()
        process = await anyio.open_process(self._command, cwd=self._folder, start_new_session=True)
        try:
            async with anyio.create_task_group() as group:
                group.start_soon(self._read, process, deliver)
                group.start_soon(self._write, process, pending)
                group.start_soon(self._keep_stderr, process)
                try:
                    yield incoming, outgoing
                finally:
                    with anyio.move_on_after(_SECONDS_TO_EXIT, shield=True):
                        await self._ask_to_exit(process)
                    group.cancel_scope.cancel()
        finally:
            _kill(process)
            for stream in (deliver, incoming, outgoing, pending):
                stream.close()
            with anyio.move_on_after(_SECONDS_TO_EXIT, shield=True):
                await process.aclose()

    async def _ask_to_exit(self, process: Process) -> None:
        assert process.stdin
        with suppress(*_CLOSED):
            await process.stdin.aclose()
        # `wait` would also wait for any child that still holds the pipes.
        while process.returncode is None:
            await anyio.sleep(0.005)
        self.status = process.returncode

    async def _read(self, process: Process, deliver: MemoryObjectSendStream[Incoming]) -> None:
        assert process.stdout
        lines, stray = BufferedByteReceiveStream(process.stdout), 0
        with deliver, suppress(*_CLOSED):
            while stray <= _MOST_STRAY_LINES:
                try:
                    line = await lines.receive_until(b"\n", MAX_MESSAGE_MB << 20)
                except anyio.DelimiterNotFound:
                    self.broke_protocol = f"printed a line of over {MAX_MESSAGE_MB} MB"
                    return
                try:
                    message = jsonrpc_message_adapter.validate_json(line)
                except ValueError:
                    self.stray_line, stray = line[:_KEPT_BYTES], stray + 1
                else:
                    await deliver.send(SessionMessage(message))
            self.broke_protocol = f"printed over {_MOST_STRAY_LINES:,} lines that are not MCP"

    async def _write(
        self, process: Process, pending: MemoryObjectReceiveStream[SessionMessage]
    ) -> None:
        assert process.stdin
        async for one in pending:
            text = one.message.model_dump_json(by_alias=True, exclude_unset=True)
            with suppress(*_CLOSED):
                await process.stdin.send(f"{text}\n".encode())

    async def _keep_stderr(self, process: Process) -> None:
        assert process.stderr
        with suppress(*_CLOSED):
            async for chunk in process.stderr:
                self.stderr = (self.stderr + chunk)[-_KEPT_BYTES:]


def _kill(process: Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
