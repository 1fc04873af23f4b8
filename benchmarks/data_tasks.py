"""The CPU of making a `retail` task and of a whole graded episode, beside one parse of the data.

    python benchmarks/data_tasks.py PATH/TO/tau2_retail/db.json [TASKS]

By default the file is looked for under TASKGEN_TEST_DATA. Each ratio is taken within a round.
Making a task includes loading the app and the data, the dropped drafts, and writing the file.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from user_task_generation import Environment, generate, load_app, write_tasks

ROUNDS, EPISODES = 3, 2000


def seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def play(env):
    for task in env.tasks[:EPISODES]:
        episode = env.start(task.id)
        for step in task.steps:
            episode.call(step.primitive_operation, step.arguments)
        outcome = "refused" if task.kind == "refusal" else "done"
        episode.call("finish", {"outcome": outcome, "answer": task.answer})
        assert episode.grade().passed


def share_with_a_looked_up_id(tasks):
    """Of the change tasks, those whose last write takes an id that the words don't give."""

    def ids(value):
        items = value if isinstance(value, list) else [value]
        return [one for one in items if isinstance(one, str)]

    changes = [task for task in tasks if task.kind == "change"]
    return sum(
        any(
            one.lstrip("#") not in task.instruction
            for name, value in task.steps[-1].arguments.items()
            if name.endswith(("_id", "_ids"))
            for one in ids(value)
        )
        for task in changes
    ) / len(changes)


def one_round(data, count, path):
    text = data.read_text("utf-8")

    def parse():
        return median(seconds(lambda: json.loads(text)) for _ in range(9))

    before = parse()
    making = seconds(
        lambda: write_tasks(generate(load_app("retail"), count=count, data=data), path)
    )
    between = parse()
    env = Environment(path)
    assert len({task.instruction for task in env.tasks}) == count
    playing = seconds(lambda: play(env)) / min(count, EPISODES)
    parses = (before + between) / 2, (between + parse()) / 2
    return making / count, playing, *parses, share_with_a_looked_up_id(env.tasks)


def main():
    data = Path(
        sys.argv[1] if sys.argv[1:] else f"{os.environ['TASKGEN_TEST_DATA']}/tau2_retail/db.json"
    )
    count = int(sys.argv[2]) if sys.argv[2:] else 10_000
    with tempfile.TemporaryDirectory() as folder:
        rounds = [one_round(data, count, Path(folder, "tasks.jsonl")) for _ in range(ROUNDS)]
    print(f"{count:,} tasks; json.loads: {median(one[2] for one in rounds) * 1000:.1f} ms")
    for index, (what, target) in enumerate([("making a task", 10), ("a graded episode", 30)]):
        parts = sorted(one[index + 2] / one[index] for one in rounds)
        print(
            f"{what}: {median(one[index] for one in rounds) * 1000:.2f} ms, "
            f"1/{median(parts):.1f} of a parse "
            f"(1/{parts[0]:.1f} to 1/{parts[-1]:.1f}; target: at most 1/{target})"
        )
    print(f"change tasks whose last write takes a looked-up id: {rounds[0][4]:.1%} (target: 80%)")


if __name__ == "__main__":
    main()
