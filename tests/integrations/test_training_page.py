"""The examples of docs/training.md, with a tiny model and one short step of each trainer."""

import re
import shlex
from functools import partial
from pathlib import Path

import pytest
from support.apps import REPO
from support.tiny_models import tiny_tool_model

trl = pytest.importorskip("trl")
inspect_ai = pytest.importorskip("inspect_ai")

PAGE = (REPO / "docs" / "training.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_page_leads_from_tasks_to_an_evaluation(cli, monkeypatch, tmp_path, caplog):
    for line in "".join(blocks("sh")).splitlines():
        cli(*shlex.split(re.sub(r"--num-tasks \d+", "--num-tasks 2", line))[1:])
    # A folder of the model's name is found before the hub is asked.
    for part in tiny_tool_model(Path("chats.jsonl").read_text("utf-8")):
        part.save_pretrained("Qwen/Qwen3-0.6B")
    brief = {"max_steps": 1, "use_cpu": True, "bf16": False, "per_device_train_batch_size": 2}
    grpo_config = trl.GRPOConfig
    monkeypatch.setattr(trl, "SFTConfig", partial(trl.SFTConfig, **brief))
    monkeypatch.setattr(
        trl,
        "GRPOConfig",
        lambda name, **_: grpo_config(name, num_generations=2, max_completion_length=4, **brief),
    )
    quiet = {"display": "none", "max_tokens": 4, "limit": 1}
    monkeypatch.setattr(inspect_ai, "eval", partial(inspect_ai.eval, **quiet))
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "datasets")
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")

    names, steps = {}, []
    for block in blocks("python"):
        exec(block, names)
        steps.append((type(names["trainer"]).__name__, names["trainer"].state.global_step))

    assert steps[:2] == [("SFTTrainer", 1), ("GRPOTrainer", 1)]
    assert not [one for one in caplog.records if one.name.startswith("user_task_generation")]
    (sample,) = names["log"].samples
    assert sample.scores["taskgen"].value == "I"
    assert sample.messages[2].role == "assistant"
