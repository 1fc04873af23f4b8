import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from support.full_disk import on_a_full_disk
from support.properties import SHARES_FIXTURES

from user_task_generation import InvalidFileError, grade_code
from user_task_generation._code_tasks import runner
from user_task_generation._files.bundled import load_schema

RIGHT = "def solve(x):\n    return x * 2.5\n"
WRONG = "def solve(x):\n    return 0\n"
SAMPLE = Path(__file__).parents[1] / "samples/v1/code"


def write_answers(*pairs):
    records = [json.dumps({"document_id": name, "code": code}) for name, code in pairs]
    Path("answers.jsonl").write_text("\n".join(records))


@pytest.mark.parametrize(
    ("code", "passed", "error"),
    [
        (RIGHT, 3, None),
        ("def solve(x):\n    return x * 2.5 + 1e-13", 3, None),
        ("def solve(x):\n    return int(x * 2.5)", 2, "wrong-value"),
        ("def solve(x):\n    return str(x * 2.5)", 0, "wrong-value"),
        ("def solve(x):\n    return float('nan')", 0, "wrong-value"),
        ("def solve(x):\n    return 10**400", 0, "wrong-value"),
        ("def solve(x):\n    return '\\ud800'", 0, "wrong-value"),
        ("def solve(x:\n    return x", 0, "syntax-error"),
        ("def half(x)\n    return x / 2\ndef solve(x):\n    return half(5 * x)", 0, "syntax-error"),
        ("I can't help with that.", 0, "syntax-error"),
        ("x = " + "1+" * 100_000 + "1", 0, "syntax-error"),
        ("def other(x):\n    return x * 2.5", 0, "missing-function"),
        ("solve = 'text'", 0, "missing-function"),
        (None, 0, "missing-function"),
        ("def solve(x):\n    return x * 2.5 + 0 / (x - 2)", 2, "exception"),
        ("def solve(x):\n    return solve(x)", 0, "exception"),
        (f"import pytest\n{RIGHT}", 0, "exception"),
        ("def solve(x):\n    return input()", 0, "exception"),
        (f"{RIGHT}exit(0)", 0, "exited"),
        ("import os\ndef solve(x):\n    return 2.5 if x == 1 else os._exit(0)", 1, "exited"),
        ("def solve(x):\n    return 'x' * 2**21", 0, "output-limit"),
        (RIGHT + "#" * 500_000, 0, "output-limit"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_failures_are_told_apart(grade, code, passed, error):
    result = grade(code)
    assert (result.passed, result.total, result.error) == (passed, 3, error)
    assert (result.pass_rate, result.correct) == (passed / 3, error is None)


def test_timeout_keeps_the_marks_before_it(grade):
    result = grade("def solve(x):\n    while x == 2: pass\n    return x * 2.5", timeout=1)
    assert (result.passed, result.error) == (1, "timeout")
    assert result.detail == "test 2: it ran for over 1 s"


@pytest.mark.parametrize(
    ("returned", "expected", "correct"),
    [
        ("True", 1, False),
        ("0", False, False),
        ("10**18 + 1", 10**18, False),
        ("[1, 2]", [1], False),
        ("{'a': 1, 'b': 2}", {"a": 1}, False),
        ("{1}", [1], False),
        ("{'b': (1, 2.0), 'a': None}", {"a": None, "b": [1, 2]}, True),
        ("__import__('collections').Counter('aab')", {"a": 2, "b": 1}, True),
    ],
)
def test_results_are_compared_as_json(grade, tasks, returned, expected, correct):
    tasks([(0, expected)])
    assert grade(f"def solve(x):\n    return {returned}").correct is correct


@settings(max_examples=15, suppress_health_check=SHARES_FIXTURES)
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    )
)
def test_any_json_value_reaches_the_code_and_comes_back(grade, tasks, value):
    tasks([(value, value), (value, [value])])
    assert grade("def solve(x):\n    return x").passed == 1


@pytest.mark.parametrize(
    "answer",
    [
        f"Here it is:\n\n```python\n{RIGHT}```\n\nIt multiplies.",
        f"\ufeffHere it is: ```Python\n{RIGHT.rstrip()}```".replace("\n", "\r\n"),
        f"~~~\n{RIGHT}~~~",
        f"```py\n{RIGHT}",
        f"Before:\n```\n{WRONG}```\nAfter:\n```\n{RIGHT}```\nTry:\n```\nx = solve(1 / 0)\n```",
        f"<think>\n```\n{WRONG}</think>\n{RIGHT}",
        "1. Paste this:\n   ```python\n   def solve(x):\n       return x * 2.5\n   ```\n2. Run it.",
        "```\nK = 5\n```\n```\ndef solve(x):\n  return f(x) / 2\n```\n```\nf = lambda x: K*x\n```",
        f"Sure! The bug was the factor.\n\n{RIGHT}\nThat's all there is to it.",
        "Use:\n\n    import math\n\n    def solve(x):\n        return math.prod([x, 2.5])\n\nDone.",
        "So:\nfrom functools import cache\n@cache\ndef solve(\n    x,\n):\n\n    return x*2.5\nOk?",
        'def solve(x):\n    """Call it as\n```\nsolve(1)\n```\n"""\n    return x * 2.5',
        f"{RIGHT}if __name__ == '__main__':\n    exit(1)",
        f"import dataclasses\n@dataclasses.dataclass\nclass A:\n    b: 'int'\n{RIGHT}",
    ],
)
def test_code_is_found_in_fences_and_prose(grade, answer):
    assert grade(answer).detail is None


@pytest.mark.parametrize(
    "shape",
    [
        "```python\n{}```\n```diff\n def solve(x):\n-    return x\n+    return x * 2.5\n```",
        "```python\n{}```\n```diff\n@@ -1 +1 @@\ndef solve(x):\n- return x\n+ return 2.5*x\n```",
        "```python\n{}```\nThe signature stays:\n```python\ndef solve(x): ...\n```",
        "```python\n{}```\n```python\ndef solve(x):\n    # as above\n```",
        "```python\n{}```\n```python\ndef solve(x) -> float\n```",
        "```python\n{}```\n```python\ndef solve(x):\n    ...\n    return total\n```",
        "```python\n{}```\n```python\nsolve = solve(2)\n```\n```\nsolve = 5.0\n```",
        "Here:\n\n{}\nIt was:\n```python\ndef solve(x):\n    raise NotImplementedError\n```",
        "Here:\n\n{}\nIt keeps this signature:\n\ndef solve(x): ...",
        "{}def solve(x): ...",
        "{}print(solve(todays))",
        "{}import pandas\nx = pandas.read_csv('x.csv')\nassert solve(x) == 1",
        "def solve(x): return 7\nprint(nothing)\n{}",
        "{}old = solve\nprint(nothing)\ndef solve(x): return K[0] * old(x)\nK = []\nK.append(1)",
    ],
)
def test_what_follows_a_function_neither_fails_it_nor_passes_it(grade, shape):
    assert grade(shape.format(RIGHT)).detail is None
    assert grade(shape.format(WRONG)).error == "wrong-value"


def test_results_keep_their_order_and_give_pass_at_k(cli, tasks, lines):
    tasks(ids="abcd")
    marks = [("a", 1), ("b", 0), ("a", 0), ("a", 0), ("b", 0), ("c", 1), ("a", 0)]
    write_answers(*[(name, RIGHT if right else WRONG) for name, right in marks])
    shown = cli("code", "grade", "run", "answers.jsonl").stderr
    assert [(one["document_id"], one["correct"]) for one in lines("answers_grades.jsonl")] == marks
    # a has 1 of 4, b 0 of 2 and c 1 of 1. Three of a's six pairs hold its right answer.
    assert "41.7% over 3 tasks" in shown
    assert "tasks with no answer" in shown
    grades = grade_code("run", "answers.jsonl", isolation="off")
    assert grades.pass_at == pytest.approx({1: (1 / 4 + 0 + 1) / 3, 2: (3 / 6 + 0) / 2, 4: 1})
    assert (grades.tasks_at, grades.unanswered) == ({1: 3, 2: 2, 4: 1}, ("d",))


@pytest.mark.parametrize("fault", ["is missing", "does not start"])
def test_failure_of_the_harness_is_no_zero(cli, tasks, lines, monkeypatch, fault):
    if fault == "is missing":
        monkeypatch.setattr(runner, "PYTHON", str(Path("absent").resolve()))
    else:
        monkeypatch.setattr(runner.Runner, "_limits", lambda self: ["not a limit"])
    write_answers(("a", RIGHT))
    cli("code", "grade", "run", "answers.jsonl", "--out", "r.jsonl", "--isolation", "off", status=1)
    [result] = lines("r.jsonl")
    assert result["error"] == "harness-failure"
    assert result["passed"] is result["pass_rate"] is result["correct"] is None


def test_one_harness_failure_leaves_the_rest_graded(cli, tasks, monkeypatch):
    run = runner.Runner.run

    def fail_once(self, programs, *more):
        if programs == [WRONG]:
            raise runner.HarnessFailure("no more processes")
        return run(self, programs, *more)

    monkeypatch.setattr(runner.Runner, "run", fail_once)
    write_answers(("a", RIGHT), ("a", WRONG))
    shown = cli("code", "grade", "run", "answers.jsonl", status=3).stderr
    assert "1 (100.0%)" in shown
    assert "1 answer not run: no more processes" in shown


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "it has no answers"),
        ('{"document_id": "a"}', "missing required field `code`"),
        ('\n{"document_id": "z", "code": ""}', ':2:1: error [unknown-task] there is no task "z"'),
        ('{"document_id": "a", "code": "', "cut-off"),
    ],
)
def test_bad_answers_are_refused_before_any_runs(cli, tasks, text, words):
    Path("answers.jsonl").write_text(text)
    assert words in cli("code", "grade", "run", "answers.jsonl", status=1).stderr
    assert not Path("answers_grades.jsonl").exists()


@pytest.mark.parametrize(
    ("change", "code"),
    [({"tests": []}, "no-tests"), ({"ids": "aa"}, "duplicate-id"), ({"ids": ""}, "empty-file")],
)
def test_unusable_tasks_are_an_error(grade, tasks, change, code):
    tasks(**change)
    with pytest.raises(InvalidFileError, match=code):
        grade(RIGHT)


@pytest.mark.parametrize("out", ["answers.jsonl", "run/tasks.jsonl", "run/prompts.jsonl"])
def test_results_never_replace_an_input(cli, tasks, out):
    write_answers(("a", RIGHT))
    shown = cli("code", "grade", "run", "answers.jsonl", "--out", out, status=1).stderr
    assert "is an input" in shown


def test_stored_sample_still_grades_the_same(lines):
    grade_code(SAMPLE, SAMPLE / "answers.jsonl", out="results.jsonl", isolation="off")
    assert lines("results.jsonl") == lines(SAMPLE / "results.jsonl")
    assert [one["correct"] for one in lines("results.jsonl")] == [True, False]


def test_written_and_stored_files_match_their_schemas(cli, lines):
    cli("code", "generate", "net_revenue", "--out-dir", ".", "--num-tasks", 1)
    write_answers((lines("prompts.jsonl")[0]["document_id"], WRONG))
    cli("code", "grade", ".", "answers.jsonl", "--out", "results.jsonl")
    for folder in (Path(), SAMPLE):
        for name in ("tasks", "prompts", "answers", "results"):
            validator = Draft202012Validator(load_schema(f"code_{name}"))
            for record in lines(folder / f"{name}.jsonl"):
                validator.validate(record)
        for name in ("tasks", "results"):
            manifest = json.loads((folder / f"{name}.jsonl.manifest").read_bytes())
            Draft202012Validator(load_schema("manifest")).validate(manifest)


def test_tasks_of_a_newer_release_are_refused(grade):
    Path("run/tasks.jsonl.manifest").write_text('{"kind": "code tasks", "format_version": 2}')
    with pytest.raises(InvalidFileError, match="upgrade taskgen"):
        grade(RIGHT)


def test_a_full_disk_does_not_fail_a_right_answer(tasks, lines):
    tasks([(n, "x" * 900) for n in range(5)])
    answer = {"document_id": "a", "code": "def solve(n): return 'x' * 900"}
    Path("answers.jsonl").write_text(json.dumps(answer))
    command = ("code", "grade", "run", "answers.jsonl", "--isolation", "off", "--out", "r.jsonl")
    on_a_full_disk(*command, room=2000)
    assert [(one["correct"], one["error"]) for one in lines("r.jsonl")] == [
        (None, "harness-failure")
    ]
