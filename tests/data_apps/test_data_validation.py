import json
from pathlib import Path

import pytest
from support.apps import REPO, composition, operation, write_app
from support.data_apps import behavior, write_data_app
from support.library import LIBRARY

from user_task_generation import load_app, validate

BOOKS = {"key": "id", "rows": [{"id": "B1", "title": "Moths", "shelf": {"row": 2}, "notes": []}]}
LOAN_FIELDS = [{"name": "id", "value": "index"}, {"name": "book_id", "key_of": "books"}]
LOANS = {"key": "id", "count": 5, "fields": LOAN_FIELDS}
FIND = {"find": "book", "in": "books", "key": "'B1'", "else": "No."}


def problems(*statements, returns="1", blocks=(), **tables):
    data = {"tables": {"books": BOOKS, "loans": LOANS} | tables, "blocks": dict(blocks)}
    return validate(write_data_app({"op": behavior(*statements, returns=returns)}, data))


@pytest.mark.parametrize(
    ("statement", "code", "message"),
    [
        (FIND | {"in": "boks"}, "unknown-variable", 'did you mean "books"'),
        (FIND | {"else": "{{ book.titel }}"}, "unknown-field", 'did you mean "title"'),
        (FIND | {"wher": "true"}, "bad-statement", 'did you mean "where"'),
        ({"let": {"x": "book.shelf.rwo"}}, "unknown-field", 'book.shelf has no field "rwo"'),
        ({"let": {"x": "books[loans[0].book_id].titel"}}, "unknown-field", "records of books"),
        ({"let": {"x": "(loans | list | first).bok_id"}}, "unknown-field", "book_id"),
        ({"let": {"x": "loans | selectattr('bookid')"}}, "unknown-field", "book_id"),
        ({"let": {"x": "loans.book_id"}}, "unknown-field", "map(attribute='book_id')"),
        ({"let": {"x": "book.title | lowr"}}, "unknown-filter", 'did you mean "lower"'),
        ({"let": {"x": "books | choose"}}, "unknown-filter", "is random"),
        ({"let": {"my name": 1}}, "bad-name", "can't be a name"),
        ({"set": {"book.titel": "'x'"}}, "unknown-field", 'did you mean "title"'),
        ({"set": {"book.title": "Owls"}}, "unknown-variable", "for text, write 'Owls'"),
        ({"set": {"book.id": "'x'"}}, "bad-statement", "a key can't be set"),
        ({"set": {"book": "1"}}, "bad-statement", '"let" names a value'),
        ({"append": {"book.title": "1"}}, "bad-statement", "adds to a list"),
        ({"insert": "{'book_id': 1}", "into": "loan"}, "unknown-table", 'did you mean "loans"'),
        ({"insert": "{'bok_id': 1}", "into": "loans"}, "unknown-field", 'did you mean "book_id"'),
        ({"for": "a, b", "in": "books | zip(loans)", "do": [{"let": {"x": "b.title"}}]},
         "unknown-field", "records of loans"),
        ({"chek": "true", "else": "No."}, "bad-statement", 'did you mean "check"'),
        ({"check": "true"}, "missing-key", 'needs "else"'),
        ({"check": ["true"], "else": "No."}, "wrong-type", "must be text"),
        ({"run": "it"}, "unknown-block", 'no block "it"'),
    ],
)  # fmt: skip
def test_a_statements_fault_is_found_once(statement, code, message):
    [problem] = problems(FIND, statement)
    assert (problem.severity, problem.code) == ("error", code)
    assert message in problem.message


def test_a_misspelt_field_that_also_fails_a_trial_is_reported_once():
    for path in LIBRARY.parent.glob("library_*.json"):
        text = path.read_text("utf-8").replace("loan.renewals", "loan.renewls", path == LIBRARY)
        Path(path.name).write_text(text, encoding="utf-8")
    assert [problem.code for problem in validate(LIBRARY.name)] == ["unknown-field"]


def with_field(**field):
    return LOANS | {"fields": [*LOAN_FIELDS, {"name": "extra", **field}]}


@pytest.mark.parametrize(
    ("tables", "code", "text_on_its_line"),
    [
        ({"books": BOOKS | {"rows": [{"id": "B1"}, {"id": "B1"}]}}, "duplicate-key", '"B1"'),
        ({"books": BOOKS | {"rows": [{"id": "B1"}, {"title": "x"}]}}, "missing-key", "{"),
        ({"books": BOOKS | {"invariants": ["self.title == 'Owls'"]}}, "broken-invariant", "Moths"),
        ({"books": BOOKS | {"compare": {"shelf.rwo": "ignore"}}}, "unknown-field", "shelf.rwo"),
        ({"books": BOOKS | {"compare": {"title": "txt"}}}, "bad-value", "txt"),
        ({"loans": LOANS | {"invariants": ["self.id < 3"]}}, "broken-invariant", "self.id < 3"),
        ({"loans": LOANS | {"key": "ident"}}, "missing-key", "ident"),
        ({"loans": with_field(key_of="boks")}, "unknown-table", "boks"),
        ({"loans": with_field(value="self.later")}, "unknown-field", "self.later"),
        ({"loans": with_field(value="1", unique=True)}, "impossible-data", "{"),
        ({"loans": with_field(value="self.book_id + 1")}, "impossible-data", "book_id + 1"),
        ({"loans": with_field(value="fees | length"), "fees": BOOKS}, "unknown-table", "fees |"),
    ],
)
def test_a_tables_fault_is_found_at_its_line(tables, code, text_on_its_line):
    [problem] = problems(**tables)
    assert problem.code == code
    assert text_on_its_line in Path(problem.file).read_text().splitlines()[problem.line - 1]


def test_a_block_that_runs_itself_is_refused():
    blocks = {"a": [{"if": "true", "then": [{"run": "b"}]}], "b": [{"run": "a"}]}
    [problem] = problems({"run": "a"}, blocks=blocks)
    assert "a runs b runs a" in problem.message


def test_blocks_that_multiply_are_refused_quickly():
    blocks = {f"b{n}": [{"run": f"b{n + 1}"}] * 2 for n in range(30)} | {"b30": []}
    assert {one.code for one in problems({"run": "b0"}, blocks=blocks)} == {"template-limit"}


def test_a_field_that_only_a_statement_adds_is_known_and_should_be_declared():
    [problem] = problems(FIND, {"set": {"book.lost": True}}, returns="book.lost")
    assert (problem.severity, '{"name": "lost"}' in problem.message) == ("warning", True)
    declared = BOOKS | {"fields": [{"name": "lost"}]}
    assert problems(FIND, {"set": {"book.lost": True}}, books=declared) == []


def test_an_empty_table_has_the_fields_that_are_inserted():
    insert, holds = (
        {"insert": "{'who': 1}", "into": "holds", "as": "hold"},
        {"key": "id", "rows": []},
    )
    assert problems(insert, returns="hold.who ~ hold.id", holds=holds) == []
    assert [one.code for one in problems(insert, returns="hold.woh", holds=holds)] == [
        "unknown-field"
    ]


def test_read_only_follows_from_the_statements():
    operations = {"look": behavior(FIND), "write": behavior(FIND, {"run": "note"})}
    blocks = {"note": [{"append": {"book.notes": "1"}}]}
    write_data_app(operations, {"tables": {"books": BOOKS}, "blocks": blocks})
    assert [one.read_only for one in load_app("demo")._catalog.operations.values()] == [True, False]


def test_a_file_that_is_only_named_like_a_data_file_is_left_alone():
    write_app({"Send": operation("Send.")}, {"a": composition("Send")})
    for path in (Path("asset/primitive_operation/demo_data.json"), Path("sales_data.json")):
        path.write_text('[{"total": 1}]')
        assert validate(path) == []
    assert load_app("demo")._catalog.data is None


def test_both_schemas_describe_the_same_statements():
    names = ("data", "primitive_operation")
    one, other = (json.loads((REPO / f"schemas/{n}.schema.json").read_bytes()) for n in names)
    assert one["$defs"]["statement"] == other["$defs"]["statement"]
