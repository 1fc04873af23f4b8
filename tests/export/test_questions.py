import json
from pathlib import Path

import pytest
from support.apps import composition, one_of, operation, step

from user_task_generation import TaskgenError, export

QUESTIONS, ANSWERS = "out/BFCL_v4_taskgen.json", "out/possible_answer/BFCL_v4_taskgen.json"


def whole(tasks):
    return [task for task in tasks if not task["unstated"] and task["dropped_steps"] in ([], [0])]


def calls_of(task):
    return [{"name": s["primitive_operation"], "arguments": s["arguments"]} for s in task["steps"]]


@pytest.mark.parametrize("kind", ["inspect", "bfcl"])
def test_single_turn_formats_leave_out_and_count_tasks_with_gaps(gappy, rows, kind):
    done = export("mail.jsonl", "out", format=kind)
    ids = [row["task_id" if kind == "bfcl" else "id"] for row in rows(done.files["all"])]
    assert ids == [task["id"] for task in whole(gappy)]
    dropped = sum(task["dropped_steps"] not in ([], [0]) for task in gappy)
    unstated = len(gappy) - len(whole(gappy)) - dropped
    assert done.left_out == {"a dropped step": dropped, "an unstated value": unstated}


def test_inspect_reads_the_file_and_is_told_the_clock_where_it_matters(gappy, offline):
    export("mail.jsonl", "out.jsonl", format="inspect")
    samples = offline("""if True:
        import json
        from inspect_ai.dataset import json_dataset
        print(json.dumps([sample.model_dump(mode="json") for sample in json_dataset("out.jsonl")]))
    """)
    for task, sample in zip(whole(gappy), samples, strict=True):
        assert sample["id"] == task["id"]
        names = [tool["function"]["name"] for tool in sample["metadata"]["tools"]]
        target = json.loads(sample["target"])
        assert [call["arguments"] for call in target] == [s["arguments"] for s in task["steps"]]
        assert all(call["name"] in names for call in target)
        assert sample["metadata"]["implied_steps"] == [0]
        if task["composition"] == "snooze":
            assert [(one["role"], one["content"]) for one in sample["input"]] == [
                ("system", "It is now 2031-01-02T09:00+00:00, a Thursday."),
                ("user", task["instruction"]),
            ]
        else:
            assert sample["input"] == task["instruction"]


def graded(cli, rows, attempts):
    lines = [json.dumps({"task_id": name, "calls": calls}) for name, calls in attempts.items()]
    Path("calls.jsonl").write_text("\n".join(lines))
    cli("grade", QUESTIONS, "calls.jsonl", "--answers", ANSWERS, "--out", "grades.jsonl")
    return [row["passed"] for row in rows("grades.jsonl")]


def test_bfcl_passes_our_grader_with_the_calls_that_were_asked_for(cli, gappy, rows):
    export("mail.jsonl", "out", format="bfcl")
    asked = {task["id"]: calls_of(task)[len(task["dropped_steps"]) :] for task in whole(gappy)}
    assert graded(cli, rows, asked) == [True] * len(asked)
    assert not any(graded(cli, rows, {name: calls[:-1] for name, calls in asked.items()}))
    for task, row in zip(whole(gappy), rows(QUESTIONS), strict=True):
        offered = [function["name"] for function in row["function"]]
        assert ("MailLaunch" in offered) == (not task["dropped_steps"])


def test_bfcl_ids_are_a_category_and_a_number_and_grade_takes_those_too(cli, gappy, rows):
    export("mail.jsonl", "out", format="bfcl")
    ids = [f"parallel_multiple_{number}" for number in range(len(whole(gappy)))]
    assert [row["id"] for row in rows(QUESTIONS)] == [row["id"] for row in rows(ANSWERS)] == ids
    calls = [calls_of(task)[len(task["dropped_steps"]) :] for task in whole(gappy)]
    assert graded(cli, rows, dict(zip(ids, calls, strict=True))) == [True] * len(ids)
    assert [row["task_id"] for row in rows("grades.jsonl")] == ids


def test_bfcl_has_its_own_types_and_nests_alternatives(cli, make_tasks, rows):
    values = {
        "rate": 1.5,
        "box": {"sides": [1, 2], "lid": {"open": True}},
        "items": [{"tags": ["a"]}],
        "note": "x",
    }
    box = {"type": "object", "properties": {"sides": {"type": "array"}}}
    schemas = {"box": {"schema": box}, "note": {"schema": {"type": ["string", "null"]}}}
    arguments = [{"name": name, **schemas.get(name, {})} for name in values]
    sentence = " ".join(f"{{{{ {name} }}}}" for name in values)
    app = {"Pack": operation(sentence, arguments=arguments)}
    (task,) = make_tasks(count=1, app=(app, {"c": composition(step("Pack", arguments=values))}))
    export("mail.jsonl", "out", format="bfcl")
    parameters = rows(QUESTIONS)[0]["function"][0]["parameters"]
    anything = {"type": "array", "items": {"type": "any"}}
    assert parameters["type"] == "dict"
    assert parameters["properties"] == {
        "rate": {"type": "float"},
        "box": {"type": "dict", "properties": {"sides": anything}},
        "items": anything,
        "note": {"type": "any"},
    }
    assert rows(ANSWERS)[0]["ground_truth"][0]["Pack"] == {
        "rate": [1.5],
        "box": [{"sides": [[1, 2]], "lid": [{"open": True}]}],
        "items": [[{"tags": [["a"]]}]],
        "note": ["x"],
    }
    assert graded(cli, rows, {task["id"]: calls_of(task)}) == [True]


def test_bfcl_takes_a_default_for_an_argument_that_is_left_out(make_tasks, rows):
    size = one_of("size", 1, 2, optional=True) | {"schema": {"type": "integer", "default": 1}}
    app = {"Pack": operation("Pack.", "Pack {{ size }}.", arguments=[size])}
    tasks = make_tasks(count=3, app=(app, {"c": composition("Pack")}))
    export("mail.jsonl", "out", format="bfcl")
    accepted = {
        task["instruction"]: row["ground_truth"][0]["Pack"]["size"]
        for task, row in zip(tasks, rows(ANSWERS), strict=True)
    }
    assert accepted == {"Pack.": [1, ""], "Pack 1.": [1, ""], "Pack 2.": [2]}


def test_an_export_with_nothing_in_it_fails_and_says_why(gappy):
    with pytest.raises(TaskgenError, match=r"all were left out, for no evaluator \(120\)"):
        export("mail.jsonl", "out", format="waa")
    assert not Path("out").exists()
