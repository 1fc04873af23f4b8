"""The flags that choose which tasks to draw. `generate` and `preview` share them."""

import click

from .._core.clock import resolve_now
from .options import F, WholeNumber, parsed_by

_OPTIONS = [
    click.option(
        "--composition-id",
        "composition_ids",
        metavar="ID",
        multiple=True,
        help="Only this composition's tasks. Repeatable.",
    ),
    click.option(
        "--tag",
        "tags",
        metavar="TAG",
        multiple=True,
        help="Only compositions with this tag. Repeat it for any of several.",
    ),
    click.option(
        "--min-steps",
        type=WholeNumber(min=0),
        metavar="N",
        help="Only tasks with at least this many steps, a launch included.",
    ),
    click.option(
        "--max-steps",
        type=WholeNumber(min=0),
        metavar="N",
        help="Only tasks with at most this many steps.",
    ),
    click.option(
        "--solvable",
        is_flag=True,
        help="Drop only implied steps, and keep only tasks that state every value.",
    ),
    click.option(
        "--now",
        type=parsed_by(resolve_now),
        metavar="MOMENT|today",
        help="The moment that dates count from.  [default: 2026-03-02T09:00Z]",
    ),
]


def choice_options(function: F) -> F:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function
