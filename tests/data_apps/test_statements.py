import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.data_apps import behavior, data_app, read_lines, write_calls, write_data_app

from user_task_generation._catalog.behavior_functions import BEHAVIOR_FUNCTIONS
from user_task_generation._core.task import Change
from user_task_generation._runtime.data.comparing import CompareRules

ROWS = [
    {"id": 1, "owner": "ann", "n": 1, "tags": ["a", "b"], "box": {"x": 1, "y": 1}},
    {"id": 2, "owner": "bob", "n": 2, "tags": [], "box": {"x": 5}},
    {"id": 3, "owner": "ann", "n": 3, "tags": [], "box": {}},
]
FIND = {"find": "note", "in": "notes", "key": "1", "else": "No."}


def opened(*statements, table=(), tables=(), blocks=(), **keys):
    notes = {"key": "id", "rows": ROWS, **dict(table)}
    data = {"tables": {"notes": notes, **dict(tables)}, "blocks": dict(blocks)}
    app = data_app({"op": behavior(*statements, **keys)}, data)
    return app.open(app.draw())


@pytest.mark.parametrize(
    ("statements", "returns", "result"),
    [
        ([FIND, {"let": {"same": "notes[1]"}}, {"set": {"same.n": 7}}], "note.n", 7),
        ([FIND, {"let": {"box": "note.box"}}, {"set": {"box.x": 7}}], "notes[1].box.x", 7),
        (
            [{"let": {"held": "{'all': notes | list}"}}, {"set": {"notes[2].n": 7}}],
            "held.all | map(attribute='n')",
            [1, 7, 3],
        ),
        ([FIND, {"set": {"note.n": "note.n + 1", "note.box.x": "note.n"}}], "note.box.x", 2),
        (
            [{"for": "one", "in": "notes", "do": [{"set": {"notes[3].n": "notes[3].n + one.n"}}]}],
            "notes[3].n",
            12,
        ),
        (
            [FIND, {"for": "tag", "in": "note.tags", "do": [{"append": {"note.tags": "tag"}}]}],
            "note.tags",
            ["a", "b", "a", "b"],
        ),
        (
            [FIND, {"set": {"notes[2].box": "note.box"}}, {"set": {"note.box.x": 9}}],
            "notes[2].box.x",
            1,
        ),
        ([FIND, {"delete": "'a'", "from": "note.tags"}], "note.tags", ["b"]),
        ([FIND, {"delete": "note.box.y", "from": "note.box"}], "note.box", {"x": 1}),
        ([FIND, {"delete": "note", "from": "notes"}], "[1 in notes, notes | length]", [False, 2]),
        (
            [{"insert": "{'id': 9, 'n': 0}", "into": "notes", "as": "new"}, {"set": {"new.n": 4}}],
            "notes | last",
            {"id": 9, "n": 4},
        ),
        ([{"let": {"notes": 5}}], "notes + tables.notes[2].n", 7),
        (
            [
                {"let": {"x": 0}},
                {"list": "all", "each": "x", "in": "notes[1].box", "give": "x + 1"},
            ],
            "[x, all]",
            [0, [2, 2]],
        ),
        ([{"if": "false", "then": [], "else": [{"let": {"x": 2}}]}], "x", 2),
        ([{"for": "a, b", "in": "[[1, 2]]", "do": []}], "b - a", 1),
        ([], "[now, today]", ["2026-03-02T09:00", "2026-03-02"]),
    ],
)
def test_result(statements, returns, result):
    assert opened(*statements, returns=returns).call("op", {}) == (result, None, None)


def test_a_later_call_changes_a_record_that_an_earlier_one_wrote():
    state = opened(FIND, {"let": {"box": "note.box"}}, {"set": {"note.n": 0, "box.x": "box.x * 2"}})
    for _ in range(3):
        state.call("op", {})
    after = ROWS[0] | {"n": 0, "box": {"x": 8, "y": 1}}
    assert state.changes() == [Change("notes", 1, ROWS[0], after)]


def test_a_refusal_undoes_the_call_and_prints_an_argument_as_data():
    state = opened(
        FIND,
        {"set": {"note.n": 50}},
        {"insert": "{'n': 1}", "into": "notes"},
        {"delete": "2", "from": "notes"},
        {"check": "false", "else": "{{ note.n }} for {{ who }}"},
        arguments="who",
    )
    assert state.call("op", {"who": "{{ 7 * 7 }}"}) == (None, "50 for {{ 7 * 7 }}", None)
    assert (state.changes(), state.made_up_keys, state.to_json()) == ([], [], {"notes": ROWS})


def test_an_absent_argument_still_hides_a_table_and_an_undeclared_one_hides_nothing():
    state = opened(arguments="notes?", returns="[notes is defined, today]")
    assert state.call("op", {"today": "x"}).result == [False, "2026-03-02"]


LOOP = {"for": "i", "in": "range(1000)"}


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ([{"set": {"note.n": "1 / 0"}}], "divides by zero"),
        ([{"let": {"key": "'id'"}}, {"set": {"note[key]": 5}}], "a key can't be changed"),
        ([{"insert": "{'id': 2}", "into": "notes"}], "already has a record"),
        ([{"let": {"own": "{'a': 1}"}}, {"set": {"own.a": 2}}], "not part of a stored record"),
        ([{"delete": "note", "from": "notes"}, {"set": {"note.n": 2}}], "not part of a stored"),
        ([{"delete": "'z'", "from": "note.tags"}], "not among the values"),
        ([{"set": {"note.n": -1}}], "notes 1 breaks the invariant self.n >= 0: n is -1"),
        ([LOOP | {"do": [LOOP | {"do": [LOOP | {"do": []}]}]}], "steps; make it smaller"),
        ([LOOP | {"do": [{"set": {"note.owner": "note.owner ~ note.owner"}}]}], "make it smaller"),
        ([LOOP | {"do": [{"set": {"note.tags": "[note.tags, note.tags]"}}]}], "make it smaller"),
    ],
)
def test_an_authors_error_is_undone_and_flagged(statements, message):
    first = {"set": {"note.box.x": 0}}
    state = opened(FIND, first, *statements, table={"invariants": "self.n >= 0"})
    done = state.call("op", {})
    assert message in done.error
    assert re.match(r"asset/\S+\.json:\d+: ", done.author_error.with_place())
    assert state.to_json() == {"notes": ROWS}


def test_an_invariant_is_checked_when_the_table_that_it_reads_changes():
    links = {"key": "id", "rows": [{"id": "a", "to": 2}], "invariants": "self.to in notes"}
    state = opened({"delete": "key", "from": "notes"}, arguments="key", tables={"links": links})
    assert state.call("op", {"key": 1}).error is None
    assert "links a breaks" in state.call("op", {"key": 2}).error


@pytest.mark.parametrize(
    ("keys", "style"),
    [
        ([1, 2], r"\d+"),
        (["L007", "L041"], r"L04[345]"),
        (["3f2a-9c", "b81e-07", "c4d0-aa"], r"[0-9a-f]{4}-[0-9a-f]{2}"),
        ([], r"things_\d"),
    ],
)
def test_a_made_up_key_has_the_tables_style_and_equals_no_other_value(keys, style):
    things = {"key": "id", "rows": [{"id": key, "see": ["L042", 100_001]} for key in keys]}
    insert = {"insert": "{'see': ['things_1']}", "into": "things", "as": "new"}
    state = opened(insert, tables={"things": things}, returns="new.id")
    made = [state.call("op", {}).result for _ in range(2)]
    assert all(re.fullmatch(style, str(key)) for key in made)
    assert len({*made, *keys, "L042", 100_001, "things_1"}) == len(keys) + 5
    assert state.made_up_keys == [("things", key) for key in made]


def test_a_search_by_index_finds_what_a_scan_does():
    def search(name, where):
        return {"list": name, "each": "x", "in": "notes", "where": where, "give": "x.id"}

    app = data_app(
        {
            "give": behavior(
                {"if": "id in notes", "then": [{"set": {"notes[id].owner": "who"}}],
                 "else": [{"insert": "{'id': id, 'owner': who, 'n': 2}", "into": "notes"}]},
                arguments="id who",
            ),
            "drop": behavior({"delete": "id", "from": "notes"}, arguments="id"),
            "look": behavior(
                search("indexed", "x.n > 1 and x.owner | upper == who | upper"),
                search("scanned", "x.n > 1 and not x.owner != who"),
                arguments="who",
                returns="[indexed, scanned]",
            ),
        },
        {"tables": {"notes": {"key": "id", "rows": ROWS}}},
    )  # fmt: skip
    start, people = app.draw(), st.sampled_from(["ann", "bob", "cy"])

    @given(
        st.lists(st.tuples(st.sampled_from(["give", "drop"]), st.integers(1, 5), people)), people
    )
    def check(calls, wanted):
        state = app.open(start)
        for name, key, who in calls:
            state.call(name, {"id": key, "who": who})
        indexed, scanned = state.call("look", {"who": wanted}).result
        assert indexed == scanned

    check()


def test_changes_follow_the_compare_rules():
    rules = {"owner": "text", "tags": "unordered", "box.x": "ignore"}
    writes = {"note.owner": "' ANN.'", "note.tags": "['b', 'a']", "note.box.x": 8, "note.n": "n"}
    state = opened(FIND, {"set": writes}, arguments="n", table={"compare": rules})
    for value, count in [(1, 0), (1.0, 0), (1.001, 1), (True, 1)]:
        state.call("op", {"n": value})
        assert len(state.changes()) == count


def test_grading_rules_name_what_differs_and_compare_to_the_cent():
    rules = CompareRules({"lines.note": frozenset(["ignore"])}, grading=True)
    expected = {"sum": 0.3, "gone": None, "lines": [{"n": 1, "note": "a"}]}
    actual = {"sum": 0.1 + 0.2, "lines": [{"n": 2, "note": "b"}]}
    assert list(rules.differences(expected, actual)) == [("lines.0.n", 1, 2)]


PLUGIN = """
from user_task_generation import register_behavior

@register_behavior
def move(call, source, amount):
    notes = call.tables["notes"]
    notes[source]["n"] -= amount
    new = notes.insert({"n": amount})
    new["day"] = call.today
    if amount == 2:
        call.refuse("Not two.")
    return 1 / (amount - 1) and new
"""


def test_a_python_behavior_is_atomic_too(cli, monkeypatch):
    monkeypatch.setitem(BEHAVIOR_FUNCTIONS, "move", None)
    del BEHAVIOR_FUNCTIONS["move"]
    Path("plugin.py").write_text(PLUGIN)
    notes = {"key": "id", "rows": ROWS, "invariants": "self.n >= 0"}
    operation = behavior(arguments="source amount") | {"behavior": "move"}
    write_data_app({"op": operation}, {"tables": {"notes": notes}})
    calls = write_calls([("op", {"source": 3, "amount": amount}) for amount in (1, 2, 4, 3)])
    assert "--plugin" in cli("replay", "demo", calls, status=1).output
    done = cli("replay", "demo", calls, "--plugin", "plugin.py", "--out", "out.jsonl")
    [line] = read_lines("out.jsonl")
    assert [reply["status"] for reply in line["replies"]] == ["refused"] * 3 + ["ok"]
    assert line["replies"][1]["error"] == "Not two."
    assert [change["after"] for change in line["changes"]] == [
        ROWS[2] | {"n": 0},
        {"id": 100_001, "n": 3, "day": "2026-03-02"},
    ]
    assert re.search(r"errors in the app +2", done.stderr)
