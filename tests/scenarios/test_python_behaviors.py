"""Each command runs in a process of its own, so that only `--plugin` can register the behavior."""

import json
import subprocess
import sys
from pathlib import Path

PLUGIN = """
from user_task_generation import register_behavior


@register_behavior
def tick_off(call, chore_id):
    call.tables["chores"][chore_id]["done"] = True
"""


def run(command):
    arguments = [sys.executable, "-m", "user_task_generation", *command.split()]
    return subprocess.run(arguments, capture_output=True, text=True, check=False)


def test_tasks_of_an_app_with_a_python_behavior_are_made_played_graded_and_exported(cli):
    cli("init", "chores", "--with-data")
    path = Path("asset/primitive_operation/chores_primitive_operation.json")
    operations = json.loads(path.read_bytes())
    operations["complete_chore"]["behavior"] = "tick_off"
    operations["complete_chore"].pop("returns", None)
    path.write_text(json.dumps(operations), "utf-8")
    Path("mine.py").write_text(PLUGIN, "utf-8")
    for command in (
        "generate chores --composition-id complete --num-tasks 4 --workers 2 --out tasks.json",
        "simulate tasks.json --agent oracle --out talks.jsonl",
        "grade tasks.json talks.jsonl --out grades.jsonl",
        "export tasks.json --format openai --out chats.jsonl",
        "report talks.jsonl --out page.html",
    ):
        done = run(f"{command} --plugin mine.py")
        assert done.returncode == 0, done.stderr
    grades = Path("grades.jsonl").read_bytes().splitlines()
    assert [json.loads(line)["passed"] for line in grades] == [True] * 4
    assert len(Path("chats.jsonl").read_bytes().splitlines()) == 4
    without = run("grade tasks.json talks.jsonl --out other.jsonl")
    assert (without.returncode, "--plugin" in without.stderr) == (1, True)
