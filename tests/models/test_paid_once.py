"""What a server sends is neither lost nor paid for twice, and its faults are its own."""

import json
import sqlite3
import threading
from contextlib import closing

import msgspec
import pytest
from support.chat_server import ChatServer, Raw, Reply, in_turn

from user_task_generation import ChatReply, ChatRequest, TaskgenError, load_model
from user_task_generation._models.client import ModelClient

backend = pytest.importorskip("user_task_generation._models.server")
TOOLS = ({"type": "function", "function": {"name": "f"}},)


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(backend, "FIRST_PAUSE_SECONDS", 0.001)


def request(**options):
    return ChatRequest(messages=({"role": "user", "content": "Hi."},), **options)


def ask(server, one=None, **options):
    model = load_model(**{"name": "m", "base_url": server.url, **options})
    with ModelClient(model, cache_dir="cache") as client:
        return client.ask(one or request(), purpose="test")


def choice(**fields):
    return Raw(json.dumps({"choices": [fields]}))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Raw('{"error": {"code": 502, "message": "upstream died"}}'), "upstream died"),
        (choice(message={"content": "I wi"}, error={"message": "overloaded"}), "overloaded"),
        (Reply("I wi", finish_reason="error"), "no cause"),
        (Reply("I wi", finish_reason="abort"), "abort"),
        (Reply("I wi", finish_reason="insufficient_system_resource"), "stopped before"),
        (Reply(calls=(("f", "{"),), finish_reason="network_error"), "network_error"),
        (Reply("Calling it.", finish_reason="tool_calls"), "lost the model's tool call"),
        (Reply("So:", finish_reason="function_call_filter: MALFORMED_FUNCTION_CALL"), "lost"),
        (Reply(None), "empty"),
        (Reply("<think>Hm.</think> "), "empty"),
    ],
)
def test_failure_with_status_200_is_retried_and_never_cached(answer, cause):
    with ChatServer(in_turn(*[answer] * 5, "fine")) as server:
        failed, mended = ask(server), ask(server)
    assert (cause in failed.error, failed.reply) == (True, "")
    assert (mended.reply, mended.error, len(server.requests)) == ("fine", None, 6)


@pytest.mark.parametrize(
    "stored",
    [
        ChatReply(),
        ChatReply(text="I wi", finish_reason="error"),
        ChatReply(text="I wi", finish_reason="abort"),
        ChatReply(text="I wi", finish_reason="model_length"),
        ChatReply(text="I wi", finish_reason="content_filter"),
        ChatReply(text="I wi", finish_reason="content_filter: RECITATION"),
        ChatReply(text="Calling it.", finish_reason="tool_calls"),
        ChatReply(text="I wi", finish_reason="length", output_tokens=2),
    ],
)
def test_bad_reply_that_an_older_release_cached_is_asked_for_again_once(stored):
    with ChatServer(in_turn("first", "second")) as server:
        ask(server)
        with closing(sqlite3.connect("cache/replies.sqlite3", isolation_level=None)) as database:
            database.execute("UPDATE replies SET reply = ?", [msgspec.json.encode(stored).decode()])
        again = [ask(server), ask(server)]
    assert [(one.reply, one.cached) for one in again] == [("second", False), ("second", True)]


@pytest.mark.parametrize("reason", ["eos", "end_turn", "repetition", "STOP", "something_new"])
def test_complete_reply_with_an_unknown_finish_reason_is_used_and_cached(reason):
    with ChatServer(in_turn(Reply("fine", finish_reason=reason))) as server:
        replies = [ask(server), ask(server)]
    assert [(one.reply, one.finish_reason) for one in replies] == [("fine", reason)] * 2
    assert len(server.requests) == 1


def test_finish_reason_of_your_own_model_is_read_like_a_servers():
    class Aborting:
        name = "own"

        def chat(self, requests):
            yield 0, ChatReply(text="I wi", finish_reason="abort")

    with ModelClient(Aborting()) as client:
        receipt = client.ask(request(), purpose="test")
    assert (receipt.reply, receipt.finish_reason, "abort" in receipt.error) == ("", "error", True)


def test_sender_waits_until_its_reply_has_been_stored():
    ahead, stored, overran = 3, [], threading.Event()

    def script(body):
        if len(server.requests) > len(stored) + ahead:
            overran.set()
        return "fine"

    with ChatServer(script) as server:
        for pair in load_model("m", base_url=server.url, batch_size=ahead).chat([request()] * 9):
            overran.wait(0.03)
            stored.append(pair)
    assert (len(stored), overran.is_set()) == (9, False)


def test_hidden_thinking_gets_room_once_and_is_paid_for():
    def gemini(body):
        cut = body["max_tokens"] < 1000
        total = 10 + (body["max_tokens"] - 1 if cut else 1000)
        usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": total}
        return Reply("Could you", finish_reason="length" if cut else "stop", usage=usage)

    with ChatServer(gemini) as server:
        model = load_model("gpt-4o-mini", provider="openai", base_url=server.url, batch_size=1)
        first, second = (reply for _, reply in model.chat([request(max_tokens=50)] * 2))
    assert [body["max_tokens"] for body in server.requests] == [50, 4146, 4146]
    assert (first.finish_reason, first.output_tokens, second.output_tokens) == ("stop", 1049, 1000)
    assert second.cost == pytest.approx((10 * 0.15 + 1000 * 0.60) / 1e6)


def test_vllms_reasoning_is_kept_to_be_sent_back():
    with ChatServer(in_turn(choice(message={"content": "Hi", "reasoning": "Hm."}))) as server:
        assert ask(server, request(tools=TOOLS)).echo == {"reasoning": "Hm."}


def test_extra_fields_replace_ours_and_are_part_of_the_cache_key():
    extra = {"reasoning_effort": "none", "max_completion_tokens": 9, "temperature": 0, "seed": None}
    with ChatServer(in_turn("plain", "extra")) as server:
        replies = [ask(server, extra=one).reply for one in (None, extra, extra)]
    assert (replies, len(server.requests)) == (["plain", "extra", "extra"], 2)
    del extra["seed"]
    assert server.requests[1] == {"model": "m", "messages": list(request().messages), **extra}


def test_receipts_take_one_writer_at_a_time(tmp_path):
    with ChatServer(in_turn("fine")) as server:
        model = load_model("m", base_url=server.url)
    with ModelClient(model, receipts="r"), pytest.raises(TaskgenError, match="another run is"):
        ModelClient(model, receipts=tmp_path / "r")
    ModelClient(model, receipts="r").close()
    assert list(tmp_path.iterdir()) == []
