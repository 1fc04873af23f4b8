"""`import --with-data` on the shapes that frameworks give their files."""

import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support.imported_apps import (
    TEXT,
    WHOLE,
    ImportedApp,
    many,
    record,
    request,
    steps_of,
    write_api,
)

MONEY = TEXT | {"format": "decimal", "pattern": r"^-?\d{0,8}(?:\.\d{0,2})?$"}
NAMED = record(id=WHOLE, name=TEXT)


@pytest.fixture(scope="module")
def shop(cli, tmp_path_factory):
    """Each way to refer to a record, fields that no reply has, and an order's lines."""
    supplier = record(id=WHOLE, name=TEXT, products=many(NAMED), product_count=WHOLE)
    secrets = {"password": TEXT, "password_confirmation": TEXT}
    new_supplier = record("name password password_confirmation", name=TEXT, **secrets)
    fields = {"name": TEXT, "price": MONEY, "category": NAMED, "tag_ids": many(WHOLE)}
    product = record(id=WHOLE, supplier=NAMED, supplier_name=TEXT, price_display=TEXT, **fields)
    new_product = record("name category tag_ids", supplier_id=WHOLE, **fields)
    lines = many(record("product_id quantity", product_id=WHOLE, quantity=WHOLE, note=TEXT))
    paths = {
        "/categories": {"get": request("listCategories", reply=many(NAMED))},
        "/tags": {"get": request("listTags", reply=many(NAMED))},
        "/suppliers": {
            "get": request("listSuppliers", reply=many(supplier)),
            "post": request("addSupplier", new_supplier, supplier),
        },
        "/suppliers/{id}": {
            "get": request("getSupplier", reply=supplier),
            "put": request("putSupplier", new_supplier),
        },
        "/products": {
            "get": request("listProducts", reply=many(product)),
            "post": request("addProduct", new_product, product),
        },
        "/products/{id}": {"put": request("putProduct", new_product, product)},
        "/orders": {"post": request("addOrder", record("items", items=lines))},
        "/orders/{id}": {"get": request("getOrder", reply=record(id=WHOLE, items=lines))},
    }
    folder = tmp_path_factory.mktemp("shop")
    return ImportedApp(cli, write_api(folder, paths), folder, 120)


def test_copies_names_and_counts_in_replies_follow_the_references(shop):
    categories, tags = shop.replies(("listCategories", {}), ("listTags", {}))
    mug = {"name": "Mug", "category": {"id": categories[3]["id"]}, "tag_ids": [tags[0]["id"]]}
    _, made, supplier = shop.replies(
        ("addSupplier", {"name": "Acme", "password": "a", "password_confirmation": "a"}),
        ("addProduct", mug | {"supplier_id": 100001}),
        ("getSupplier", {"id": 100001}),
    )
    assert made["category"] == categories[3]
    assert (made["supplier"], made["supplier_name"]) == ({"id": 100001, "name": "Acme"}, "Acme")
    assert "price_display" not in made
    products = [{"id": made["id"], "name": "Mug"}]
    assert supplier == {"id": 100001, "name": "Acme", "products": products, "product_count": 1}


def test_a_copy_or_a_listed_id_of_no_record_is_refused(shop):
    good = steps_of(shop.of("add_product", "change")[0])[-1][1]
    assert shop.replies(
        ("addProduct", good | {"category": {"id": 7}}),
        ("addProduct", good | {"category": {"name": "Books"}}),
        ("addProduct", good | {"tag_ids": [*good["tag_ids"], 7]}),
    ) == ["There is no such category.", "There is no such category.", "There is no such tag."]


def test_adding_a_tag_has_to_keep_the_others_in_any_order(shop):
    task = shop.of("change_product_tag_ids", "change")[0]
    name, arguments = steps_of(task)[-1]
    assert shop.passes(task, (name, arguments | {"tag_ids": arguments["tag_ids"][::-1]}))
    assert not shop.passes(task, (name, arguments | {"tag_ids": arguments["tag_ids"][-1:]}))


def test_no_goal_needs_a_value_that_no_reply_shows(shop):
    assert "password" not in str(shop.replies(("listSuppliers", {})))
    assert not shop.of("change_supplier_name", "change")
    arguments = steps_of(shop.of("add_supplier", "change")[0])[-1][1]
    assert arguments["password"] == arguments["password_confirmation"]
    assert [shop.untold(task) for task in shop.tasks] == [[]] * 120


def test_a_password_that_is_confirmed_wrongly_is_refused(shop):
    supplier = {"name": "Acme", "password": "a", "password_confirmation": "b"}
    assert shop.replies(("addSupplier", supplier)) == ["The passwords differ."]


def test_records_are_grouped_by_an_object_that_has_a_name(cli, tmp_path):
    pet = record(id=WHOLE, name=TEXT, status=TEXT | {"enum": ["new", "sold"]}, category=NAMED)
    paths = {"/pets": {"get": request("list", reply=many(pet)), "post": request("add", pet)}}
    app = ImportedApp(cli, write_api(tmp_path, paths), tmp_path, 60)
    task = app.of("list_pets_by_status_and_category", "question")[0]
    wanted = tuple(task["instruction"].split('"')[1::2])
    [pets] = app.replies(("list", {}))
    matching = [one for one in pets if (one["status"], one["category"]["name"]) == wanted]
    assert task["answer"] == [one["name"] for one in matching]


def test_an_order_is_asked_for_with_a_line_that_names_its_product(shop):
    task = shop.of("add_order", "change")[0]
    [line] = task["changes"][0]["after"]["items"]
    names = {one["id"]: one["name"] for one in shop.replies(("listProducts", {}))[0]}
    assert line.keys() == {"product_id", "quantity"}
    assert f'one item (the product "{names[line["product_id"]]}"' in task["instruction"]
    assert f"the quantity {line['quantity']})" in task["instruction"]


def test_a_decimal_in_text_is_an_amount(shop):
    prices = [one["price"] for one in shop.replies(("listProducts", {}))[0]]
    assert all(re.fullmatch(r"[1-9]\d{0,2}\.\d\d", one) for one in prices)


def test_a_question_follows_a_reference_to_its_name(cli, tmp_path):
    book = record(id=WHOLE, title=TEXT, author_id=WHOLE)
    paths = {
        "/authors": {"get": request("listAuthors", reply=many(NAMED))},
        "/authors/{id}": {"get": request("getAuthor", reply=NAMED)},
        "/books": {"get": request("listBooks", reply=many(book)), "post": request("add", book)},
    }
    app = ImportedApp(cli, write_api(tmp_path, paths), tmp_path, 20)
    task = app.of("ask_book_author_id", "question")[0]
    books, authors = app.replies(("listBooks", {}), ("listAuthors", {}))
    [key] = {one["author_id"] for one in books if f'"{one["title"]}"' in task["instruction"]}
    assert [task["answer"]] == [one["name"] for one in authors if one["id"] == key]


@pytest.mark.parametrize(
    ("needed", "lists_all"),
    [("cinemaId", False), ("email", False), ("api_key", True), ("limit", True)],
)
def test_a_list_that_needs_an_unknown_filter_answers_no_question(cli, tmp_path, needed, lists_all):
    show = record(id=WHOLE, title=TEXT, price=WHOLE)
    listing = request("list", reply=many(show), **{needed: TEXT})
    listing["parameters"][0]["required"] = True
    paths = {"/shows": {"get": listing, "post": request("add", show)}}
    app = ImportedApp(cli, write_api(tmp_path, paths), tmp_path, 20)
    assert any(task["kind"] == "question" for task in app.tasks) == lists_all


def test_two_ways_to_the_same_table_agree(cli, tmp_path):
    ticket, booking = (
        record(id=WHOLE, event_id=WHOLE),
        record(id=WHOLE, event_id=WHOLE, ticket_id=WHOLE),
    )
    paths = {
        "/events": {"get": request("listEvents", reply=many(NAMED))},
        "/tickets": {"get": request("listTickets", reply=many(ticket))},
        "/bookings": {"get": request("list", reply=many(booking)), "post": request("add", booking)},
    }
    app = ImportedApp(cli, write_api(tmp_path, paths), tmp_path, 1)
    tickets, bookings = app.replies(("listTickets", {}), ("list", {}))
    events = {one["id"]: one["event_id"] for one in tickets}
    assert [one["event_id"] for one in bookings] == [events[one["ticket_id"]] for one in bookings]


def test_an_id_is_called_one_where_the_record_has_another_number(cli, tmp_path):
    room = record(id=WHOLE, room_number=WHOLE, date=WHOLE, price=WHOLE)
    paths = {"/rooms/{id}": {"get": request("get", reply=room), "patch": request("change", room)}}
    app = ImportedApp(cli, write_api(tmp_path, paths), tmp_path, 20)
    for task in app.tasks:
        assert f"the room with the ID {steps_of(task)[0][1]['id']}" in task["instruction"]
        assert " date " not in task["instruction"]


def test_most_ids_exist_in_a_table_that_has_few_names(cli, tmp_path):
    tag = record(id=WHOLE, name=TEXT | {"maxLength": 6})
    paths = {"/pets/{id}": {"get": request("get", reply=tag), "delete": request("remove")}}
    data = ImportedApp(cli, write_api(tmp_path, paths), tmp_path, 1).data
    count = data["tables"]["pets"]["count"]
    assert count == len(data["constants"]["pets_id_options"]) * 4 // 5 < 48


def test_verbs_in_paths_and_replies_with_no_schema(cli, tmp_path):
    status = TEXT | {"enum": ["draft", "live"]}
    menu = record(name=TEXT, status=status)
    paths = {
        "/menus/all": {"get": request("list", reply=record(data={}, success=TEXT))},
        "/menus/getByStatus": {"get": request("search", reply=many(menu), status=status)},
        "/menus/addMenu": {"post": request("add", record(menu=menu))},
        "/menus/{id}/status": {"put": request("setMenuStatus", record(status=status))},
        "/menus/delete/{id}": {"post": request("remove")},
    }
    app = ImportedApp(cli, write_api(tmp_path, paths), tmp_path, 1)
    before, _, _, during, _, after = app.replies(
        ("list", {}),
        ("add", {"menu": {"name": "Lunch"}}),
        ("setMenuStatus", {"id": 100001, "status": "live"}),
        ("list", {}),
        ("remove", {"id": 100001}),
        ("list", {}),
    )
    assert list(app.data["tables"]) == ["menus"]
    assert during == [*before, {"id": 100001, "name": "Lunch", "status": "live"}]
    assert after == before
    live = [one for one in before if one["status"] == "live"]
    assert app.replies(("search", {"status": "live"})) == [live]


def test_json_api_attributes_with_a_reply_known_only_by_its_example(cli, tmp_path):
    example = {"data": [{"id": "1", "type": "book", "attributes": {"title": "A", "year": 1999}}]}
    reply = {"200": {"content": {"application/vnd.api+json": {"example": example}}}}
    data = record("type", type=TEXT | {"enum": ["books"]}, attributes=record(title=TEXT))
    paths = {
        "/books": {
            "get": request("list") | {"responses": reply},
            "post": request("add", record("data", data=data)),
        }
    }
    app = ImportedApp(cli, write_api(tmp_path, paths), tmp_path, 10)
    task = app.of("add_book", "change")[0]
    title = task["instruction"].split('"')[1]
    adding = ("add", {"data": {"type": "books", "attributes": {"title": title}}})
    assert steps_of(task) == [adding]
    added = app.replies(adding, ("list", {}))[1]["data"][-1]
    assert added.keys() == {"id", "type", "attributes"}
    assert added["attributes"] == {"title": title, "year": None}


def test_a_mistake_that_leaves_no_collection_is_named(cli, tmp_path):
    cafe = record("name", id=WHOLE, name=TEXT | {"maxLength": "80"})
    paths = {"/cafes": {"get": request("list", reply=many(cafe)), "post": request("add", cafe)}}
    said = cli("import", write_api(tmp_path, paths), "--with-data", status=1).stderr
    assert "maxLength" in said.partition("add:")[2]


@pytest.mark.parametrize(
    "wrong",
    [
        {"maxLength": "80"},
        {"enum": 3},
        {"anyOf": 3},
        {"properties": [1]},
        {"type": "array", "items": 3},
    ],
)
def test_a_mistake_in_a_reply_costs_only_that_field(cli, tmp_path, wrong):
    cafe = record(id=WHOLE, name=TEXT, code=TEXT | wrong)
    adding = request("add", record(name=TEXT))
    paths = {"/cafes": {"get": request("list", reply=many(cafe)), "post": adding}}
    app = ImportedApp(cli, write_api(tmp_path, paths), tmp_path, 1)
    assert app.replies(("add", {"name": "Blue"}))[0]["name"] == "Blue"


FIELDS = {
    "name": TEXT,
    "notes": {"type": ["string", "null"]},
    "status": TEXT | {"enum": ["new", "open", "shut"]},
    "price": MONEY,
    "size": WHOLE | {"minimum": 1, "default": 3},
    "isActive": {"type": "boolean"},
    "due": TEXT | {"format": "date-time"},
    "labels": many(TEXT),
    "load": {"type": "number", "example": 7.5},
    "mark": TEXT | {"maxLength": 4},
    "pin": TEXT | {"writeOnly": True},
}
QUERIES = [{}, {"page": WHOLE}, {"skip": WHOLE, "limit": WHOLE}, {"cursor": TEXT, "q": TEXT}]


@st.composite
def rest_apis(draw):
    """A collection that can be written, which refers to or is nested in one that can be read."""
    parent, child = draw(st.permutations(["team", "gadget", "user", "record", "item"]))[:2]
    key = draw(st.sampled_from([WHOLE, TEXT, TEXT | {"format": "uuid"}]))
    named = record(id=key, name=TEXT)
    links = [{}, {f"{parent}_id": key}, {parent: named}, {f"{parent}Ids": many(key)}]
    link = draw(st.sampled_from([*links, {f"{parent}s": many(named)}]))
    names = draw(st.lists(st.sampled_from([*FIELDS]), min_size=1, max_size=3, unique=True))
    fields = {name: FIELDS[name] for name in names} | link
    body = record(" ".join(name for name in fields if draw(st.booleans())), **fields)
    body, one = draw(st.sampled_from([body, record(**{child: body})])), record(id=key, **fields)
    page = draw(st.sampled_from([many(one), record(results=many(one), count=WHOLE)]))
    path = f"/{child}s" if link else f"/{parent}s/{{{parent}_id}}/{child}s"
    change = draw(st.sampled_from(["put", "patch"]))
    return key, {
        f"/{parent}s": {"get": request("listParents", reply=many(named))},
        path: {
            "get": request("list", reply=page, **draw(st.sampled_from(QUERIES))),
            "post": request("add", body, one),
        },
        f"{path}/{{id}}": {change: request("change", body, one), "delete": request("remove")},
    }


@settings(max_examples=6, phases=[Phase.generate])
@given(rest_apis())
def test_any_small_api_gives_tasks_that_the_oracle_passes_and_doing_nothing_fails(cli, api):
    with tempfile.TemporaryDirectory() as folder:
        app = ImportedApp(cli, write_api(Path(folder), api[1], api[0]), Path(folder), 15)
        app.run("validate", "--strict")
        assert any(task["composition"].startswith("add_") for task in app.tasks)
        for task in app.tasks:
            assert app.oracle_passes(task)
            assert not app.passes(task)
            assert not app.untold(task)
