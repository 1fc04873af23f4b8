import copy
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.data_apps import read_lines

from user_task_generation import load_app
from user_task_generation._runtime.data.app import DataApp

ADDRESS = dict.fromkeys(["address1", "address2", "city", "state", "country", "zip"], "1")


@pytest.fixture(scope="module")
def app():
    return DataApp(load_app("retail")._catalog)


@pytest.fixture(scope="module")
def start(app):
    return app.draw(seed=1)


def to_the_cent(value):
    if isinstance(value, dict):
        return {key: to_the_cent(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [to_the_cent(item) for item in value]
    return round(value, 2) if isinstance(value, float) else value


def outcome(line):
    replies = [[reply["status"], reply.get("result")] for reply in line["replies"]]
    changes = {f"{one['table']} {one['key']}": one["after"] for one in line["changes"]}
    return to_the_cent([replies, changes])


def test_replay_agrees_with_tau2_bench(cli, shared_data):
    folder = shared_data / "tau2_retail"
    cli("replay", "retail", folder / "expected.jsonl", "--data", folder / "db.json", "--out", "o")
    expected = read_lines(folder / "expected.jsonl")
    for ours, theirs in zip(read_lines("o"), expected, strict=True):
        assert outcome(ours) == outcome(theirs), theirs["task_id"]


def test_start_state_hangs_together(start):
    tables = start.to_json()
    users = {user["user_id"]: user for user in tables["users"]}
    items = {key: one for product in tables["products"] for key, one in product["variants"].items()}
    assert len(items) == sum(len(product["variants"]) for product in tables["products"])
    for order in tables["orders"]:
        user, payment = users[order["user_id"]], order["payment_history"][0]
        assert order["order_id"] in user["orders"]
        assert user["email"].startswith(user["name"]["first_name"].lower())
        assert payment["payment_method_id"] in user["payment_methods"]
        prices = [items[item["item_id"]]["price"] for item in order["items"]]
        assert payment["amount"] == round(sum(prices), 2)
    statuses = {order["status"] for order in tables["orders"]}
    assert statuses == {"pending", "processed", "delivered", "cancelled"}


def test_start_state_depends_only_on_its_seed_and_index(app, start):
    assert pickle.loads(pickle.dumps(start)).to_json() == app.draw(seed=1).to_json()
    assert app.draw(seed=1, index=1).to_json() != start.to_json()


@pytest.fixture
def shop(app):
    """One order of items A and B, paid by a gift card."""
    prices = {"A": 10, "B": 20, "C": 45.5}
    variants = {
        key: {"item_id": key, "options": {"size": key}, "available": True, "price": price}
        for key, price in prices.items()
    }
    methods = {"gift": {"source": "gift_card", "balance": 100}, "card": {"source": "credit_card"}}
    order = {
        "order_id": "#1",
        "user_id": "u",
        "status": "pending",
        "items": [{"name": "Hat", "product_id": "p", **variants[key]} for key in "AB"],
        "payment_history": [
            {"transaction_type": "payment", "amount": 30, "payment_method_id": "gift"}
        ],
    }
    tables = {
        "products": [{"product_id": "p", "variants": variants}],
        "users": [{"user_id": "u", "payment_methods": methods}],
        "orders": [order],
    }
    return app.open(app.from_json(tables))


def test_each_modified_line_gets_its_own_item_once(shop):
    swap = {"item_ids": ["A", "B"], "new_item_ids": ["B", "C"], "payment_method_id": "gift"}
    order = shop.call("modify_pending_order_items", {"order_id": "#1", **swap}).result
    lines = [(one["item_id"], one["price"], one["options"]["size"]) for one in order["items"]]
    assert lines == [("B", 20, "B"), ("C", 45.5, "C")]
    assert shop.tables["users"]["u"]["payment_methods"]["gift"]["balance"] == 64.5


def test_cancelling_refunds_only_what_is_still_paid(shop):
    shop.call("modify_pending_order_payment", {"order_id": "#1", "payment_method_id": "card"})
    order = shop.call("cancel_pending_order", {"order_id": "#1", "reason": "no longer needed"})
    assert order.result["payment_history"][3:] == [
        {"transaction_type": "refund", "amount": 30, "payment_method_id": "card"}
    ]
    assert shop.tables["users"]["u"]["payment_methods"]["gift"]["balance"] == 130


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("2 + 2", "4.0"),
        (" (19.99 + .5) * -2", "-40.98"),
        ("10 / 3", "3.33"),
        *((text, None) for text in ["1/0", "9**9**9", "len('a')", "", "2 (3)", "(" * 900]),
    ],
    ids=lambda text: str(text)[:20],
)
def test_calculate(shop, expression, result):
    done = shop.call("calculate", {"expression": expression})
    assert (done.result, done.error is None, done.author_error) == (result, bool(result), None)


def draw_call(draw, start):
    """A call about one of a few orders, which is valid about as often as not."""
    order = draw(st.sampled_from(start.tables["orders"].records[:8]))
    user = start.tables["users"].by_key[order["user_id"]]
    lines = draw(st.lists(st.sampled_from(order["items"]), min_size=1, max_size=2))
    products = [start.tables["products"].by_key[line["product_id"]] for line in lines]
    arguments = {
        **ADDRESS,
        "order_id": order["order_id"],
        "user_id": user["user_id"],
        "reason": "no longer needed",
        "item_ids": [line["item_id"] for line in lines],
        "new_item_ids": [draw(st.sampled_from(list(one["variants"]))) for one in products],
        "payment_method_id": draw(st.sampled_from([*user["payment_methods"], "none"])),
    }
    names = (
        "cancel_pending_order modify_pending_order_items modify_pending_order_payment "
        "modify_pending_order_address return_delivered_order_items modify_user_address "
        "exchange_delivered_order_items get_order_details get_user_details"
    )
    return draw(st.sampled_from(names.split())), arguments


def empty(value):
    for item in list(value.values() if isinstance(value, dict) else value):
        if isinstance(item, dict | list):
            empty(item)
    value.clear()


@pytest.fixture(scope="module")
def small(app, start):
    tables = start.to_json()
    orders = tables["orders"][:8]
    ordered = {item["product_id"] for order in orders for item in order["items"]}
    products = [one for one in tables["products"] if one["product_id"] in ordered]
    return app.from_json({"orders": orders, "users": tables["users"][:8], "products": products})


@settings(max_examples=30)
@given(st.data())
def test_episodes_are_atomic_isolated_and_told_by_their_changes(app, small, data):
    original = small.to_json()
    state, other = app.open(small), app.open(small)
    for _ in range(data.draw(st.integers(1, 6))):
        before, fork = state.to_json(), state.fork()
        done = state.call(*draw_call(data.draw, small))
        after = state.to_json()
        assert done.author_error is None
        if done.error:
            assert after == before
        else:
            empty(done.result)
        assert (state.to_json(), fork.to_json()) == (after, before)
    assert small.to_json() == other.to_json() == original
    patched = {name: copy.copy(table.by_key) for name, table in small.tables.items()}
    for change in state.changes():
        assert patched[change.table][change.key] == change.before
        patched[change.table][change.key] = change.after
    assert {name: list(table.values()) for name, table in patched.items()} == state.to_json()
