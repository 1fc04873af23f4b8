"""Defaults at any depth, `unordered`, `null_clears`, and the shapes in which calls are logged."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.apps import composition, operation, write_app
from support.bfcl import write_lines

from user_task_generation import grade, validate

NULLABLE = {"type": ["string", "null"]}
LINE = {
    "type": "object",
    "properties": {
        "gift": {"type": "boolean", "default": False},
        "tags": {"type": "array"},
        "note": NULLABLE,
        "parts": {"type": "array", "items": {"$ref": "#/$defs/Line"}},
    },
}
LINES = {"type": "array", "items": {"$ref": "#/$defs/Line"}, "$defs": {"Line": LINE}}
OPTIONS = {"anyOf": [{"properties": {"copies": {"default": 1}}}, {"type": "null"}], "default": None}
ARGUMENTS = {
    "set": {"schema": {"type": "array"}, "unordered": True},
    "list": {"schema": {"type": "array"}},
    "holder": {"schema": NULLABLE, "null_clears": True},
    "colour": {"schema": NULLABLE | {"default": "red"}, "null_clears": True},
    "floor": {"schema": NULLABLE},
    "lines": {"schema": LINES, "unordered": [".", "tags"], "null_clears": ["note"]},
    "options": {"schema": OPTIONS},
}


def app(arguments):
    listed = [{"name": name, "optional": True, **keys} for name, keys in arguments.items()]
    return write_app({"Put": operation("Put.", arguments=listed)}, {"any": composition("Put")})[0]


def passes(wanted, **line):
    step = {"primitive_operation": "Put", "instruction": "Put.", "arguments": wanted}
    write_lines("tasks.jsonl", [{"id": "t", "instruction": "Put.", "steps": [step]}])
    write_lines("calls.jsonl", [{"task_id": "t", **line}])
    [result] = grade("tasks.jsonl", "calls.jsonl", primitive_operation=app(ARGUMENTS))
    assert result.fault in (None, "agent")
    return result.passed


@pytest.mark.parametrize(
    ("wanted", "got", "is_right"),
    [
        ({"set": [1, 2, 2]}, {"set": [2.0, 1, 2]}, True),
        ({"set": [1, 2, 2]}, {"set": [1, 1, 2]}, False),
        ({"set": [1, 0]}, {"set": [False, True]}, False),
        ({"set": [[1, 2], [3, 4]]}, {"set": [[3, 4], [1, 2]]}, True),
        ({"set": [[1, 2], [3, 4]]}, {"set": [[2, 1], [3, 4]]}, False),
        ({"list": [1, 2]}, {"list": [2, 1]}, False),
        ({}, {"floor": None}, True),
        ({}, {"holder": None}, False),
        ({"holder": None}, {}, False),
        ({"holder": None}, {"holder": None}, True),
        ({}, {"colour": "red"}, True),
        ({}, {"colour": None}, False),
        ({"lines": [{"tags": [1, 2]}, {}]}, {"lines": [{"gift": False}, {"tags": [2, 1]}]}, True),
        ({"lines": [{"gift": False}]}, {"lines": [{}]}, True),
        ({"lines": [{}]}, {"lines": [{"gift": True}]}, False),
        ({"lines": [{}]}, {"lines": [{"note": None}]}, False),
        ({"lines": [{"parts": [{}]}]}, {"lines": [{"parts": [{"gift": False}]}]}, True),
        ({}, {"options": {"copies": 1}}, True),
        ({}, {"options": {"copies": 2}}, False),
        ({}, {"options": {"copies": True}}, False),
    ],
)
def test_values_compare_as_declared(wanted, got, is_right):
    assert passes(wanted, calls=[{"name": "Put", "arguments": got}]) == is_right


@given(*[st.lists(st.integers(0, 2), min_size=2, max_size=3)] * 2)
def test_unordered_lists_are_equal_when_they_sort_alike(wanted, got):
    calls = [{"name": "Put", "arguments": {"set": got}}]
    assert passes({"set": wanted}, calls=calls) == (sorted(wanted) == sorted(got))


def test_a_misspelt_path_is_named():
    [problem] = validate(app({"lines": {"schema": LINES, "unordered": ["parts.tag", "tags"]}}))
    assert (problem.code, 'did you mean "tags"' in problem.message) == ("unknown-field", True)


BLOCKS = [
    lambda given: {"type": "tool_use", "id": "toolu_1", "name": "Put", "input": given},
    lambda given: {"toolUse": {"toolUseId": "1", "name": "Put", "input": given}},
    lambda given: {"functionCall": {"name": "Put", "args": given}},
    lambda given: {
        "type": "function_call",
        "name": "Put",
        "arguments": given,
        "status": "completed",
    },
    lambda given: {"type": "tool-call", "toolName": "Put", "input": given},
    lambda given: {"type": "tool_call", "name": "Put", "args": given},
]
OTHERS = [
    lambda given: {"id": 1, "method": "tools/call", "params": {"name": "Put", "arguments": given}},
    lambda given: {"function": "Put", "arguments": given},
    lambda given: {"name": "Put", "parameters": given},
]
ASIDES = [{"type": "text", "text": "Sure."}, {"text": "Done."}, {"type": "tool_result"}]


@pytest.mark.parametrize("shape", BLOCKS + OTHERS)
def test_calls_are_read_as_they_were_logged(shape):
    results = [passes({"floor": "1"}, calls=[shape({"floor": one}), *ASIDES]) for one in "12"]
    assert results == [True, False]


@pytest.mark.parametrize("shape", BLOCKS)
def test_calls_are_found_among_a_messages_blocks(shape):
    message = {"role": "assistant", "content": [*ASIDES, shape({"floor": "1"})]}
    assert passes({"floor": "1"}, messages=[{"role": "user", "content": "Put."}, message])
