"""The options for an app that holds data, which `generate` and `preview` share."""

import click

from .._generation.data_options import MOST_START_STATES, parse_goal_count
from .options import PATH, F, WholeNumber, parsed_by

_OPTIONS = [
    click.option(
        "--data",
        type=PATH,
        metavar="PATH",
        help="Your own records, in place of the app's: a JSON file, or a folder of CSV files.",
    ),
    click.option(
        "--start-states",
        type=WholeNumber(1, MOST_START_STATES),
        metavar="N",
        default=1,
        show_default=True,
        help="How many sets of records to draw for an app that holds data.",
    ),
    click.option(
        "--goals-per-task",
        type=parsed_by(parse_goal_count),
        metavar="N|A,B",
        default="1",
        show_default=True,
        help="Join this many goals of one user into each task of an app that holds data.",
    ),
]


def data_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
