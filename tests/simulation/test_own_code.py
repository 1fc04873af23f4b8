"""A user's own agent and app."""

import asyncio
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from user_task_generation import TaskgenError, simulate

OPEN = ("Open", {"name": "plan.txt"})
BODY = "turn.call('Open', {'name': 'plan.txt'}); return 'Done.'"
SHAPES = [
    f"def a(turn): {BODY}",
    f"async def a(turn): {BODY}",
    f"class a:\n    def respond(self, turn): {BODY}",
    f"class a:\n    async def respond(self, turn): {BODY}",
    f"class A:\n    def respond(self, turn): {BODY}\na = A()",
]


@pytest.mark.parametrize("source", SHAPES)
def test_an_agent_is_found_from_the_working_directory(cli, notes, rows, source):
    Path("own_package").mkdir()
    Path("own_package/bot.py").write_text(source)
    cli("simulate", notes("Launch Open"), "--agent", "own_package.bot:a", "--out", "out.jsonl")
    assert rows()[0]["grade"]["passed"]


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("", "oracel", 'did you mean "oracle"'),
        ("", "own_bot.py:a", "name it as own_bot:a"),
        ("", "own_nothing:a", "No module named 'own_nothing'"),
        ("def agent(turn): ...", "own_bot:agnet", 'did you mean "agent"'),
        ("x = 1\n1 / 0", "own_bot:a", "ZeroDivisionError: division by zero (own_bot.py:2)"),
        ("def a(messages, tools): ...", "own_bot:a", "must be a function of (turn)"),
        ("class a: ...", "own_bot:a", "has a method respond(turn)"),
        ("a = 3", "own_bot:a", "must be a function"),
    ],
)
def test_an_unusable_agent_is_refused_before_anything_runs(cli, notes, source, name, message):
    Path("own_bot.py").write_text(source)
    assert message in cli("simulate", notes("Launch Open"), "--agent", name, status=1).stderr
    assert not Path("transcripts.jsonl").exists()


def test_a_turn_has_the_history_the_tools_and_the_clock(hold):
    turns = []

    def agent(turn):
        turns.append((turn, [message["role"] for message in turn.messages]))
        arguments = {"name": "plan.txt"}
        turn.call("Open", arguments)
        arguments["name"] = turn.messages[0]["content"] = "changed"
        return "Done."

    row = hold("Launch Open (Count)", agent)
    turn, roles = turns[1]
    assert (turn.text, turn.task_id) == ("Count the words.", "notes_0")
    assert roles == ["user", "assistant", "tool", "assistant", "user"]
    assert turn.now.isoformat() == "2026-03-02T09:00:00+00:00"
    assert "2026-03-02T09:00+00:00, a Monday" in turn.system
    assert turn.tools[1]["function"]["name"] == "Open"
    assert "changed" not in str(row)


def _raise(error):
    raise error


def _spin(turn):
    while True:
        try:
            turn.call("Launch")
        except Exception:
            continue


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(
    ("misdeed", "message"),
    [
        (lambda turn: _raise(KeyError("x")), "raised KeyError: 'x' (test_own_code.py:"),
        (lambda turn: _raise(TimeoutError("mine")), "raised TimeoutError: mine"),
        (lambda turn: sys.exit(2), "raised SystemExit: 2"),
        (lambda turn: turn.call("Open", {"name": {1}}), "set is not JSON serializable"),
        (lambda turn: {"content": "Hi"}, "returned a dict"),
        (lambda turn: "x" * 200_001, "said over 200,000 characters"),
        (lambda turn: turn.call("Open", {"name": "x" * 200_001}), "over 200,000 characters"),
        (_spin, "made over 52 calls in one turn"),
    ],
)
def test_a_failing_agent_keeps_its_transcript_and_is_closed(hold, misdeed, message, is_async):
    closed = []

    class Agent:
        def respond(self, turn):
            turn.call(*OPEN)
            return self.later(turn) if is_async else misdeed(turn)

        async def later(self, turn):
            return misdeed(turn)

        async def close(self):
            closed.append(True)

    row = hold("Launch Open", Agent)
    assert (row["ended"], row["error"]["by"], row["grade"]["fault"]) == ("error", "agent", "agent")
    assert message in row["error"]["message"]
    assert (row["calls"][0]["name"], closed) == ("Open", [True])


def test_a_hung_agent_keeps_its_transcript_is_closed_and_can_call_no_more(hold):
    closed, over, late = threading.Event(), threading.Event(), []

    class Agent:
        def respond(self, turn):
            turn.call(*OPEN)
            closed.wait()
            try:
                late.append(turn.call("Close"))
            finally:
                over.set()

        def close(self):
            closed.set()

    row = hold("Launch Open", Agent, turn_timeout=1)
    assert row["error"]["by"] == "agent"
    assert "took over 1 seconds" in row["error"]["message"]
    assert over.wait(30)
    assert ([call["name"] for call in row["calls"]], late) == (["Open"], [])


def test_a_hung_async_agent_is_cancelled(hold):
    cancelled = threading.Event()

    async def agent(turn):
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            cancelled.set()

    assert hold("Launch Open", agent, turn_timeout=0.5)["error"]["by"] == "agent"
    assert cancelled.wait(30)


def test_hung_agents_neither_stop_the_others_nor_keep_the_process_alive(notes, rows):
    Path("own_bot.py").write_text(
        "import asyncio, time\n"
        "async def blocking(): time.sleep(9999)\n"
        "async def fine(): return 'Hello.'\n"
        "def a(turn):\n"
        "    if turn.task_id == 'notes_0': time.sleep(9999)\n"
        "    if turn.task_id == 'notes_1': return asyncio.to_thread(time.sleep, 9999)\n"
        "    return blocking() if turn.task_id == 'notes_2' else fine()\n"
    )
    command = [sys.executable, "-m", "user_task_generation", "simulate", notes(*["Open"] * 4)]
    flags = "--agent own_bot:a --turn-timeout 1 --concurrency 1 --out out.jsonl".split()
    subprocess.run([*command, *flags], check=True, timeout=120, capture_output=True)
    assert [row["ended"] for row in rows()] == ["error", "error", "error", "finished"]


def test_each_conversation_has_its_own_agent_on_one_thread(notes):
    threads = []

    class Agent:
        def __init__(self):
            self.threads = {threading.current_thread()}

        def respond(self, turn):
            self.threads.add(threading.current_thread())
            return "Go on."

        def close(self):
            threads.append(self.threads | {threading.current_thread()})

    simulate(notes("Open (Count)", "Open (Close)"), out="out.jsonl", agent=Agent, trials=2)
    assert [len(used) for used in threads] == [1, 1, 1, 1]


def test_async_agents_share_one_event_loop(notes):
    loops = set()

    async def agent(turn):
        loops.add(asyncio.get_running_loop())

    simulate(notes("Open", "Zoom"), out="out.jsonl", agent=agent, trials=3)
    assert len(loops) == 1


def test_text_that_utf8_cannot_hold_is_still_saved(hold):
    def agent(turn):
        turn.call("Open", {"name": "\ud800"})
        turn.call("Zoom", {"percent": float("nan")})
        return "Half \ud800."

    row = hold("Launch Open", agent)
    assert (row["agent"], row["calls"][1]["status"]) == (["Half ?."], "refused")


def test_an_own_app_answers_and_refuses_calls(hold):
    replies, events = [], []

    class App:
        def __init__(self, task_id):
            events.append(task_id)

        def call(self, name, arguments):
            if arguments.get("name") == "diary.txt":
                raise TaskgenError("it is locked")
            return {"words": 12}

        def close(self):
            events.append("closed")

    def agent(turn):
        for call in [("Open", {"name": "diary.txt"}), ("Count", {}), OPEN]:
            replies.append(turn.call(*call))

    assert hold("Launch Open", agent, app=App)["grade"]["passed"]
    assert replies == [
        {"status": "refused", "error": "it is locked"},
        {"status": "refused", "error": 'Count requires "open", which does not hold'},
        {"status": "ok", "result": {"words": 12}},
    ]
    assert events == ["notes_0", "closed"]


@pytest.mark.parametrize("app", [lambda name, arguments: 1 / 0, lambda name, arguments: object()])
def test_a_crash_of_the_app_is_the_harnesss_fault(hold, app):
    row = hold("Launch Open", "oracle", app=app)
    assert [call["status"] for call in row["calls"]] == ["crashed"]
    assert (row["ended"], row["error"]["by"], row["grade"]["fault"]) == ("error", *["harness"] * 2)


def test_a_hung_app_is_the_harnesss_fault(hold):
    release = threading.Event()
    row = hold("Launch Open", "oracle", app=lambda name, arguments: release.wait(), turn_timeout=1)
    release.set()
    assert row["error"]["by"] == "harness"
    assert row["error"]["message"].startswith("the app took over")
