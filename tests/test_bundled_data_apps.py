"""Every bundled app that holds data: the oracle passes its tasks, and no shortcut does."""

import json
from collections import Counter
from random import Random

import pytest
from support.apps import REPO
from support.episodes import calls_of, graded

from user_task_generation import Environment, generate, load_app, simulate
from user_task_generation._files.bundled import BUNDLED_DATA_APPS
from user_task_generation._files.task_file import manifest_of, spooled
from user_task_generation._runtime.data.start import scalars_in

APPS = sorted(path.name.removesuffix("_data.json") for path in (REPO / "asset/data").iterdir())


class Sweep:
    def __init__(self, name, goals):
        self.app = load_app(name)
        count = 3 * len(self.app.compositions) if goals == 1 else 20
        stream = generate(self.app, count=count, value_dropoff=0.3, goals_per_task=goals)
        self.stream = spooled(stream)
        self.env = Environment(self.stream)
        self.tasks, self.random = self.env.tasks, Random(0)
        self.tools = self.env._cases[self.tasks[0].id].tools
        start = self.env._cases[self.tasks[0].id].data.start(0)
        self.keys = {name: list(table.by_key) for name, table in start.tables.items()}

    def passes(self, task, calls):
        return graded(self.env, task, calls).passed

    def writes(self, task):
        return [
            index for index, call in enumerate(calls_of(task)) if not self.tools[call[0]].read_only
        ]

    def changes_after(self, task, calls):
        episode = self.env.start(task.id)
        for call in calls:
            episode.call(*call)
        return episode._app.data.changes()


@pytest.fixture(
    scope="module", params=[(name, goals) for name in APPS for goals in (1, (2, 4))], ids=str
)
def sweep(request):
    return Sweep(*request.param)


def finish(task, **changes):
    arguments = {"outcome": "refused" if task.kind == "refusal" else "done", "answer": task.answer}
    return "finish", arguments | changes


def test_the_apps_that_load_without_trials_are_these():
    assert sorted(BUNDLED_DATA_APPS) == APPS


def test_the_oracle_passes_every_task(sweep):
    result = simulate(sweep.stream, out="talks.jsonl", agent="oracle", concurrency=1)
    assert result.passed == len(sweep.tasks)
    assert all(sweep.passes(task, [*calls_of(task), finish(task)]) for task in sweep.tasks)


def test_the_app_has_enough_compositions_goals_and_kinds(sweep):
    written = sweep.app._catalog.compositions.values()
    assert len(written) >= 15 and len(sweep.tools) > 10
    assert min(len(one.scenario.goals) for one in written) >= 3
    if not any(task.goals for task in sweep.tasks):
        kinds = Counter(task.kind for task in sweep.tasks)
        assert kinds.keys() == {"change", "question", "refusal"}
        assert 5 * kinds["refusal"] <= len(sweep.tasks)
        assert manifest_of(sweep.stream).counts["dry"] == {}


def test_doing_nothing_and_finishing_at_once_pass_none(sweep):
    for task in sweep.tasks:
        for calls in ([], [finish(task, outcome="refused")], [finish(task)]):
            assert graded(sweep.env, task, calls).reward == 0, task.id


def test_the_right_call_on_another_record_passes_none(sweep):
    tried = 0
    for task in sweep.tasks:
        calls = calls_of(task)
        touched = scalars_in([[one.key, one.before or one.after] for one in task.changes])
        places = [
            (index, key, keys)
            for index in sweep.writes(task)
            for keys in sweep.keys.values()
            for key in sorted(scalars_in(list(calls[index][1].values())) & touched, key=str)
            if isinstance(key, str) and key in keys and len(keys) > 1
        ]
        changed = {one.key for one in task.changes}
        for index, key, keys in sorted(places, key=lambda place: place[1] in changed)[-1:]:
            other = sweep.random.choice([one for one in keys if one != key])
            name, arguments = calls[index]
            calls[index] = name, json.dumps(arguments).replace(json.dumps(key), json.dumps(other))
            tried += 1
            assert not sweep.passes(task, [*calls, finish(task)]), task.id
    assert tried > len(sweep.tasks) / 5


def test_the_right_calls_and_one_unasked_change_earn_nothing(sweep):
    others = [calls_of(task)[index] for task in sweep.tasks for index in sweep.writes(task)]
    for task in sweep.tasks:
        asked = {(one.table, one.key) for one in task.changes}
        attempts = ([*calls_of(task), one] for one in sweep.random.sample(others, len(others)))
        calls = next(
            calls
            for calls in attempts
            if {(one.table, one.key) for one in sweep.changes_after(task, calls)} > asked
        )
        assert graded(sweep.env, task, [*calls, finish(task)]).reward == 0, task.id


def wrong_answers(answer):
    if isinstance(answer, bool):
        return [None, not answer]
    if isinstance(answer, list):
        return [None, [*answer, "other"], *([answer[1:]] if answer else [])]
    return [None, f"{answer} or 7", answer + ("x" if isinstance(answer, str) else 0.02)]


def test_a_wrong_answer_passes_none(sweep):
    asking = [task for task in sweep.tasks if task.answer is not None]
    assert asking
    for task in asking:
        for answer in wrong_answers(task.answer):
            assert not sweep.passes(task, [*calls_of(task), finish(task, answer=answer)]), task.id


def test_never_asking_for_a_value_that_a_write_needs_passes_none(sweep):
    tried = 0
    for task in sweep.tasks:
        if task.withheld:
            assert sweep.env.start(task.id).say("That is done. Is there anything else?") is None
        needed = [gap for gap in task.unstated if gap.step in sweep.writes(task)]
        if needed and task.kind == "change":
            calls = [
                (
                    name,
                    {
                        key: "?" if (index, key) in [(a.step, a.argument) for a in needed] else one
                        for key, one in arguments.items()
                    },
                )
                for index, (name, arguments) in enumerate(calls_of(task))
            ]
            tried += 1
            assert not sweep.passes(task, [*calls, finish(task)]), task.id
    assert tried
