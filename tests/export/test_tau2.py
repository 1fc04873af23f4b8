import json
from pathlib import Path

import pytest

from user_task_generation import (
    Environment,
    Task,
    TaskgenError,
    export,
    generate,
    load_app,
    write_tasks,
)
from user_task_generation._export.tau2 import _checks_of_the_talk


@pytest.fixture(scope="module")
def retail():
    return load_app("retail")


def read(path):
    return json.loads(Path(path).read_bytes())


def changes_several_items(task):
    calls = [one for one in task.steps if one.primitive_operation == "modify_pending_order_items"]
    return any(len(set(call.arguments["new_item_ids"])) > 1 for call in calls)


def keys_of(value, path=""):
    """Every key's place, except those of a call's arguments."""
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, path)}
    if not isinstance(value, dict) or path.endswith("arguments"):
        return {path}
    return {key for name, member in value.items() for key in keys_of(member, f"{path}.{name}")}


def test_the_files_have_the_shape_of_theirs_and_hold_their_database_whole(retail, shared_data):
    theirs = shared_data / "tau2_retail"
    write_tasks(generate(retail, count=40, data=theirs / "db.json"), "tasks.jsonl")
    export("tasks.jsonl", "out", format="tau2")
    assert read("out/db.json") == read(theirs / "db.json")
    ours = read("out/tasks.json")
    always = set.intersection(*map(keys_of, read(theirs / "tasks.json")))
    assert always <= keys_of(ours) <= keys_of(read(theirs / "tasks.json"))
    tools = json.dumps(read(theirs / "tools.json"))
    actions = [action for task in ours for action in task["evaluation_criteria"]["actions"]]
    assert all(f'"{action["name"]}"' in tools for action in actions)


def test_each_task_is_in_its_split_with_its_calls_and_what_its_user_knows(cli, retail):
    write_tasks(generate(retail, count=80, value_dropoff=0.5), "tasks.jsonl")
    cli("export", "tasks.jsonl", "--format", "tau2", "--split", "train=0.7,test=0.3", "--out", "o")
    files = ["db.json", "export.manifest", "split_tasks.json", "tasks.json"]
    assert sorted(path.name for path in Path("o").iterdir()) == files
    splits, rows = read("o/split_tasks.json"), {row["id"]: row for row in read("o/tasks.json")}
    assert splits["train"] and splits["test"]
    assert splits["base"] == splits["train"] + splits["test"] == list(rows)
    tasks = Environment("tasks.jsonl").tasks
    assert any(task.withheld for task in tasks)
    several = [task for task in tasks if changes_several_items(task)]
    assert several and not any(task.id in rows for task in several)
    for task in (task for task in tasks if task not in several):
        told = rows[task.id]["user_scenario"]["instructions"]
        assert task.instruction in told["reason_for_call"]
        assert all(
            text.rstrip(".") in told["known_info"] for text in (task.withheld or {}).values()
        )
        criteria = rows[task.id]["evaluation_criteria"]
        assert [(one["name"], one["arguments"]) for one in criteria["actions"]] == [
            (step.primitive_operation, step.arguments) for step in task.steps
        ]
        # Otherwise an agent that does nothing would pass.
        assert task.kind == "change" or criteria["reward_basis"] != ["DB"]


@pytest.mark.parametrize(
    ("answer", "texts", "judged"),
    [
        (1288.5, ["1288.5"], False),
        (-1200.0, ["1200"], False),
        (["#W1234567", "746342064230"], ["#W1234567", "746342064230"], False),
        (10, ["10"], True),
        ("black, large", ["black large"], True),
        (0, [], True),
        (False, [], True),
        ([], [], True),
        ("2026-03-04", [], True),
    ],
)
def test_an_answer_is_searched_for_and_judged_where_a_search_is_not_enough(answer, texts, judged):
    checks = _checks_of_the_talk(
        Task("a", "", "retail", (), "c", (), (), kind="question", answer=answer)
    )
    assert checks["communicate_info"] == texts
    assert ("COMMUNICATE" in checks["reward_basis"]) == bool(texts)
    assert ("NL_ASSERTION" in checks["reward_basis"]) == bool(checks["nl_assertions"]) == judged


def test_there_is_one_database_and_one_app(retail):
    write_tasks(generate(retail, count=8, start_states=2), "tasks.jsonl")
    tasks = Environment("tasks.jsonl").tasks
    first = [task.id for task in tasks if task.start == 0 and not changes_several_items(task)]
    done = export("tasks.jsonl", "out", format="tau2")
    assert done.left_out["another start state than the first"] == sum(one.start for one in tasks)
    assert read("out/split_tasks.json") == {"train": [], "test": first, "base": first}
    with pytest.raises(TaskgenError, match="has one database"):
        export(["tasks.jsonl", generate(retail, count=2, seed=1)], "out", format="tau2")
    with pytest.raises(TaskgenError, match="taskgen generate retail"):
        export(generate(load_app("retail_support"), count=2), "out", format="tau2")
    assert len(read("out/tasks.json")) == len(first)
