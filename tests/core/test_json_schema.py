import pickle

import pytest
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from user_task_generation._core import patterns
from user_task_generation._core.json_schema import compile_schema, schema_fault, schema_mistake

CALL = {
    "type": "object",
    "properties": {
        "n": {"type": "integer", "minimum": 1, "maximum": 5},
        "price": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 9.5},
        "size": {"type": "string", "enum": ["S", "M"]},
        "code": {"type": "string", "pattern": "^[A-Z]+$", "maxLength": 4},
        "name": {"type": ["string", "null"], "minLength": 1},
        "tags": {"type": "array", "items": {"$ref": "#/$defs/a tag"}, "uniqueItems": True},
        "note": {"anyOf": [{"type": "string", "minLength": 3}, {"type": "null"}]},
        "kind": {"oneOf": [{"const": "a"}, {"type": "object", "properties": {"x": {"const": 1}}}]},
        "step": {"multipleOf": 5, "not": {"const": 10}},
    },
    "required": ["n"],
    "additionalProperties": False,
    "$defs": {"a tag": {"type": "string", "minLength": 2}},
}
SENTENCE = "Please send the spring report to the whole team before we leave on Friday."


@pytest.mark.parametrize(
    "wrong",
    [
        *({"n": one} for one in (0, 6, "3", None, True, 1.5, [1])),
        *({"price": one} for one in (0, 9.5)),
        *({"size": one} for one in ("L", 3)),
        *({"code": one} for one in ("abc", "ABCDE", 3)),
        *({"name": one} for one in ("", 3)),
        *({"tags": one} for one in (["a"], ["ab", "ab"], ["ab", 3], "ab")),
        *({"note": one} for one in ("a", 3)),
        *({"kind": one} for one in ("b", {"x": 2})),
        *({"step": one} for one in (7, 10)),
        {"extra": 1},
        {"z": 1, "b": 2},
        {"n": 9, "size": "L", "code": "x"},
    ],
    ids=repr,
)
def test_refusals_are_worded_as_stored_transcripts_have_them(wrong):
    for value in ({"n": 1} | wrong, wrong):
        error = best_match(Draft202012Validator(CALL).iter_errors(value))
        place = ".".join(map(str, error.absolute_path))
        assert schema_fault(CALL, value) == f"{place}: {error.message}".removeprefix(": ")


def test_a_compiled_schema_checks_many_values_and_survives_pickling():
    check = compile_schema(CALL)
    assert check({"n": 2, "tags": ["ab"]}) is None
    assert pickle.loads(pickle.dumps(check))({}) == "'n' is a required property"


def test_decimals_are_multiples_as_written():
    assert schema_fault({"multipleOf": 0.01}, 19.99) is None
    assert schema_fault({"multipleOf": 0.01}, 19.995) == "19.995 is not a multiple of 0.01"


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^\p{L}{2,3}$", "Éa", "a1"),
        (r"^(?<year>\d{4})$", "2027", "27"),
        (r"^\w+$", "José", "a b"),
        (r"^(?P<x>[ab])(?P=x)\Z", "aa", "ab"),
        (r"^a{,2}$", "aa", "aaa"),
        (r"^(\w+\s?)*$", SENTENCE[:-1], SENTENCE),
        (r"^(\w+\s?)*$", "Café", f"Café {SENTENCE}"),
        (r"^(\w+\s?)*\Z", SENTENCE[:-1], SENTENCE),
    ],
)
def test_patterns_of_either_dialect_work_for_values_and_for_names(pattern, good, bad):
    assert schema_mistake({"pattern": pattern, "patternProperties": {pattern: {}}}) is None
    assert schema_fault({"pattern": pattern}, good) is None
    assert "does not match" in schema_fault({"pattern": pattern}, bad)
    named = {"patternProperties": {pattern: {"type": "integer"}}, "additionalProperties": False}
    assert schema_fault(named, {good: 1}) is None
    assert "not of type" in schema_fault(named, {good: "x"})
    assert "not allowed" in schema_fault(named, {bad: 1})


def test_a_search_that_backtracks_without_end_is_a_refusal(monkeypatch):
    monkeypatch.setattr(patterns, "SEARCH_SECONDS", 0.02)
    assert "too long to check" in schema_fault({"pattern": r"^(a|aa)+\Z"}, "a" * 80 + "!")
    assert schema_fault({"pattern": r"^(a|aa)+\1$"}, "a" * 80 + "!")


@pytest.mark.parametrize("pattern", ["(", "((a{9999}){9999}){9999}\\Z"])
def test_an_unusable_pattern_is_a_mistake_in_the_schema(pattern):
    schema = {"properties": {"a": {"pattern": pattern}}}
    assert schema_mistake(schema).path == ("properties", "a", "pattern")
    assert "not a regular expression" in schema_fault(schema, {"a": "a"})


def test_a_ref_to_a_file_is_not_read_and_refuses_only_what_reaches_it(tmp_path):
    (tmp_path / "any.json").write_text("{}")
    reference = {"$ref": (tmp_path / "any.json").as_uri()}
    assert schema_fault({"properties": {"a": reference}}, {}) is None
    assert "not inside it" in schema_fault({"properties": {"a": reference}}, {"a": 1})
    assert "can't be applied" in schema_fault({"items": reference | {"$id": "urn:a"}}, [1])
    assert "leads back to itself" in schema_fault({"$ref": "#"}, 1)


def test_what_is_not_json_is_refused():
    endless = []
    endless.append(endless)
    assert "levels deep" in schema_fault({"items": {"$ref": "#"}}, endless)
    assert "not JSON" in schema_fault({"type": "array"}, {1, 2})
    assert "not JSON" in schema_fault({"minLength": 2}, "\ud800")
