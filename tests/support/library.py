"""Tasks from data, of the small app that the learning benchmark uses."""

from support.apps import REPO
from user_task_generation import generate, load_app, write_tasks

LIBRARY = REPO / "benchmarks" / "library" / "library_primitive_operation.json"


def write_library_tasks(path="tasks.jsonl"):
    """Write a task file, and return one task of each kind, by kind."""
    stream = generate(load_app(LIBRARY), count=40)
    write_tasks(stream, path)
    return {task.kind: task for task in stream}


def solution(task):
    """A task's steps, and the call of `finish` that it needs."""
    ending = {"outcome": "refused" if task.kind == "refusal" else "done"}
    ending |= {} if task.answer is None else {"answer": task.answer}
    return [*((one.primitive_operation, one.arguments) for one in task.steps), ("finish", ending)]
