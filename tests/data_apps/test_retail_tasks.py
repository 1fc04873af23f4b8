"""The labels of `retail`'s tasks, checked against the records without the app's expressions."""

import json
from collections import Counter

import pytest
from support.apps import REPO

from user_task_generation import generate, load_app

OPERATIONS = json.loads(
    (REPO / "asset/primitive_operation/retail_primitive_operation.json").read_text("utf-8")
)
WRITES = {name for name in OPERATIONS if name.startswith(("cancel", "modify", "return", "exch"))}


@pytest.fixture(scope="module")
def db(shared_data):
    return json.loads((shared_data / "tau2_retail/db.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def tasks(shared_data):
    return list(generate(load_app("retail"), count=400, data=shared_data / "tau2_retail/db.json"))


def writes_of(task):
    return [step for step in task.steps if step.primitive_operation in WRITES]


def replacements(db, tasks, *compositions):
    """Each task, with a line that it replaces, the new item, and all that product's items."""
    found = []
    for task in tasks:
        for step in writes_of(task) if task.composition in compositions else ():
            given = step.arguments
            lines = {line["item_id"]: line for line in db["orders"][given["order_id"]]["items"]}
            for old, new in zip(given["item_ids"], given["new_item_ids"], strict=True):
                items = db["products"][lines[old]["product_id"]]["variants"]
                found.append((task, lines[old], items[new], items.values()))
    assert {task.composition for task, *_ in found} == set(compositions)
    return found


def test_every_write_tool_is_used_and_most_ids_must_be_looked_up(tasks):
    changes = [task for task in tasks if task.kind == "change"]
    assert {step.primitive_operation for task in changes for step in writes_of(task)} == WRITES

    def hides_an_id(task):
        given = writes_of(task)[-1].arguments
        return any(given[name] not in task.instruction for name in given if name.endswith("_id"))

    assert sum(map(hides_an_id, changes)) >= 0.8 * len(changes)


def test_no_task_changes_another_customers_order(db, tasks):
    for task in tasks:
        user = db["users"][task.steps[1].arguments["user_id"]]
        orders = {change.key for change in task.changes if change.table == "orders"}
        assert orders <= set(user["orders"])


def test_the_same_but_one_option_names_it_and_keeps_the_others(db, tasks):
    kinds = "change_item_option", "change_two_items", "exchange_item_option", "exchange_two_items"
    for task, line, new, _ in replacements(db, tasks, *kinds):
        [(_, value)] = new["options"].items() - line["options"].items()
        assert value in task.instruction
        assert line["name"].lower() in task.instruction


def test_a_named_item_is_the_only_one_of_its_name_in_such_orders(db, tasks):
    kinds = "change_item_option", "exchange_item_option", "exchange_with_second_choice"
    for task, line, *_ in replacements(db, tasks, *kinds):
        order = db["orders"][writes_of(task)[0].arguments["order_id"]]
        theirs = map(db["orders"].get, db["users"][order["user_id"]]["orders"])
        alike = [one for one in theirs if one["status"] == order["status"]]
        assert Counter(item["name"] for one in alike for item in one["items"])[line["name"]] == 1


def test_the_cheapest_is_in_stock_and_has_no_tie(db, tasks):
    for task, line, new, items in replacements(db, tasks, "change_item_to_cheapest"):
        assert [one for one in items if one["available"] and one["price"] <= new["price"]] == [new]
        assert task.answer == round(line["price"] - new["price"], 2)


def test_a_total_refund_is_what_was_paid_for_the_cancelled_orders(tasks):
    cancelling = [task for task in tasks if task.composition == "cancel_all_pending_orders"]
    assert cancelling
    for task in cancelling:
        orders = [change.before for change in task.changes if change.table == "orders"]
        assert task.answer == round(sum(one["payment_history"][0]["amount"] for one in orders), 2)
