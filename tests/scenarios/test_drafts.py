import json
from copy import deepcopy
from pathlib import Path

import pytest
from jsonschema import validate as check_schema
from support.apps import REPO, write_app
from support.lending import (
    COMPOSITIONS,
    DATA,
    LOOK_UP,
    OPERATIONS,
    THEIR_LOAN,
    call,
    every_task,
    options,
    write_lending,
)

from user_task_generation import TaskgenError, generate, load_app, read_tasks, validate, write_tasks


def about(tasks):
    """Who asks, and the values of each request."""
    return {(task.printed[0].partition("@")[0], *task.printed[1:2]) for task in tasks}


def test_twins_and_ties_make_no_task():
    assert about(every_task("renew")) == {
        ("ann", '"Salt"'),
        ("ann", '"Bread"'),
        ("bo", '"Moths"'),
        ("cy", '"Moths"'),
    }
    assert about(every_task("shortest")) == {
        (name, subject) for name in ("ann", "bo", "cy") for subject in ("history", "nature")
    }


def test_a_task_holds_what_its_reference_did():
    task = next(one for one in every_task("renew") if '"Bread" for 2 weeks' in one.instruction)
    before = {"id": "L2", "member_id": "M1", "book_id": "B3", "due": "2026-03-12"}
    assert task.instruction == 'Hello! This is ann@example.org. Renew "Bread" for 2 weeks.'
    assert [step.arguments for step in task.steps[::3]] == [
        {"email": "ann@example.org"},
        {"loan_id": "L2", "weeks": 2},
    ]
    [change] = task.changes
    assert (change.table, change.key, change.before) == ("loans", "L2", before)
    assert change.after == before | {"due": "2026-03-26"}
    assert (task.kind, task.start, task.unstated) == ("change", 0, ())
    assert task.closing == "It is now due on March 26."


def test_a_forbidden_request_stops_before_its_first_write():
    refusals = [task for task in every_task("renew") if task.kind == "refusal"]
    assert about(refusals) == {("cy", '"Moths"')}
    for task in refusals:
        assert [step.primitive_operation for step in task.steps][-1] == "list_books"
        assert (task.changes, task.answer) == ((), None)


def test_the_compositions_where_narrows_the_draw_but_not_the_rivals():
    write_lending(where="loan.id != 'L4' and member.id == 'M2'")
    assert about(every_task("renew")) == {("bo", '"Moths"')}


def test_a_condition_on_a_later_pick_still_guards_the_next_condition():
    write_lending(where=["loan.member_id == 'M2'", "{'M2': true}[member.id]"])
    tasks = every_task("renew")
    assert about(tasks) == {("bo", '"Moths"')}


def test_a_rival_with_the_same_outcome_is_harmless():
    write_lending(
        scenario=THEIR_LOAN,
        goals=["Reserve {{ book.title | quote }} again."],
        steps=[*LOOK_UP, call("hold", member_id="member.id", book_id="book.id")],
        closing="Done.",
    )
    assert ("bo", '"Salt"') in about(every_task("renew"))


def test_titles_that_differ_only_in_case_are_twins():
    data = deepcopy(DATA)
    data["tables"]["books"]["rows"][2]["title"] = "SALT"
    write_lending(data=data)
    assert {name for name, _ in about(every_task("renew"))} == {"bo", "cy"}


def test_a_withheld_value_is_kept_as_the_goal_would_have_printed_it():
    tasks = list(every_task("renew", value_dropoff=1))
    assert {task.instruction for task in tasks} == {
        f'Hello! Keep "{title}" out for longer.' for title in ("Salt", "Bread", "Moths")
    }
    for task in tasks:
        assert task.withheld["member"] == task.steps[0].arguments["email"]
        assert task.withheld["weeks"] in ("1 week", "2 weeks", "3 weeks")
        unstated = [gap.argument for gap in task.unstated]
        assert unstated == ["email", "weeks"][: 1 + (task.kind == "change")]
    assert not any(task.withheld for task in every_task("renew", value_dropoff=1, solvable=True))


def problems():
    return [(one.severity, one.code, one.message) for one in validate("asset")]


@pytest.mark.parametrize(
    ("changes", "severity", "code", "words"),
    [
        ({"steps": [call("renew", "renewed", loan_id="loan.id", weeks="weeks")], "where": "member.id < 'M4'"}, "warning", "unknown-key", "looks it up"),
        ({"steps": LOOK_UP, "closing": "Done.", "refuse_if": "false"}, "warning", "no-outcome", "change nothing"),
        ({"where": "loan.due > '2030'"}, "warning", "dead-end", "made no task"),
        ({"goals": ["Renew a book for {{ weeks }} weeks."], "where": "member.id == 'M1'"}, "warning", "ambiguous", '"loan"'),
        ({"goals": ["Renew {{ book.title }}."]}, "error", "unprinted-value", '"weeks"'),
        ({"goals": ["Renew {{ book.title }} {{ 'briefly' if weeks < 9 else 'long' }}."]}, "warning", "unprinted-value", "reads the same"),
        ({"goals": ["Renew {{ book.titel }} {{ weeks }}."]}, "error", "unknown-field", '"title"'),
        ({"goals": []}, "error", "missing-key", '"goals"'),
        ({"refuse_if": "lone.due < today"}, "error", "unknown-variable", '"loan"'),
        ({"answer": "loan"}, "error", "bad-answer", "a number, text"),
        ({"closing": "{{ results.renewd }}"}, "error", "unknown-field", '"renewed"'),
        ({"questions": {"week": "How long?"}}, "error", "unknown-variable", '"weeks"'),
        ({"questions": {"weeks": "Is it {{ weeks }}?"}}, "error", "unknown-variable", "weeks"),
        ({"instruction": "Renew."}, "error", "misplaced-key", "goals"),
        ({"scenario": [*THEIR_LOAN, options("weeks", 1), options("member", 1)]}, "error", "duplicate-name", "an introduction"),
        ({"scenario": [*THEIR_LOAN, options("weeks", 1), {"set": {"loan.due": "1"}}]}, "error", "bad-statement", "only pick"),
        ({"scenario": [*THEIR_LOAN, {"pick": "weeks", "in": "[1]", "wehre": "1"}]}, "error", "bad-statement", '"where"'),
        ({"scenario": [*THEIR_LOAN, options("weeks", 1.5)]}, "error", "invalid-call", "weeks"),
        ({"steps": [{"maybe": 0.5, "steps": COMPOSITIONS["renew"]["steps"]}]}, "error", "bad-group", "chance"),
    ],
)  # fmt: skip
def test_validate_names_what_keeps_a_task_from_being_fair(changes, severity, code, words):
    assert problems() == []
    write_lending(**changes)
    assert [one[:2] for one in problems() if words in one[2]] == [(severity, code)], problems()


def test_a_generators_parameter_may_follow_from_a_pick():
    limits = {"min_value": 1, "max_value": "{{ book.pages // 180 }}", "return_float_prob": 0}
    weeks = {"pick": "weeks", "value_func": {"name": "generate_random_number", "arguments": limits}}
    write_lending(scenario=[*THEIR_LOAN, weeks])
    assert {task.printed[1:] for task in every_task("renew")} == {
        ('"Salt"', "1 week"),
        ('"Salt"', "2 weeks"),
        ('"Bread"', "1 week"),
        ('"Moths"', "1 week"),
    }


def test_the_summary_counts_dropped_drafts_and_names_a_guessable_composition(cli):
    write_lending(
        answer="1",
        goals=[f"{n} {{{{ book.title }}}} {{{{ weeks }}}}?" for n in "ab"],
        steps=LOOK_UP,
        closing="1",
    )
    said = cli("generate", "lending", "--composition-id", "renew", "--num-tasks", 15).stderr
    assert "ambiguous" in said
    assert "renew: answering 1 passes" in said


def test_a_file_fits_its_schemas_and_opens_whole():
    tasks = every_task(count=20, value_dropoff=0.3, goals_per_task=(1, 2))
    write_tasks(tasks, "tasks.json")
    for name, schema in (("tasks.json", "tasks"), ("tasks.json.manifest", "manifest")):
        stored = json.loads(Path(name).read_bytes())
        check_schema(stored, json.loads((REPO / f"schemas/{schema}.schema.json").read_bytes()))
    assert stored["format_version"] == 2
    assert stored["start_states"] == [{name: one["rows"] for name, one in DATA["tables"].items()}]
    assert list(read_tasks("tasks.json")) == list(tasks)


@pytest.fixture
def drawn():
    data = deepcopy(DATA)
    email = {"name": "email", "value_func": {"name": "generate_email"}}
    data["tables"]["members"]["fields"] = [
        {"name": "id", "value": "'M' ~ (range(10, 9999) | choose)", "unique": True},
        email,
    ]
    data["tables"]["members"]["count"] = 30
    write_lending(data=data)
    return load_app("lending")


def test_a_run_is_a_prefix_of_a_longer_one_with_any_number_of_workers(drawn):
    settings = {"start_states": 3, "value_dropoff": 0.2, "goals_per_task": "1,2", "seed": 5}
    longer = list(generate(drawn, count=90, **settings))
    assert list(generate(drawn, count=60, workers=2, **settings)) == longer[:60]
    assert {task.start for task in longer} == {0, 1, 2}
    assert len({task.instruction for task in longer}) == 90


def test_joined_goals_have_one_user_and_leave_each_other_alone():
    tasks = list(every_task(count=60, goals_per_task=(2, 3)))
    assert {len(task.goals) for task in tasks} == {2, 3}
    for task in tasks:
        assert task.instruction.count("Hello!") == 1
        assert task.instruction.count("\n\n") == len(task.goals) - 1
        # Giving a book back changes the count, so which comes first would decide the answer.
        assert not {"count", "give_back"} <= set(task.goals)
        loans = [step.arguments["loan_id"] for step in task.steps if "loan_id" in step.arguments]
        assert len(loans) == len(set(loans))


@pytest.mark.parametrize(
    ("app", "settings", "message"),
    [
        ("clock", {"start_states": 2}, "holds none"),
        ("lending", {"data": "db.json", "start_states": 2}, "one start state"),
        ("lending", {"goals_per_task": "2,x"}, "not a number of goals"),
        ("lending", {"goals_per_task": 6}, "only 5"),
        ("lending", {"wording": "steps"}, "its tasks are goals"),
    ],
)
def test_options_that_do_not_suit_the_app_are_refused(app, settings, message):
    with pytest.raises(TaskgenError, match=message):
        generate(load_app(app), **settings)


def test_a_change_that_grading_would_not_see_is_no_outcome():
    operations = deepcopy(OPERATIONS)
    operations["give_back"]["behavior"][1] = {"set": {"loan.returned": "none"}}
    write_app(operations, COMPOSITIONS, "lending")
    assert list(every_task("give_back")) == []


def test_a_statement_that_two_compositions_share_gives_each_draft_its_own_value():
    own = "loans | selectattr('member_id', 'eq', member.id) | map(attribute='id')"

    def counting(verb, more):
        scenario = [{"let": {"mine": own}}, {"let": {"total": f"mine | length + {more}"}}]
        return {"scenario": scenario, "goals": [f"{verb}."], "answer": "total", "steps": []}

    kept = {"$introductions": COMPOSITIONS["$introductions"]}
    write_lending(kept | {"now": counting("Count", 0), "next": counting("Add one", 1)})
    answers = {task.instruction.partition("This is ")[2]: task.answer for task in every_task()}
    assert answers == {
        f"{name}@example.org. {verb}.": loans + more
        for name, loans in (("ann", 2), ("bo", 3), ("cy", 1))
        for verb, more in (("Count", 0), ("Add one", 1))
    }
