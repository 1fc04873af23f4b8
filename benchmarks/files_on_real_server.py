"""Whether the tasks of the bundled app `files` do on a real folder what their `changes` say.

    npm install --prefix ELSEWHERE @modelcontextprotocol/server-filesystem
    python benchmarks/files_on_real_server.py ELSEWHERE/node_modules/.bin/mcp-server-filesystem

For each task, the start state is written to a scratch folder, which is all that the server may
reach, and the reference is run on the server. The folder must then hold the start state with the
task's changes, byte for byte. The server's replies are compared with the app's as well.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from datetime import datetime
from pathlib import Path

from user_task_generation import Step, generate, load_app
from user_task_generation._catalog.tools import tools_of
from user_task_generation._files.task_file import manifest_of
from user_task_generation._mcp.client import call_tools
from user_task_generation._runtime.calls import Toolkit
from user_task_generation._runtime.data.app import DataApp
from user_task_generation._runtime.running_app import RunningApp

ROOT = "/workspace"
PATH_ARGUMENTS = ("path", "paths", "source", "destination")
TIMEOUT = 60


def contents_of(tables, changes=()):
    """Each path's bytes, or None for a folder."""
    records = {record["path"]: record for table in tables.values() for record in table}
    records |= {change.key: change.after for change in changes}
    return {
        path: record["content"].encode() if "content" in record else None
        for path, record in records.items()
        if record and path != ROOT
    }


def write_folder(folder, contents):
    shutil.rmtree(folder)
    folder.mkdir()
    for path, content in sorted(contents.items()):
        place = folder / os.path.relpath(path, ROOT)
        if content is None:
            place.mkdir()
        else:
            place.write_bytes(content)


def read_folder(folder):
    return {
        f"{ROOT}/{place.relative_to(folder)}": None if place.is_dir() else place.read_bytes()
        for place in folder.rglob("*")
    }


def moved_to(folder, step):
    """The step, with its paths in the scratch folder."""

    def moved(value):
        return [*map(moved, value)] if isinstance(value, list) else value.replace(ROOT, str(folder))

    paths = {name: moved(one) for name, one in step.arguments.items() if name in PATH_ARGUMENTS}
    return Step(step.primitive_operation, "", step.arguments | paths)


def run_on_server(server, tasks, starts, folder):
    """The paths that end wrongly in each task that ran to its end, and all the replies."""
    wrong_paths = []

    # The client takes a step only when the one before is done, so one server runs all the tasks.
    def steps():
        for task in tasks:
            write_folder(folder, contents_of(starts[task.start]))
            yield from (moved_to(folder, step) for step in task.steps)
            wanted = contents_of(starts[task.start], task.changes or ())
            differing = wanted.items() ^ read_folder(folder).items()
            wrong_paths.append(sorted({path for path, _ in differing}))

    replies = call_tools([server, str(folder)], steps(), folder.parent, TIMEOUT)
    return wrong_paths, replies


def simulated_replies(app, tasks, starts, now):
    toolkit, data = Toolkit(tools_of(app._catalog).values()), DataApp(app._catalog)
    states = [data.from_json(tables, now) for tables in starts]
    for task in tasks:
        running = RunningApp(toolkit, {}, data.open(states[task.start]))
        for step in task.steps:
            call = running.check(step.primitive_operation, step.arguments)
            yield step.primitive_operation, running.run(call).result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("server", type=Path, help="the server's executable")
    parser.add_argument("--num-tasks", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    app = load_app("files")
    stream = generate(
        app, count=options.num_tasks, seed=options.seed, start_states=2, goals_per_task=(1, 2)
    )
    tasks, manifest = list(stream), manifest_of(stream)
    starts = [json.loads(bytes(one)) for one in manifest.start_states]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve() / "workspace"
        folder.mkdir()
        wrong_paths, replies = run_on_server(str(options.server.absolute()), tasks, starts, folder)

    for task, paths in zip(tasks, wrong_paths, strict=False):
        if paths:
            print(f"{task.id} ends differently at {', '.join(paths)}")
    if len(wrong_paths) < len(tasks):
        print(f"{tasks[len(wrong_paths)].id} stopped the run: {replies[-1].error}")
    ours = simulated_replies(app, tasks, starts, datetime.fromisoformat(manifest.options["now"]))
    unlike = Counter(
        tool
        for (tool, result), reply in zip(ours, replies, strict=False)
        if result != str(reply.result).replace(str(folder), ROOT)
    )
    right = wrong_paths.count([])
    print(f"tasks              {dict(Counter(task.kind for task in tasks))}")
    print(f"folders as stated  {right} of {len(tasks)}")
    print(f"replies the same   {len(replies) - unlike.total()} of {len(replies)}")
    for tool, count in unlike.most_common():
        print(f"  {tool} differs in {count}")
    return right != len(tasks)


if __name__ == "__main__":
    sys.exit(main())
