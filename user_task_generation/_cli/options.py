"""Options that mean the same in every command."""

import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click

from .._core.notices import notice
from .._core.probability import ProbabilityRange
from .._core.problems import TaskgenError

# Existence is left to the library, whose message names the cause, with exit status 1.
PATH = click.Path(path_type=Path, readable=False)

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


class WholeNumber(click.IntRange):
    # Click would call "10,000" not a valid "integer range".
    name = "whole number"


def parse_seed(text: str | int) -> int:
    if str(text).strip().lower() == "random":
        # Enough bits that nobody can find a code task's hidden tests by trying seeds.
        seed = int.from_bytes(os.urandom(6))
        notice(f"drew the seed {seed}; repeat or resume this run with --seed {seed}")
        return seed
    try:
        return int(text)
    except ValueError:
        raise click.BadParameter(f'"{text}" is neither a whole number nor "random"') from None


def parsed_by(parse: Callable[[Any], T]) -> Callable[[Any], T]:
    """A Click type that parses with a library function, whose errors become usage errors."""

    @wraps(parse)
    def convert(text: Any) -> T:
        try:
            return parse(text)
        except TaskgenError as error:
            raise click.BadParameter(str(error)) from None

    return convert


parse_range = parsed_by(ProbabilityRange.of)


def _load_plugins(ctx: click.Context, parameter: click.Parameter, paths: tuple[Path, ...]) -> None:
    for path in paths:
        from ..argument_value_generator import load_plugin

        load_plugin(path)


seed_option = click.option(
    "--seed",
    type=parse_seed,
    metavar="N|random",
    default="0",
    show_default=True,
    help="The same seed gives the same output.",
)
plugin_option = click.option(
    "--plugin",
    type=PATH,
    metavar="FILE.py",
    multiple=True,
    expose_value=False,
    callback=_load_plugins,
    help="A Python file that registers your own generators or behaviors. Repeatable.",
)
asset_dir_option = click.option(
    "--asset-dir",
    type=PATH,
    metavar="DIR",
    default="asset",
    show_default=True,
    help="The folder of your apps.",
)
answers_option = click.option(
    "--answers", type=PATH, metavar="FILE", help="The answers, if TASKS is BFCL's."
)
tools_option = click.option(
    "--primitive-operation",
    type=PATH,
    metavar="FILE",
    help="The app's primitive file, for tasks that have no manifest.",
)
dropoff_option = click.option(
    "--instruction-dropoff-prob-range",
    "dropoff",
    type=parse_range,
    metavar="RANGE",
    default="[0]",
    show_default=True,
    help="How likely a step's sentence is to be left out: [p], or [a,b] for a range.",
)
launch_dropoff_option = click.option(
    "--launch-app-instruction-dropoff-prob",
    "--launch-app-instruction-dropoff-prob-range",
    "launch_dropoff",
    type=parse_range,
    metavar="RANGE",
    default="[0.5]",
    show_default=True,
    help="The further probability that a launch step's sentence is left out.",
)


def format_option(help: str) -> Callable[[F], F]:
    """Whether a command prints its result as text or as JSON."""
    choice = click.Choice(["text", "json"], case_sensitive=False)
    return click.option(
        "--format", "output_format", type=choice, default="text", show_default=True, help=help
    )
