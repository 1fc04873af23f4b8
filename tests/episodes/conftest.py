import pytest
from support.apps import composition, integer, one_of, operation, write_app

from user_task_generation import generate, load_app

PRIMITIVES = {
    "Launch": operation("Start Notes.", provides=["running"]),
    "Open": operation(
        "Open {{ name }}.",
        arguments=[one_of("name", "plan.txt", "diary.txt")],
        requires=["running"],
        provides=["open"],
    ),
    "Indent": operation(
        "Indent line {{ line }}.", arguments=[integer("line", 10, 99)], requires=["open"]
    ),
    "Zoom": operation("Zoom in.", arguments=[integer("percent", 110, 400)]),
    "Count": operation("Count the words.", requires=["open"], read_only=True),
}
COMPOSITIONS = {
    "edit": composition("Launch", "Open", "Indent", "Count"),
    "zoom": composition("Launch", "Open", "Zoom"),
}


@pytest.fixture
def notes():
    """A stream of tasks of one composition. `zoom` never says by how much."""
    write_app(PRIMITIVES, COMPOSITIONS, "notes")
    app = load_app("notes")

    def make(name="edit", count=20, **options):
        tasks = generate(app, count=count, allow_duplicates=True, **options)
        return tasks.filter(lambda task: task.composition == name)

    return make
