"""What an episode of an app that holds data costs, beside one parse of its data.

    python benchmarks/data_apps.py [FOLDER]

FOLDER has τ²-bench's retail `db.json` and `tasks.json`; by default it is under TASKGEN_TEST_DATA.
An episode here opens the start state, checks and makes a task's calls, and lists its changes.
An untimed round builds the indexes.
"""

import json
import os
import sys
import time
import tracemalloc
from pathlib import Path
from statistics import median

from user_task_generation import load_app
from user_task_generation._catalog.tools import tools_of
from user_task_generation._runtime.calls import Toolkit
from user_task_generation._runtime.data.app import DataApp
from user_task_generation._runtime.running_app import RunningApp

ROUNDS = 7
OPEN_EPISODES = 1_000
COPIED_FIELDS = ("product_id", "user_id", "order_id", "email")


def cpu_seconds(function, *arguments):
    began = time.process_time()
    function(*arguments)
    return time.process_time() - began


def enlarged(tables, times):
    """The records, and copies that have other keys and email addresses."""
    return {
        name: [
            record | {key: f"{record[key]}~{n}" for key in COPIED_FIELDS if n and key in record}
            for n in range(times)
            for record in records
        ]
        for name, records in tables.items()
    }


def main(folder):
    text = (folder / "db.json").read_text("utf-8")
    tasks = [
        task["evaluation_criteria"]["actions"] or []
        for task in json.loads((folder / "tasks.json").read_bytes())
    ]
    catalog = load_app("retail")._catalog
    app, toolkit = DataApp(catalog), Toolkit(tools_of(catalog).values())
    start = app.read(folder / "db.json")
    larger = app.from_json(enlarged(start.to_json(), 10))

    def episode(state, calls):
        running = RunningApp(toolkit, {}, app.open(state))
        for call in calls:
            running.run(running.check(call["name"], call["arguments"]))
        running.data.changes()
        return running

    def every_task(state):
        for calls in tasks:
            episode(state, calls)

    for label, state in (("db.json", start), ("ten times the records", larger)):
        every_task(state)
        rounds = [
            (cpu_seconds(every_task, state) / len(tasks), cpu_seconds(json.loads, text))
            for _ in range(ROUNDS)
        ]
        each, ratio = median(one for one, _ in rounds), median(b / a for a, b in rounds)
        print(f"{label}: {each * 1000:.3f} ms an episode, 1/{ratio:.0f} of parsing db.json")
    tracemalloc.start()
    held = [episode(start, tasks[n % len(tasks)]) for n in range(OPEN_EPISODES)]
    print(f"{len(held):,} open episodes: {tracemalloc.get_traced_memory()[0] / 2**20:.1f} MiB")
    tracemalloc.stop()
    print(f"drawing a start state: {min(cpu_seconds(app.draw, n) for n in range(3)):.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else f"{os.environ['TASKGEN_TEST_DATA']}/tau2_retail"))
