"""Runs of `simulate`, `grade` and `export` on the fixed inputs in tests/pinned/inputs."""

from user_task_generation import TaskgenError, export, grade, simulate

DATASETS = {
    "tasks": ("tasks.jsonl", {}),
    "workload": ("workload.jsonl", {}),
    "bfcl": ("questions.json", {"answers": "answers.json"}),
}


def careless(turn):
    """Makes a call of each kind that an app refuses, then some that it takes, and asks."""
    names = [tool["function"]["name"] for tool in turn.tools]
    turn.call("NoSuchTool", {})
    turn.call(names[-1], "{not json")
    for name in names[turn.seed % 2 :: 2]:
        turn.call(name, {"line": 42} if name == "Indent" else {})
    return "Which one did you mean?"


def own_app(name, arguments):
    if name == "Zoom" and arguments["percent"] > 400:
        raise TaskgenError("that is too close")
    return {"did": name, "with": arguments}


def write_outputs():
    """Run in a copy of the inputs. Returns the names of the files written."""
    written = []
    for dataset, (path, options) in DATASETS.items():
        for label, agent in [("oracle", "oracle"), ("idle", "idle"), ("careless", careless)]:
            talks, grades = f"{dataset}_{label}.jsonl", f"{dataset}_{label}_grades.jsonl"
            simulate(
                path,
                out=talks,
                agent=agent,
                max_turns=4,
                limit=4 + 6 * (label == "oracle"),
                **options,
            )
            grade(path, talks, **options).write(grades)
            written += [talks, grades]
    simulate("tasks.jsonl", out="tasks_app.jsonl", agent="oracle", app=own_app, limit=4)
    written.append("tasks_app.jsonl")
    for source in ("tasks", "tasks_oracle", "bfcl_oracle"):
        for format in ("openai", "trl"):
            export(f"{source}.jsonl", f"{source}_as_{format}.jsonl", format=format)
            written.append(f"{source}_as_{format}.jsonl")
    return written
