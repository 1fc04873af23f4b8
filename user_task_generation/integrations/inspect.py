"""Inspect AI: an `Environment` as a `Task`, with its tools, its user and its grading."""

from asyncio import to_thread
from functools import partial
from typing import Any

from .._core.problems import TaskgenError, needs_extra
from .._core.task import Json
from .._episodes.environment import Environment
from .._episodes.episode import Episode
from .._episodes.errors import ConversationError
from ._common import check_environment, reply_text

with needs_extra("inspect", "integrations.inspect"):
    from inspect_ai import Task
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageSystem, ChatMessageUser
    from inspect_ai.scorer import (
        CORRECT,
        INCORRECT,
        Score,
        Scorer,
        Target,
        accuracy,
        scorer,
        stderr,
    )
    from inspect_ai.solver import Generate, Solver, TaskState, solver
    from inspect_ai.tool import Tool, ToolDef, ToolError, ToolParams

__all__ = ["inspect_task"]

_MESSAGE_LIMIT = 200
# By each running sample's uuid. An episode can't go in Inspect's store, which holds JSON.
_EPISODES: dict[str, Episode] = {}


def inspect_task(env: Environment, **options: Any) -> Task:
    """A `Task` with a sample for each task of `env`. `options` go to `Task`, as `epochs` does.

    Its setup gives a sample its system prompt and tools, so a `solver` of your own has them too.
    A failure of the app or of the simulated user leaves a sample unscored.
    """
    check_environment(env)
    samples = [
        Sample(
            case.instruction,
            id=case.id,
            metadata={"domain": case.task.domain, "composition": case.task.composition}
            if case.task
            else None,
        )
        for case in env._cases.values()
    ]
    defaults = {"name": "taskgen", "solver": _converse(), "message_limit": _MESSAGE_LIMIT}
    return Task(
        samples, setup=_start(env), scorer=_graded(), cleanup=_close, **(defaults | options)
    )


def _start(env: Environment) -> Solver:
    # The environment is not the solver's argument, since Inspect writes those into its log.
    @solver(name="taskgen_start")
    def start() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            begin = partial(env.start, str(state.sample_id), trial=state.epoch - 1)
            scripted = env._options.users.follows_a_script
            episode = _EPISODES[state.uuid] = begin() if scripted else await to_thread(begin)
            state.messages = [
                ChatMessageSystem(content=episode.system),
                ChatMessageUser(content=episode.instruction),
            ]
            state.tools = [_tool(one["function"], episode) for one in episode.tools]
            return state

        return solve

    return start()


def _tool(function: dict[str, Json], episode: Episode) -> Tool:
    async def execute(**kwargs: Any) -> str:
        try:
            return reply_text(await episode.acall(function["name"], kwargs))
        except ConversationError as error:
            raise ToolError(str(error)) from error

    parameters = ToolParams.model_validate(function["parameters"])
    # Inspect refuses a tool or a parameter that has no description.
    for name, parameter in parameters.properties.items():
        parameter.description = parameter.description or name
    description = function.get("description") or function["name"]
    return ToolDef(execute, function["name"], description, parameters, max_output=0).as_tool()


@solver(name="taskgen_converse")
def _converse() -> Solver:
    """The model calls tools and talks to the user, until it finishes or the user leaves."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        episode = _EPISODES[state.uuid]
        while not episode.done and not state.completed:
            state = await generate(state, tool_calls="single")
            if state.output.message.tool_calls:
                continue
            try:
                reply = await episode.asay(state.output.completion)
            except ConversationError:
                break
            if reply is None:
                break
            state.messages.append(ChatMessageUser(content=reply))
        return state

    return solve


@scorer(metrics=[accuracy(), stderr()], name="taskgen")
def _graded() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        if state.uuid not in _EPISODES:
            raise TaskgenError("a sample is scored while it runs, and can't be scored from a log")
        grade = _EPISODES[state.uuid].grade()
        explanation = "\n".join(f"{one.code}: {one.message}" for one in grade.reasons) or None
        metadata = {"reward": grade.reward, "fault": grade.fault}
        if grade.fault not in (None, "agent"):
            return Score.unscored(explanation=explanation, metadata=metadata)
        value = CORRECT if grade.passed else INCORRECT
        return Score(value=value, explanation=explanation, metadata=metadata)

    return score


async def _close(state: TaskState) -> None:
    episode = _EPISODES.pop(state.uuid, None)
    if episode and (closing := episode.close()):
        await closing
