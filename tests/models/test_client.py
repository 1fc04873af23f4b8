import json
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import validate
from support.apps import REPO
from support.chat_server import ChatServer, in_turn

from user_task_generation._core.problems import TaskgenError
from user_task_generation._files.bundled import load_schema
from user_task_generation._models.client import ModelClient
from user_task_generation._models.loading import load_model
from user_task_generation._models.protocol import ChatReply, ChatRequest, ToolCall
from user_task_generation._models.receipts import Receipt, Totals, make_receipt

SAMPLES = REPO / "tests" / "samples" / "v1"
DATABASE = Path("cache/replies.sqlite3")
RUN = """
import os, sys
from user_task_generation._models.client import ModelClient
from user_task_generation._models.protocol import ChatReply, ChatRequest

class Shouter:
    name = "shouter"
    def chat(self, requests):
        for index, request in enumerate(requests):
            if request.seed == int(sys.argv[1]):
                os._exit(9)
            yield index, ChatReply(text=str(os.getpid()))

requests = [ChatRequest(messages=({"role": "user", "content": "hi"},), seed=n) for n in range(200)]
with ModelClient(Shouter(), cache_dir="cache", receipts=sys.argv[2]) as client:
    print(sorted((n, receipt.reply) for n, receipt in client.ask_each(requests, purpose="test")))
"""


class Shouter:
    def __init__(self, name="shouter", **fields):
        self.name, self.fields, self.asked = name, fields, []

    def chat(self, requests):
        for index, one in reversed(list(enumerate(requests))):
            self.asked.append(one.seed)
            yield index, ChatReply(**{"text": one.messages[-1]["content"].upper(), **self.fields})


def request(text="hi", **options):
    return ChatRequest(messages=({"role": "user", "content": text},), **options)


def ask(model, *requests, **options):
    with ModelClient(model, **{"cache_dir": "cache", **options}) as client:
        arrived = dict(client.ask_each(requests, purpose="test"))
    return [arrived[index] for index in range(len(requests))]


def lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def test_only_what_is_missing_is_asked_for():
    ask(Shouter(), request("b", seed=1))
    model = Shouter()
    receipts = ask(model, request("a", seed=0), request("b", seed=1), request("c", seed=2))
    assert [(one.reply, one.cached) for one in receipts] == [
        ("A", False),
        ("B", True),
        ("C", False),
    ]
    assert model.asked == [2, 0]


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("another", request()),
        ("shouter", request("ho")),
        ("shouter", request(seed=1)),
        ("shouter", request(max_tokens=1)),
        ("shouter", request(temperature=0)),
        ("shouter", request(tools=({"function": {"name": "f"}},))),
    ],
)
def test_any_change_to_the_call_misses_the_cache(name, other):
    ask(Shouter(), request())
    assert not ask(Shouter(name), other)[0].cached


def test_one_name_on_two_servers_is_two_models():
    pytest.importorskip("openai")
    with ChatServer(in_turn("first")) as first, ChatServer(in_turn("second")) as second:
        models = [load_model("m", base_url=server.url) for server in (first, second, first)]
        assert [ask(model, request())[0].reply for model in models] == ["first", "second", "first"]
    assert len(first.requests) == 1


def test_failure_gets_a_receipt_and_is_asked_again():
    (failed,) = ask(Shouter(text="", error="timed out"), request(), receipts="r.jsonl")
    (mended,) = ask(Shouter(), request(), receipts="r.jsonl")
    assert (failed.finish_reason, mended.reply, mended.cached) == ("error", "HI", False)
    assert [line["error"] for line in lines("r.jsonl")] == ["timed out", None]


def test_killed_run_keeps_every_reply_that_arrived():
    assert subprocess.run([sys.executable, "-c", RUN, "150", "r.jsonl"]).returncode == 9
    assert len(lines("r.jsonl")) == 150
    model = Shouter()
    ask(model, *(request(seed=seed) for seed in range(200)))
    assert sorted(model.asked) == list(range(150, 200))


def test_processes_that_share_a_cache_agree_on_every_reply():
    commands = [[sys.executable, "-c", RUN, "-1", f"{number}.jsonl"] for number in range(3)]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    assert len({run.communicate()[0] for run in runs}) == 1
    assert [run.returncode for run in runs] == [0, 0, 0]


def test_threads_share_a_client():
    client = ModelClient(Shouter(input_tokens=2), cache_dir="cache", receipts="r.jsonl")
    with client, ThreadPoolExecutor(8) as pool:
        got = list(pool.map(lambda n: client.ask(request(f"a{n}"), purpose="t").reply, range(200)))
    assert got == [f"A{n}" for n in range(200)]
    assert (len(lines("r.jsonl")), client.totals.input_tokens) == (200, 400)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (None, "replies.sqlite3 is damaged .*delete it"),
        ("UPDATE replies SET reply = '{'", "replies.sqlite3 is damaged"),
        ("PRAGMA user_version = 2", "format version 2, .*upgrade taskgen"),
    ],
)
def test_unusable_cache_is_explained_and_left_alone(statement, message):
    ask(Shouter(), request())
    if statement:
        with closing(sqlite3.connect(DATABASE, isolation_level=None)) as database:
            database.execute(statement)
    else:
        DATABASE.write_text("This is not a database. " * 50)
    before = DATABASE.read_bytes()
    with pytest.raises(TaskgenError, match=message):
        ask(Shouter(), request())
    assert DATABASE.read_bytes() == before


@pytest.mark.parametrize("option", [{"cache_dir": "file"}, {"receipts": "file/r.jsonl"}])
def test_unwritable_place_fails_before_any_call(option):
    Path("file").touch()
    with pytest.raises(TaskgenError, match="is a file, not a folder"):
        ModelClient(Shouter(), **option)


def test_receipt_records_the_whole_call_and_fits_its_schema():
    fields = {"text": "<think>b</think> Yes.", "reasoning": "a", "seconds": 1.5, "cost": 0.25}
    model = Shouter(tool_calls=(ToolCall("1", "f", "{"),), input_tokens=3, **fields)
    one = request(seed=5, max_tokens=9, temperature=0, tools=({"function": {"name": "f"}},))
    ask(model, one, receipts="r.jsonl")
    ask(model, one, receipts="r.jsonl")
    assert lines("r.jsonl") == lines(SAMPLES / "receipts.jsonl")
    for line in lines(SAMPLES / "receipts.jsonl"):
        validate(line, load_schema("receipt"))
        assert msgspec.convert(line, Receipt).reply == "Yes."


def test_cache_of_version_1_still_answers():
    shutil.copytree(SAMPLES / "reply_cache", "cache")
    (receipt,) = ask(Shouter(text="not from the cache"), request("hé", seed=5))
    assert (receipt.reply, receipt.cached, receipt.cost) == ("HÉ", True, 0.25)


@pytest.mark.parametrize("whole", [0, 2])
@pytest.mark.parametrize("torn", [0, 10, 200_000])
def test_half_written_receipt_does_not_spoil_the_file(whole, torn):
    half = (b'{"format_version":1,"purpose":"' + b"x" * torn)[:torn]
    Path("r.jsonl").write_bytes(b'{"reply": "old"}\n' * whole + half)
    ask(Shouter(), request(), receipts="r.jsonl")
    assert [line["reply"] for line in lines("r.jsonl")] == ["old"] * whole + ["HI"]


def test_last_line_that_is_no_receipt_is_kept():
    Path("r.jsonl").write_bytes(b'{"reply": "a note"}')
    ask(Shouter(), request(), receipts="r.jsonl")
    assert [line["reply"] for line in lines("r.jsonl")] == ["a note", "HI"]


def totals(*replies):
    return Totals(
        make_receipt(request(), one, model="m", purpose="", cached=False) for one in replies
    )


def test_unknown_cost_is_not_zero_and_a_failure_hides_no_total():
    paid, failed = ChatReply(cost=0.1, input_tokens=2, output_tokens=1), ChatReply(error="no")
    sums = {"calls": 4, "failed": 1, "input_tokens": 6, "output_tokens": 3, "cost": 0.3}
    assert totals(paid, paid, failed, paid).for_manifest() == sums
    mixed = totals(paid, ChatReply(input_tokens=1), paid)
    assert (mixed.cost, mixed.input_tokens, mixed.output_tokens) == (None, 5, None)


@given(st.lists(st.floats(0, 1e6), max_size=8), st.randoms())
def test_total_cost_does_not_depend_on_the_order_of_arrival(costs, rng):
    replies = [ChatReply(cost=cost) for cost in costs]
    assert totals(*replies).cost == totals(*rng.sample(replies, len(replies))).cost


@pytest.mark.parametrize(
    "given_back", [[], ["Hello"], [(0, "Hello")], [(1, ChatReply())], [(0, ChatReply())] * 2]
)
def test_own_model_that_breaks_the_protocol_is_told_how(given_back):
    model = Shouter()
    model.chat = lambda requests: given_back
    with pytest.raises(TaskgenError, match=r"must yield \(index, ChatReply\) once for each"):
        ask(model, request())
