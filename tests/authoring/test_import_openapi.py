import json
import re
import socket

import pytest

SHOP = """\
openapi: 3.0.3
x-common: &paging {in: query, schema: {type: integer, minimum: 1, maximum: 3}}
paths:
  /v1/orders/{order-id}:
    parameters:
      - $ref: "#/components/parameters/OrderId"
      - {name: view, in: query, required: true, schema: {enum: [shared]}}
    get:
      parameters:
        - {name: view, in: query, required: true, schema: {enum: [own]}}
        - {<<: *paging, name: page}
        - {name: X-Region, in: header, required: true, schema: {enum: [NO, on, 12:30]}}
        - {name: Accept, in: header, schema: {type: string}}
        - {name: day, in: query, required: true, schema: {type: string, enum: [2026-04-09]}}
      responses: {200: {description: Fine}}
    PUT:
      operationId: updateOrder
      requestBody:
        content:
          application/xml: {schema: {type: string}}
          application/json: {schema: {$ref: "#/components/schemas/Order"}}
components:
  parameters:
    OrderId: {name: order-id, in: path, schema: {type: integer}}
  schemas:
    Stored:
      properties:
        created: {type: string, readOnly: true}
        404: {type: boolean}
    Order:
      allOf:
        - $ref: "#/components/schemas/Stored"
        - required: [created, note]
          properties:
            note: {type: string, nullable: true, example: Leave it at the door}
            order-id: {type: string}
            parent: {$ref: "#/components/schemas/Order"}
"""


def with_body(body, **schemas):
    operation = {"requestBody": {"content": {"application/json": {"schema": body}}}}
    paths = {"/pets": {"post": operation}}
    return {"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}}


def to(name):
    return {"$ref": f"#/components/schemas/{name}"}


@pytest.fixture
def shop(imported, saved):
    imported(SHOP, "shop.YML")
    return saved("operations")


def arguments(operation):
    return {one["name"]: one for one in operation["arguments"]}


def test_parameters_come_from_the_path_and_the_operation(shop):
    operation = shop["get_v1_orders_by_order_id"]
    assert operation["instructions"][0].startswith("Get order {{ self['order-id'] }} ")
    assert operation["read_only"] and "read_only" not in shop["updateOrder"]
    found = arguments(operation)
    assert list(found) == ["order-id", "view", "page", "X-Region", "day"]
    assert [name for name, one in found.items() if one.get("optional")] == ["page"]
    assert found["view"]["schema"] == {"enum": ["own"]}
    assert found["page"]["schema"] == {"type": "integer", "minimum": 1, "maximum": 3}


def test_yaml_words_and_dates_stay_text(shop):
    found = arguments(shop["get_v1_orders_by_order_id"])
    assert found["X-Region"]["schema"]["enum"] == ["NO", "on", "12:30"]
    assert found["day"]["schema"]["enum"] == ["2026-04-09"]


def test_a_body_gives_its_writable_properties(shop, tasks):
    found = arguments(shop["updateOrder"])
    assert list(found) == ["order-id", "view", "404", "note", "order-id_body", "parent"]
    assert found["note"]["schema"] == {
        "type": ["string", "null"],
        "examples": ["Leave it at the door"],
    }
    assert "optional" not in found["note"]
    parents = [task.steps[0].arguments.get("parent") for task in tasks()]
    assert any(one and "parent" in one for one in parents)
    assert all("note" in one and "created" not in one for one in filter(None, parents))


def test_any_other_body_is_one_argument(imported, tasks):
    imported(with_body({"type": "array", "items": {"enum": [4]}, "maxItems": 1}))
    [task] = tasks(count=1)
    assert (task.steps[0].primitive_operation, task.steps[0].arguments) == (
        "post_pets",
        {"body": [4]},
    )


@pytest.mark.parametrize(
    ("route", "operation", "sentence"),
    [
        ("post /orders/{id}/cancel", {}, "Cancel order 7."),
        ("post /orders/{id}/x", {"summary": "Refund an order"}, "Refund order 7."),
        ("put /o/{id}", {"operationId": "close_order_o__id__put"}, "Close order 7."),
        ("delete /orders/{id}", {"operationId": "OrdersController_remove"}, "Delete order 7."),
        ("post /v1/orders/{id}", {"operationId": "PostOrdersId"}, "Update order 7."),
        ("post /orders/{id}", {"operationId": "closeOrder", "summary": "Do it"}, "Close order 7."),
        ("query /orders/{id}", {}, "Get order 7."),
    ],
)
def test_a_frameworks_name_is_not_read_aloud(imported, tasks, route, operation, sentence):
    method, path = route.split()
    item = {method: operation, "parameters": [{"name": "id", "in": "path", "schema": {"const": 7}}]}
    imported({"openapi": "3.2.0", "paths": {path: item}})
    assert sentence in {task.instruction for task in tasks(count=40)}


def test_any_method_is_an_operation(imported, saved):
    imported({"openapi": "3.2.0", "paths": {"/cache": {"additionalOperations": {"PURGE": {}}}}})
    assert saved("operations")["purge_cache"]["instructions"][0] == "Purge the cache."


def test_a_reference_that_leads_nowhere_is_listed(imported, saved):
    with socket.create_server(("127.0.0.1", 0)) as server:
        remote = f"http://127.0.0.1:{server.getsockname()[1]}/pet.json"
        properties = {"a": {"$ref": remote}, "b": to("Gone"), "c": to("Loop")}
        said = imported(with_body({"properties": properties}, Loop=to("Loop")))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert f'"{remote}" is outside the file' in said
    assert 'schemas/Gone" leads to nothing' in said
    assert list(arguments(saved("operations")["post_pets"])) == ["a", "b", "c"]


def test_references_that_multiply_are_refused(imported, saved):
    levels = {
        f"L{n}": {"properties": dict.fromkeys("abcdefgh", to(f"L{n + 1}"))} for n in range(12)
    }
    document = with_body(to("L0"), **levels, L12={})
    heavy = document["paths"]["/pets"]
    many = document | {"paths": {f"/pets{n}": heavy for n in range(50)}}
    assert "over 200,000 parts" in imported(many, status=1)
    heavy["get"] = {}
    assert re.search("Left out:\n +post_pets .* over 5,000 parts", imported(document, status=3))
    assert list(saved("operations")) == ["get_pets"]


def test_references_that_nest_too_deep_are_refused(imported):
    levels = {f"L{n}": {"items": to(f"L{n + 1}")} for n in range(2000)}
    assert "over 24 levels" in imported(with_body(to("L0"), **levels), status=1)


ALIASES = "a0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(30)
)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (ALIASES, "over 2,000,000 values"),
        ("[" * 200, "over 64 levels"),
        ("a: &a [*a]", "no finished anchor"),
        ("openapi: 3.0.0\npaths:\n\t/a: {}", "api.yaml:3:1: error [invalid-yaml]"),
        ("paths:\n\t/a: {}", "not tabs"),
        ("a: \x00", "invalid-yaml"),
        ("? [a]\n: b", "quote it"),
        (json.dumps({"openapi": 3, "paths": {"/a": {"get": {"parameters": [{}, 5]}}}}), "GET /a"),
        (json.dumps({"openapi": 3, "paths": {"/a": {"$ref": "a.yaml"}}}), "bad-reference"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_yaml_gets_its_cause(imported, text, fault):
    assert fault in imported(text, "api.yaml", status=1)


def api(method, path, operation, **rest):
    return {"openapi": "3.0.3", "paths": {path: {method: operation}}, **rest}


def sent(**properties):
    return {
        "content": {
            "application/json": {"schema": {"properties": properties, "required": [*properties]}}
        }
    }


def test_a_name_in_the_path_and_the_body_is_two_values(imported, tasks):
    names = {"enum": ["ash", "elm"]}
    operation = {
        "operationId": "renameRack",
        "parameters": [{"name": "name", "in": "path", "schema": names}],
        "requestBody": sent(name=names),
    }
    assert '"name" is in two places' in imported(api("put", "/racks/{name}", operation))
    drawn = {task.instruction: task.steps[0].arguments for task in tasks()}
    assert drawn["Rename the rack ash to elm."] == {"name": "ash", "name_body": "elm"}
    assert all(one["name"] != one["name_body"] for one in drawn.values())


def test_any_part_of_an_operation_may_be_a_reference(imported, saved):
    parts = {
        "operation": {
            "operationId": "addPet",
            "parameters": {"$ref": "#/x/list"},
            "requestBody": {"$ref": "#/x/body"},
        },
        "list": [{"name": "a", "in": "query", "schema": {"type": "integer"}}],
        "body": {"content": {"application/json": {"$ref": "#/x/media"}}},
        "media": {"schema": {"properties": {"$ref": "#/x/properties"}}},
        "properties": {"b": {"type": "integer"}},
    }
    document = api("post", "/pets", {"$ref": "#/x/operation"}, x=parts)
    document["paths"]["/pets"]["get"] = {"$ref": "list.yaml"}
    assert re.search(r"Left out:\n +GET /pets .*list\.yaml", imported(document, status=3))
    assert list(arguments(saved("operations")["addPet"])) == ["a", "b"]


def test_swagger_2_gives_parameters_forms_and_bodies(imported, saved):
    number = {"name": "id", "in": "path", "type": "integer", "maximum": 9, "x-example": 4}
    form = [
        {"name": "photo", "in": "formData", "type": "file", "required": True},
        {"name": "tags", "in": "formData", "type": "array", "items": {"type": "string"}},
    ]
    body = {"name": "pet", "in": "body", "schema": {"$ref": "#/definitions/Pet"}}
    item = {"post": {"parameters": form}, "put": {"parameters": [body]}}
    imported(
        {
            "swagger": "2.0",
            "paths": {"/pets/{id}": item | {"parameters": [{"$ref": "#/parameters/Id"}]}},
            "parameters": {"Id": number},
            "definitions": {
                "Pet": {"properties": {"age": {"type": "integer", "x-nullable": True}}}
            },
        }
    )
    post, put = (
        {name: (one["schema"], "optional" in one) for name, one in arguments(operation).items()}
        for operation in saved("operations").values()
    )
    path = {"id": ({"type": "integer", "maximum": 9, "examples": [4]}, False)}
    assert put == path | {"age": ({"type": ["integer", "null"]}, True)}
    assert post == path | {
        "photo": ({"type": "string", "format": "binary"}, False),
        "tags": ({"type": "array", "items": {"type": "string"}}, True),
    }


KIND = {"properties": {"kind": {"type": "string"}}, "discriminator": {"propertyName": "kind"}}
EITHER = {"oneOf": [to("Cat"), to("Dog")]}


@pytest.mark.parametrize(
    ("pet", "parents", "kinds"),
    [
        (KIND, [to("Pet")], ("Cat", "Dog")),
        (KIND | EITHER, [to("Pet")], ("Cat", "Dog")),
        (
            EITHER
            | {
                "discriminator": {
                    "propertyName": "kind",
                    "mapping": {"c": "Cat", "d": to("Dog")["$ref"]},
                }
            },
            [],
            "cd",
        ),
    ],
)
def test_a_discriminator_names_the_schema_that_is_drawn(imported, tasks, pet, parents, kinds):
    cat, dog = (
        {"allOf": [*parents, {"properties": {name: {"type": "integer"}}, "required": [name]}]}
        for name in ("lives", "tricks")
    )
    body = {"properties": {"animal": to("Pet")}, "required": ["animal"]}
    imported(with_body(body, Pet=pet, Cat=cat, Dog=dog))
    drawn = [task.steps[0].arguments["animal"] for task in tasks(count=30)]
    assert {(one.pop("kind"), *one) for one in drawn} == {(kinds[0], "lives"), (kinds[1], "tricks")}


def test_a_parameters_own_examples_are_drawn(imported, tasks):
    text = {"in": "query", "required": True, "schema": {"type": "string"}}
    parameters = [
        text | {"name": "zork", "example": "grue"},
        text | {"name": "quux", "examples": {"usual": {"value": "xyzzy"}}},
    ]
    imported(api("get", "/caves", {"parameters": parameters}))
    assert tasks(count=1)[0].steps[0].arguments == {"zork": "grue", "quux": "xyzzy"}


def test_the_method_and_the_name_together_say_what_reads(imported, saved):
    item = {
        "post": {"operationId": "searchPets"},
        "get": {"operationId": "deletePets"},
        "put": {"operationId": "checkPets"},
        "head": {"deprecated": True},
    }
    imported({"openapi": "3.0.3", "paths": {"/pets": item}})
    reads = {name: "read_only" in one for name, one in saved("operations").items()}
    assert reads == {"searchPets": True, "deletePets": False, "checkPets": False}
