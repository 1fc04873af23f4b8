import json
import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator, validators

from user_task_generation._core.problems import TaskgenError
from user_task_generation.argument_value_generator import Context

NAME = "generate_from_schema"
SMALL = st.integers(0, 4)
BOUND = st.integers(-50, 50) | st.sampled_from([-0.5, 0.25, 1e9])

# A schema that one of these is valid under can be met.
WITNESSES = [None, True, *range(-50, 51), 0.5, "", "a", "a1", "A" * 50, [], {}, {"id": 1}]


def keywords(kind, **optional):
    return st.fixed_dictionaries({"type": st.just(kind)}, optional=optional)


SCHEMAS = st.recursive(
    keywords(
        "string",
        minLength=st.integers(0, 50),
        maxLength=st.integers(0, 60),
        pattern=st.sampled_from(["^a", r"\d", "^[A-Z]+$"]),
    )
    | keywords(
        "integer", minimum=BOUND, exclusiveMaximum=BOUND, multipleOf=st.sampled_from([2, 1.5])
    )
    | keywords(
        "number", exclusiveMinimum=BOUND, maximum=BOUND, multipleOf=st.sampled_from([0.1, 3])
    )
    | keywords(
        ["boolean", "null", "string"], enum=st.just([None, 1, "a", True]), const=st.just("b")
    ),
    lambda inner: (
        keywords(
            "array",
            items=inner,
            prefixItems=st.lists(inner, min_size=1, max_size=2),
            minItems=SMALL,
            maxItems=SMALL,
            uniqueItems=st.booleans(),
        )
        | keywords(
            "object",
            properties=st.dictionaries(st.sampled_from(["id", "email", "x"]), inner),
            required=st.just(["id"]),
            additionalProperties=st.booleans() | inner,
            minProperties=SMALL,
            maxProperties=SMALL,
        )
        | st.dictionaries(
            st.sampled_from(["anyOf", "oneOf", "allOf"]), st.lists(inner, min_size=1, max_size=2)
        )
    ),
    max_leaves=5,
)


def check(schema, values):
    dialect = validators.validator_for(schema, default=Draft202012Validator)
    for value in values:
        dialect(schema, format_checker=dialect.FORMAT_CHECKER).validate(value)


def test_values_are_valid_and_few_schemas_that_can_be_met_are_refused(sample_or_none):
    met, wrongly_refused = [], []

    @settings(max_examples=200)
    @given(SCHEMAS, st.sampled_from(["", "email", "price", "path"]))
    def draw(schema, hint):
        values = sample_or_none(NAME, 8, schema=schema, hint=hint)
        check(schema, values)
        if values:
            met.append(schema)
        elif any(map(Draft202012Validator(schema).is_valid, WITNESSES)):
            wrongly_refused.append(schema)

    draw()
    assert len(met) > 120
    assert len(wrongly_refused) <= 10, wrongly_refused


@pytest.mark.parametrize(
    ("pattern", "shape"),
    [
        (r"^\p{L}{2,3}$", r"[^\W\d_]{2,3}"),
        (r"^[\p{Lu}\d]{4}-\P{L}$", r"[A-Z0-9]{4}-[^A-Za-z]"),
        (r"^\p{Script=Greek}{3}$", r"[\u0370-\u03ff]{3}"),
        (r"^(?<twice>\d\d)\u{2D}\k<twice>$", r"(\d\d)-\1"),
        (r"^(?P<twice>\d\d)-(?P=twice)\Z", r"(\d\d)-\1"),
        (r"^(\w+\s?)*$", r"[\w\s]*"),
        (r"^(?=(\w+\s?)*$).+$", r"[\w\s]+"),
    ],
)
def test_patterns_of_either_dialect_are_met(sample, pattern, shape):
    values = sample(NAME, schema={"type": "string", "pattern": pattern}, hint="message")
    assert all(re.fullmatch(shape, value) for value in values)
    assert len(set(values)) > 5


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("generate_string", {"max_length": 90, "min_length": 80, "pattern": r"(?=(.|..)+\0).*"}),
        (NAME, {"schema": {"minLength": 80, "not": {"pattern": r"^([^!]|[^!][^!])+[\0\1]\Z"}}}),
        (
            NAME,
            {"schema": {"patternProperties": {r"^(.|..)+[\0\1]\Z": {}}, "required": ["a" * 80]}},
        ),
    ],
)
def test_a_pattern_that_would_never_finish_is_refused(bind, monkeypatch, name, parameters):
    monkeypatch.setattr("user_task_generation._core.patterns.SEARCH_SECONDS", 0.02)
    with pytest.raises(TaskgenError, match="takes too long"):
        bind(name, **parameters)


def test_a_decimal_multiple_that_floats_miss_is_still_drawn_if_it_is_the_only_one(sample):
    assert sample(NAME, 1, schema={"enum": [19.99], "multipleOf": 0.01}) == [19.99]


@pytest.mark.parametrize(
    "schema",
    [
        *(
            {"format": one}
            for one in ["date", "date-time", "time", "email", "uuid", "ipv4", "ipv6"]
        ),
        *({"format": one} for one in ["uri", "hostname", "duration", "regex", "json-pointer"]),
        {"type": "string", "format": "email", "maxLength": 15},
        {"type": "string", "minLength": 300},
        {"type": "string", "pattern": "^https://"},
        {"type": "string", "pattern": "^x", "minLength": 6},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.001},
        {"type": "number", "multipleOf": 0.01, "minimum": 10},
        {"type": "integer", "maximum": -(10**20)},
        {"type": "integer", "minimum": 1, "maximum": 3, "not": {"const": 2}},
        {"type": "array", "items": {"enum": [1, 2, 3]}, "minItems": 3, "uniqueItems": True},
        {"type": "array", "items": {"type": "integer"}, "contains": {"minimum": 5000}},
        {"prefixItems": [{"type": "integer"}, {"type": "boolean"}], "items": False},
        {"properties": {"name": {"type": "string"}, "children": {"items": {"$ref": "#"}}}},
        {
            "properties": {"next": {"anyOf": [{"$ref": "#"}, {"type": "null"}]}, "id": {}},
            "required": ["next"],
        },
        {"$ref": "#/$defs/a~1b", "$defs": {"a/b": {"type": "integer"}}, "minimum": 500},
        {"allOf": [{"properties": {"n": {"type": "integer"}}}, {"required": ["n"]}]},
        {"oneOf": [{"type": "integer", "multipleOf": 2}, {"type": "integer", "multipleOf": 3}]},
        {"type": "object", "additionalProperties": {"type": "integer"}, "minProperties": 7},
        {"type": "object", "patternProperties": {"^x-": {}}, "additionalProperties": False},
        {"type": "integer", "if": {"maximum": 50}, "then": {"multipleOf": 10}, "else": False},
        {"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"type": "integer"}]},
        {
            "$schema": "http://json-schema.org/draft-04/schema#",
            "minimum": 1,
            "exclusiveMinimum": True,
        },
    ],
    ids=json.dumps,
)
def test_schema_is_met_with_varied_values(sample, schema):
    values = sample(NAME, schema=schema)
    check(schema, values)
    assert len(set(map(json.dumps, values))) > 1


@pytest.mark.parametrize(
    ("hint", "schema", "shape"),
    [
        ("contactEmail", {"type": "string"}, r"\S+@example\.\w+"),
        ("email_address", {"type": "string"}, r"\S+@example\.\w+"),
        ("first name", {"type": "string"}, r"[A-Z][a-z]+"),
        ("due_date", {"type": "string"}, r"2026-0[3-6]-\d\d"),
        ("path", {"type": "string"}, r"/home/user/.+\.\w+"),
        ("path: create a directory", {"type": "string"}, r"/home/user/[\w/]+"),
        ("x", {"type": "string", "description": "The URL to call"}, r"https://\S+"),
        ("mode", {"type": "string", "description": "Either 'fast' or 'safe'."}, "fast|safe"),
        ("flavour", {"type": "string", "examples": ["mint"]}, "mint"),
        ("level", {"type": "integer", "description": "Goes from 7 to 9."}, "[789]"),
        ("quantity", {"type": "integer"}, "[1-9]|10"),
        ("price", {"type": "number"}, r"\d+\.\d\d?"),
        ("origin: its IATA code", {"type": "string"}, "[A-Z]{3}"),
        ("destination", {"type": "string"}, r"[^/]+"),
        ("to_address: an email address", {"type": "string"}, r"\S+@example\.\w+"),
        ("start_time: in ISO 8601", {"type": "string"}, r"2026-.*T.*Z"),
        ("time: of the update", {"type": "string"}, r"\d\d:\d\d"),
        ("created_after", {"format": "date"}, r"2025-12-\d\d|2026-0[12]-\d\d|2026-03-01"),
        ("sku", {"type": "string", "examples": ["TSH-001"]}, r"TSH-\d{3}"),
        ("years", {"type": "integer"}, r"\d\d?"),
        ("options", {"type": "object", "properties": {}}, "{}"),
    ],
)
def test_value_suits_its_name_and_description(sample, hint, schema, shape):
    assert all(re.fullmatch(shape, str(one)) for one in sample(NAME, schema=schema, hint=hint))


def test_the_parts_of_an_address_agree(sample):
    parts = {"country": {"maxLength": 2}, "city": {}, "line1": {}}
    schema = {"properties": parts, "required": list(parts)}
    addresses = sample(NAME, schema=schema, hint="address")
    countries = {one["city"]: one["country"] for one in addresses}
    assert len(countries) > 10
    assert all(countries[one["city"]] == one["country"] for one in addresses)
    known = {"Tokyo": "JP", "London": "GB", "Paris": "FR", "Chicago": "US", "Munich": "DE"}
    assert {countries[city] == known[city] for city in known.keys() & countries} == {True}
    assert all(re.search(r"\d", one["line1"]) for one in addresses)


@pytest.mark.parametrize(
    ("start", "kind", "ends"),
    [
        ("2030-05-01", "date", {f"2030-05-{day:02d}" for day in range(2, 16)}),
        (
            "2030-05-01T09:00:00Z",
            "date-time",
            {f"2030-05-01T{time}:00Z" for time in ("09:30", "10:00", "10:30", "11:00")},
        ),
    ],
)
def test_an_end_soon_follows_the_steps_start(bind, start, kind, ends):
    draw, context = bind(NAME, schema={"format": kind}, hint="end").draw, Context(random=Random(0))
    context.values = {"start": start}
    assert {draw(context) for _ in range(200)} == ends


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"type": "dict"}, r"wrong at \$.type"),
        ({"type": "integer", "minimum": 2, "maximum": 1}, "no number"),
        ({"type": "array", "minItems": 10**9}, "limit"),
        ({"minItems": 999, "items": {"minItems": 999}}, "10,000 items"),
        ({"required": ["a"], "properties": {"a": {"$ref": "#"}}}, "nests over"),
        ({"$ref": "#"}, "without end"),
        ({"$ref": "#/$defs/gone"}, "not a pointer"),
        ({"$ref": "other.json"}, "not a pointer"),
        ({"type": "integer", "not": {"$ref": "other.json"}}, r"keep every \$ref inside"),
        ({"type": "integer", "not": {}}, "none of 100"),
    ],
)
def test_schema_that_can_t_be_met_is_refused(bind, schema, message):
    with pytest.raises(TaskgenError, match=message):
        bind(NAME, schema=schema)


def test_public_mcp_tools_get_valid_arguments(sample, shared_data):
    listing = json.loads((shared_data / "tools/mcp-server-filesystem.json").read_bytes())
    for tool in listing.get("result", listing)["tools"]:
        check(tool["inputSchema"], sample(NAME, schema=tool["inputSchema"], hint=tool["name"]))
