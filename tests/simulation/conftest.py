import json
import sys
from pathlib import Path

import pytest
from support.apps import composition, integer, one_of, operation, write_app

from user_task_generation import simulate
from user_task_generation._models.endpoints import PROVIDERS

PRIMITIVES = {
    "Launch": operation("Start Notes.", provides=["running"]),
    "Open": operation(
        "Open {{ name }}.",
        arguments=[one_of("name", "plan.txt", "diary.txt")],
        requires=["running"],
        provides=["open"],
    ),
    "Indent": operation(
        "Indent line {{ line }}.", arguments=[integer("line", 10, 99)], requires=["open"]
    ),
    "Zoom": operation("Zoom in.", arguments=[integer("percent", 110, 400)]),
    "Count": operation("Count the words.", requires=["open"], read_only=True),
    "Close": operation("Close the file.", requires=["open"], removes=["open"]),
}
STEPS = {
    "Launch": ("Start Notes.", {}),
    "Open": ("Open plan.txt.", {"name": "plan.txt"}),
    "Indent": ("Indent line 42.", {"line": 42}),
    "Zoom": ("Zoom in.", {"percent": 150}),
    "Count": ("Count the words.", {}),
    "Close": ("Close the file.", {}),
}


@pytest.fixture(autouse=True)
def _nothing_of_the_developers(monkeypatch):
    """No key can reach a provider, and no test's agent module outlives it."""
    for variable in ("OPENAI_BASE_URL", "TASKGEN_TIMEOUT", *(key for _, key in PROVIDERS.values())):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in [name for name in sys.modules if name.startswith("own_")]:
        del sys.modules[name]


def _task(number, plan):
    names = [name.strip("()") for name in plan.split()]
    dropped = [index for index, name in enumerate(plan.split()) if name.startswith("(")]
    kept = [STEPS[name][0] for index, name in enumerate(names) if index not in dropped]
    return {
        "id": f"notes_{number}",
        "instruction": " ".join(kept),
        "domain": "notes",
        "steps": [
            {
                "primitive_operation": name,
                "instruction": STEPS[name][0],
                "arguments": STEPS[name][1],
            }
            for name in names
        ],
        "composition": "edit",
        "dropped_steps": dropped,
        "unstated": [
            {"step": index, "argument": argument}
            for index, name in enumerate(names)
            for argument in STEPS[name][1]
            if index in dropped or name == "Zoom"
        ],
    }


@pytest.fixture
def notes(cli):
    """Write tasks.jsonl from plans such as "Launch (Open) Indent", where (Open) is dropped."""
    write_app(PRIMITIVES, {"edit": composition(*PRIMITIVES)}, "notes")
    cli("generate", "notes", "--num-tasks", 1, "--out-dir", ".", "--out-file", "tasks.jsonl")

    def write(*plans):
        lines = [json.dumps(_task(number, plan)) + "\n" for number, plan in enumerate(plans)]
        Path("tasks.jsonl").write_text("".join(lines), encoding="utf-8")
        return "tasks.jsonl"

    return write


@pytest.fixture
def rows():
    def read(path="out.jsonl"):
        return [json.loads(line) for line in Path(path).read_bytes().splitlines()]

    return read


@pytest.fixture
def hold(notes, rows):
    """Hold one conversation, and return its line, with the words of `user` and `agent` added."""

    def run(plan, agent, **options):
        Path("out.jsonl").unlink(missing_ok=True)
        simulate(notes(plan), out="out.jsonl", agent=agent, **options)
        (row,) = rows()
        for key, role in (("user", "user"), ("agent", "assistant")):
            row[key] = [m["content"] for m in row["messages"] if m["role"] == role and m["content"]]
        return row

    return run
