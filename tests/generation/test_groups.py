import json
from collections import Counter
from pathlib import Path

import pytest
from support.apps import composition, integer, operation, step, write_app
from support.calendar_app import calls, gaps, labelled, mapped, tasks_of, values, write_calendar

from user_task_generation import generate, load_app

UNDO, INVITE = step("Undo"), step("Invite")


def test_maybe_is_present_with_its_probability():
    tasks = tasks_of(composition("Add", {"maybe": 0.3, "steps": [UNDO]}), count=1000)
    shapes = Counter(tuple(calls(task)) for task in tasks)
    assert set(shapes) == {("Add",), ("Add", "Undo")}
    assert 250 < shapes["Add", "Undo"] < 350


def test_one_of_takes_one_list_and_a_shared_label_means_the_one_taken():
    choices = [[labelled("Add", "e")], [UNDO, labelled("Show", "e")]]
    tasks = tasks_of(composition({"one_of": choices}, mapped("Delete", title="${e.title}")))
    assert {tuple(calls(task)) for task in tasks} == {("Add", "Delete"), ("Undo", "Show", "Delete")}
    assert all(len(set(values(task, "title"))) == 1 for task in tasks)


def test_repeat_draws_fresh_values_and_a_reference_means_its_own_turn():
    turn = [labelled("Add", "e"), mapped("Show", title="${e.title}")]
    tasks = tasks_of(composition({"repeat": [2, 4], "steps": turn}))
    assert {len(task.steps) for task in tasks} == {4, 6, 8}
    assert all(values(task, "title")[::2] == values(task, "title")[1::2] for task in tasks)
    assert any(len(set(values(task, "title"))) > 2 for task in tasks)


def test_step_of_an_earlier_turn_is_not_seen_by_a_later_one():
    turn = [
        {"maybe": 0.5, "steps": [labelled("Invite", "i")]},
        mapped("Show", title="{{ ${i.name} | default('nobody') }}"),
    ]
    for task in tasks_of(composition({"repeat": 3, "steps": turn})):
        for before, one in zip([None, *task.steps], task.steps, strict=False):
            if one.primitive_operation == "Show":
                invited = before and before.arguments.get("name")
                assert one.arguments["title"] == (invited or "nobody")


def test_after_its_loop_a_reference_is_a_list():
    steps = [
        {"repeat": [1, 3], "steps": [labelled("Invite", "i")]},
        mapped("Team", guests="${i.name}"),
    ]
    for task in tasks_of(composition(*steps)):
        assert values(task, "guests") == [values(task, "name")]


def test_for_goes_over_a_list_and_unpacks():
    loop = {"for": "guest", "in": "${t.guests}", "steps": [mapped("Invite", name="{{ guest }}")]}
    for task in tasks_of(composition(labelled("Team", "t"), loop)):
        assert values(task, "guests") == [values(task, "name")]
    room = mapped("Room", seats="{{ a }}", floor="{{ b + 1 }}")
    [task] = tasks_of(composition({"for": "a, b", "in": [[1, 2], [3, 4]], "steps": [room]}), 1)
    assert task.instruction == "Book 1 seats on floor 3. Book 3 seats on floor 5."


def test_if_follows_the_values_so_far():
    branch = {"if": "${r.seats} > 10", "steps": [UNDO], "else": [INVITE]}
    tasks = tasks_of(composition(labelled("Room", "r"), branch))
    assert {(values(task, "seats")[0] > 10, calls(task)[1]) for task in tasks} == {
        (True, "Undo"),
        (False, "Invite"),
    }


def test_any_order_lists_items_turns_and_nested_groups():
    inner = {"any_order": [UNDO, UNDO]}
    group = [
        INVITE,
        {"repeat": 2, "steps": [step("Add"), UNDO]},
        inner,
        {"if": False, "steps": [UNDO]},
    ]
    [task] = tasks_of(composition("Launch", {"any_order": group}), 1)
    assert task.any_order == (((1,), (2, 3), (4, 5), (6, 7)), ((6,), (7,)))


def test_any_order_changes_nothing_else():
    plain = tasks_of(composition("Launch", "Add", "Invite"), dropoff=0.3)
    grouped = tasks_of(composition("Launch", {"any_order": [step("Add"), INVITE]}), dropoff=0.3)
    assert [task.instruction for task in grouped] == [task.instruction for task in plain]
    assert {(task.any_order, task.written_steps) for task in grouped} == {((((1,), (2,)),), None)}


def test_draft_with_nothing_to_do_is_drawn_again():
    tasks = tasks_of(composition("Launch", {"maybe": 0.5, "steps": [UNDO]}))
    assert {tuple(calls(task)) for task in tasks} == {("Launch", "Undo")}


@pytest.mark.parametrize(
    ("mapping", "expected"),
    [
        ("{{ ${a.title} | lower }}", "retro"),
        ("{{ ${a.title} | length }}", 5),
        ("Re: {{ ${a.title} | upper }} (${a.title})", "Re: RETRO (Retro)"),
        (["${a.title}", {"n": "{{ 1 + 1 }}"}, 3], ["Retro", {"n": 2}, 3]),
        ("{% raw %}{{ name }}{% endraw %}", "{{ name }}"),
        ("{{ ${a.start} | add_minutes(60) }}", "2026-03-06T00:30"),
    ],
)
def test_mapping_is_computed_with_its_type(mapping, expected):
    first = labelled("Add", "a", title="Retro", start="2026-03-05T23:30")
    [task] = tasks_of(composition(first, mapped("Invite", name=mapping)), 1)
    assert values(task, "name") == [expected]


def test_references_work_inside_a_generators_list():
    options = {"title.options": ["${a.title}", "${b.title}"]}
    steps = [labelled("Add", "a"), labelled("Add", "b"), step("Delete", value_func_mapping=options)]
    titles = [values(task, "title") for task in tasks_of(composition(*steps))]
    assert {one.index(one[2]) for one in titles} == {0, 1}


def test_dropped_step_leaves_a_computed_value_unstated_but_not_a_carried_one():
    steps = [
        labelled("Add", "a"),
        mapped("Move", to="{{ ${a.start} | add_minutes(45) }}"),
        mapped("Show", title="${a.title}"),
    ]
    tasks = tasks_of(composition(*steps), dropoff=0.5)
    assert {tuple(gaps(task)) for task in tasks if task.dropped_steps == (1, 2)} == {((1, "to"),)}


def test_item_of_a_for_is_unstated_once_its_list_and_its_sentence_are_dropped():
    loop = {"for": "guest", "in": "${t.guests}", "steps": [mapped("Invite", name="{{ guest }}")]}
    tasks = tasks_of(composition(labelled("Team", "t"), loop), dropoff=0.5)
    assert any(len(task.unstated) > 1 for task in tasks)
    for task in tasks:
        lost = [(at, "name" if at else "guests") for at in task.dropped_steps]
        assert gaps(task) == (lost if 0 in task.dropped_steps else [])


def test_item_of_a_written_list_is_unstated_once_its_sentence_is_dropped():
    loop = {"for": "guest", "in": ["Ana", "Bo"], "steps": [mapped("Invite", name="{{ guest }}")]}
    tasks = tasks_of(composition(loop), dropoff=0.5)
    assert {tuple(gaps(task)) for task in tasks} == {(), ((0, "name"),), ((1, "name"),)}


def test_arguments_named_like_groups_are_still_arguments():
    alarm = operation(
        "Ring {{ repeat }} times if {{ self['if'] }}.",
        arguments=[integer("repeat", 1, 9), integer("if", 1, 9)],
    )
    app = load_app(
        *write_app({"Ring": alarm}, {"it": composition(step("Ring", repeat=2, **{"if": 3}))})
    )
    assert [task.instruction for task in generate(app, count=1)] == ["Ring 2 times if 3."]


def test_workers_give_the_same_tasks():
    it = composition("Add", {"repeat": [1, 3], "steps": [INVITE, {"maybe": 0.5, "steps": [UNDO]}]})
    assert tasks_of(it, workers=2) == tasks_of(it)


def test_waa_export_reads_values_from_the_steps_that_were_drawn(cli):
    either = [[labelled("Invite", "a")], [labelled("Invite", "b")]]
    expected = {"rules": {"first": "{{ 'yes' if a else 'no' }}", "titles": "${e.title}"}}
    write_calendar(
        it=composition(
            {"one_of": either},
            {"repeat": [1, 2], "steps": [labelled("Add", "e")]},
            evaluator={"func": "exact_match", "expected": expected},
        )
    )
    cli("generate", "demo", "--num-tasks", 12, "--out-dir", ".")
    cli("export", "demo_tasks.json", "--format", "waa", "--out", "waa")
    tasks = json.loads(Path("demo_tasks.json").read_text())
    rules = {
        path.stem: json.loads(path.read_text())["evaluator"]["expected"]["rules"]
        for path in Path("waa").glob("**/examples/*/*.json")
    }
    assert {one["first"] for one in rules.values()} == {"yes", "no"}
    assert rules == {
        name: {
            "first": "yes" if task["written_steps"][0] == 0 else "no",
            "titles": [one["arguments"]["title"] for one in task["steps"][1:]],
        }
        for name, task in tasks.items()
    }
