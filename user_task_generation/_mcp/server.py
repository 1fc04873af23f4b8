"""One episode as an MCP server. Only what the agent may know is ever sent."""

from collections.abc import Callable
from typing import Any

import msgspec
from mcp import MCPError, types
from mcp.server.lowlevel import Server

from .._catalog.tools import FINISH
from .._core.task import Json
from .._core.version import __version__
from .._episodes.episode import ASK_USER, Episode

_PROMPT = types.Prompt(name="task", description="What the user asks for.")


def server_for(episode: Episode, on_done: Callable[[], object]) -> Server[Any]:
    """`on_done` is called before the reply to any call after which the episode is over."""

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=_tools(episode))

    async def call_tool(context: object, params: types.CallToolRequestParams) -> Any:
        reply = await episode.acall(params.name, params.arguments)
        if episode.done:
            on_done()
        return _result(reply)

    async def list_prompts(context: object, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_PROMPT])

    async def get_prompt(context: object, params: types.GetPromptRequestParams) -> Any:
        if params.name != _PROMPT.name:
            raise MCPError(types.INVALID_PARAMS, f'the only prompt is "{_PROMPT.name}"')
        words = types.TextContent(text=episode.instruction)
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=words)])

    # The name is not the task's id, which holds its composition's.
    return Server(
        "taskgen",
        version=__version__,
        instructions=episode.system,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts if episode.instruction else None,
        on_get_prompt=get_prompt if episode.instruction else None,
    )


def _tools(episode: Episode) -> list[types.Tool]:
    toolkit = episode._case.toolkit
    by_name = {safe: toolkit.tools[name] for name, safe in toolkit.safe_names.items()}
    tools = []
    for function in (one["function"] for one in episode.tools):
        tool = by_name.get(function["name"], ASK_USER)
        # A client may run reads in any order, and nothing can follow `finish`.
        reads = tool.read_only and tool != FINISH
        tools.append(
            types.Tool(
                name=function["name"],
                description=function.get("description"),
                input_schema=function["parameters"],
                annotations=types.ToolAnnotations(read_only_hint=reads, open_world_hint=False),
            )
        )
    return tools


def _result(reply: dict[str, Json]) -> types.CallToolResult:
    failed = reply["status"] != "ok"
    text = reply["error"] if failed else msgspec.json.encode(reply.get("result", reply)).decode()
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)
