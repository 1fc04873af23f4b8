"""A small calendar app, for tests of groups, goals and answers."""

from user_task_generation import generate, load_app, validate

from .apps import argument, integer, one_of, operation, step, write_app

PEOPLE = ["Ana", "Bo", "Cy", "Di"]
TITLES = ["Standup", "Retro", "Lunch", "Review", "Demo", "Budget"]
_GUESTS = argument(
    "guests",
    "generate_list",
    element_generator="select_from_options",
    generator_arguments={"options": PEOPLE},
    min_length=1,
    max_length=3,
    allow_duplicates=False,
)
OPERATIONS = {
    "Launch": operation("Open the calendar.", provides=["open"]),
    "Close": operation("Close it.", requires=["open"], removes=["open"]),
    "Print": operation("Print it.", requires=["open"]),
    "Undo": operation("Undo that."),
    "Add": operation(
        "Add {{ title }} at {{ start | spoken_datetime }}.",
        arguments=[
            one_of("title", *TITLES) | {"creates": "event"},
            one_of("start", "2026-03-04T09:00", "2026-03-05T23:30"),
        ],
    ),
    "Move": operation("Move it to {{ to | spoken_datetime }}.", arguments=[{"name": "to"}]),
    "Delete": operation(
        "Delete {{ title }}.", arguments=[one_of("title", *TITLES) | {"deletes": "event"}]
    ),
    "Show": operation(
        "Show {{ title }}.",
        arguments=[one_of("title", *TITLES) | {"uses": "event"}],
        read_only=True,
    ),
    "Team": operation("Make a team of {{ guests }}.", arguments=[_GUESTS]),
    "Invite": operation("Invite {{ name }}.", arguments=[one_of("name", *PEOPLE)]),
    "Room": operation(
        "Book {{ seats }} seats{% if floor is defined %} on floor {{ floor }}{% endif %}.",
        arguments=[integer("seats", 1, 20), integer("floor", 21, 40)],
    ),
}


def labelled(name, label, **keys):
    return step(name, mapping_id=label, **keys)


def mapped(operation_name, /, **mappings):
    return step(operation_name, argument_mappings=mappings)


def write_calendar(**compositions):
    return write_app(OPERATIONS, compositions)


def tasks_of(composition, count=60, **options):
    app = load_app(*write_calendar(it=composition))
    options = {"allow_duplicates": True, "launch_dropoff": 0} | options
    return list(generate(app, count=count, **options))


def problems_of(composition):
    return validate(*write_calendar(it=composition))


def codes_of(composition):
    return [(problem.severity, problem.code) for problem in problems_of(composition)]


def calls(task):
    return [step.primitive_operation for step in task.steps]


def values(task, name):
    return [step.arguments[name] for step in task.steps if name in step.arguments]


def gaps(task):
    return [(gap.step, gap.argument) for gap in task.unstated]
