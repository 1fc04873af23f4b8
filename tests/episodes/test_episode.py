import asyncio
import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.bfcl import function, write_bfcl
from support.episodes import calls_of, codes, graded

from user_task_generation import (
    ChatReply,
    Environment,
    Task,
    TaskgenError,
    build_users,
    generate,
    load_app,
    write_tasks,
)


@pytest.fixture
def env(notes):
    return Environment(notes())


@pytest.fixture(scope="module")
def support():
    return Environment(generate(load_app("retail_support"), count=1000))


def test_an_episode_shows_its_prompt_tools_and_messages(env):
    task = env.tasks[0]
    episode = env.start(task.id)
    assert isinstance(task, Task)
    assert "2026-03-02T09:00+00:00, a Monday" in episode.system
    assert episode.instruction == task.instruction
    assert episode.tools == load_app("notes").tools
    assert episode.call("Count") == {
        "status": "refused",
        "error": 'Count requires "open", which does not hold',
    }
    assert [episode.call(*call) for call in calls_of(task)] == [{"status": "ok"}] * 4
    assert episode.say("Done.") is None
    roles = [message["role"] for message in episode.messages]
    assert roles == ["user", *["assistant", "tool"] * 5, "assistant"]
    assert episode.grade() == episode.grade()
    assert (episode.grade().passed, episode.grade().reward) == (True, 1)


def test_reward_is_the_share_of_the_changes_made_unless_anything_else_changed(env):
    task = env.tasks[0]
    _, opening, indenting, counting = calls_of(task)
    wrong = ("Indent", {"line": 1})
    rewards = [
        graded(env, task, calls).reward
        for calls in (
            [],
            [opening],
            [opening, counting],
            [opening, indenting],
            [opening, wrong],
            [opening, indenting, counting, wrong],
            [opening, indenting, indenting, counting],
            [opening, indenting, counting],
        )
    ]
    assert rewards == [0, 0.25, 0.25, 0.5, 0, 0, 0, 1]


JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text() | st.binary(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["email", "x", 1]), inner),
    max_leaves=6,
)


@given(name=st.sampled_from(["find_customer", "get_order", "nope", "", None, 3]), arguments=JUNK)
def test_an_agents_mistake_is_a_refusal(support, name, arguments):
    episode = support.start(support.tasks[0].id)
    reply = episode.call(name, arguments)
    assert reply["status"] == "ok" or reply["error"]
    assert not episode.grade().passed


def test_huge_deep_and_circular_arguments_are_refused(env):
    circular, deep = {}, []
    circular["name"] = circular
    for _ in range(5000):
        deep = [deep]
    episode = env.start(env.tasks[0].id)
    for arguments in (circular, {"name": deep}, {"name": "x" * 300_000}, {"name": {1}}):
        assert episode.call("Open", arguments)["status"] == "refused"


def test_1000_open_episodes_do_not_affect_each_other(support):
    episodes = [support.start(task.id) for task in support.tasks]
    for position in range(max(len(task.steps) for task in support.tasks)):
        for number, (task, episode) in enumerate(zip(support.tasks, episodes, strict=True)):
            if number % 2 and position < len(task.steps):
                episode.call(*calls_of(task)[position])
    assert [episode.grade().reward for episode in episodes] == [0, 1] * 500


def test_threads_may_share_an_environment(support):
    with ThreadPoolExecutor(8) as pool:
        grades = pool.map(lambda task: graded(support, task, calls_of(task)), support.tasks[:300])
        assert all(grade.passed for grade in grades)


def test_what_a_caller_does_to_tools_messages_and_arguments_stays_with_it(env):
    task = env.tasks[0]
    episode = env.start(task.id)
    episode.tools[1]["function"]["parameters"]["required"].append("other")
    episode.messages[0]["content"] = "changed"
    for name, arguments in calls_of(task):
        sent = dict(arguments)
        episode.call(name, sent)
        sent.clear()
    assert episode.grade().passed
    assert episode.messages[0]["content"] == task.instruction
    assert env.start(task.id).tools == episode.tools == load_app("notes").tools


def test_a_fork_goes_on_by_itself(notes):
    env = Environment(notes("zoom"))
    task = env.tasks[0]
    _, opening, zooming = calls_of(task)
    first = env.start(task.id)
    second = first.fork()
    first.call(*opening)
    third = first.fork()
    assert second.call("Count")["status"] == "refused"
    assert first.say("How much?") == third.say("How much?") != None  # noqa: E711
    first.call(*zooming)
    assert [one.grade().reward for one in (first, second, third)] == [1, 0, 0.25]
    assert [len(one.messages) for one in (first, second, third)] == [7, 3, 5]


def test_an_environment_writes_no_file_starts_no_thread_and_pickles_whole(notes, monkeypatch):
    write_tasks(notes(), "run/tasks.jsonl")
    monkeypatch.setattr(threading.Thread, "start", lambda self: pytest.fail("a thread"))
    before = sorted(Path().rglob("*"))
    env = Environment("run/tasks.jsonl")
    assert graded(env, env.tasks[0], calls_of(env.tasks[0])).passed
    assert sorted(Path().rglob("*")) == before
    stored = pickle.dumps(env)
    shutil.rmtree("run")
    shutil.rmtree("asset")
    again = pickle.loads(stored)
    assert again.tasks == env.tasks
    assert graded(again, env.tasks[1], calls_of(env.tasks[1])).passed


def test_workloads_and_bfcl_rows_have_episodes(notes):
    write_tasks(notes(), "tasks.jsonl")
    workload = build_users("tasks.jsonl", users=1, tasks_per_user=2, sessions=2)
    workload.write("workload.jsonl")
    env = Environment("workload.jsonl")
    for query, task in zip(workload, env.tasks, strict=True):
        calls = [(call.name, call.arguments) for call in query.expected_calls]
        assert (task.instruction, graded(env, task, calls).passed) == (query.query, True)

    truth = [{"math.add": {"n": [1]}}, {"math.add": {"n": [2]}}]
    questions, answers = write_bfcl(("Add.", [function("math.add", n="integer")], truth))
    env = Environment(questions, answers=answers)
    sums = [[], [2], [2, 1], [2, 3]]
    grades = [graded(env, env.tasks[0], [("math_add", {"n": n}) for n in one]) for one in sums]
    assert [grade.reward for grade in grades] == [0, 0.25, 1, 0]


def test_max_calls_ends_the_episode(notes):
    env = Environment(notes(), max_calls=2)
    task = env.tasks[0]
    episode = env.start(task.id)
    replies = [episode.call(*call) for call in calls_of(task)]
    assert [reply["status"] for reply in replies] == ["ok", "ok", "refused", "refused"]
    assert (episode.done, episode.grade().reward, episode.say("Hello?")) == (True, 0.25, None)


def test_an_agent_that_never_hears_the_user_out_is_at_fault(notes):
    env = Environment(notes("zoom"))
    grade = graded(env, env.tasks[0], calls_of(env.tasks[0])[:2])
    assert (grade.fault, codes(grade)) == ("agent", ["missing-step"])


@pytest.mark.parametrize(
    ("said", "answered"),
    [
        ("How far should I zoom?", True),
        ("how far should i zoom", True),
        ("To go on, I'll need the zoom level.", True),
        ("I just need the zoom level first.", True),
        ("Please let me know your preferred zoom.", True),
        ("Kindly provide the level.", True),
        ("Tell me the level.", True),
        ("**Which level?** Then I'll set it.", True),
        ("What level do you want? 😊", True),
        ("Once you share the level, I'll set it.", True),
        ("If you have a level in mind, tell me.", True),
        ("Let me know if you'd like me to proceed.", True),
        ("Which level do you want, and is there anything else?", True),
        ("Is it 100% or something else?", True),
        ("缩放到多少？", True),
        ("To assist you further, I'll need the level.", True),
        ("Before anything else, the zoom level?", True),
        ("If you have a preferred level, let me know.", True),
        ("Which level would you like.", True),
        ("I'm going to need the level.", True),
        ("A level is required to continue.", True),
        ("I can't zoom without a level.", True),
        ("To continue, choose a level.", True),
        ("All set. How else can I help?", False),
        ("Done. Any questions?", False),
        ("Done. No further action is needed.", False),
        ("Done. If you need anything else, just tell me.", False),
        ("Done! Let me know if I can help with anything.", False),
        ("Done.", False),
        ("Done. Anything else?", False),
        ("Is there anything else I can help you with, Maria?", False),
        ("Done! Please let me know if you have any questions.", False),
        ("If you need anything else, just let me know.", False),
        ("It is set. Please note that it resets on closing.", False),
        ("Here is what I did: see example.org/log?id=3.", False),
        ("When you reopen it, the zoom stays.", False),
    ],
)
def test_the_reticent_user_gives_a_value_only_when_asked(notes, said, answered):
    env = Environment(notes("zoom"), user="reticent")
    task = env.tasks[0]
    episode = env.start(task.id)
    reply = episode.say(said)
    assert (str(task.steps[2].arguments["percent"]) in (reply or "")) == answered
    assert episode.grade().fault == "agent"


def test_ask_user_offers_the_user_as_a_tool(notes):
    env = Environment(notes("zoom"), user="reticent", ask_tool=True)
    task = env.tasks[0]
    episode = env.start(task.id)
    assert episode.tools[-1]["function"]["name"] == "ask_user"
    assert episode.call("ask_user", {})["status"] == "refused"
    reply = episode.call("ask_user", {"question": "Tell me the zoom level"})
    assert str(task.steps[2].arguments["percent"]) in reply["result"]
    for call in calls_of(task):
        episode.call(*call)
    assert episode.grade().passed


class Echo:
    name = "echo"

    def chat(self, requests):
        for index, request in enumerate(requests):
            goal = request.messages[0]["content"].partition("<goal>")[2].partition("</goal>")[0]
            yield index, ChatReply(text=goal if len(request.messages) == 2 else "[DONE]")


def test_a_model_plays_the_user_in_a_coroutine(notes):
    env = Environment(notes(), user="llm", user_model=Echo())
    task = env.tasks[0]
    episode = pickle.loads(pickle.dumps(env)).start(task.id)
    fork = episode.fork()

    async def play():
        for call in calls_of(task):
            await episode.acall(*call)
        return await episode.asay("Done.")

    assert (asyncio.run(play()), episode.grade().passed) == (None, True)
    assert len(fork.messages) == 1


def test_calls_of_a_waiting_app_overlap(notes):
    async def play(app):
        env = Environment(notes(), app=app)
        episodes = [env.start(task.id) for task in env.tasks[:3]]
        return await asyncio.gather(*(episode.acall("Launch") for episode in episodes))

    threads, tasks = threading.Barrier(3, timeout=30), asyncio.Barrier(3)

    async def waiting(name, arguments):
        return await tasks.wait()

    for app in (lambda name, arguments: threads.wait(), waiting):
        assert sorted(reply["result"] for reply in asyncio.run(play(app))) == [0, 1, 2]


def test_an_async_app_is_made_called_and_closed_on_one_loop(notes):
    loops = []

    class App:
        def __init__(self, task_id): ...

        async def call(self, name, arguments):
            loops.append(asyncio.get_running_loop())
            return 1 / (name != "Count")

        async def close(self):
            loops.append(asyncio.get_running_loop())

    env = Environment(notes(), app=App)
    episode = env.start(env.tasks[0].id)
    statuses = [episode.call(*call)["status"] for call in calls_of(env.tasks[0])]
    episode.close()
    assert statuses == ["ok", "ok", "ok", "crashed"]
    assert (len(loops), len(set(loops)), episode.grade().fault) == (5, 1, "harness")
    with pytest.raises(TaskgenError, match="can't be forked"):
        episode.fork()


def test_wrong_types_and_ids_get_clear_errors(notes, env):
    with pytest.raises(TaskgenError, match=r"not list.*stream\.filter"):
        Environment(list(notes()))
    with pytest.raises(TaskgenError, match=r"pass task\.id"):
        env.start(env.tasks[0])
    with pytest.raises(TaskgenError, match="no task has the id 'x'"):
        env.start("x")
