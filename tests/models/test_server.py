import json
import signal
import socket
import threading
import traceback
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.chat_server import HANG_UP, STALL, ChatServer, Fault, Raw, Reply, in_turn, last_text

from user_task_generation._core.problems import TaskgenError
from user_task_generation._models.client import ModelClient
from user_task_generation._models.loading import load_model
from user_task_generation._models.protocol import ChatRequest, ToolCall

backend = pytest.importorskip("user_task_generation._models.server")
KEY = "sk-test-0123456789"


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(backend, "FIRST_PAUSE_SECONDS", 0.001)


@pytest.fixture
def pauses(monkeypatch):
    """The waits between attempts, recorded and not waited out."""
    asked = []

    class Event(threading.Event):
        def wait(self, timeout=None):
            asked.append(timeout)

    stand_in = type("threading", (), {**vars(threading), "Event": Event})
    monkeypatch.setattr(backend, "threading", stand_in)
    return asked


def request(text="Hi.", **options):
    return ChatRequest(messages=({"role": "user", "content": text},), **options)


def ask(url, one=None, *, name="m", **options):
    ((_, reply),) = load_model(name, base_url=url, **options).chat([one or request()])
    return reply


def test_request_and_reply_cross_the_wire_whole():
    tool = {"type": "function", "function": {"name": "Sort", "parameters": {"type": "object"}}}
    answer = Reply("On it", calls=[("Sort", {"by": "é"}), ("Sort", "{broken")], reasoning="Hm")
    with ChatServer(in_turn(answer)) as server:
        one = request("Sort it now.", seed=2**40 + 7, max_tokens=9, temperature=0, tools=(tool,))
        reply = ask(server.url, one)
    messages = [{"role": "user", "content": "Sort it now."}]
    sent = {"model": "m", "messages": messages, "tools": [tool]}
    assert server.requests == [{**sent, "seed": 7, "max_tokens": 9, "temperature": 0}]
    assert (reply.text, reply.reasoning, reply.finish_reason) == ("On it", "Hm", "tool_calls")
    assert json.loads(reply.tool_calls[0].arguments) == {"by": "é"}
    assert reply.tool_calls[1].arguments == "{broken"
    assert (reply.input_tokens, reply.output_tokens, reply.cost) == (3, 2, None)


def test_loose_completion_is_still_read():
    calls = [{"function": {"name": "f", "arguments": {"a": 1}}}, {"function": {"name": "g"}}]
    message = {"content": [{"type": "text", "text": "a"}, {"text": "b"}], "tool_calls": calls}
    with ChatServer(in_turn(Raw(json.dumps({"choices": [{"message": message}]})))) as server:
        reply = ask(server.url)
    assert (reply.text, reply.input_tokens) == ("ab", None)
    assert reply.tool_calls == (ToolCall("call_1", "f", '{"a":1}'), ToolCall("call_2", "g", "{}"))


def test_replies_come_out_as_they_arrive():
    with ChatServer(lambda body: STALL if last_text(body) == "slow" else "quick") as server:
        arriving = load_model("m", base_url=server.url).chat([request("slow"), request()])
        index, reply = next(arriving)
        arriving.close()
    assert (index, reply.text) == (1, "quick")


def test_concurrency_is_bounded_across_batches_and_threads():
    three_at_once = threading.Barrier(3, timeout=60)

    def echo(body):
        three_at_once.wait()
        return Reply(last_text(body), delay=0.01)

    with ChatServer(echo) as server, ThreadPoolExecutor(7) as pool:
        model = load_model("m", base_url=server.url, batch_size=3)
        batches = [[request(f"{n}") for n in range(size)] for size in (6, 1, 1, 1, 1, 1, 1)]
        answers = list(pool.map(lambda batch: dict(model.chat(batch)), batches))
    assert {index: reply.text for index, reply in answers[0].items()} == dict(enumerate("012345"))
    assert server.peak == 3


@pytest.mark.parametrize("fault", [Fault(500), Fault(503, retry_after=None), Fault(429), HANG_UP])
def test_passing_fault_is_retried(fault):
    with ChatServer(in_turn(fault, fault, "fine")) as server:
        assert ask(server.url).text == "fine"
    assert len(server.requests) == 3


def test_retry_after_is_honoured_as_seconds_and_as_a_date(pauses, monkeypatch):
    monkeypatch.setattr(backend.faults.time, "time", lambda: 1000.0)
    waits = [Fault(429, retry_after=value) for value in (7, 0.5, formatdate(1030, usegmt=True))]
    with ChatServer(in_turn(*waits, Fault(429, retry_after="soon"), "fine")) as server:
        assert ask(server.url).text == "fine"
    assert pauses == [7, 0.5, 30, pytest.approx(0.007, abs=0.001)]


@pytest.mark.parametrize(
    ("fault", "attempts", "error"),
    [
        (Fault(500, "boom"), 4, "HTTP 500: boom (4 attempts)"),
        (Fault(429, "slow down"), 9, "HTTP 429: slow down (9 attempts)"),
        (Fault(400, "prompt\n\x1btoo long"), 1, "HTTP 400: prompt too long"),
        (Fault(403, "Forbidden"), 1, "HTTP 403: Forbidden"),
        (Fault(403, "flagged: my API key"), 1, "HTTP 403: flagged: my API key"),
        (
            Raw('{"choices": []}'),
            4,
            'the answer is not a chat completion: {"choices": []} (4 attempts)',
        ),
    ],
)
def test_lasting_fault_fails_one_request_and_not_the_batch(fault, attempts, error):
    with ChatServer(lambda body: fault if last_text(body) == "bad" else "fine") as server:
        replies = dict(load_model("m", base_url=server.url).chat([request("bad"), request()]))
    assert (replies[0].error, replies[1].text) == (error, "fine")
    assert len(server.requests) == attempts + 1


def test_stall_times_out_a_bounded_number_of_times_with_one_notice(monkeypatch, caplog):
    monkeypatch.setenv("TASKGEN_TIMEOUT", "0.05")
    with ChatServer(in_turn(STALL)) as server:
        assert ask(server.url).error == "timed out (4 attempts)"
    (told,) = [one.message for one in caplog.records if one.name == "user_task_generation"]
    assert "no answer in 0.05 seconds; if the server is slow, lower --batch-size" in told


def test_a_server_that_cannot_keep_up_gets_fewer_requests_until_it_can():
    from openai import APITimeoutError

    def free():
        count = 0
        while slots._free.acquire(blocking=False):
            count += 1
        slots._free.release(count)
        return count

    def time_out(*, while_another_is_answered):
        with pytest.raises(APITimeoutError), slots.attempt():
            slots._answers += while_another_is_answered
            raise APITimeoutError(SimpleNamespace(headers={}))
        return free()

    def answer():
        with slots.attempt():
            pass
        return free()

    slots = backend.Slots(3, timeout=3600, url="http://127.0.0.1")
    assert time_out(while_another_is_answered=False) == 3
    assert [time_out(while_another_is_answered=True) for _ in range(3)] == [2, 1, 1]
    assert [answer() for _ in range(3)] == [2, 3, 3]


@pytest.mark.parametrize("count", [1, 2])
def test_interrupt_that_does_not_wake_the_main_thread_is_noticed(count):
    once, interrupted, waited_out = threading.Lock(), threading.Event(), []

    def script(body):
        if once.acquire(blocking=False):
            signal.raise_signal(signal.SIGINT)
        waited_out.append(not interrupted.wait(20))
        return "Hi"

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with ChatServer(script) as server, pytest.raises(KeyboardInterrupt):
            list(load_model("m", base_url=server.url).chat([request()] * count))
    finally:
        interrupted.set()
        signal.signal(signal.SIGINT, previous)
    assert not any(waited_out)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Fault(401, "no"), "wants a key .*set TASKGEN_API_KEY"),
        (Fault(400, "API key not valid"), "wants a key"),
        (Fault(403, "Invalid API key"), "wants a key"),
        (Fault(404, "The model `m` does not exist."), 'has no model "m"'),
        (Fault(400, "m is not a valid model ID"), 'has no model "m"'),
        (Fault(404, "Not Found"), "usually ends in /v1"),
        (Fault(429, "quota", code="insufficient_quota"), "no credit"),
        (Fault(429, retry_after=7200), "a wait of 120 minutes"),
        (Raw("<html>Welcome</html>"), "not a chat completion: <html>Welcome"),
    ],
)
def test_fatal_fault_stops_the_batch_at_once(fault, message):
    with ChatServer(in_turn(fault)) as server, pytest.raises(TaskgenError, match=message):
        list(load_model("m", base_url=server.url, batch_size=2).chat([request()] * 50))
    assert len(server.requests) <= 2


def test_address_where_nothing_listens_fails_without_a_retry(pauses):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{ours.getsockname()[1]}/v1"
        with pytest.raises(TaskgenError, match=f"can't connect to {url}"):
            ask(url)
    assert pauses == []


def test_server_that_goes_away_is_waited_for_and_then_ends_the_run(pauses):
    with ChatServer(in_turn("fine", HANG_UP)) as server:
        model = load_model("m", base_url=server.url)
        list(model.chat([request()]))
    with pytest.raises(TaskgenError, match="can't connect"):
        list(model.chat([request()]))
    assert len(pauses) == 3


def test_parameters_that_a_reasoning_model_refuses_are_adjusted_once():
    def reasoning_model(body):
        if "max_tokens" in body:
            return Fault(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        return Fault(400, "Unsupported value: 'temperature'") if "temperature" in body else "fine"

    with ChatServer(reasoning_model) as server:
        model = load_model("m", base_url=server.url, batch_size=1)
        assert [reply.text for _, reply in model.chat([request(max_tokens=10)] * 2)] == ["fine"] * 2
    assert len(server.requests) == 4
    assert server.requests[-1]["max_completion_tokens"] == 4106


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("temperature", Fault(400, "`temperature` is deprecated for this model.")),
        ("temperature", Fault(400, "invalid temperature: only 1 is allowed for this model")),
        ("seed", Fault(400, 'Invalid JSON payload received. Unknown name "seed"')),
        ("seed", Fault(422, "body.seed: Extra inputs are not permitted")),
    ],
)
def test_a_parameter_that_a_provider_refuses_is_left_out(name, fault):
    with ChatServer(lambda body: fault if name in body else "fine") as server:
        assert ask(server.url).text == "fine"


def test_budget_spent_on_reasoning_is_raised_and_both_calls_are_counted():
    script = in_turn(Reply("<think> let me see", finish_reason="length"), "<think>so</think> Done.")
    with ChatServer(script) as server:
        reply = ask(server.url, request(max_tokens=4))
    assert [body["max_tokens"] for body in server.requests] == [4, 4100]
    assert (reply.finish_reason, reply.input_tokens, reply.output_tokens) == ("stop", 2, 6)


def test_cost_is_known_only_where_there_is_a_price():
    usage = {"prompt_tokens": 1_000_000, "completion_tokens": 2_000_000}
    with ChatServer(in_turn(Reply("Hi", usage=usage))) as server:
        listed = ask(server.url, name="gpt-4o-mini", provider="openai").cost
        assert listed == pytest.approx(0.15 + 2 * 0.60)
        assert ask(server.url, name="our-own", provider="openai").cost is None
        assert ask(server.url, name="gpt-4o-mini").cost is None
        usage["cost"] = 0.25
        assert ask(server.url).cost == 0.25


@pytest.mark.parametrize("provider", [None, "openai"])
def test_openai_credentials_go_to_no_other_address(provider, monkeypatch):
    for variable in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(variable, "for-openai-only")
    with ChatServer(in_turn("Hi")) as server:
        ask(server.url, provider=provider)
        monkeypatch.setenv("TASKGEN_API_KEY", f" {KEY}\r\n")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        ask(None if provider else server.url, provider=provider)
    assert "for-openai-only" not in str(server.headers)
    assert server.headers[1]["authorization"] == f"Bearer {KEY}"


def test_the_sdks_own_extra_headers_go_only_to_the_openai_provider(monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: theirs\nauthorization: theirs")
    with ChatServer(in_turn("Hi")) as server:
        ask(server.url)
        ask(server.url, provider="openai")
    assert "theirs" not in str(server.headers[0])
    assert server.headers[0]["authorization"] == "Bearer none"
    assert server.headers[1]["x-gateway-key"] == "theirs"


def test_no_secret_reaches_a_file_or_a_message(monkeypatch):
    monkeypatch.setenv("TASKGEN_API_KEY", KEY)
    basic = b64encode(b"ann:p@ssword").decode()
    secrets = [KEY, "p@ssword", "p%40ssword", "query-secret", basic]
    echo = " ".join(secrets)
    with ChatServer(in_turn("fine", Fault(400, echo), Fault(401, echo))) as server:
        url = server.url.replace("//", "//ann:p%40ssword@") + "?key=query-secret"
        model = load_model("m", base_url=url)
        with ModelClient(model, cache_dir="cache", receipts="receipts.jsonl") as client:
            client.ask(request("a"), purpose="test")
            assert "***" in client.ask(request("b"), purpose="test").error
            with pytest.raises(TaskgenError) as refusal:
                client.ask(request("c"), purpose="test")
    assert server.headers[0]["authorization"] == f"Basic {basic}"
    assert server.paths[0] == "/v1/chat/completions?key=query-secret"
    seen = "".join(traceback.format_exception(refusal.value))
    seen += "".join(file.read_text("latin-1") for file in Path().rglob("*") if file.is_file())
    assert [secret for secret in secrets if secret in seen] == []


@pytest.mark.parametrize("tail", ["/", "/chat/completions", " \n"])
def test_base_url_is_taken_as_people_paste_it(tail):
    with ChatServer(in_turn("fine")) as server:
        assert ask(server.url + tail).text == "fine"


def test_only_model_of_a_server_needs_no_name_and_its_path_is_not_kept():
    with ChatServer(in_turn("fine"), models=["/srv/models/small.gguf"]) as server:
        model = load_model(base_url=server.url)
        assert (model.name, dict(model.chat([request()]))[0].text) == ("small.gguf", "fine")
        server.models = ["big", "small"]
        with pytest.raises(TaskgenError, match=r"name the model .*; it has big, small"):
            load_model(base_url=server.url)
