"""What `import` takes from names and descriptions: effects, targets, forms and comparisons."""

import re

import pytest
from support.definitions import TEXT, WHOLE, described, fixed, schema, tool

READS = {
    "get_order": "Order details, with the status and refund history.",
    "check_seat_availability": "Say whether a seat is free.",
    "check_balance": "Check the balance of an account.",
    "search_in_files": "Performs a search. Set the depth to go further. It won't delete a file.",
    "get_terms_and_conditions": "",
    "verify_signature": "Checks whether a signature is genuine.",
    "convert_units": "Convert a length.",
    "think": "Use it to think. It will not obtain new information or change the database.",
    "scratchpad": "Has no side effects.",
    "add": "Adds two numbers. This is a pure function.",
    "multiply": "",
    "ping": "Checks that the server is up.",
    "weather": "Returns the weather.",
    "math.factorial": "Calculates the factorial.",
    "run_report": "Read-only. Totals by month.",
    "book_search": "Search the catalogue.",
    "mcp__post_office__list_boxes": "",
    "mcp__notion__API-post-database-query": "",
    "order-desk/get_stock": "",
}
WRITES = {
    "return_items": "Return some items of an order.",
    "return_book": "",
    "check_in_guest": "Check in a guest.",
    "checkOutBook": "",
    "check_bag": "Tag a bag for the hold.",
    "find_and_replace": "",
    "get_or_create_user": "",
    "fetch_and_ack": "",
    "read_mail_and_archive": "",
    "get_next_job": "Gives the next job and marks it as taken.",
    "view_message": "Shows a message. This also deletes the notice.",
    "list_item": "Advertise an item for sale.",
    "verify_email": "Verify an address with its code.",
    "convert_lead": "Convert a lead.",
    "search_console_delete_site": "Deletes a site.",
    "search.reindex": "",
    "mcp__search__close_case": "",
    "API-post-page": "",
    "handback": "Returns a key to the desk.",
    "rename_user": "It does not change the email. With dry_run, it changes nothing.",
    "lock_file": "Make a file read-only. It changes nothing else.",
    "frobnicate": "",
    "query": "Runs any statement, such as SELECT or DELETE.",
}


def test_only_what_plainly_reads_is_a_read(imported, saved):
    tools = [tool(name, description=text) for name, text in (READS | WRITES).items()]
    for one in tools:
        one["parameters"] = fixed(lead_id=1) if one["name"] == "convert_lead" else schema()
    said = imported(tools)
    assert {name for name, one in saved("operations").items() if one.get("read_only")} == {*READS}
    for name in ("get_or_create_user", "verify_email", "frobnicate"):
        assert re.search(f"{name} +taken for a write", said)
    assert re.search("think +taken for a read", said)


def test_annotations_without_the_hint_mean_a_write(imported, saved):
    said = imported([tool("get_page", annotations={"title": "Page"})])
    assert "read_only" not in saved("operations")["get_page"]
    assert "no readOnlyHint" in said


def first_sentences(saved):
    return [one["instructions"][0] for one in saved("operations").values()]


def test_a_prefix_of_every_name_is_not_the_verb(imported, saved):
    imported([tool("query_desk_close_case"), tool("query_desk_get_photo")])
    assert first_sentences(saved) == ["Close the case.", "Get the photo."]
    assert [one.get("read_only") for one in saved("operations").values()] == [None, True]


@pytest.mark.parametrize(
    "names",
    [
        ("invoices_delete_draft", "letters_delete_draft", "delete_draft"),
        ("mcp__jira__get_draft", "mcp__github__get_draft"),
        ("delete_draft", "remove_draft", "erase_draft"),
        ("getDraft", "get_draft", "fetch_draft", "get_draft_by_id"),
        ("v1.drafts.get", "v2.drafts.get"),
    ],
)
def test_no_two_tools_get_the_same_words(imported, tasks, names):
    imported([tool(name, fixed(draft_id=3)) for name in names])
    meant = {(task.instruction, task.steps[0].primitive_operation) for task in tasks()}
    assert len(meant) == len(dict(meant)) == 4 * len(names)


def one_of(value, description=""):
    return {"const": value, "description": description}


@pytest.mark.parametrize(
    ("name", "properties", "sentence"),
    [
        (
            "update_stock",
            {"sku": one_of("T-1", "The product to change."), "count": one_of(8)},
            "Update the stock for SKU T-1 to set the count to 8.",
        ),
        (
            "update_contact",
            {"email": one_of("a@b.c"), "new_email": one_of("d@e.f")},
            "Update the contact for email a@b.c to set the email to d@e.f.",
        ),
        (
            "update_issue",
            {"repo": one_of("web"), "issue_number": one_of(4), "state": one_of("open")},
            "Update issue 4 for repo web to set the state to open.",
        ),
        (
            "update_price",
            {"isbn": one_of("0-19"), "price": one_of(5)},
            "Update the price with isbn 0-19 and price 5.",
        ),
        (
            "edit_task",
            {"task_id": one_of(1), "owner_id": one_of(2, "The new owner.")},
            "Edit task 1 to set the owner ID to 2.",
        ),
        (
            "modify_order",
            {"order_id": one_of(1), "item_ids": one_of([2]), "new_item_ids": one_of([3])},
            "Modify order 1 for item IDs 2 to set the item IDs to 3.",
        ),
        (
            "set_price",
            {"sku": one_of("T-1"), "price": one_of(5)},
            "Set the price to 5 with SKU T-1.",
        ),
        (
            "update_page",
            {"data": fixed(slug="home", rank=2)},
            "Update the page with slug home and rank 2.",
        ),
        ("create_tags", {"tags": one_of(["red", "blue"])}, "Create the tags red and blue."),
        ("add_comment", {"comment": one_of("Well done")}, 'Add the comment "Well done".'),
        ("check_in_dog", {"dog_id": one_of(5)}, "Check in dog 5."),
    ],
)
def test_what_picks_a_record_is_not_a_new_value(imported, tasks, name, properties, sentence):
    imported([tool(name, schema(properties, **properties))])
    assert sentence in {task.instruction for task in tasks(count=40)}


FORMS = {
    "receipt_id": ("The receipt, such as #R0000000. The # is part of it.", r"#R\d{7}"),
    "payment_id": ("Such as 'gift_0000' or 'card_0000'.", r"(gift|card)_\d{4}"),
    "booking": ("In the format BK-XXXXX.", r"BK-\d{5}"),
    "service": ("Either express or economy.", "express|economy"),
    "reason": ("Should be either 'not needed' or 'by mistake'.", "not needed|by mistake"),
    "cup": ("Size: small, medium or large.", "small|medium|large"),
    "mode": ("One of: fast (the default), exact.", "fast|exact"),
    "seat": ("Where to sit (aisle|window)", "aisle|window"),
    "ready_by": ("In the format YYYY-MM-DD.", r"\d{4}-\d\d-\d\d"),
    "start_date": ("As DD/MM/YYYY.", r"[0-2]\d/(0\d|1[0-2])/20\d\d"),
    "slot": ("The time, HH:MM.", r"[01]\d:[0-5]\d"),
    "stamp": ("For example 2024-05-01 09:30.", r"\d{4}-\d\d-\d\d \d\d:\d\d"),
    "state": ("The state, such as 'CA'.", "[A-Z]{2}"),
    "location": ("The city and state, e.g. San Francisco, CA", ".+, [A-Z]{2}"),
    "city": ("It must be large or famous enough to have an airport.", "[A-Z].+"),
}


def test_values_have_the_form_that_is_described(imported, tasks, saved):
    properties = {name: described(text) for name, (text, _) in FORMS.items()}
    inner = schema(properties, **properties)
    ids = described("Each such as '1008292230'.", {"type": "array", "items": TEXT})
    level = described("One of 10, 20 or 50.", WHOLE)
    others = schema(["item_ids", "level", "data"], item_ids=ids, level=level, data=inner)
    imported([tool("submit_form", inner), tool("send_parcel", others)])
    for step in (task.steps[0] for task in tasks(count=40)):
        values = step.arguments.get("data", step.arguments)
        assert [n for n, (_, form) in FORMS.items() if not re.fullmatch(form, values[n])] == []
        assert all(re.fullmatch(r"\d{10}", one) for one in step.arguments.get("item_ids", ()))
        assert step.arguments.get("level", 10) in (10, 20, 50)
    assert all(one["schema"] == TEXT for one in saved("operations")["submit_form"]["arguments"])


def test_a_schema_beats_its_description(imported, tasks):
    code = described("Such as ABC-12345.", TEXT | {"maxLength": 3})
    imported([tool("send_code", schema(["code"], code=code))])
    assert all(len(task.steps[0].arguments["code"]) <= 3 for task in tasks(count=10))


@pytest.mark.parametrize(
    ("name", "form", "is_exact"),
    [
        ("visit_date", TEXT, True),
        ("start_time", TEXT, True),
        ("created_at", {"anyOf": [TEXT, {"type": "null"}]}, True),
        ("visit_date", TEXT | {"format": "date"}, False),
        ("visit_date", described("As YYYY-MM-DD."), False),
    ],
)
def test_a_date_is_said_in_words_only_if_its_form_is_stated(imported, tasks, name, form, is_exact):
    imported([tool("book_visit", schema([name], **{name: form}))])
    printed = {task.steps[0].arguments[name] in task.instruction for task in tasks(count=10)}
    assert printed == {is_exact}


LIST = {"type": "array", "items": TEXT}
NULLABLE = {"type": ["string", "null"]}


def test_how_to_compare_is_declared(imported, saved):
    properties = {
        "a": described("They may come in any order.", LIST),
        "b": LIST | {"uniqueItems": True},
        "c": described("The stops, in the order of the visits.", LIST | {"uniqueItems": True}),
        "d": LIST,
        "e": schema(
            tags=described("Order is not important.", LIST), due=described("Null unsets it.")
        ),
        "f": described("Pass null to remove it, or omit it to keep it.", NULLABLE),
        "g": described("If null, it is left unchanged.", NULLABLE),
        "h": NULLABLE,
        "i": described("The parent. Use null for the top level.", NULLABLE),
    }
    imported([tool("update_plan", schema(**properties))])
    declared = {
        (one["name"], key): one[key]
        for one in saved("operations")["update_plan"]["arguments"]
        for key in one.keys() & {"unordered", "null_clears"}
    }
    assert declared == {
        ("a", "unordered"): True,
        ("b", "unordered"): True,
        ("e", "unordered"): ["tags"],
        ("e", "null_clears"): ["due"],
        ("f", "null_clears"): True,
        ("i", "null_clears"): True,
    }


def test_what_is_deprecated_is_in_no_task(imported, tasks):
    said = imported(
        [
            tool("get_a", description="Gives A. DEPRECATED: Use get_c instead."),
            tool("get_b", deprecated=True),
            tool(
                "get_c",
                schema(old=WHOLE | {"deprecated": True}),
                description="Lists deprecated packages.",
            ),
        ]
    )
    assert {(t.steps[0].primitive_operation, *t.steps[0].arguments) for t in tasks()} == {
        ("get_c",)
    }
    assert said.count("it is deprecated") == 2


def test_a_providers_limits_are_named(imported, cli):
    tools = [tool(f"get_item{n}") for n in range(128)]
    said = imported([*tools, tool("list_all", fixed(**{"$top": 1, "filter[name]": 2, "a.b": 3}))])
    for text in (said, cli("validate").stderr):
        assert "129 tools, and OpenAI takes 128" in text
        assert 'Anthropic refuses "$top", "filter[name]":' in text
