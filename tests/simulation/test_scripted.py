"""The scripted user, and whether its grade is fair."""

import re
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.apps import REPO

from user_task_generation import Step, Task, Unstated, simulate
from user_task_generation._catalog.tools import Tool
from user_task_generation._episodes.script import write_script

APPS = sorted(
    path.name.removesuffix("_primitive_operation.json")
    for path in (REPO / "asset" / "primitive_operation").glob("*.json")
    if not (REPO / "asset" / "data" / path.name.replace("primitive_operation", "data")).exists()
)
SENTENCE = re.compile(
    r'(?<!")(?:Open (?P<Open>\w+\.txt)|Indent line (?P<Indent>\d+)|(?P<Zoom>Zoom) in'
    r"|(?P<Count>Count) the words|(?P<Close>Close) the file)\."
)


def steps_in(text):
    return [(one.lastgroup, one[one.lastgroup]) for one in SENTENCE.finditer(text)]


class Listener:
    """Knows only what it hears. It asks for a missing value, and retries what was refused."""

    def __init__(self):
        self.pending, self.percent = [], None

    def hear(self, text):
        if found := re.search(r"the percent is (\d+)", text):
            self.percent = int(found[1])
        text, *insertions = text.split('Before "')
        self.pending += steps_in(text)
        for insertion in insertions:
            later, _, wanted = insertion.partition('", do this too: ')
            place = self.pending.index(*steps_in(f"{later}."))
            self.pending[place:place] = steps_in(wanted)

    def work(self, turn):
        for name, value in list(self.pending):
            if name == "Zoom" and self.percent is None:
                return "How far should I zoom?"
            arguments = {"Open": {"name": value}, "Zoom": {"percent": self.percent}}.get(name, {})
            if name == "Indent":
                arguments = {"line": int(value)}
            if turn.call(name, arguments)["status"] == "ok":
                self.pending.remove((name, value))
                return self.work(turn)
        return "Done. Anything else?"

    def respond(self, turn):
        self.hear(turn.text)
        return self.work(turn)


class Guesser(Listener):
    def respond(self, turn):
        self.percent = self.percent or 200
        return super().respond(turn)


class Gatherer(Listener):
    def respond(self, turn):
        self.hear(turn.text)
        return self.work(turn) if "go ahead" in turn.text else "Noted. Anything else?"


def done(row):
    return [call["name"] for call in row["calls"] if call["status"] == "ok"]


@pytest.mark.parametrize("app", APPS)
def test_oracle_passes_and_idle_fails_on_every_bundled_app_with_steps(cli, app):
    cli("generate", app, "--num-tasks", 30, "--out-dir", ".", "--out-file", "whole.json")
    dropping = ("--instruction-dropoff-prob-range", 0.5, "--out-file", "dropped.json")
    cli("generate", app, "--num-tasks", 30, "--out-dir", ".", *dropping)
    for number, (tasks, agent, passed) in enumerate(
        [("whole.json", "oracle", 30), ("whole.json", "idle", 0), ("dropped.json", "oracle", 30)]
    ):
        result = simulate(tasks, out=f"{number}.jsonl", agent=agent, concurrency=1)
        assert (result.passed, result.graded, result.endings) == (passed, 30, {"finished": 30})


def test_it_opens_with_the_instruction_then_supplies_what_is_missing(hold):
    row = hold("(Launch) Open (Indent) Zoom", Listener)
    assert row["user"] == [
        "Open plan.txt. Zoom in.",
        'For "Zoom in", the percent is 150.',
        "Indent line 42.",
    ]
    assert done(row) == ["Open", "Zoom", "Indent"]
    assert (row["ended"], row["grade"]["passed"], row["order"]) == ("finished", True, [0, 1, 3, 2])


def test_an_agent_that_guesses_fails(hold):
    grade = hold("Launch Open Zoom", Guesser)["grade"]
    assert (grade["passed"], grade["fault"]) == (False, "agent")
    assert [reason["code"] for reason in grade["reasons"]] == ["wrong-value"]


def test_a_step_that_needs_a_dropped_one_waits_for_it(hold):
    row = hold("Launch (Open) Indent Count", Listener)
    assert [call["status"] for call in row["calls"][:2]] == ["refused", "refused"]
    assert done(row) == ["Open", "Indent", "Count"]
    assert row["grade"]["passed"]


def test_a_dropped_step_that_would_come_too_late_joins_the_opening(hold):
    row = hold("Launch Open (Indent) Close (Zoom)", "oracle")
    assert row["user"] == [
        "Start Notes. Open plan.txt. Close the file. "
        'Before "Close the file", do this too: Indent line 42.',
        "Zoom in. For that, the percent is 150.",
    ]
    assert done(row) == ["Launch", "Open", "Indent", "Close", "Zoom"]


def test_a_dropped_step_joins_the_opening_rather_than_let_another_be_overtaken(hold):
    row = hold("Launch (Open) Indent Zoom", Listener)
    assert row["user"][0].endswith('Before "Indent line 42", do this too: Open plan.txt.')
    assert (done(row), row["grade"]["passed"]) == (["Open", "Indent", "Zoom"], True)


def test_an_agent_that_asks_before_acting_is_told_to_go_ahead(hold):
    row = hold("Launch (Open) Indent (Count)", Gatherer)
    assert done(row) == ["Open", "Indent", "Count"]
    assert (row["ended"], row["turns"], row["grade"]["passed"]) == ("finished", 4, True)


def test_an_agent_that_confirms_each_step_is_answered_each_time(hold):
    calls = [None, ("Open", {"name": "plan.txt"}), ("Indent", {"line": 42}), ("Close", {})]

    def careful(turn):
        if call := calls.pop(0):
            turn.call(*call)
        return "Shall I go on?" if calls else "All done."

    row = hold("Launch Open Indent Close", careful)
    assert (row["turns"], row["grade"]["passed"]) == (4, True)


def test_an_agent_that_only_asks_is_told_once_and_fails(hold):
    row = hold("Launch Open", lambda turn: "Which file?")
    assert (row["turns"], row["ended"], row["grade"]["fault"]) == (2, "finished", "agent")


def test_steps_out_of_the_order_given_fail(hold):
    def backwards(turn):
        for call in [("Open", {"name": "plan.txt"}), ("Count", {}), ("Indent", {"line": 42})]:
            turn.call(*call)

    reasons = hold("Launch Open Indent Count", backwards)["grade"]["reasons"]
    assert [reason["code"] for reason in reasons] == ["out-of-order"]


@pytest.mark.parametrize("agent", ["oracle", Listener, Gatherer])
def test_many_missing_steps_fit_into_the_turns(hold, agent):
    row = hold("Launch Open" + " (Indent) (Count)" * 8, agent, max_turns=4)
    assert row["turns"] <= 4
    assert (row["ended"], row["grade"]["passed"]) == ("finished", True)


def test_with_one_turn_a_missing_step_is_not_held_against_the_agent(hold):
    row = hold("Launch Open (Indent)", Listener, max_turns=1)
    assert (row["ended"], row["grade"]["fault"]) == ("ran-out-of-turns", "user")
    assert hold("Launch Open (Indent)", "idle", max_turns=1)["grade"]["fault"] == "agent"
    assert hold("Launch Open (Indent)", "oracle", max_turns=1)["grade"]["passed"]


def test_an_agent_that_leaves_before_it_has_heard_everything_fails(hold):
    def hasty(turn):
        turn.call("Open", {"name": "plan.txt"})

    row = hold("Launch Open (Indent)", hasty)
    assert (row["ended"], row["grade"]["fault"]) == ("agent-ended", "agent")


def test_whatever_is_dropped_an_agent_that_listens_passes(notes):
    names = ["Launch", "Open", "Indent", "Zoom", "Count"]
    plans = [
        " ".join(f"({name})" if mask >> bit & 1 else name for bit, name in enumerate(names))
        for mask in range(30)
    ]
    tasks = notes(*plans)
    for number, agent in enumerate(["oracle", Listener, Gatherer]):
        assert simulate(tasks, out=f"{number}.jsonl", agent=agent).passed == 30
    # Where Zoom is dropped, its value comes with it, and there is nothing to guess.
    with_nothing_to_guess = sum("(Zoom)" in plan for plan in plans)
    assert simulate(tasks, out="guess.jsonl", agent=Guesser).passed == with_nothing_to_guess


@pytest.mark.parametrize(
    ("sentence", "arguments", "line"),
    [
        ("Order 2 boxes.", {"boxes": 2}, "Order 2 boxes."),
        ("Meet on March 5.", {"day": "2026-03-05"}, "Meet on March 5."),
        ("Turn it off", {"on": False}, 'Turn it off. For that, "on" is no.'),
        ("Open a.txt.", {"path": "/x/a.txt"}, 'Open a.txt. For that, the path is "/x/a.txt".'),
        ("Clear it.", {"new_text": ""}, 'Clear it. For that, the new text is "".'),
        (
            "Order 2 boxes.",
            {"boxes": 2, "floor": 2},
            "Order 2 boxes. For that, the boxes is 2 and the floor is 2.",
        ),
    ],
)
def test_a_dropped_step_comes_with_the_values_that_its_sentence_lacks(sentence, arguments, line):
    steps = (Step("A", "Begin.", {}), Step("B", sentence, arguments))
    task = Task("t", "Begin.", "d", steps, "c", (1,), tuple(Unstated(1, n) for n in arguments))
    assert [one.text for one in write_script(task, {}).lines] == ["Begin.", line]


@given(st.data())
def test_every_step_is_given_once_in_an_order_that_the_app_accepts(data):
    states, tools, numbers = set(), {}, count()
    some = st.sets(st.sampled_from("abc"), max_size=2)
    for _ in range(data.draw(st.integers(1, 7))):
        requires, provides, removes = data.draw(some) & states, data.draw(some), data.draw(some)
        name, implied = f"S{next(numbers)}", data.draw(st.booleans())
        tools[name] = Tool(name, "", {}, False, implied, (*requires,), (*provides,), (*removes,))
        states = states - removes | provides
    dropped = sorted(data.draw(st.sets(st.integers(0, len(tools) - 1))))
    steps = tuple(Step(name, f"Do {name}.", {}) for name in tools)
    kept = " ".join(step.instruction for i, step in enumerate(steps) if i not in dropped)
    script = write_script(Task("t", kept, "d", steps, "c", tuple(dropped), ()), tools)

    assert [index for line in script.lines for index in line.steps] == list(script.order)
    assert sorted(script.order) == list(range(len(steps)))
    stated = [index for index in script.order if index not in dropped]
    assert stated == sorted(stated)
    states, heard = set(), ""
    for line in script.lines:
        heard += line.text
        for tool in (tools[f"S{index}"] for index in line.steps):
            assert states >= set(tool.requires)
            assert tool.implied or heard.count(f"Do {tool.name}.") == 1
            states = states - set(tool.removes) | set(tool.provides)


@pytest.mark.parametrize(
    ("made", "used", "order"),
    [
        ("Plan", "Plan", (0, 1)),
        (17, [4, 17], (0, 1)),
        ("C:/Work/Old", "C:/Work/Old/a.txt", (0, 1)),
        ("Plan", "Diary", (1, 0)),
        (17, 170, (1, 0)),
        (True, True, (1, 0)),
    ],
)
def test_a_dropped_step_stays_before_one_that_shares_its_value(made, used, order):
    steps = (Step("Make", "Make it.", {"name": made}), Step("Use", "Use it.", {"thing": used}))
    assert write_script(Task("t", "Use it.", "d", steps, "c", (0,), ()), {}).order == order
