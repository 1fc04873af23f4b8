import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.apps import composition, one_of, operation, write_app

from user_task_generation import read_tasks


@pytest.fixture
def notes_tasks(cli):
    """Writes tasks.jsonl, with a task for each list of (operation, name) steps, in that order."""

    def write(*tasks):
        said = {"create_note": "Create", "read_note": "Read", "burn_note": "Burn"}
        named = [one_of("name", "any")]
        operations = {
            name: operation(f"{verb} {{{{ name }}}}.", arguments=named)
            for name, verb in said.items()
        }
        compositions = {
            f"c{n}": composition(*({"primitive_operation": op, "name": name} for op, name in steps))
            for n, steps in enumerate(tasks)
        }
        primitives, _ = write_app(operations, compositions)
        flags = ("--num-tasks", len(tasks), "--out-dir", ".", "--out-file", "tasks.jsonl")
        cli("generate", "--primitive-operation", primitives, *flags)
        lines = Path("tasks.jsonl").read_text().splitlines(keepends=True)
        Path("tasks.jsonl").write_text(
            "".join(sorted(lines, key=lambda one: json.loads(one)["composition"]))
        )

    return write


def kept():
    return {task.composition: task.replies for task in read_tasks("tasks_verified.jsonl")}


WORKS = [("create_note", "a"), ("read_note", "a")]


def test_tasks_that_work_are_kept_with_their_replies(cli, server, notes_tasks):
    notes_tasks(
        WORKS,
        [("read_note", "a"), ("create_note", "b")],
        [("create_note", "a")],
        [("burn_note", "a")],
    )
    said = cli("verify", "tasks.jsonl", "--mcp", server.command()).stderr
    assert kept() == {"c0": ("Created a", "All about a"), "c2": ("Created a",)}
    rows = [line.split() for line in said.splitlines()[-2:]]
    assert rows == [
        ["read_note", "1", "of", "2", "no", "note", "a"],
        "burn_note 1 of 1 no tool burn_note".split(),
    ]
    assert server.logged("method").count("tools/call") == 5
    folders = server.logged("folder")
    assert len(set(folders)) == 4
    assert not any(Path(one).exists() for one in [*folders, "a"])
    assert json.loads(Path("tasks_verified.jsonl.manifest").read_text())["counts"] == {"tasks": 2}

    cli("export", "tasks_verified.jsonl", "--format", "openai", "--out", "chats.jsonl")
    messages = json.loads(Path("chats.jsonl").read_text().splitlines()[0])["messages"]
    assert [json.loads(one["content"]) for one in messages if one["role"] == "tool"] == [
        {"status": "ok", "result": "Created a"},
        {"status": "ok", "result": "All about a"},
    ]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("hang", "gave no reply in 2 s"),
        ("crash", "exited with status 1"),
        ("junk", "not JSON"),
        ("flood", "over 1,000 lines"),
        ("endless", "over 32 MB"),
    ],
)
def test_a_faulty_server_costs_one_task(cli, server, notes_tasks, fault, message):
    notes_tasks([("create_note", fault)], WORKS)
    timeout = 2 if fault in ("hang", "junk") else 30
    result = cli("verify", "tasks.jsonl", "--mcp", server.command(), "--timeout", timeout, status=3)
    assert message in result.stderr
    assert list(kept()) == ["c1"]
    assert len(server.logged("pid")) == 3


def test_a_server_that_never_starts_stops_the_run(cli, server, notes_tasks):
    notes_tasks(*([("create_note", name)] for name in "abcde"))
    said = cli("verify", "tasks.jsonl", "--mcp", server.command("crash"), status=1).stderr
    assert "the disk is on fire" in said
    assert len(server.logged("folder")) == 3


def test_no_success_leaves_the_old_output(cli, server, notes_tasks):
    notes_tasks(WORKS)
    cli("verify", "tasks.jsonl", "--mcp", server.command())
    Path("tasks.jsonl").write_text(Path("tasks.jsonl").read_text().replace("create_", "burn_"))
    assert (
        "no tool burn_note"
        in cli("verify", "tasks.jsonl", "--mcp", server.command(), status=1).stderr
    )
    assert list(kept()) == ["c0"]


def test_nothing_runs_until_the_input_is_known_to_be_sound(cli, server, notes_tasks):
    notes_tasks(WORKS)
    cli("verify", "tasks.jsonl", status=2)
    cli("verify", "tasks.jsonl", "--mcp", server.command(), "--out", "tasks.jsonl", status=1)
    Path("tasks.jsonl").write_text(Path("tasks.jsonl").read_text() + "{")
    cli("verify", "tasks.jsonl", "--mcp", server.command(), status=1)
    assert server.logged("pid") == []


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_the_run_stops_the_server(server, notes_tasks, stop):
    notes_tasks([("create_note", "hang")])
    words = ["-m", "user_task_generation", "verify", "tasks.jsonl", "--mcp", server.command()]
    with subprocess.Popen(
        [sys.executable, *words],
        stderr=subprocess.PIPE,
        text=True,
        # A shell has its background jobs ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while len(server.logged("pid")) < 2 and run.poll() is None:
            time.sleep(0.05)
        run.send_signal(stop)
        assert run.communicate()[1].strip() == "Aborted!"
    assert not any(Path(one).exists() for one in server.logged("folder"))


OWN_APP = """
import asyncio
from pathlib import Path
from user_task_generation import TaskgenError

closed = []

class Notes:
    def __init__(self, task_id):
        self.task_id = task_id

    async def call(self, name, arguments):
        note = Path(arguments["name"])
        await asyncio.sleep(60 * (note.name == "hang"))
        if name == "create_note":
            note.touch(exist_ok=False)
        elif not note.exists():
            raise TaskgenError("no such note")
        return {"size": 0}

    def close(self):
        closed.append(self.task_id)
"""


def test_an_app_in_python_is_made_afresh_for_each_task(cli, notes_tasks, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("own_notes.py").write_text(OWN_APP)
    twice = [("create_note", "a")] * 2
    notes_tasks(WORKS, [("read_note", "a")], [("read_note", "hang")], twice, twice[:1])
    said = cli("verify", "tasks.jsonl", "--app", "own_notes:Notes", "--timeout", 1, status=3).stderr
    assert kept() == {"c0": ({"size": 0},) * 2, "c4": ({"size": 0},)}
    assert "no such note" in said and "FileExistsError" in said
    assert len(sys.modules.pop("own_notes").closed) == 5
    assert not Path("a").exists()
