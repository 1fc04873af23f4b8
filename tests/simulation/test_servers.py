"""`simulate` and a model's server: what is resumed, what stops a run, and who is blamed."""

import json
from pathlib import Path

import pytest
from support.chat_server import ChatServer, Fault, Raw, Reply, in_turn

from user_task_generation import TaskgenError, simulate

pytest.importorskip("openai")
LAUNCH = Reply(calls=(("Launch", {}),))


def obedient(body):
    return "Done." if body["messages"][-1]["role"] == "tool" else LAUNCH


@pytest.fixture
def run(cli, notes):
    def run(server, *flags, tasks=1, status=0):
        flags = ("--agent-base-url", server.url, "--out", "out.jsonl", *flags)
        return cli("simulate", notes(*["Launch"] * tasks), *flags, status=status).stderr

    return run


def test_a_second_run_on_one_file_is_refused_and_harms_nothing(notes, rows):
    tasks, refusals = notes(*["Launch"] * 3), []

    def intrude(done, total):
        with pytest.raises(TaskgenError, match=r"another run is writing out\.jsonl"):
            simulate(tasks, out="out.jsonl", agent="oracle")
        refusals.append(done)

    simulate(tasks, out="out.jsonl", agent="oracle", on_progress=intrude)
    assert (refusals, len(rows())) == ([0, 1, 2, 3], 3)
    assert list(Path().glob(".*.lock")) == []


def test_another_server_or_other_fields_resume_only_a_run_that_recorded_none(run):
    with ChatServer(obedient) as first, ChatServer(obedient) as second:
        run(first)
        assert "agent_base_url was" in run(second, status=1)
        assert "agent_extra was" in run(first, "--agent-extra", '{"top_p": 1}', status=1)
        manifest = json.loads(Path("out.jsonl.manifest").read_bytes())
        del manifest["options"]["agent_base_url"], manifest["options"]["agent_extra"]
        Path("out.jsonl.manifest").write_text(json.dumps(manifest))
        assert "Wrote 1 conversation" in run(second, "--trials", 2)


def test_a_server_that_always_fails_stops_the_run_which_then_takes_the_fix(run, rows):
    def strict(body):
        fits = body.get("reasoning_effort") == "none"
        return obedient(body) if fits else Fault(400, "tools need reasoning_effort none")

    with ChatServer(strict) as server:
        assert "tools need reasoning_effort" in run(server, "--concurrency", 1, tasks=40, status=1)
        assert len(server.requests) == 16
        run(server, "--agent-extra", '{"reasoning_effort": "none"}', tasks=40)
    assert [row["grade"]["passed"] for row in rows()] == [True] * 40


def test_a_rerun_gets_past_tasks_that_always_fail(notes):
    class App:
        def __init__(self, task_id):
            self.task_id = task_id

        def call(self, name, arguments):
            if int(self.task_id.removeprefix("notes_")) < 17:
                raise OSError("no such account")

    options = {"out": "out.jsonl", "agent": "oracle", "app": App, "concurrency": 1}
    with pytest.raises(TaskgenError, match=r"stopped early.*no such account"):
        simulate(notes(*["Launch"] * 20), **options)
    assert simulate("tasks.jsonl", **options).passed == 3


@pytest.mark.parametrize(
    "replies",
    [
        [Fault(403, "flagged by moderation")],
        [Raw('{"error": {"message": "upstream died"}}')] * 4,
        [Reply("I'll", finish_reason="length")] * 2,
        [Reply("I'll", finish_reason="abort")] * 4,
        [Reply("I'll", finish_reason="tool_calls")] * 4,
        [Reply("I'll", finish_reason="model_length")],
        [Reply("I'll", finish_reason="content_filter")],
        [Reply(None, finish_reason="content_filter: PROHIBITED_CONTENT")],
        [Reply("I'll", finish_reason="sensitive")],
    ],
)
def test_one_failed_request_is_the_harnesss_and_the_run_goes_on(run, rows, replies, monkeypatch):
    monkeypatch.setattr("user_task_generation._models.server.FIRST_PAUSE_SECONDS", 0.001)
    with ChatServer(in_turn(*replies, LAUNCH, "Done.")) as server:
        run(server, "--concurrency", 1, tasks=2, status=3)
    assert [(row["grade"]["passed"], row["grade"]["fault"]) for row in rows()] == [
        (False, "harness"),
        (True, None),
    ]


def test_a_filtered_reply_is_asked_for_again_by_the_next_run(run, rows):
    with ChatServer(in_turn(Reply("I", finish_reason="content_filter"), LAUNCH, "Done.")) as server:
        assert "content filter" in run(server, status=1)
        run(server)
    assert [row["grade"]["passed"] for row in rows()] == [True]


def test_a_users_line_that_is_always_filtered_is_the_harnesss(cli, notes, rows):
    with ChatServer(in_turn(Reply(None, finish_reason="content_filter"))) as server:
        user = ("--user", "llm", "--user-base-url", server.url)
        cli("simulate", notes("Launch"), "--agent", "oracle", *user, "--out", "out.jsonl", status=1)
    assert [row["error"]["by"] for row in rows()] == ["harness"]


def test_a_models_own_refusal_is_what_it_said_and_its_own_failure(cli, notes, rows):
    message = {"content": None, "refusal": "I won't do that."}
    with ChatServer(in_turn(Raw(json.dumps({"choices": [{"message": message}]})))) as server:
        cli("simulate", notes("Launch Open"), "--agent-base-url", server.url, "--out", "out.jsonl")
    (row,) = rows()
    assert (row["messages"][1]["content"], row["grade"]["fault"]) == ("I won't do that.", "agent")


def test_a_call_that_was_cut_off_is_asked_for_again_and_reasoning_goes_back(run, rows):
    cut = Reply(calls=(("Launch", "{"),), finish_reason="length")
    call = {"id": "a", "function": {"name": "Launch", "arguments": "{}"}}
    whole = Raw(json.dumps({"choices": [{"message": {"reasoning": "Hm.", "tool_calls": [call]}}]}))
    with ChatServer(in_turn(cut, whole, "Done.")) as server:
        run(server)
    assert [body["max_tokens"] for body in server.requests] == [1024, 4096, 1024]
    assert server.requests[2]["messages"][2]["reasoning"] == "Hm."
    assert (rows()[0]["grade"]["passed"], len(rows()[0]["calls"])) == (True, 1)
