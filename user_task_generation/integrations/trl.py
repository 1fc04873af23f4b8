"""Hugging Face TRL: episodes for `GRPOTrainer`, and a check of the rows for `SFTTrainer`."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from .._core.counting import count_of
from .._core.notices import notice
from .._core.problems import TaskgenError, needs_extra
from .._core.task import Json
from .._episodes.environment import Environment
from .._episodes.episode import Episode
from ._common import check_environment, reply_text

__all__ = ["check_sft", "environment_factory", "grpo_dataset"]

_ROWS_TO_CHECK = 200


def grpo_dataset(env: Environment) -> Any:
    """A `datasets.Dataset` with each task's `prompt` and `task_id`, and none of its ground truth.

    A rollout has no user turns. So unless `env` has `ask_tool`, a task whose instruction lacks a
    step or a value is left out, with a notice: no agent could pass it.
    """
    check_environment(env)
    with needs_extra("trl", "grpo_dataset"):
        from datasets import Dataset

    rows = []
    for case in env._cases.values():
        episode = Episode(case, env._options)
        goal = episode._dialogue.goal
        if env._options.ask_tool or not goal.details:
            # A model user's words are not known yet, and `reset` adds them.
            words = goal.text if env._options.users.follows_a_script else ""
            prompt = [
                {"role": "system", "content": episode.system},
                {"role": "user", "content": words},
            ]
            rows.append({"prompt": prompt, "task_id": case.id})
    if left_out := len(env.tasks) - len(rows):
        message = (
            f"{left_out:,} of {count_of(len(env.tasks), 'task')} can't be done without asking the "
            "user; to train on them, use Environment(..., ask_tool=True)"
        )
        if not rows:
            raise TaskgenError(message)
        notice(message)
    return Dataset.from_list(rows)


def environment_factory(env: Environment) -> Callable[[], Any]:
    """For `GRPOTrainer(environment_factory=...)`, with the rows of `grpo_dataset`.

    The reward is the episode's. It is None, which TRL leaves out of the loss, for a failure of
    the app or the simulated user. In your own reward function, `environments[i].episode` is the
    rollout's `Episode`.
    """
    check_environment(env)
    first, *others = env._cases.values()
    if any(one.toolkit is not first.toolkit and one.tools != first.tools for one in others):
        raise TaskgenError(
            "these tasks have different tools, and TRL gives an environment one set; "
            "use the tasks of one app"
        )
    return partial(_new_rollout, env, Episode(first, env._options).tools)


class _Rollout:
    """What TRL calls an environment. It keeps a pool of them, and resets one for each rollout."""

    def __init__(self, env: Environment) -> None:
        self._env = env
        self.episode: Episode | None = None

    def reset(self, task_id: str = "", **_: Any) -> str | None:
        """Returns what to add to the prompt."""
        if self.episode is not None:
            self.episode.close()
        self.episode = self._env.start(task_id)
        return None if self._env._options.users.follows_a_script else self.episode.instruction

    def get_reward(self) -> float | None:
        grade = self._started().grade()
        return grade.reward if grade.fault in (None, "agent") else None

    def _started(self) -> Episode:
        if self.episode is None:
            raise TaskgenError("call reset(task_id=...) first")
        return self.episode


class _Tool(dict[str, Json]):
    """A tool's schema, which can also be called.

    transformers passes a dict to the chat template as it is. From a function, it would build a
    schema out of type hints, which can't hold nested fields, bounds or patterns.
    """

    def __init__(self, schema: dict[str, Json], rollout: _Rollout) -> None:
        super().__init__(schema)
        self.__name__, self._rollout = schema["function"]["name"], rollout

    def __call__(self, /, **arguments: Json) -> str:
        return reply_text(self._rollout._started().call(self.__name__, arguments))


def _new_rollout(env: Environment, tools: list[dict[str, Json]]) -> _Rollout:
    rollout = _rollout_class(len(tools))(env)
    for number, schema in enumerate(tools):
        setattr(rollout, _attribute(number), _Tool(schema, rollout))
    return rollout


@cache
def _rollout_class(tool_count: int) -> type[_Rollout]:
    """TRL takes the names of the class's methods, and then those attributes of the instance.

    Its reward is logged under the class's name, and only for instances of this very class.
    """
    methods = {_attribute(number): lambda self: None for number in range(tool_count)}
    return type("taskgen", (_Rollout,), methods)


def _attribute(number: int) -> str:
    """TRL sorts these. Numbers keep the tools' order, and can't clash with `reset`."""
    return f"tool_{number:05d}"


def check_sft(rows: Iterable[Mapping[str, Json]], tokenizer: Any, config: Any) -> list[str]:
    """Warn of what `SFTTrainer` would lose, without an error, from a `trl` export.

    Call it before making the trainer, with its dataset, tokenizer and `SFTConfig`. It reads the
    first 200 rows, and returns the warnings that it logs.
    """
    sample = list(islice(rows, _ROWS_TO_CHECK))
    if not sample or not all(isinstance(row, Mapping) and "messages" in row for row in sample):
        raise TaskgenError('check_sft takes rows with "messages", such as dataset["train"]')
    render = partial(tokenizer.apply_chat_template, chat_template=_template(config), tokenize=False)
    texts = [render(row["messages"], tools=row.get("tools")) for row in sample]
    warnings = []
    if lost := _lost_by_template(sample, render):
        warnings.append(
            f"the chat template drops {lost}, so the model can't learn to use tools; set "
            "chat_template_path in SFTConfig to a template that has them"
        )
    lengths = [len(ids) for ids in tokenizer(texts, add_special_tokens=False)["input_ids"]]
    if cut := sum(length > (config.max_length or length) for length in lengths):
        warnings.append(
            f"{cut:,} of {count_of(len(lengths), 'row')} checked are longer than "
            f"max_length={config.max_length}, up to {max(lengths):,} tokens. The tools come first, "
            "so TRL cuts off the calls, and drops a row that has none left; set max_length=None"
        )
    for warning in warnings:
        notice(warning)
    return warnings


def _template(config: Any) -> str | None:
    """The template that the config puts in place of the tokenizer's own."""
    path = config.chat_template_path
    if path is None:
        return None
    if Path(path).is_file():
        return Path(path).read_text("utf-8")
    from transformers import AutoTokenizer

    return str(AutoTokenizer.from_pretrained(path).get_chat_template())


def _lost_by_template(rows: list[Mapping[str, Json]], render: Callable[..., str]) -> str:
    row = next((row for row in rows if any(m.get("tool_calls") for m in row["messages"])), rows[0])
    messages, tools = row["messages"], row.get("tools")
    without_tools = render(messages)
    lost = ["the tools"] if tools and render(messages, tools=tools) == without_tools else []
    calls = [call for message in messages for call in message.get("tool_calls") or ()]
    if calls and calls[0]["function"]["name"] not in without_tools:
        lost.append("the calls")
    return " and ".join(lost)
