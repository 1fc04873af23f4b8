import json
from pathlib import Path

import pytest
from support.apps import composition, step
from support.calendar_app import (
    calls,
    codes_of,
    gaps,
    labelled,
    mapped,
    tasks_of,
    values,
    write_calendar,
)

from user_task_generation import TaskgenError, generate, load_app, rephrase

UNDO = labelled("Undo", "undo")
BOOK = composition(
    "Launch",
    "Room",
    goals=[
        "I need {{ seats | plural('seat') }} on floor {{ floor }}.",
        "Floor {{ floor }}, please{% if seats is defined %}, for {{ seats }}{% endif %}.",
        "Find me a room.",
    ],
)


def test_goals_that_give_every_value_are_drawn_by_default():
    tasks = tasks_of(BOOK)
    assert {task.instruction.split()[0] for task in tasks} == {"I", "Floor"}
    assert {(task.dropped_steps, task.unstated, task.withheld) for task in tasks} == {
        ((), (), None)
    }


@pytest.mark.parametrize(
    ("options", "as_steps"),
    [
        ({"wording": "steps"}, True),
        ({"dropoff": 0.1}, True),
        ({"wording": "goals", "dropoff": 0.1}, False),
    ],
)
def test_wording_is_chosen_by_the_flag_or_by_step_dropoff(options, as_steps):
    assert {"Book " in task.instruction for task in tasks_of(BOOK, **options)} == {as_steps}


def test_wording_changes_no_value():
    def arguments(**options):
        return [task.steps[1].arguments for task in tasks_of(BOOK, **options)]

    assert arguments() == arguments(wording="steps") == arguments(value_dropoff=0.5)


def test_asking_for_goals_leaves_out_compositions_with_none():
    app = load_app(*write_calendar(book=BOOK, plain=composition("Add")))
    assert {task.composition for task in generate(app, count=20, wording="goals")} == {"book"}
    with pytest.raises(TaskgenError, match='no composition of demo has "goals"'):
        tasks_of(composition("Add"), wording="goals")


def test_value_dropoff_lists_exactly_what_the_goal_lacks():
    tasks = tasks_of(BOOK, count=200, value_dropoff=0.5)
    assert {tuple(sorted(task.withheld or ())) for task in tasks} == {
        (),
        ("seats",),
        ("floor", "seats"),
    }
    for task in tasks:
        words = task.instruction.replace(",", " ").replace(".", " ").split()
        lacking = [
            name for name, value in task.steps[1].arguments.items() if str(value) not in words
        ]
        assert gaps(task) == [(1, name) for name in lacking]
        assert sorted(task.withheld or ()) == sorted(lacking)


def test_withheld_value_is_worded_as_the_goal_would_have_it():
    goal = "Add {{ title }}{% if start is defined %} on {{ start | spoken_datetime }}{% endif %}."
    tasks = tasks_of(composition("Add", goals=goal), value_dropoff=1)
    assert {task.withheld["start"] for task in tasks} == {"March 4 at 9 AM", "March 5 at 11:30 PM"}


def test_hidden_value_is_unstated_wherever_it_is_carried():
    steps = [labelled("Show", "s"), mapped("Delete", title="${s.title}")]
    it = composition(*steps, goals=["Cancel {{ title }}.", "Cancel my meeting."])
    [task] = tasks_of(it, 1, value_dropoff=1)
    assert gaps(task) == [(0, "title"), (1, "title")]
    assert task.withheld == {"title": values(task, "title")[0]}


def test_value_dropoff_applies_to_steps_and_not_under_solvable():
    [task] = tasks_of(composition("Room"), 1, value_dropoff=1)
    seats, floor = task.steps[0].arguments.values()
    assert (task.instruction, gaps(task)) == (f"Book {seats} seats.", [(0, "floor")])
    assert task.withheld == {"floor": str(floor)}
    assert not any(task.withheld for task in tasks_of(BOOK, value_dropoff=1, solvable=True))


def test_goal_speaks_of_a_step_that_may_be_absent():
    goal = "Invite {{ name }}{% if undo %}, then undo it{% endif %}."
    tasks = tasks_of(composition("Invite", {"maybe": 0.5, "steps": [UNDO]}, goals=goal))
    assert {("undo" in task.instruction, len(task.steps)) for task in tasks} == {
        (True, 2),
        (False, 1),
    }


def test_goal_that_is_silent_on_a_branch_is_never_used_for_it():
    goals = ["Look at {{ title }}.", "Look at {{ title }} with ${i.name}."]
    it = composition("Show", {"maybe": 0.5, "steps": [labelled("Invite", "i")]}, goals=goals)
    for options in ({}, {"value_dropoff": 1}):
        shapes = {
            (" with " in task.instruction, len(task.steps)) for task in tasks_of(it, **options)
        }
        assert shapes == {(True, 2), (False, 1)}


def test_else_speaks_of_the_last_choice():
    either = {"one_of": [[UNDO], [step("Print")]]}
    tasks = tasks_of(composition("Launch", either, goals="{{ 'Undo' if undo else 'Print' }}"))
    assert {(task.instruction, calls(task)[1]) for task in tasks} == {("Undo",) * 2, ("Print",) * 2}


def test_goal_gives_the_values_of_a_loop_as_a_list():
    loop = {"repeat": [2, 3], "steps": [labelled("Invite", "i")]}
    for task in tasks_of(composition(loop, goals="Get ${i.name} along.")):
        *others, last = values(task, "name")
        assert (task.instruction, gaps(task)) == (f"Get {', '.join(others)} and {last} along.", [])


@pytest.mark.parametrize(("said", "lacks"), [("{{ r.floor }}", []), ("any floor", ["floor"])])
def test_goal_gives_the_fields_that_it_prints_of_each_turn(said, lacks):
    goal = "{% for r in rooms %}{{ r.seats | plural('seat') }} on " + said + ". {% endfor %}"
    it = composition({"repeat": 2, "steps": [labelled("Room", "rooms")]}, goals=goal)
    assert codes_of(it) == [("warning", "omitted-value")] * len(lacks)
    for task in tasks_of(it, 5):
        assert gaps(task) == [(at, name) for at in (0, 1) for name in lacks]


def test_value_that_drives_a_group_has_to_be_given():
    branch = {"if": "${r.seats} > 0", "steps": [step("Undo")]}
    it = composition(labelled("Room", "r"), branch, goals="A room on floor {{ floor }}.")
    assert codes_of(it) == [("warning", "omitted-value")]
    assert gaps(tasks_of(it, 1)[0]) == [(0, "seats")]


def test_goal_gives_what_is_computed_from_the_values_it_gives():
    loop = {
        "for": "guest",
        "in": "${t.guests}",
        "steps": [mapped("Invite", name="{{ guest | upper }}")],
    }
    goals = ["Set up {{ guests }}, and invite them in capitals.", "Set up my team."]
    it = composition(labelled("Team", "t"), loop, goals=goals)
    assert not any(task.unstated for task in tasks_of(it))
    assert all(len(task.unstated) == len(task.steps) for task in tasks_of(it, value_dropoff=1))


def test_fixed_value_is_given_only_by_words_that_were_printed():
    steps = [step("Invite", arguments={"name": "Ana"}), {"maybe": 0.5, "steps": [UNDO]}]
    goal = "{% if undo %}Invite Ana and undo it.{% else %}Invite her.{% endif %}"
    found = {
        (len(task.steps), len(task.unstated)) for task in tasks_of(composition(*steps, goals=goal))
    }
    assert found == {(2, 0), (1, 1)}


def test_a_value_inside_the_test_of_its_label_is_needed_only_where_that_step_was_drawn():
    steps = ["Room", {"maybe": 0.5, "steps": [labelled("Invite", "invite")]}]
    goal = "Book {{ seats }} on {{ floor }}{% if invite %}, with {{ name }}{% endif %}."
    tasks = tasks_of(composition(*steps, goals=goal), value_dropoff=1)
    assert {(len(task.steps), "with" in task.instruction) for task in tasks} == {
        (1, False),
        (2, True),
    }
    assert not any(task.unstated for task in tasks)


@pytest.mark.parametrize(
    ("goal", "code"),
    [
        ("Invite {{ name }}.", "unworded-branch"),
        ("Invite {{ name }}{% if undo is defined %} and undo{% endif %}.", "bad-reference"),
        ("Invite {{ name }} {{ nme }}.", "unknown-variable"),
    ],
)
def test_mistake_in_a_goal_is_found_even_on_a_rare_branch(goal, code):
    it = composition("Invite", {"maybe": 1e-9, "steps": [UNDO]}, goals=goal)
    assert codes_of(it) == [("error", code)]


def test_rephrasing_keeps_what_a_goal_gives_and_reveals_nothing():
    app = load_app(*write_calendar(it=BOOK))
    tasks = list(rephrase(generate(app, count=60, value_dropoff=0.4)))
    assert any(task.rephrased_by and task.withheld for task in tasks)
    for task in tasks:
        words = "".join(one if one.isdigit() else " " for one in task.instruction).split()
        for name, value in task.steps[1].arguments.items():
            assert (str(value) in words) == (name not in (task.withheld or ()))


def test_report_expects_no_dropped_launch_in_a_goal(cli):
    write_calendar(it=BOOK)
    cli("generate", "demo", "--num-tasks", 100, "--out", "t.json")
    assert "launch steps" not in cli("report", "t.json").output


def test_summary_counts_tasks_that_lost_a_step_but_no_value(cli):
    write_calendar(it=composition("Launch", "Room", "Undo"))
    flags = ["--num-tasks", 200, "--instruction-dropoff-prob-range", 0.3, "--out", "t.json"]
    summary = cli("generate", "demo", *flags).stderr
    tasks = json.loads(Path("t.json").read_text()).values()
    lost = sum(2 in task["dropped_steps"] and not task["unstated"] for task in tasks)
    assert lost and f"lost a step but no value {lost} " in " ".join(summary.split())
