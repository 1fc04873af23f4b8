import inspect
import json
import pickle
from pathlib import Path

import pytest
from support.library import solution, write_library_tasks
from support.notes import safe_calls, write_notes_tasks
from support.tiny_models import SMOL, tiny_tool_model, tool_template

from user_task_generation import Environment, TaskgenError, export
from user_task_generation.integrations.trl import check_sft, environment_factory, grpo_dataset

trl = pytest.importorskip("trl")


def tools_of(rollout):
    """As TRL finds them."""
    names = [name for name, _ in inspect.getmembers(type(rollout), inspect.isfunction)]
    public = [name for name in names if name[0] != "_" and name not in ("reset", "get_reward")]
    return {tool.__name__: tool for tool in (getattr(rollout, name) for name in public)}


def test_a_real_grpo_step_has_our_tools_and_our_rewards(monkeypatch):
    (task, *_), _ = write_notes_tasks()
    env = Environment("tasks.jsonl", ask_tool=True)
    model, tokenizer = tiny_tool_model()
    before = model.lm_head.weight.clone()
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")
    config = trl.GRPOConfig(
        "out",
        per_device_train_batch_size=2,
        num_generations=2,
        max_steps=1,
        max_completion_length=1000,
        learning_rate=0.1,
        logging_steps=1,
        use_cpu=True,
        bf16=False,
        save_strategy="no",
    )
    trainer = trl.GRPOTrainer(
        model,
        args=config,
        processing_class=tokenizer,
        train_dataset=grpo_dataset(env).filter(lambda row: row["task_id"] == task.id),
        environment_factory=environment_factory(env),
    )

    def written(calls):
        blocks = (json.dumps({"name": name, "arguments": values}) for name, values in calls)
        return "\n".join(f"<tool_call>\n{block}\n</tool_call>" for block in blocks)

    # A random model writes no call, so its sampling alone is replaced.
    turns = [[written(safe_calls(task)), written([("Count", {})])], ["Done.", "Sorry."]]
    seen = []

    def sample(input_ids, **_):
        import torch

        seen.append(tokenizer.batch_decode(input_ids))
        texts = [text + tokenizer.eos_token for text in turns.pop(0)]
        new = tokenizer(texts, padding=True, padding_side="right", return_tensors="pt")
        return torch.cat([input_ids, new["input_ids"]], dim=1)

    monkeypatch.setattr(model, "generate", sample)
    trainer.train()

    episode = env.start(task.id)
    for expected in (episode.system, task.instruction, "\n".join(map(json.dumps, episode.tools))):
        assert seen[0][0].count(expected) == 1
    assert seen[1][0].count('{"status":"ok"}') == 3
    assert '{"status":"refused","error":"Count requires' in seen[1][1]
    assert trainer.state.log_history[0]["rewards/taskgen/mean"] == 0.5
    assert not model.lm_head.weight.equal(before)


def test_tasks_that_need_a_user_are_left_out_unless_it_is_a_tool(caplog):
    edits, (zoom, *_) = write_notes_tasks()
    dataset = grpo_dataset(Environment("tasks.jsonl"))
    assert list(dataset["task_id"]) == [task.id for task in edits]
    assert dataset.column_names == ["prompt", "task_id"]
    assert "ask_tool=True" in caplog.text

    env = Environment("tasks.jsonl", ask_tool=True)
    (row,) = [row for row in grpo_dataset(env) if row["task_id"] == zoom.id]
    rollout = pickle.loads(pickle.dumps(environment_factory(env)))()
    assert rollout.reset(**row) is None
    tools = tools_of(rollout)
    assert str(zoom.steps[1].arguments["percent"]) in tools["ask_user"](question="What percent?")
    assert "refused" in tools["Zoom"](self=1)
    for name, arguments in safe_calls(zoom):
        tools[name](**arguments)
    assert rollout.get_reward() == 1
    rollout.reset(**row)
    assert rollout.get_reward() == 0


def test_one_pooled_rollout_plays_every_kind_of_task_from_its_own_start_state():
    tasks = write_library_tasks()
    env = Environment("tasks.jsonl")
    rollout = environment_factory(env)()
    tools = tools_of(rollout)
    assert len({row["prompt"][0]["content"] for row in grpo_dataset(env)}) == 1
    for task in [*tasks.values(), tasks["change"]]:
        rollout.reset(task_id=task.id)
        assert rollout.get_reward() == 0
        replies = [json.loads(tools[name](**arguments)) for name, arguments in solution(task)]
        assert replies[0]["result"]["email"] in task.instruction
        assert rollout.get_reward() == 1


def test_a_crash_of_the_app_earns_no_reward_at_all():
    (task, *_), _ = write_notes_tasks()
    rollout = environment_factory(Environment("tasks.jsonl", app=lambda name, values: 1 / 0))()
    rollout.reset(task_id=task.id)
    name, arguments = safe_calls(task)[0]
    tools_of(rollout)[name](**arguments)
    assert rollout.get_reward() is None


def test_tasks_with_their_own_tools_and_a_bare_path_are_refused():
    question = [[{"role": "user", "content": "Go."}]]
    rows = [
        {"id": name, "question": question, "function": [{"name": name, "parameters": {}}]}
        for name in "ab"
    ]
    Path("bfcl.json").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(TaskgenError, match="different tools"):
        environment_factory(Environment("bfcl.json"))
    with pytest.raises(TaskgenError, match="pass an Environment, not str"):
        grpo_dataset("bfcl.json")


def test_sft_is_warned_of_a_short_limit_and_of_a_template_without_tools(caplog):
    from transformers import AutoTokenizer

    write_notes_tasks()
    export("tasks.jsonl", "chats.jsonl", format="trl")
    rows = list(map(json.loads, Path("chats.jsonl").read_bytes().splitlines()))
    tokenizer = AutoTokenizer.from_pretrained(SMOL)

    def warnings(**options):
        return check_sft(rows, tokenizer, trl.SFTConfig(use_cpu=True, bf16=False, **options))

    (dropped,) = warnings()
    assert "drops the tools and the calls" in dropped and dropped in caplog.text
    (cut,) = warnings(chat_template_path=str(tool_template()), max_length=300)
    assert "12 of 12 rows checked are longer than max_length=300" in cut
    assert warnings(chat_template_path=str(tool_template()), max_length=None) == []
