import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.apps import LEDGER, argument, composition, integer, one_of, operation, step, write_app

from user_task_generation import InvalidFileError, generate, load_app, validate

PRIMITIVES = {
    "MailLaunch": operation("Open Mail."),
    "MailSend": operation("Write to {{ to }}.", arguments=[one_of("to", "Ada", "Bo")]),
    "MailPick": operation("Pick row {{ row }}.", arguments=[integer("row", 1, 9)]),
}
SEND = {"send": composition("MailLaunch", "MailSend")}


def problems(primitives=PRIMITIVES, compositions=SEND):
    return validate(*write_app(primitives, compositions))


def text_at(problem):
    line = Path(problem.file).read_text(encoding="utf-8").split("\n")[problem.line - 1]
    return line[problem.column - 1 :]


def with_send(*instructions, arguments, **keys):
    return PRIMITIVES | {"MailSend": operation(*instructions, arguments=arguments, **keys)}


def with_to(generator, **parameters):
    return with_send("Write to {{ to }}.", arguments=[argument("to", generator, **parameters)])


def with_template(template, **keys):
    return with_send(template, arguments=[one_of("to", "Ada", "Bo")], **keys)


def steps(*given, **keys):
    return {"c": composition(*given, **keys)}


FIRST = step("MailPick", mapping_id=1)
# The code, the text that the problem points at, and a part of its message.
PRIMITIVE_FAULTS = [
    (with_to("select_from_option"), "unknown-generator", '"select_from_option"', '"select_from_options"?'),
    (with_to("generate_random_number", min=1), "unknown-parameter", '"min"', '"min_value"?'),
    (with_to("generate_random_number", min_value="x"), "bad-parameter", '"x"', "min_value"),
    (with_to("select_from_options"), "missing-parameter", '"value_func"', '"options"'),
    (with_to("generate_random_number", min_value=9, max_value=1), "impossible-parameter", "9", "above"),
    (with_to("select_from_options", options=[1], quantity=2), "impossible-parameter", "2", "quantity"),
    (with_to("select_file_path_in_directory", directory="gone"), "impossible-parameter", '"gone"', "no directory"),
    (with_to("select_from_options", options="${self.cc}"), "unknown-reference", '"${self', "earlier"),
    (with_template("Write to {{ too }}."), "unknown-variable", '"Write', '"to"?'),
    (with_template("Write to ${{too}}."), "unknown-variable", '"Write', '"to"?'),
    (with_template("Write to {{ to }."), "template-syntax", '"Write', "Jinja syntax error"),
    (with_template("Write to {{ to | qoute }}."), "unknown-filter", '"Write', '"quote"?'),
    (with_template("Write to {{ to | ordinal }}."), "template-failed", '"Write', "needs a number"),
    (with_template("{{ to }} {{ 'a' * 10**9 }}"), "template-limit", '"{{ to', "20,000"),
    (with_template("To {{ to }}.", where=["to == 'Cy'"]), "impossible-constraint", '"to ==', "loosen"),
    (with_template("To {{ to }}.", requires=["online"]), "unknown-state", '"online"', "provides"),
    (with_template("To {{ to }}.", launch="yes"), "wrong-type", '"yes"', "true or false"),
    (with_send(arguments=[]), "no-instructions", "[]", "add a sentence"),
    (PRIMITIVES | {"MailSend": {}}, "missing-key", '"MailSend"', '"instructions"'),
    (with_send("{{ to }}.", arguments=[one_of("to", 1), one_of("to", 2)]), "duplicate-argument", '"to"', "two"),
    (with_send("{{ to }}.", arguments=[one_of("to", 1) | {"schema": {"type": "text"}}]), "bad-schema", '"text"', "JSON Schema"),
    (with_send("{{ to }}.", arguments=[one_of("to", 1) | {"schema": {"type": "string"}}]), "invalid-value", "{", "breaks its schema"),
]  # fmt: skip
COMPOSITION_FAULTS = [
    (steps("MailSned"), "unknown-operation", '"MailSned"', 'did you mean "MailSend"?'),
    (steps(step("MailSend", too="Cy")), "unknown-override", '"too"', '"to"?'),
    (steps(step("MailSend", mapping_idd=1)), "unknown-override", '"mapping_idd"', '"mapping_id"?'),
    (steps(step("MailSend", arguments={"too": "Cy"})), "unknown-override", '"too"', '"to"?'),
    (steps(FIRST, step("MailPick", argument_mappings={"rows": "${1.row}"})), "unknown-mapping-target", '"rows"', '"row"?'),
    (steps(FIRST, step("MailPick", value_func_mapping={"row": "${1.row}"})), "unknown-mapping-target", '"row"', "argument.parameter"),
    (steps(FIRST, step("MailPick", value_func_mapping={"row.max": "${1.row}"})), "unknown-parameter", '"row.max"', '"max_value"?'),
    (steps(FIRST, step("MailPick", value_func_mapping={"row.max_value": "${1.row} - 9"})), "impossible-parameter", '"${1', "above"),
    (steps(FIRST, step("MailPick", argument_mappings={"row": "${2.row}"})), "unknown-reference", '"${2', "mapping_id"),
    (steps(FIRST, step("MailPick", argument_mappings={"row": "${1.rows}"})), "unknown-reference", '"${1', '"row"?'),
    (steps(FIRST, step("MailPick", argument_mappings={"row": "${row}"})), "bad-reference", '"${row', "${1.name}"),
    (steps(FIRST, step("MailPick", argument_mappings={"row": "${1.row} / 0"})), "mapping-failed", '"${1', "zero"),
    (steps(step("MailPick", argument_mappings={"row": "${1.row}"}), FIRST), "forward-reference", '"${1', "later step"),
    (steps(FIRST, step("MailPick", row=1, argument_mappings={"row": "${1.row}"})), "conflicting-value", '"row"', "twice"),
    (steps(), "empty-steps", "[]", "is empty"),
    (steps("MailSend", weight=0), "bad-value", "0", "switch a composition off"),
    (steps("MailSend", instruction="Write to {{ too }}."), "unknown-variable", '"Write', '"to"?'),
    (steps("MailPick", "MailPick", instruction="Pick {{ row }}."), "ambiguous-variable", '"Pick', "mapping_id"),
    ([composition("MailSend", id="a"), composition("MailPick", id="a")], "duplicate-id", '"a"', "its own"),
    ([composition("MailSend")], "missing-key", "{", '"id"'),
    ({}, "empty-file", "{", "no compositions"),
    ("", "empty-file", "", "empty"),
    ('{\n "a": {"steps": [1,]}}', "trailing-comma", ",]", "trailing comma"),
    ('{"a": 1,\n}', "trailing-comma", ",", "trailing comma"),
    ('{\n  // mail\n "a": {}}', "json-comment", "//", "$comment"),
    ("{'a': 1}", "invalid-json", "'a'", "double quotes"),
    ('{"a": "C:\\Users"}', "invalid-json", "\\U", "doubled"),
    ('{"a": NaN}', "invalid-json", "NaN", "finite"),
    ('{"a": "\\ud800"}', "invalid-json", '"\\ud800', "surrogate"),
    ('{"a": {"steps": [', "cut-off", "", "cut off"),
    ("[" * 100_000, "too-deep", "[", "64 levels"),
    ("[" * 65 + "]" * 65, "too-deep", "[", "64 levels"),
    ("12", "wrong-type", "12", "an object"),
]  # fmt: skip


@pytest.mark.parametrize(("primitives", "code", "place", "words"), PRIMITIVE_FAULTS)
def test_fault_in_the_primitive_file_is_named_once_at_its_place(primitives, code, place, words):
    [problem] = problems(primitives)
    assert (problem.severity, problem.code) == ("error", code)
    assert problem.file.endswith("demo_primitive_operation.json")
    assert text_at(problem).startswith(place)
    assert words in problem.message


@pytest.mark.parametrize(
    ("compositions", "code", "place", "words"),
    COMPOSITION_FAULTS,
    ids=[fault[1] for fault in COMPOSITION_FAULTS],
)
def test_fault_in_the_composition_file_is_named_once_at_its_place(compositions, code, place, words):
    [problem] = problems(compositions=compositions)
    assert (problem.severity, problem.code) == ("error", code)
    assert problem.file.endswith("_composition.json")
    assert text_at(problem).startswith(place)
    assert words in problem.message


@pytest.mark.parametrize(
    ("primitives", "compositions", "code"),
    [
        (PRIMITIVES, steps("MailSend", instruction="Write a mail."), "omitted-value"),
        (PRIMITIVES, steps("MailSend", wieght=2), "unknown-key"),
        (PRIMITIVES, steps(FIRST, FIRST), "duplicate-label"),
        (PRIMITIVES, steps(FIRST, step("MailSend", to="${1.row}")), "reference-in-value"),
        (with_to("select_from_options", options=[1], seed=3), SEND, "ignored-seed"),
        (with_template("Write a mail."), SEND, "unmentioned-argument"),
    ],
)
def test_warning_does_not_stop_an_app_from_loading(primitives, compositions, code):
    app = load_app(*write_app(primitives, compositions))
    assert [(problem.severity, problem.code) for problem in app.warnings] == [("warning", code)]


def test_duplicate_key_points_at_the_second_and_names_the_first():
    body = json.dumps(composition("MailSend"))
    [problem] = problems(compositions=f'{{\n"a": {body},\n  "a": {body}}}')
    assert (problem.code, problem.line, problem.column) == ("duplicate-key", 3, 3)
    assert "line 2" in problem.message


def test_swapped_files_are_named_as_such():
    assert [problem.code for problem in problems(SEND, PRIMITIVES)] == ["swapped-files"] * 2


def test_required_argument_that_nothing_fills():
    primitives = with_send("Write to {{ to }}.", arguments=[{"name": "to"}])
    assert [problem.code for problem in problems(primitives)] == ["unfilled-argument"]
    assert problems(primitives, steps(step("MailSend", to="Cy"))) == []


def test_requirement_must_be_provided_and_not_yet_removed():
    primitives = {
        "Open": operation("Open it.", provides=["open"]),
        "Close": operation("Close it.", requires=["open"], removes=["open"]),
    }
    assert problems(primitives, steps("Open", "Close")) == []
    [problem] = problems(primitives, steps("Open", "Close", "Close"))
    assert problem.code == "unmet-requirement"
    assert "put Open before it" in problem.message


def test_every_problem_is_reported_at_once():
    primitives = with_to("nope") | {"Other": operation("{{ x", launch=1)}
    compositions = {
        "a": composition("Gone"),
        "b": composition(),
        "c": composition(step("MailPick", col=1)),
    }
    assert sorted(problem.code for problem in problems(primitives, compositions)) == [
        "empty-steps",
        "template-syntax",
        "unknown-generator",
        "unknown-operation",
        "unknown-override",
        "wrong-type",
    ]


def test_broken_json_in_one_file_leaves_the_other_checked():
    found = problems("{,}", steps())
    assert [problem.code for problem in found] == ["invalid-json", "empty-steps"]


def test_notes_are_ignored_in_every_object():
    note = {"$comment": "why", "x-owner": 1}
    to = one_of("to", "Ada") | note
    to["value_func"]["arguments"] |= note
    primitives = {"$schema": "s", "MailSend": operation("{{ to }}.", arguments=[to], **note)}
    assert problems(primitives, steps(step("MailSend", **note), **note) | note) == []


def test_typo_is_matched_among_thousands_of_operations():
    primitives = {f"Operation{n}Send": operation("Go.") for n in range(2000)}
    [problem] = problems(primitives, steps("Operation1717Sned"))
    assert '"Operation1717Send"?' in problem.message


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize("folder", ["apart", "together"])
def test_one_file_of_a_pair_finds_the_other(which, folder):
    paths = write_app(PRIMITIVES, steps("Gone"))
    if folder == "together":
        paths = [path.rename(path.name) for path in paths]
    assert [problem.code for problem in validate(paths[which])] == ["unknown-operation"]


def test_files_of_any_name_pair_up_by_content():
    primitives, compositions = write_app(PRIMITIVES, steps("Gone"))
    found = validate(compositions.rename("b.json"), primitives.rename("a.json"))
    assert [problem.code for problem in found] == ["unknown-operation"]


def test_missing_partner_is_named():
    primitives, compositions = write_app(PRIMITIVES, SEND)
    compositions.unlink()
    [problem] = validate(primitives)
    assert (problem.code, Path(problem.file)) == ("unreadable-file", compositions)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_windows_files_and_non_latin_text_are_ordinary(encoding):
    primitives = {"查找": operation("搜索{查询}。", arguments=[one_of("查询", "天气")])}
    paths = write_app(primitives, steps("查找"))
    for path in paths:
        text = json.dumps(json.loads(path.read_bytes()), indent=2, ensure_ascii=False)
        path.write_bytes(f"\r\n{text}\r\n".replace("\n ", "\r\n ").encode(encoding))
    assert [task.instruction for task in generate(load_app(*paths), count=1)] == ["搜索天气。"]


def test_legacy_code_page_is_refused_with_the_mend():
    primitives, _ = write_app(PRIMITIVES, SEND)
    primitives.write_bytes('{"A": {"instructions": ["Café"]}}'.encode("cp1252"))
    with pytest.raises(InvalidFileError, match="save it as UTF-8"):
        load_app(primitives)


def places_in(value, at=()):
    yield at
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places_in(value[key], (*at, key))


JUNK = [None, True, 0, -1.5, "", "x", "${1.cell}", "{{", [], [None], [[]], {}, {"a": 1}]


@given(st.data())
def test_any_one_change_to_an_app_gives_tasks_or_named_problems(data):
    files = [json.loads(path.read_bytes()) for path in LEDGER]
    *path, last = data.draw(st.sampled_from(list(places_in(files))[1:]))
    parent = files
    for key in path:
        parent = parent[key]
    parent[last] = data.draw(st.sampled_from(JUNK))
    try:
        app = load_app(*write_app(*map(json.dumps, files)))
    except InvalidFileError as error:
        assert any(problem.severity == "error" for problem in error.problems)
    else:
        assert len(list(generate(app, count=20))) == 20


def forwarding(**keys):
    steps = [step("MailSend", mapping_id=1), step("MailSend", **keys)]
    return [(one.severity, one.code) for one in problems(compositions={"c": composition(*steps)})]


@pytest.mark.parametrize("key", ["argument_mappings", "arguments"])
@pytest.mark.parametrize("text", ["{{ 1.to }}", "{1.to}", "$1.to", "1.to", "Dr {{1.to|upper}}"])
def test_a_misspelt_reference_is_not_quietly_taken_as_text(key, text):
    is_expression = key == "argument_mappings" and "{{" in text
    expected = ("error", "bad-reference") if is_expression else ("warning", "not-a-reference")
    assert forwarding(**{key: {"to": text}}) == [expected]


@pytest.mark.parametrize("text", ["${1.to}", "1.txt", "$1.50", "2.to", "{a.b}", "v1.to"])
def test_text_that_only_resembles_a_reference_is_left_alone(text):
    assert forwarding(argument_mappings={"to": text}) == []


@pytest.mark.parametrize("key", ["uses", "deletes"])
def test_a_kind_that_nothing_supplies_is_named(key):
    primitives = with_send(
        "Write to {{ to }}.", arguments=[one_of("to", "A") | {"creates": "draft"}]
    )
    primitives["MailPick"] = operation("Pick {{ it }}.", arguments=[{"name": "it", key: "drafts"}])
    [problem] = problems(primitives)
    assert (problem.code, text_at(problem)) == ("unknown-kind", '"drafts"')
    assert 'did you mean "draft"' in problem.message
