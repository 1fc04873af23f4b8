"""What every command says and takes alike."""

from pathlib import Path

import pytest

from user_task_generation import read_tasks
from user_task_generation._cli.main import taskgen

FEW = ("--num-tasks", 6)


def test_generate_writes_to_out_and_a_batch_to_a_file_for_each_app(cli):
    cli("init", "notes")
    cli("init", "memos")
    cli("generate", "notes", *FEW, "--out", "a/one.jsonl")
    cli("generate", "notes", *FEW, "--out-dir", "b", "--out-file", "one.jsonl")
    assert Path("a/one.jsonl").read_bytes() == Path("b/one.jsonl").read_bytes()
    cli("generate", "--all", *FEW, "--out", "{app_name}/tasks.json")
    for name in ("notes", "memos"):
        assert {task.domain for task in read_tasks(f"{name}/tasks.json")} == {name}
    assert "--out must hold" in cli("generate", "--all", "--out", "x.json", status=2).stderr
    assert "the place of" in cli("generate", "--out", "x", "--out-dir", "a", status=2).stderr


@pytest.mark.parametrize(
    ("command", "wrong", "right"),
    [
        ("generate notes --num-tasks 6", "x.yaml", "x.json"),
        ("rephrase tasks.json --rephraser stub", "x.ndjson", "x.JSONL"),
        ("export tasks.json --format csv", "x.json", "x.csv"),
        ("export tasks.json --format json", "x.jsonl", "x.data"),
        ("report tasks.json", "x.json", "x.htm"),
        ("sessions tasks.json --users 1", "x.json", "x.ndjson"),
        ("simulate tasks.json --agent idle --limit 1", "x.csv", "x"),
    ],
)
def test_an_ending_that_contradicts_the_format_is_warned_of_once(cli, command, wrong, right):
    cli("init", "notes")
    cli("generate", "notes", "--num-tasks", 20, "--out", "tasks.json")
    assert cli(*command.split(), "--out", wrong).stderr.count(f"{wrong} will hold") == 1
    assert "will hold" not in cli(*command.split(), "--out", right).stderr


@pytest.mark.parametrize("command", ["generate", "preview", "compose", "validate"])
def test_an_unknown_app_gets_the_same_message(cli, command):
    message = 'no app "clok" in asset or among the bundled ones; did you mean "clock"?'
    assert message in cli(command, "clok", status=1).output


def test_a_new_app_says_when_it_hides_a_bundled_one(cli):
    assert "hides the bundled app clock" in cli("init", "Clock").stderr
    assert "hides" not in cli("init", "notes").stderr


@pytest.mark.parametrize(
    ("command", "role"),
    [
        ("generate", "rephrase"),
        ("rephrase", "rephrase"),
        ("simulate", "agent"),
        ("simulate", "user"),
    ],
)
def test_each_role_takes_the_same_model_flags(command, role):
    flags = {flag for one in taskgen.get_command(None, command).params for flag in one.opts}
    own = {f"--{role}-{name}" for name in ("model", "base-url", "provider", "extra")}
    assert own | {"--device", "--precision"} <= flags
