"""The bundled app whose tasks span the Windows apps."""

import json
import operator
from functools import reduce
from pathlib import Path

import pytest

from user_task_generation import export, generate, load_app, write_tasks


@pytest.fixture(scope="module")
def app():
    return load_app("desktop")


def test_tasks_state_every_value(app):
    tasks = list(generate(app, count=600, seed=1))
    assert len({task.composition for task in tasks}) == len(app.compositions) >= 20
    assert [task.id for task in tasks if task.unstated] == []


@pytest.mark.parametrize(
    ("composition", "operation", "argument", "combine", "words"),
    [
        ("budget_left_into_excel", "ExcelSetCellValue", "value", operator.sub, "{}"),
        ("order_total_into_excel", "ExcelSetCellValue", "value", operator.mul, "{}"),
        ("receipts_total_into_notepad", "NotepadTypeText", "text", operator.add, "Total: {}"),
        ("bill_share_into_notepad", "NotepadTypeText", "text", operator.truediv, "Each pays {:g}"),
        (
            "new_customers_onto_a_slide",
            "PowerPointInsertText",
            "text",
            operator.sub,
            "{} new customers",
        ),
        ("roasting_time_into_a_timer", "ClockCreateTimer", "duration_minutes", operator.mul, "{}"),
        ("floor_area_into_word", "WordFindReplace", "replace_text", operator.mul, "{}"),
    ],
)
def test_a_figure_is_what_calculator_shows(app, composition, operation, argument, combine, words):
    for task in generate(app, count=20, seed=1, composition_ids=[composition]):
        entered = [int(one.arguments["number"]) for one in task.steps if "number" in one.arguments]
        last = [one for one in task.steps if one.primitive_operation == operation][-1]
        assert last.arguments[argument] == words.format(reduce(combine, entered))


def test_the_arena_export_lists_the_apps_that_a_task_uses(app):
    expected = {
        "write_and_zip": ["notepad", "file_explorer"],
        "bill_share_into_notepad": ["calculator", "notepad"],
    }
    write_tasks(generate(app, count=8, seed=1, composition_ids=list(expected)), "tasks.jsonl")
    export("tasks.jsonl", "arena", format="waa")
    examples = [json.loads(path.read_bytes()) for path in Path("arena/examples").rglob("*.json")]
    assert len(examples) == 8
    for example in examples:
        [apps] = [apps for name, apps in expected.items() if name in example["id"]]
        assert example["related_apps"] == apps
