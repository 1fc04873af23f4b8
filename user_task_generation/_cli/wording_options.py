"""The options for goals, value drop-off and refusals, which `generate` and `preview` share."""

import click

from .._generation.refusals import DEFAULT_REFUSAL_SHARE
from .options import F, parse_range

_OPTIONS = [
    click.option(
        "--wording",
        type=click.Choice(["goals", "steps", "auto"], case_sensitive=False),
        default="auto",
        show_default=True,
        help="Word tasks as goals, or step by step. auto takes goals where a composition has "
        "them, unless step drop-off is asked for.",
    ),
    click.option(
        "--value-dropoff-prob-range",
        "value_dropoff",
        type=parse_range,
        metavar="RANGE",
        default="[0]",
        show_default=True,
        help="How likely a value is to be left out, where the wording can do without it.",
    ),
    click.option(
        "--max-refusal-share",
        type=click.FloatRange(0, 1),
        metavar="SHARE",
        default=DEFAULT_REFUSAL_SHARE,
        show_default=True,
        help="The largest share of the tasks that may be requests to refuse.",
    ),
]


def wording_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
