import pytest
from hypothesis import given
from hypothesis import strategies as st

from user_task_generation._templates.limits import TemplateError
from user_task_generation._templates.references import ReferenceText


@pytest.mark.parametrize(
    ("source", "values", "result"),
    [
        ("${1.a}", ["2024-10-15"], "2024-10-15"),
        ("${1.a}", ["1,200"], "1,200"),
        ("${1.a}", ["sum"], "sum"),
        ("${1.a}", [[1, True]], [1, True]),
        ("(${1.a} + 1) * -2", [4], -10),
        ("${1.a} // 2 + ${2.b} % 3", [7, 5], 5),
        ("${1.a} / 2", [10], 5),
        ("${1.a} / 4", [10], 2.5),
        ("${1.a} + 0.2", [0.1], 0.3),
        ("${1.a} + 1", ["4"], "4 + 1"),
        ("${1.a} + 1", [True], "yes + 1"),
        ("${1.a} ** 2", [4], "4 ** 2"),
        ("${1.a} (2)", [4], "4 (2)"),
        ("${1.a}.${1.b}", [1, 2], "1.2"),
        ("${1.a}0%", [1], "10%"),
        ("A${1.a}:B${1.a}", [3, 3], "A3:B3"),
        ("with ${1.a}", [["x", "y"]], "with x and y"),
    ],
)
def test_expression(source, values, result):
    found = ReferenceText(source).evaluate(values)
    assert (found, type(found)) == (result, type(result))


@given(st.integers(-99, 99), st.integers(1, 99), st.integers(1, 99))
def test_arithmetic_follows_precedence(a, b, c):
    expression = ReferenceText("${1.a} - ${1.b} * (${1.c} + 1) // ${1.b}")
    assert expression.evaluate([a, b, c, b]) == a - b * (c + 1) // b


@pytest.mark.parametrize("source", ["${1.a} * ${1.a}", "-" * 200 + "${1.a}", "${1.a} % 0"])
def test_runaway_arithmetic_is_refused(source):
    with pytest.raises(TemplateError):
        ReferenceText(source).evaluate([10**60, 10**60])
