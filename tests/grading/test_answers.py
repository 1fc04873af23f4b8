import pytest

from user_task_generation._core.clock import DEFAULT_NOW
from user_task_generation._grading.finishing import same_answer


@pytest.mark.parametrize(
    ("wanted", "right", "wrong"),
    [
        (28, [28.0, "28", " 28. ", "$28", [28]], [28.001, "28 or 29", "twenty", True, None, [28, 1]]),
        (1, ["1.0"], [True, "yes"]),
        (1234.5, ["$1,234.50", "1234.5 €", 1234.504], ["1,23,4.5", "-1234.5", 1234.51, "1234,5"]),
        (-3.5, ["-$3.50", "−3.5", "$-3.5"], ["3.5"]),
        (0.001, [0.001], [0, 0.004]),
        (False, [False, "No", "false."], [0, "", None, "not really"]),
        ("Ann Lee", ["ann  lee.", ["ANN LEE"]], ["Ann", "Ann Lee or Bo", "The answer is Ann Lee"]),
        ("00123", ["00123"], [123, "123"]),
        ("4071", [4071], [4070]),
        ("2.10", ["2.10"], ["2.1", 2.1]),
        ("$7", ["$7"], ["¥7", 7]),
        ("2026-03-04", ["2026-03-04"], ["2026-03-04T09:00", "2026-04-03"]),
        ("2026-03-04T09:30", ["2026-03-04 09:30:00", "2026-03-04T10:30+01:00"], ["2026-03-04", "09:30"]),
        (["a", "b", "b"], [["B", "a", "b"], "b, a, b", '["b","b","a"]'], [["a", "b"], ["a", "a", "b"], "a b b"]),
        ([], [[], "[]"], [None, ["a"], "none"]),
    ],
)  # fmt: skip
def test_an_answer_may_be_spelt_in_any_usual_way_and_hedged_in_none(wanted, right, wrong):
    assert [got for got in right if not same_answer(wanted, got, DEFAULT_NOW)] == []
    assert [got for got in wrong if same_answer(wanted, got, DEFAULT_NOW)] == []
