"""`simulate`, `grade` and `export` on streams, and what they share with an episode."""

import asyncio
import threading
from pathlib import Path

import pytest
from support.apps import argument, composition, operation, write_app
from support.bfcl import read_lines
from support.episodes import calls_of

from user_task_generation import (
    TaskgenError,
    export,
    generate,
    grade,
    load_app,
    read_tasks,
    simulate,
    write_tasks,
)


def attempt(task):
    calls = [{"name": name, "arguments": arguments} for name, arguments in calls_of(task)]
    return {"task_id": task.id, "calls": calls}


def test_a_stream_gives_what_its_file_gives(notes):
    tasks = notes(dropoff=0.3, now="2027-11-01")
    write_tasks(tasks, "tasks.jsonl")
    for name, source in (("file", "tasks.jsonl"), ("stream", tasks)):
        assert simulate(source, out=f"{name}.talks", agent="oracle").pass_rate == 1
        grade(source, f"{name}.talks").write(f"{name}.grades")
        export(source, f"{name}.chats", format="trl")
    for kind in ("talks", "grades", "chats"):
        assert Path(f"file.{kind}").read_bytes() == Path(f"stream.{kind}").read_bytes()
    assert simulate(tasks, out="file.talks", agent="oracle").attempted == len(list(tasks))


def test_attempts_in_memory_are_graded(notes):
    tasks = notes()
    first, second, *_ = tasks
    grades = grade(tasks, iter([attempt(first), {"task_id": second.id, "calls": []}]))
    assert [(one.task_id, one.reward) for one in grades] == [(first.id, 1), (second.id, 0)]
    assert grades.write("grades.jsonl") == 2


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (lambda tasks: simulate(list(tasks), out="o", agent="idle"), "TaskStream, not list"),
        (lambda tasks: export(list(tasks), "o", format="trl"), "TaskStream, not list"),
        (lambda tasks: export(None, "o", format="trl"), "TaskStream, not NoneType"),
        (lambda tasks: grade(load_app("notes"), []), "TaskStream, not App"),
        (lambda tasks: grade(tasks, {"task_id": "a", "calls": []}), "a list, not dict"),
        (lambda tasks: grade(tasks, [{"calls": []}]), "missing required field `task_id`"),
        (lambda tasks: grade(tasks, [object()]), "attempt 1 is not"),
    ],
)
def test_a_wrong_type_is_named(notes, run, message):
    with pytest.raises(TaskgenError, match=message):
        run(notes())


@pytest.mark.parametrize("format", ["openai", "trl"])
def test_every_demonstration_names_its_task_and_passes(format):
    tasks = generate(load_app("retail_support"), count=300, dropoff=0.3)
    assert export(tasks, "chats.jsonl", format=format).written == {"all": 300}
    grades = list(grade(tasks, "chats.jsonl"))
    assert [one.task_id for one in grades if one.passed] == [task.id for task in tasks]


@pytest.fixture
def dated():
    day = argument("day", "select_from_options", options=["2027-11-11"])
    book = operation("Book {{ day | spoken_date }}.", arguments=[day])
    write_app({"Book": book}, {"book": composition("Book")})
    return generate(load_app("demo"), count=1, now="2027-11-01")


def test_a_filtered_stream_keeps_its_clock(dated, caplog, cli):
    write_tasks(dated.filter(lambda task: True), "kept.jsonl")
    export("kept.jsonl", "chats.jsonl", format="trl")
    assert "It is now 2027-11-01" in read_lines("chats.jsonl")[0]["messages"][0]["content"]
    assert "clock" not in caplog.text
    assert len(list(read_tasks("kept.jsonl").filter(lambda task: False))) == 0
    cli("report", "kept.jsonl")


def test_an_unknown_clock_is_reported_and_not_taught(dated, caplog):
    write_tasks(list(dated), "lost.jsonl")
    tools = "asset/primitive_operation/demo_primitive_operation.json"
    export("lost.jsonl", "again.jsonl", format="jsonl")
    for source in ("lost.jsonl", "again.jsonl"):
        caplog.clear()
        export(source, "chats.jsonl", format="trl", primitive_operation=tools)
        assert "2026" not in Path("chats.jsonl").read_text("utf-8")
        assert caplog.text.count("does not record its clock") == 1
    caplog.clear()
    simulate("lost.jsonl", out="talks.jsonl", agent="idle", primitive_operation=tools)
    assert caplog.text.count("does not record its clock") == 1


def refuses_to_indent(name, arguments):
    if name == "Indent":
        raise TaskgenError("that line is locked")
    return {"did": name}


def test_an_app_that_refuses_the_tasks_own_call_does_not_count_against_the_agent(notes):
    result = simulate(notes(), out="talks.jsonl", agent="oracle", app=refuses_to_indent, limit=2)
    assert (result.graded, result.errored) == (0, 2)
    row = read_lines("talks.jsonl")[0]
    assert [call.get("result") for call in row["calls"]][1:3] == [{"did": "Open"}, None]
    for reasons in (
        row["grade"]["reasons"],
        *(one.reasons for one in grade(notes(), "talks.jsonl")),
    ):
        assert "bad-ground-truth" in str(reasons)


def test_a_refusal_that_follows_the_agents_own_mistake_counts_against_it(notes):
    tasks = {task.id: task for task in notes()}

    def agent(turn):
        turn.call("Zoom", {"percent": 200})
        for call in calls_of(tasks[turn.task_id]):
            turn.call(*call)

    result = simulate(notes(), out="talks.jsonl", agent=agent, app=refuses_to_indent, limit=2)
    assert (result.graded, result.passed) == (2, 0)


@pytest.mark.parametrize("style", ["sync", "blocking", "awaiting"])
def test_an_async_app_answers_any_agent(notes, style, caplog):
    async def app(name, arguments):
        await asyncio.sleep(0)
        return name

    async def awaiting(turn):
        await turn.acall("Launch")

    async def blocking(turn):
        turn.call("Launch")

    agent = {"sync": "oracle", "blocking": blocking, "awaiting": awaiting}[style]
    simulate(notes(), out="talks.jsonl", agent=agent, app=app, limit=2, turn_timeout=30)
    assert [row["calls"][0]["result"] for row in read_lines("talks.jsonl")] == ["Launch"] * 2
    assert caplog.text.count("await turn.acall") == (style == "blocking")


def test_a_slow_app_holds_up_no_other_async_agent(notes):
    everyone = threading.Barrier(4, timeout=30)

    async def agent(turn):
        await turn.acall("Launch")

    options = {"limit": 4, "concurrency": 4, "app": lambda name, arguments: everyone.wait()}
    simulate(notes(), out="talks.jsonl", agent=agent, **options)
    assert sorted(row["calls"][0]["result"] for row in read_lines("talks.jsonl")) == [0, 1, 2, 3]
