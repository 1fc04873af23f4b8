import pytest
from jsonschema import Draft202012Validator
from support.bfcl import PUBLIC_FILES, function, public_pair, read_lines, write_bfcl, write_lines

from user_task_generation import TaskgenError, grade
from user_task_generation._catalog.bfcl import standard_schema
from user_task_generation._catalog.tool_names import safe_names
from user_task_generation._datasets.bfcl import read_rows

DIRTY = ["live_simple_106-63-0", "live_simple_112-68-0"]


def passes(functions, truth, *calls):
    questions, answers = write_bfcl(("Do it.", functions, truth))
    made = [{"name": name, "arguments": arguments} for name, arguments in calls]
    write_lines("calls.jsonl", [{"task_id": "row_0", "calls": made}])
    [result] = grade(questions, "calls.jsonl", answers=answers)
    assert result.fault != "harness"
    return result.passed


@pytest.mark.parametrize(
    ("kind", "accepted", "got", "passed"),
    [
        ("string", ["New York, NY", "NYC"], "new-york ny", True),
        ("string", ["New York, NY", "NYC"], "n.y.c.", True),
        ("string", ["New York, NY", "NYC"], "New York", False),
        ("string", ["it's"], 'it"s', True),
        ("float", [3.0], 3, True),
        ("integer", [3], 3.0, False),
        ("integer", [1], True, False),
        ("integer", [3], "3", False),
        ("array", [["A b", "c"]], ["ab", "C"], True),
        ("array", [["a", "c"]], ["c", "a"], False),
        ("tuple", [[1.0, 2.0], [2.0, 1.0]], [2, 1], True),
        ("dict", [{"a": [1, 2], "b": ["", "x"]}], {"a": 2}, True),
        ("dict", [{"a": [1, 2], "b": ["", "x"]}], {"a": 1, "b": "X"}, True),
        ("dict", [{"a": [1, 2], "b": ["", "x"]}], {"b": "x"}, False),
        ("dict", [{"a": [1, 2]}], {"a": 1, "c": 1}, False),
        ("dict", [{"a": [1, 2]}], {"a": [1, 2]}, False),
        ("array", [[{"a": [1]}, {"a": [2, 3]}]], [{"a": 1}, {"a": 3}], True),
        ("array", [[{"a": [1]}, {"a": [2, 3]}]], [{"a": 3}, {"a": 1}], False),
        ("array", ["data['sales']"], "data['sales']", True),
    ],
)
def test_values_follow_bfcls_checker(kind, accepted, got, passed):
    assert passes([function("f", x=kind)], [{"f": {"x": accepted}}], ("f", {"x": got})) is passed


@pytest.mark.parametrize(
    ("arguments", "passed"),
    [
        ({"a": 1, "b": 2}, True),
        ({"a": 1, "b": 2, "c": 3}, True),
        ({"a": 1, "b": 2, "c": None}, True),
        ({"a": 1, "b": 2, "c": 4}, False),
        ({"a": 1}, False),
        ({"b": 2}, False),
        ({"a": 1, "b": 2, "unanswered": 1}, False),
        ({"a": 1, "b": 2, "undeclared": 1}, False),
    ],
)
def test_only_what_the_answer_marks_optional_may_be_left_out(arguments, passed):
    tool = function("f", ["a"], a="integer", b="integer", c="integer", unanswered="integer")
    truth = [{"f": {"a": ["", 1], "b": [2], "c": ["", 3], "undeclared": ["", 1]}}]
    assert passes([tool], truth, ("f", arguments)) is passed


def test_parallel_calls_match_in_any_order_and_every_call_counts():
    tools, truth = [function("f", x="integer")], [{"f": {"x": [2, 1]}}, {"f": {"x": [1]}}]
    one, two = ("f", {"x": 1}), ("f", {"x": 2})
    assert passes(tools, truth, one, two)
    assert passes(tools, truth, two, one)
    assert not passes(tools, truth, two, two)
    assert not passes(tools, truth, one, two, ("nope", {}))


def test_safe_names_map_back():
    long = "x." * 40
    tools = [function(name) for name in ("math.sum", "a.b", "a_b", long)]
    safe = safe_names(tool["name"] for tool in tools)
    assert passes(tools, [{"math.sum": {}}], ("math_sum", {}))
    assert passes(tools, [{long: {}}], (safe[long], {}))
    assert passes(tools, [{"a.b": {}}], (safe["a.b"], {}))
    assert not passes(tools, [{"a.b": {}}], ("a_b", {}))


def test_types_become_standard_at_any_depth_and_nothing_else_changes():
    point = {"type": "tuple", "items": {"type": "float"}, "optional": True}
    properties = {
        "type": {"type": "any"},
        "optional": point,
        "tags": {"type": "array", "enum": [1]},
    }
    schema = {"type": "dict", "properties": properties, "default": {"type": "dict"}}
    assert standard_schema(schema) == {
        "type": "object",
        "properties": {
            "type": {},
            "optional": {"type": "array", "items": {"type": "number"}},
            "tags": {"type": "array", "items": {"enum": [1]}},
        },
        "default": {"type": "dict"},
    }


def test_answers_may_come_in_any_order_and_dirty_rows_are_named(cli):
    tools = [function("f", x="integer")]
    rows = [("Go.", tools, [{"f": {"x": accepted}}]) for accepted in ([0], [1], [], [3])]
    questions, answers = write_bfcl(*rows)
    write_lines(answers, read_lines(answers)[2::-1])
    calls = [
        {"task_id": f"row_{n}", "calls": [{"name": "f", "arguments": {"x": n}}]} for n in range(4)
    ]
    result = cli("grade", questions, write_lines("c.jsonl", calls), "--answers", answers)
    assert [one["fault"] for one in read_lines("c_grades.jsonl")] == [None, None] + ["harness"] * 2
    assert "can't pass: row_2, row_3" in result.stderr


def test_a_system_message_is_kept_and_a_second_turn_is_refused():
    turn = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi."}]
    [row] = read_rows(write_lines("q.json", [{"id": "a", "question": [turn], "function": []}]))
    assert (row.system, row.query) == ("Be brief.", "Hi.")
    write_lines("q.json", [{"id": "a", "question": [turn, turn], "function": []}])
    with pytest.raises(TaskgenError, match="single-turn"):
        list(read_rows("q.json"))


def last_accepted(accepted):
    """The reader takes each parameter's first value, so this takes the last."""
    given = {name: [one for one in values if one != ""] for name, values in accepted.items()}
    return {name: plain(values[-1]) for name, values in given.items() if values}


def plain(value):
    if isinstance(value, list):
        return [plain(item) for item in value]
    return last_accepted(value) if isinstance(value, dict) else value


@pytest.mark.parametrize("name", PUBLIC_FILES)
def test_public_ground_truth_passes_and_fails_with_a_value_changed(shared_data, name):
    questions, answers = public_pair(shared_data, name)
    right, wrong = [], []
    for row, answer in zip(read_lines(questions), read_lines(answers), strict=True):
        calls = [
            {"name": function_name.replace(".", "_"), "arguments": last_accepted(accepted)}
            for call in answer["ground_truth"]
            for function_name, accepted in call.items()
        ]
        right.append({"task_id": row["id"], "calls": calls[::-1]})
        [tool] = [one for one in row["function"] if one["name"] in answer["ground_truth"][0]]
        for key in tool["parameters"]["required"][:1]:
            value = calls[0]["arguments"].get(key)
            changed = value + 987 if type(value) in (int, float) else f"{value} or not"
            first = calls[0] | {"arguments": calls[0]["arguments"] | {key: changed}}
            wrong.append({"task_id": row["id"], "calls": [first, *calls[1:]]})
    grades = list(grade(questions, write_lines("right.jsonl", right), answers=answers))
    assert len(grades) == PUBLIC_FILES[name]
    failed = [(one.task_id, one.fault) for one in grades if not one.passed]
    assert failed == [(row, "harness") for row in DIRTY if row.startswith(name)]
    grades = list(grade(questions, write_lines("wrong.jsonl", wrong), answers=answers))
    assert len(grades) > 0.85 * PUBLIC_FILES[name]
    assert not any(one.passed for one in grades)
    for row in list(read_rows(questions))[::7]:
        for tool in row.tools.values():
            Draft202012Validator.check_schema(tool.parameters)
