import json
from pathlib import Path

import pytest
from support.apps import composition, integer, one_of, operation, step, write_app

from user_task_generation import TaskgenError, generate, load_app, read_tasks

OPERATIONS = {
    "Pin": operation("Pin {{ n }}.", arguments=[integer("n", 1, 9999)]),
    "Snooze": operation(
        "Snooze to {{ day | spoken_date }}.", arguments=[one_of("day", "2031-05-06")]
    ),
    "Flag": operation("Flag {{ name | basename }}.", arguments=[one_of("name", "a/b", "c/d")]),
}
COMPOSITIONS = {
    "one": composition("Pin", tags=["short", "pins"]),
    "two": composition("Pin", "Snooze", tags=["dates"]),
    "many": composition("Pin", {"repeat": [1, 4], "steps": [step("Pin")]}, tags=["pins"]),
    "vague": composition("Pin", "Flag"),
}


@pytest.fixture
def app():
    return load_app(*write_app(OPERATIONS, COMPOSITIONS))


@pytest.mark.parametrize(
    ("options", "shapes"),
    [
        ({"composition_ids": "two"}, "two2"),
        ({"composition_ids": ["two", "one"]}, "one1 two2"),
        ({"tags": ["short", "dates"]}, "one1 two2"),
        ({"tags": "pins", "composition_ids": ["one", "two"]}, "one1"),
        ({"min_steps": 3, "max_steps": 4}, "many3 many4"),
        ({"max_steps": 2, "tags": "pins"}, "many2 one1"),
        ({"min_steps": 5}, "many5"),
    ],
)
def test_only_the_chosen_tasks_are_drawn(app, options, shapes):
    tasks = list(generate(app, count=60, **options))
    assert len(tasks) == 60
    assert sorted({f"{one.composition}{len(one.steps)}" for one in tasks}) == shapes.split()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"composition_ids": "mny"}, 'did you mean "many"'),
        ({"tags": "pin"}, 'did you mean "pins"'),
        ({"tags": "dates", "composition_ids": "one"}, "both"),
        ({"min_steps": 6}, "6 or more steps; the chosen compositions have from 1 to 5"),
        ({"min_steps": 3, "max_steps": 2}, "is above"),
    ],
)
def test_a_choice_that_nothing_meets_is_refused_at_once(app, options, message):
    with pytest.raises(TaskgenError, match=message):
        generate(app, **options)


def test_workers_draw_the_same_chosen_tasks(app):
    options = {"count": 700, "tags": "pins", "max_steps": 3}
    assert list(generate(app, workers=2, **options)) == list(generate(app, **options))


def test_preview_shows_the_tasks_that_generate_writes(app, cli):
    flags = [
        "--tag",
        "dates",
        "--min-steps",
        2,
        "--solvable",
        "--now",
        "2031-01-01",
        "--num-tasks",
        3,
    ]
    cli("generate", "demo", "--out", "t.jsonl", *flags)
    shown = cli("preview", "demo", *flags).stdout.replace("[", "").replace("]", "")
    assert [task.instruction in shown for task in read_tasks("t.jsonl")] == [True] * 3
    assert "Snooze to May 6." in shown
    options = json.loads(Path("t.jsonl.manifest").read_bytes())["options"]
    assert (options["tags"], options["min_steps"]) == (["dates"], 2)
    assert "No task uses 3 compositions" not in cli("report", "t.jsonl").output


def test_a_composition_with_no_solvable_task_is_named_by_validate_and_by_the_summary(app, cli):
    [warning] = [one for one in app.warnings if one.code == "unsolvable"]
    assert '"vague"' in warning.message and '"name" of Flag' in warning.message
    summary = cli("generate", "demo", "--solvable", "--num-tasks", 20).stderr.partition("Wrote")[2]
    assert "yielded nothing" in summary and "vague" in summary


def test_of_several_apps_those_without_the_tag_are_skipped(app, cli):
    write_app(OPERATIONS, {"one": composition("Pin")}, name="other")
    cli("generate", "--all", "--tag", "short", "--num-tasks", 5)
    assert [path.name for path in Path("asset/user_task").glob("*.json")] == ["demo_tasks.json"]
    cli("generate", "--all", "--tag", "none", status=1)
