import re
from decimal import Decimal

import pytest
from jsonschema import Draft202012Validator
from support.bfcl import PUBLIC_FILES, function, public_pair, read_lines, write_bfcl, write_lines

from user_task_generation import build_users, grade
from user_task_generation._files.bundled import load_schema


def versions(query, accepted=None, **schemas):
    """The queries and arguments of one row, asked 60 times after session 0."""
    tool = function("f", [], **dict.fromkeys(accepted or {}, "any") | schemas)
    questions, answers = write_bfcl((query, [tool], [{"f": accepted or {}}]))
    options = {"users": 1, "tasks_per_user": 1, "sessions": 2, "queries_per_session": 60}
    queries = list(build_users(questions, answers=accepted and answers, **options))[1:]
    assert all(one.perturbed == (one.query != query) for one in queries)
    return {one.query: accepted and one.expected_calls[0].arguments for one in queries}


@pytest.mark.parametrize(
    ("pattern", "value"),
    [
        ("Walk {} km.", 12),
        ("Pay ${:,} now.", 25000),
        ("Add {:.2f} to it.", 2.75),
        ("Add {:.1f} to it.", 50),
        ("Cool it to {}°C", -40),
        ("Lift {}kg.", 73),
        ("A {}-day trip.", 30),
    ],
)
def test_a_number_changes_in_both_places_and_keeps_its_form(pattern, value):
    found = versions(pattern.format(value), {"x": [value]})
    assert len(found) > 1
    for query, arguments in found.items():
        assert query == pattern.format(arguments["x"])
        assert type(arguments["x"]) is type(value)
        assert 0.75 <= arguments["x"] / value <= 1.25 and arguments["x"] != value


def test_nested_numbers_change_and_keep_their_order():
    for query, arguments in versions("From 40 to 50.", {"r": [{"lo": [40], "hi": [[50]]}]}).items():
        low, [high] = arguments["r"].values()
        assert query == f"From {low} to {high}." and low < 40 < 50 < high


@pytest.mark.parametrize(
    ("query", "accepted"),
    [
        ("Make it 20 by 20.", {"a": [20], "b": [20]}),
        ("Make a square of 20.", {"a": [20], "b": [20]}),
        ("Take 5 of the five boxes.", {"a": [5]}),
        ("Grow it by 25%.", {"rate": [0.25]}),
        ("Grow it by 25%.", {"rate": [25, 0.25]}),
        ("Take 25, at that percentage.", {"a": [25], "rate": [0.25]}),
        ("Show 20 results.", {"limit": [20, ""]}),
        ("Take 20, then twice that.", {"a": [20], "b": [40]}),
        ("Stay 4 nights from May 12.", {"nights": [4], "leave": ["05-16"]}),
        ("Buy 30 eggs.", {"count": [30], "note": ["30 eggs"]}),
        ("Of 100 people, 60 came and 40 left.", {"a": [100], "b": [60], "c": [40]}),
        ("Look up customer 457.", {"customerId": [457]}),
        ("Who won in 1998?", {"when": [1998]}),
    ],
)
def test_a_number_with_an_uncertain_link_is_left_alone(query, accepted):
    assert list(versions(query, accepted)) == [query]


@pytest.mark.parametrize(
    "query",
    [
        "Play Maroon 5 on the PS5, then track the S&P 500.",
        "Meet on March 14, 2024, on 15 June or on 2024-03-16, at 9:30 or 7 pm.",
        "Find order #4821, user ID 789, nodeId: 12, ticket AB-34 and zip 94704.",
        "Drive to 123 Main Street, or to 45 oak avenue, at 37.8651, -119.5383.",
        "Call 555-0123 about version 2.4.6 on the 3rd.",
        "Add a note 'buy 12 eggs', and solve 3x^2 + 4 with 5e-9.",
    ],
)
def test_names_dates_and_ids_stay_without_answers_too(query):
    found = versions(f"{query} Allow 65 minutes.")
    assert len(found) > 1
    assert all(re.fullmatch(re.escape(query) + r" Allow \d\d minutes\.", one) for one in found)


@pytest.mark.parametrize(
    ("name", "value", "schema", "allowed"),
    [
        ("x", 48, {"type": "integer", "maximum": 50, "minimum": 46}, {46, 47, 49, 50}),
        ("x", 48, {"type": "integer", "enum": [12, 48, 52]}, {52}),
        ("x", 9, {"type": "integer", "description": "From 8 to 10."}, {8, 10}),
        ("min_rating", 5, {"type": "integer"}, {4}),
        ("x", 0.9, {"type": "float"}, {0.7, 0.8}),
    ],
)
def test_a_new_number_stays_valid(name, value, schema, allowed):
    found = versions(f"Use {value} now.", {name: [value]}, **{name: schema})
    assert {arguments[name] for arguments in found.values()} == allowed


def test_an_article_still_fits():
    assert set(versions("Take a 9 mile walk.")) == {"Take a 7 mile walk.", "Take a 10 mile walk."}


def numbers_in(value):
    return [
        abs(Decimal(n.replace(",", "")))
        for n in re.findall(r"\d[\d,]*\.?\d*(?:e-\d+)?", str(value))
    ]


@pytest.mark.parametrize("name", PUBLIC_FILES)
def test_public_workloads_change_the_same_numbers_in_query_and_calls(cli, shared_data, name):
    questions, answers = public_pair(shared_data, name)
    size = PUBLIC_FILES[name] - 2 * (name == "live_simple")
    flags = ("--tasks-per-user", 1, "--sessions", 2, "--queries-per-session", 1, "--out", "w.jsonl")
    cli("sessions", questions, "--answers", answers, "--users", size, *flags)
    lines = read_lines("w.jsonl")
    validator = Draft202012Validator(load_schema("workload"))
    calls, should_pass = [], []
    for old, new in zip(lines[::2], lines[1::2], strict=True):
        validator.validate(new)
        changes = [
            {
                (before, after)
                for before, after in zip(numbers_in(old[key]), numbers_in(new[key]), strict=True)
                if before != after
            }
            for key in ("query", "expected_calls")
        ]
        assert changes[0] == changes[1] and bool(changes[0]) == new["perturbed"]
        calls += [{"task_id": new["id"], "calls": one["expected_calls"]} for one in (new, old)]
        should_pass += [True, not new["perturbed"]]
    assert should_pass.count(False) > size / 10
    assert [one.passed for one in grade("w.jsonl", write_lines("c.jsonl", calls))] == should_pass


def test_a_workload_keeps_alternatives_and_leaves_out_dirty_rows(cli):
    tool = function("a.b", ["city"], city="string", unit="string")
    truth = {"city": ["Lyon", "Lyons"], "unit": ["", "C"]}
    write_bfcl(("Lyon?", [tool], [{"a.b": truth}]), ("Hm?", [tool], [{"a.b": {"city": []}}]))
    flags = ("--users", 1, "--tasks-per-user", 1, "--sessions", 1, "--out", "w.jsonl")
    assert "row_1" in cli("sessions", "questions.json", "--answers", "answers.json", *flags).stderr
    [line] = read_lines("w.jsonl")
    alternatives = {"city": ["Lyons"], "unit": ["", "C"]}
    assert line["expected_calls"] == [
        {"name": "a.b", "arguments": {"city": "Lyon"}, "alternatives": alternatives}
    ]
    assert line["functions"][0]["parameters"]["type"] == "object"
    cli("sessions", "questions.json", *flags)
    assert "expected_calls" not in read_lines("w.jsonl")[0]
