"""A small app for the drivers of episodes. A `zoom` task never says by how much."""

from support.apps import composition, integer, one_of, operation, write_app
from user_task_generation import generate, load_app, write_tasks

PRIMITIVES = {
    "notes.open": operation(
        "Open {{ name }}.", arguments=[one_of("name", "plan.txt", "café.txt")], provides=["open"]
    ),
    "Indent": operation(
        "Indent line {{ line }}.", arguments=[integer("line", 100, 999)], requires=["open"]
    ),
    "Zoom": operation("Zoom in.", arguments=[integer("percent", 110, 400)]),
    "Count": operation("Count the words.", requires=["open"], read_only=True),
}
COMPOSITIONS = {
    "edit": composition("notes.open", "Indent", "Count", weight=5),
    "zoom": composition("notes.open", "Zoom"),
}


def write_notes_tasks(count=12, path="tasks.jsonl"):
    """Write a task file, and return its `edit` tasks and its `zoom` tasks."""
    write_app(PRIMITIVES, COMPOSITIONS, "notes")
    stream = generate(load_app("notes"), count=count)
    write_tasks(stream, path)
    tasks = list(stream)
    return [[task for task in tasks if task.composition == name] for name in COMPOSITIONS]


def safe_calls(task):
    """A task's steps, under the names that an agent sees."""
    return [(one.primitive_operation.replace(".", "_"), one.arguments) for one in task.steps]
