import functools
import json
import re
import shutil
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support.definitions import SWITCH, TEXT, WHOLE, fixed, schema, tool

from user_task_generation._templates.mentions import mentions

CLOSE = tool("close_ticket", schema(["ticket_id"], ticket_id=WHOLE))


def check_calls(tasks, schemas):
    """Every call is valid under its source's schema, and its instruction has every value."""
    assert {step.primitive_operation for task in tasks for step in task.steps} == set(schemas)
    for task in tasks:
        assert not task.unstated
        for step in task.steps:
            source = schemas[step.primitive_operation]
            validator = jsonschema.validators.validator_for(source)
            validator(source, format_checker=validator.FORMAT_CHECKER).validate(step.arguments)
            assert mentions(task.instruction, step.arguments), task


@pytest.mark.parametrize(
    "source",
    [
        [{"type": "function", "function": CLOSE}],
        {"model": "any", "tools": [{"type": "function", **CLOSE}, {"type": "web_search"}]},
        {"functions": [CLOSE]},
        CLOSE,
        [{"name": "close_ticket", "input_schema": CLOSE["parameters"]}],
        {
            "id": 1,
            "result": {"tools": [{"name": "close_ticket", "inputSchema": CLOSE["parameters"]}]},
        },
        "\ufeff" + (json.dumps(CLOSE).replace('"object"', '"dict"') + "\r\n\r\n") * 2,
        {
            "tools": [
                {
                    "functionDeclarations": [
                        json.loads(json.dumps(CLOSE).replace("integer", "INTEGER"))
                    ]
                }
            ]
        },
        {
            "toolConfig": {
                "tools": [
                    {
                        "toolSpec": {
                            "name": "close_ticket",
                            "inputSchema": {"json": CLOSE["parameters"]},
                        }
                    }
                ]
            }
        },
        [
            {
                "name": "close_ticket",
                "parameter_definitions": {"ticket_id": {"type": "int", "required": True}},
            }
        ],
        {"id": "row_0", "question": [], "function": [CLOSE]},
    ],
)
def test_each_format_gives_the_same_app(imported, saved, source):
    imported(source)
    [(name, operation)] = saved("operations").items()
    assert (name, operation["instructions"][0]) == ("close_ticket", "Close ticket {{ ticket_id }}.")
    assert operation["arguments"][0]["value_func"] == {
        "name": "generate_random_number",
        "arguments": {"min_value": 1000, "max_value": 100000, "return_float_prob": 0},
    }
    assert saved("compositions") == {name: {"steps": [{"primitive_operation": name}]}}


@pytest.mark.parametrize(
    ("name", "parameters", "sentence"),
    [
        ("getPetById", fixed(petId=7), "Get pet 7."),
        (
            "create_issue",
            fixed(title="No sound", priority=2),
            'Create an issue titled "No sound" with priority 2.',
        ),
        (
            "update_user",
            fixed(user_id=3, age=30, role="admin"),
            "Update user 3 to set the age to 30 and the role to admin.",
        ),
        (
            "move_file",
            fixed(source="/a/b.txt", destination="/c/d.txt"),
            "Move the file /a/b.txt to /c/d.txt.",
        ),
        ("ticket_login", fixed(username="ana", password="x-1"), "Log in as ana with password x-1."),
        (
            "parks.find_nearby",
            fixed(city="Oslo", limit=1),
            'Find nearby parks in "Oslo", up to 1 result.',
        ),
        (
            "book_table",
            fixed(date="2026-04-09", is_outdoor=False),
            "Book a table on April 9, marked as not outdoor.",
        ),
        ("order.cancel", fixed(id=5, notify=True), "Cancel order 5 with notify on."),
        ("web_search", fixed(query="tide tables"), 'Search the web for "tide tables".'),
        ("search_flights", fixed(to="CDG", seats=1), "Search for flights to CDG with 1 seat."),
        ("book_hotel", fixed(hotel_id=4, num_nights=2), "Book hotel 4 with 2 nights."),
        ("run_sql", fixed(query="SELECT 1"), 'Run the SQL with the query "SELECT 1".'),
        ("frobnicate", fixed(a=1), "Run the frobnicate tool with a = 1."),
    ],
)
def test_sentences_read_as_a_person_writes(imported, tasks, name, parameters, sentence):
    imported([tool(name, parameters)])
    said = {task.instruction for task in tasks(count=60)}
    assert sentence in said
    assert len(said) == 4


@pytest.mark.parametrize("required", range(3))
@pytest.mark.parametrize("size", [2, 3, 4, 7])
def test_any_mix_of_optional_values_makes_a_sentence(imported, tasks, required, size):
    names = ["red", "green", "blue", "cyan", "pink", "grey", "teal"][:size]
    parameters = schema(names[:required], **dict.fromkeys(names, WHOLE))
    imported([tool("get_mix", parameters)])
    drawn = tasks()
    check_calls(drawn, {"get_mix": parameters})
    last = " and " if size <= 4 else "(, | and )"
    for task in drawn:
        form = rf".* the mix( with \w+ \d+((, \w+ \d+)*{last}\w+ \d+)?)?[.?]"
        assert re.fullmatch(form, task.instruction), task.instruction


AWKWARD = "arguments items from api-key self sep item loop x-id primitive_operation in None a.b"


def test_any_name_and_description_stays_text(imported, tasks, saved):
    names = [*AWKWARD.split(), "{{ 7 }}", "it's", 'a "b" %}', "${1.x}", "名前", "+", "a\\b"]
    said = "Get {name}, {{ 7 * 7 }}, {% if %} or ${self.x}."
    described = TEXT | {"description": said}
    parameters = schema(names[::2], **dict.fromkeys(names, described))
    nested = schema(["data"], data=schema(["keys"], keys=TEXT, items=TEXT, values=SWITCH))
    tools = [tool("{x} Launch", parameters, description=said), tool("get.all", nested)]
    imported(tools)
    drawn = tasks()
    check_calls(drawn, {one["name"]: one["parameters"] for one in tools})
    assert {name for task in drawn for name in task.steps[0].arguments} == {*names, "data"}
    operation = saved("operations")["{x} Launch"]
    assert (operation["description"], operation["launch"]) == (said, False)


NODE = schema(["label"], label=TEXT, children={"type": "array", "items": {"$ref": "#/$defs/Node"}})
CAT, DOG = (schema(["kind", one], kind={"const": one}, **{one: WHOLE}) for one in ("cat", "dog"))


@pytest.mark.parametrize(
    "parameters",
    [
        schema(["tree"], tree={"$ref": "#/$defs/Node"}) | {"$defs": {"Node": NODE}},
        schema(["name"], name=TEXT, parent={"$ref": "#"}),
        schema(["a", "b"], a={"anyOf": [WHOLE, {"type": "null"}]}, b={"type": "null"}, c=True),
        schema(["code"], code=TEXT | {"pattern": "^[A-Z]{2}-\\d{3}$"}, n=WHOLE | {"multipleOf": 5}),
        schema(
            ["x"], x={"type": "number", "minimum": 0.25, "maximum": 0.26}, y=WHOLE | {"maximum": -3}
        ),
        schema(["to"], to={"type": "array", "items": TEXT | {"format": "email"}, "maxItems": 2}),
        schema(["pick"], pick={"enum": [None, 1, "", "one", [2], {"n": 3}]}, never=False),
        schema(["undeclared"], free={"type": "object"}, any={}),
        schema(a=WHOLE, b=WHOLE, c=TEXT) | {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
        schema(card=WHOLE, code=WHOLE) | {"dependentRequired": {"card": ["code"]}},
        {"oneOf": [CAT, DOG]},
        {"allOf": [schema(["a"], a=WHOLE), schema(["b"], a={"minimum": 500}, b=TEXT)]},
        schema(["mode", "n"], mode={"enum": ["few", "many"]}, n=WHOLE)
        | {"if": fixed(mode="few"), "then": schema(n={"maximum": 3})},
        schema(
            ["pair", "n"],
            pair={"items": [WHOLE, TEXT], "type": "array"},
            n=WHOLE | {"minimum": 0, "exclusiveMinimum": True, "maximum": 2},
        )
        | {"$schema": "http://json-schema.org/draft-04/schema#"},
        schema(**{f"field_{letter}{n}": WHOLE for letter in "abcdef" for n in range(10)}),
    ],
)
def test_calls_are_valid_under_the_source(imported, tasks, parameters):
    imported([tool("submit_form", parameters)])
    check_calls(tasks(count=60), {"submit_form": parameters})


names = st.sampled_from(["id", "name", "path", "date", "body", "from", "to", "limit", "is_on", "k"])
shapes = st.recursive(
    st.sampled_from([TEXT, WHOLE, SWITCH, {"type": "number"}, {"enum": ["a_b", "C d"]}, {}]),
    lambda inner: (
        inner.map(lambda items: {"type": "array", "items": items})
        | st.dictionaries(names, inner, max_size=3).map(lambda one: schema([*one][:1], **one))
    ),
    max_leaves=4,
)


@settings(max_examples=40)
@given(
    st.sampled_from(["get_file", "create_user", "update_user", "search_files", "login", "zap"]),
    st.dictionaries(names, shapes, max_size=4),
    st.integers(0, 3),
)
def test_any_tool_gives_valid_stated_calls(imported, tasks, name, properties, required):
    shutil.rmtree("asset", ignore_errors=True)
    parameters = schema([*properties][:required], **properties)
    imported([tool(name, parameters)])
    check_calls(tasks(count=15), {name: parameters})


def test_related_values_agree(imported, tasks):
    day = TEXT | {"format": "date"}
    properties = {
        "start_date": day,
        "end_date": day,
        "from": {"enum": [1, 2]},
        "to": {"enum": [1, 2]},
    }
    imported([tool("book_trip", schema(properties, **properties))])
    for values in (task.steps[0].arguments for task in tasks()):
        assert values["start_date"] < values["end_date"]
        assert values["from"] != values["to"]


def test_a_destination_suits_its_tool(imported, tasks):
    ends = schema(["destination"], destination=TEXT)
    imported([tool("book_flight", ends), tool("copy_file", ends)])
    for step in (task.steps[0] for task in tasks(count=40)):
        is_path = step.arguments["destination"].startswith("/")
        assert is_path == (step.primitive_operation == "copy_file")


def test_a_range_is_not_rounded_past_its_meaning(imported, saved):
    number = {"anyOf": [{"type": "number"}, {"type": "null"}], "default": None}
    imported([tool("get_weather", schema(longitude=number))])
    bounds = saved("operations")["get_weather"]["arguments"][0]["value_func"]["arguments"]
    assert (bounds["min_value"], bounds["max_value"]) == (-180, 180)


def test_an_update_changes_something_and_ends_on_one_stop(imported, tasks):
    imported([tool("update_note", schema(["id"], id=WHOLE, text=TEXT, size=WHOLE))])
    drawn = tasks()
    given = {tuple(task.steps[0].arguments)[1:] for task in drawn}
    assert given == {("text",), ("size",), ("text", "size")}
    assert all(re.search(r'(\d\.|\."|\?)$', task.instruction) for task in drawn)


def test_a_quoted_sentence_needs_no_second_stop(imported, tasks):
    imported([tool("send_card", schema(text=TEXT, size=WHOLE, red=WHOLE, green=WHOLE))])
    assert {task.instruction[-2:] for task in tasks() if '"' in task.instruction} == {'."', '"?'}


def test_reads_come_from_hints_and_then_verbs(imported, saved):
    hinted = [
        tool("get_lock", annotations={"readOnlyHint": False}),
        tool("fetch_job", annotations={"destructiveHint": True}),
        tool("ping", annotations={"readOnlyHint": True}),
    ]
    imported([*hinted, tool("list_tickets"), CLOSE])
    reads = [name for name, one in saved("operations").items() if one.get("read_only")]
    assert reads == ["ping", "list_tickets"]


def test_ids_that_plainly_link_are_declared(imported, saved):
    tools = [
        tool("create_ticket", schema(["id"], id=WHOLE)),
        CLOSE,
        tool("delete_ticket", schema(["ticketId"], ticketId=WHOLE)),
        tool("get_ticket", schema(["ticket_id"], ticket_id=TEXT)),
    ]
    imported(tools)
    roles = [
        {key: one[key] for key in ("creates", "uses", "deletes") if key in one}
        for operation in saved("operations").values()
        for one in operation["arguments"]
    ]
    assert roles == [{"creates": "ticket"}, {"uses": "ticket"}, {"deletes": "ticket"}, {}]


def test_guesses_are_listed(imported):
    said = imported([tool("frob", schema(zork=TEXT, email=TEXT, quux=WHOLE)), CLOSE])
    assert re.findall(r'frob +"(\w+)"', said) == ["zork", "quux"]
    assert "no verb" in said
    assert "close_ticket" not in said


def test_tools_that_cannot_be_kept_are_named(imported, saved):
    impossible = schema(["n"], n=WHOLE | {"minimum": 5, "maximum": 1})
    deep = functools.reduce(lambda inner, _: {"items": inner}, range(30), {})
    tools = [CLOSE, tool("close_ticket"), tool("x-ray"), tool("dig", schema(hole=deep))]
    tools += [tool("set_level", impossible)]
    left_out = imported(tools, status=3).partition("Left out:")[2]
    assert [line.split()[0] for line in left_out.strip().splitlines()] == [
        *("close_ticket", "x-ray", "dig", "set_level")
    ]
    assert list(saved("operations")) == ["close_ticket"]


def test_a_faulty_schema_is_named_even_with_a_default(imported):
    faulty = schema(["code"], code=TEXT | {"pattern": 5, "default": "a"})
    assert "wrong at $.pattern" in imported([CLOSE, tool("set_code", faulty)], status=3)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "no-tools"),
        ('{"name": "left-pad", "version": "1.0", "description": "A package."}', "no-tools"),
        ('[\n{"name": "a",}]', "tools.json:2:13: error [trailing-comma]"),
        ('[{"name": "a", "parameters": "none"}]', "wrong-shape"),
        ('[{"parameters": {}}]', "`name`"),
        ('{"swagger": "1.2"}', "only 2 and 3"),
    ],
)
def test_a_wrong_file_gets_its_cause(imported, text, fault):
    assert fault in imported(text, status=1)


def test_import_never_overwrites(imported, cli, saved):
    imported([CLOSE])
    Path("Demo.json").write_text(json.dumps([tool("logout")]))
    assert "already exists" in cli("import", "Demo.json", status=1).stderr
    assert list(saved("operations")) == ["close_ticket"]


def mcp_schemas(text):
    return {
        one["name"]: one["inputSchema"]
        for one in json.loads(text)["tools"]
        if "DEPRECATED" not in one["description"]
    }


def bfcl_schemas(text):
    rows = map(json.loads, text.replace('"dict"', '"object"').splitlines())
    return {one["name"]: one["parameters"] for one in rows}


def openapi_schemas(text):
    document, found = yaml.safe_load(text), {}
    for operation in (one for item in document["paths"].values() for one in item.values()):
        listed = operation.get("parameters", [])
        required = [one["name"] for one in listed if one.get("required")]
        parts = [schema(required, **{one["name"]: one["schema"] for one in listed})]
        for media in list(operation.get("requestBody", {}).get("content", {}).values())[:1]:
            body = media["schema"]
            parts.append(body if "$ref" in body else schema(["body"], body=body))
        found[operation["operationId"]] = {"allOf": parts, "components": document["components"]}
    return found


@pytest.mark.parametrize(
    ("file", "schemas_in"),
    [
        ("tools/mcp-server-filesystem.json", mcp_schemas),
        ("tools/petstore.openapi.yaml", openapi_schemas),
        ("bfcl/ticket_api.json", bfcl_schemas),
    ],
)
def test_public_files_need_no_editing(cli, tasks, shared_data, file, schemas_in):
    cli("import", shared_data / file, "--app-name", "demo")
    cli("compose", "demo")
    cli("validate", "--strict")
    check_calls(tasks(count=300), schemas_in((shared_data / file).read_text("utf-8")))
