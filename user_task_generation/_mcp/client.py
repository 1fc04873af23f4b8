"""Talking to a user's MCP server over stdio. Each function starts the server, and ends it."""

import logging
import re
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path

import anyio
from mcp import ClientSession, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError
from pydantic import BaseModel

from .._core.problems import TaskgenError
from .._core.task import Json, Step
from .._runtime.running_app import CallResult
from .server_process import ServerProcess

_MOST_PAGES = 2000
# Without a handler, Python prints the SDK's warnings. What matters in them becomes a ServerFault.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class ServerFault(TaskgenError):
    """The server hung, crashed or broke the protocol."""


class NotStarted(ServerFault):
    """The server failed before it had been asked for anything."""


def list_tools(command: list[str], timeout: float) -> tuple[str, list[Json]]:
    """The server's name, and every page of its tools as `tools/list` gives them. It calls none."""
    name, tools = "server", list[Json]()

    async def read_pages(session: ClientSession) -> None:
        nonlocal name
        name = session.server_info.name if session.server_info else name
        cursors: list[str] = []
        while len(cursors) < _MOST_PAGES:
            params = types.PaginatedRequestParams(cursor=cursors[-1]) if cursors else None
            with anyio.fail_after(timeout):
                page = await session.list_tools(params=params)
            tools.extend(map(_plain, page.tools))
            if not page.next_cursor:
                return
            if page.next_cursor in cursors:
                break
            cursors.append(page.next_cursor)
        raise ServerFault("the server's pages of tools never end; check its nextCursor")

    _run(ServerProcess(command, None), timeout, read_pages)
    return name, tools


def call_tools(
    command: list[str], steps: Iterable[Step], folder: Path, timeout: float
) -> list[CallResult]:
    """Each step's result, up to the first that is not "ok". Steps are taken one at a time.

    A server that fails during a call gives "crashed". One that fails earlier raises NotStarted.
    """
    replies: list[CallResult] = []

    async def call_each(session: ClientSession) -> None:
        for step in steps:
            with anyio.fail_after(timeout):
                replies.append(await _call(session, step))
            if replies[-1].status != "ok":
                return

    try:
        _run(ServerProcess(command, folder), timeout, call_each)
    except NotStarted:
        raise
    except ServerFault as fault:
        replies.append(CallResult("crashed", error=str(fault)))
    return replies


async def _call(session: ClientSession, step: Step) -> CallResult:
    params = types.CallToolRequestParams(name=step.primitive_operation, arguments=step.arguments)
    try:
        result = await session.send_request(
            types.CallToolRequest(params=params), types.CallToolResult
        )
    except ConnectionClosedError:
        raise
    except MCPError as error:
        return CallResult("refused", error=error.error.message)
    texts = [block.text for block in result.content if isinstance(block, types.TextContent)]
    if result.is_error:
        return CallResult("refused", error="\n".join(texts))
    # A model is shown the content, so the structured form only stands in for it.
    if len(texts) < len(result.content):
        return CallResult("ok", [_plain(block) for block in result.content])
    return CallResult("ok", "\n".join(texts) if texts else result.structured_content)


def _plain(model: BaseModel) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


def _run(
    server: ServerProcess, timeout: float, work: Callable[[ClientSession], Awaitable[None]]
) -> None:
    has_started = False

    async def connected() -> None:
        nonlocal has_started
        async with server.streams() as streams, ClientSession(*streams) as session:
            with anyio.fail_after(timeout):
                await _shake_hands(session)
            has_started = True
            await work(session)

    try:
        anyio.run(connected)
    except BaseException as raised:
        error = _innermost(raised)
        if not isinstance(error, MCPError | OSError | ValueError | RuntimeError):
            raise error from None
        message = _explained(error, server, timeout)
        raise (ServerFault if has_started else NotStarted)(message) from None


async def _shake_hands(session: ClientSession) -> None:
    """The older handshake comes first, since old servers may hang on a method they don't know."""
    try:
        await session.initialize()
    except ConnectionClosedError:
        raise
    except MCPError:
        await session.discover()


def _innermost(error: BaseException) -> BaseException:
    """What a task group wrapped. An interrupt comes before any fault."""
    while isinstance(error, BaseExceptionGroup):
        error = (error.subgroup(KeyboardInterrupt) or error).exceptions[0]
    return error


def _explained(error: BaseException, server: ServerProcess, timeout: float) -> str:
    if server.broke_protocol:
        what = server.broke_protocol
    elif isinstance(error, TimeoutError):
        what = f"gave no reply in {timeout:g} s"
    elif isinstance(error, ConnectionClosedError):
        what = (
            "closed its output" if server.status is None else f"exited with status {server.status}"
        )
    elif isinstance(error, OSError):
        what = f"could not be run: {error.strerror}"
    else:
        what = f"gave a reply that can't be used: {' '.join(str(error).split()):.200}"
    for stream, printed in (("stdout", server.stray_line), ("stderr", server.stderr)):
        if lines := printed.decode(errors="replace").strip().splitlines():
            # Node ends a crash's report with its own version, and not with the error.
            errors = [line for line in lines if re.match(r"\w*(?:Error|Exception)\b", line)]
            what += f'; on {stream}: "{(errors or lines)[-1].strip():.200}"'
    return f"the server {what}"
