import json
from pathlib import Path

import pytest
from jsonschema import validate
from support.apps import LEDGER_FLAGS, REPO
from support.bfcl import read_lines, write_bfcl, write_lines
from support.full_disk import on_a_full_disk

from user_task_generation._files.bundled import load_schema

SAMPLES = REPO / "tests" / "samples" / "v1"
PUT = {"name": "Put", "arguments": {"value": 1}}


@pytest.fixture
def run(cli, write_tasks_file):
    """Grade lines of calls against the tasks a to j, which each need PUT."""
    primitives = write_tasks_file({name: [("Put", {"value": 1})] for name in "abcdefghij"})

    def run(lines, *flags, status=0):
        if lines is not None:
            write_lines("calls.jsonl", lines)
        flags = ("--primitive-operation", primitives, "--out", "out.jsonl", *flags)
        return cli("grade", "tasks.jsonl", "calls.jsonl", *flags, status=status)

    return run


def line(task_id, passes=True, **keys):
    return {"task_id": task_id, "calls": [PUT] * passes, **keys}


def counts():
    return json.loads(Path("out.jsonl.manifest").read_bytes())["counts"]


def test_grades_keep_the_order_of_the_calls_and_the_rate_has_wilsons_interval(run):
    result = run([line(name, name > "b") for name in "jihgfedcba"])
    assert [one["task_id"] for one in read_lines("out.jsonl")] == list("jihgfedcba")
    assert "80.0% (95% interval 49.0% to 94.3%)" in result.stderr


def test_pass_k_is_the_chance_that_k_trials_all_pass(run):
    outcomes = {"a": [1, 1, 1], "b": [1, 0, 1], "c": [0, 0, 0]}
    result = run([line(name, outcomes[name][n], trial=n) for n in range(3) for name in outcomes])
    assert counts()["pass_k"] == pytest.approx({"1": 5 / 9, "2": 4 / 9, "3": 1 / 3})
    assert "repeat" not in result.stderr


def test_a_repeated_id_is_a_further_trial(run):
    result = run([line("a"), line("a", False)])
    assert [(one["trial"], one["passed"]) for one in read_lines("out.jsonl")] == [(0, 1), (1, 0)]
    assert "count as further trials: a" in result.stderr


def test_tasks_with_no_line_are_counted_apart(run):
    assert "9 tasks with no line" in run([line("a")]).stderr
    assert (counts()["graded"], counts()["tasks_without_calls"]) == (1, 9)


def test_an_unknown_id_is_errored_and_the_rest_is_graded(run):
    result = run([line("a"), line("zz")], status=3)
    assert 'calls.jsonl:2: tasks.jsonl has no task "zz"' in result.stderr
    assert [counts()[key] for key in ("attempted", "graded", "errored", "passed")] == [2, 1, 1, 1]


def test_only_the_agents_failures_count_against_it(run):
    lapse = {"passed": False, "fault": "user", "reasons": []}
    outage = {"passed": False, "fault": "harness", "reasons": []}
    lines = [line("a"), line("b", False, grade=lapse), line("c", grade=outage, ended="error")]
    result = run([*lines, line("d", False, grade="B+")])
    assert [one["fault"] for one in read_lines("out.jsonl")] == [None, "user", "harness", "agent"]
    assert "2 (1 by the user, 1 by the harness)" in result.stderr
    assert counts()["pass_rate"] == 0.5


def test_openais_tool_calls_are_read_as_they_were_recorded(run):
    call = {"id": "1", "type": "function", "function": {"name": "Put", "arguments": '{"value": 1}'}}
    run([{"task_id": "a", "calls": [call]}])
    assert counts()["passed"] == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_calls_saved_on_windows_are_read(run, encoding):
    text = f"{json.dumps(line('a'))}\r\n\r\n{json.dumps(line('b'))}\r\n"
    Path("calls.jsonl").write_bytes(text.encode(encoding))
    run(None)
    assert counts()["passed"] == 2


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "holds no calls"),
        ([line("zz")], "is it the right file?"),
        ([line("a"), {"task_id": "b"}], "calls.jsonl:2:1"),
    ],
)
def test_bad_calls_are_refused_and_the_old_grades_stay(run, lines, message):
    Path("out.jsonl").write_text("old")
    assert message in run(lines, status=1).stderr
    assert Path("out.jsonl").read_text() == "old"


def test_mixed_up_files_are_named(cli, run):
    run([line("a")])
    questions, answers = write_bfcl(("Go.", [], []))
    for arguments, message in [
        (("calls.jsonl", "tasks.jsonl"), "name the tasks first"),
        (("tasks.jsonl", "calls.jsonl"), "--primitive-operation"),
        (("tasks.jsonl", "calls.jsonl", "--answers", answers), "its own ground truth"),
        ((questions, "calls.jsonl"), "name their answers with --answers"),
        ((answers, "calls.jsonl"), "it holds BFCL's answers"),
        (("tasks.jsonl", "calls.jsonl", "--out", "calls.jsonl"), "is an input"),
    ]:
        assert message in cli("grade", *arguments, status=1).stderr


def test_two_tasks_with_one_id_are_refused(run):
    write_lines("tasks.jsonl", read_lines("tasks.jsonl") * 2)
    assert 'two tasks with the id "a"' in run([line("a")], status=1).stderr


@pytest.mark.parametrize("agent", ["oracle", "idle"])
def test_transcripts_get_the_grades_that_simulate_gave(cli, agent):
    flags = ("--num-tasks", 30, "--out-dir", ".", "--instruction-dropoff-prob-range", 0.3)
    cli("generate", *LEDGER_FLAGS, *flags)
    cli("simulate", "ledger_tasks.json", "--agent", agent, "--trials", 2, "--out", "talks.jsonl")
    cli("grade", "ledger_tasks.json", "talks.jsonl")
    pairs = zip(read_lines("talks.jsonl"), read_lines("talks_grades.jsonl"), strict=True)
    for talk, result in pairs:
        validate(talk["calls"], load_schema("calls")["properties"]["calls"])
        assert result == {"task_id": talk["task_id"], "trial": talk["trial"], **talk["grade"]}


def test_the_samples_of_version_1_still_grade_alike(cli):
    cli("grade", SAMPLES / "workload.jsonl", SAMPLES / "calls.jsonl", "--out", "out.jsonl")
    stored = read_lines(SAMPLES / "grades.jsonl")
    assert [one["passed"] for one in stored] == [True, False]
    assert read_lines("out.jsonl") == [row | {"reward": row["passed"]} for row in stored]
    for name, schema in [("workload", "workload"), ("calls", "calls"), ("grades", "grade")]:
        for record in read_lines(SAMPLES / f"{name}.jsonl"):
            validate(record, load_schema(schema))


def test_a_full_temporary_folder_is_named(write_tasks_file):
    primitives = write_tasks_file({"a": [("Put", {"value": 1})]})
    # More than the database keeps in memory.
    write_lines("calls.jsonl", [line("a", ended="x" * 100_000)] * 50)
    command = ("grade", "tasks.jsonl", "calls.jsonl", "--primitive-operation", primitives)
    assert on_a_full_disk(*command, room=2000).startswith("Error: can't write a temporary file")
