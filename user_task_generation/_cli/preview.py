"""`taskgen preview`."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from .._authoring.checking import load_app
from .._core.counting import count_of
from .._core.probability import ProbabilityRange
from .._core.problems import visible
from .._core.task import Json, Task, Unstated, values_of
from .._files.task_file import manifest_of
from .._generation.run import generate
from .._templates.mentions import value_spans
from .choice_options import choice_options
from .console import PARTIAL, explain_dry
from .data_options import data_options
from .options import (
    WholeNumber,
    asset_dir_option,
    dropoff_option,
    launch_dropoff_option,
    plugin_option,
    seed_option,
)
from .wording_options import wording_options


@click.command("preview")
@click.argument("name", metavar="APP")
@click.option(
    "--num-tasks",
    type=WholeNumber(min=1),
    metavar="N",
    default=5,
    show_default=True,
    help="How many tasks.",
)
@seed_option
@dropoff_option
@launch_dropoff_option
@wording_options
@choice_options
@data_options
@asset_dir_option
@plugin_option
def command(
    name: str,
    num_tasks: int,
    seed: int,
    dropoff: ProbabilityRange,
    launch_dropoff: ProbabilityRange,
    asset_dir: Path,
    **options: Any,
) -> None:
    """Show a few tasks of APP, with [values] and dropped sentences marked. It writes no file.

    \b
    Example:
      taskgen preview bingsearch --instruction-dropoff-prob-range 0.3
    """
    app = load_app(name, asset_dir=asset_dir)
    for warning in app.warnings:
        click.echo(warning, err=True)
    tasks = generate(
        app, count=num_tasks, seed=seed, dropoff=dropoff, launch_dropoff=launch_dropoff, **options
    )
    shown = 0
    for shown, task in enumerate(tasks, 1):
        text = "\n".join(_lines(shown, task))
        click.echo(f"{text}\n", color=False if os.environ.get("NO_COLOR") else None)
    if shown < num_tasks:
        found = f"only {count_of(shown, 'different task')}" if shown else "no tasks"
        click.echo(f"Found {found}, because every composition ran dry:", err=True)
        manifest = manifest_of(tasks)
        assert manifest is not None
        explain_dry(manifest.counts["compositions"], manifest.counts["dry"])
    if not shown:
        raise click.exceptions.Exit(PARTIAL)


def _lines(number: int, task: Task) -> Iterator[str]:
    yield click.style(
        f"{number}. {visible(' + '.join(task.goals or [task.composition]))}", bold=True
    )
    for paragraph in task.instruction.split("\n\n"):
        yield f"   {_marked(paragraph, values_of(task))}"
    for index, step in enumerate(task.steps):
        arguments = ", ".join(
            _argument(name, value, Unstated(index, name) in task.unstated)
            for name, value in step.arguments.items()
        )
        yield f"     {visible(step.primitive_operation)}({arguments})"
        if index in task.dropped_steps:
            sentence = click.style(visible(step.instruction), dim=True, strikethrough=True)
            yield f"       {click.style('dropped:', fg='yellow')} {sentence}"
    for label, text in _outcome(task):
        yield f"     {click.style(f'{label}:', fg='yellow')} {visible(text)}"


def _outcome(task: Task) -> Iterator[tuple[str, str]]:
    for group in task.any_order:
        items = ("+".join(str(index + 1) for index in item) for item in group)
        yield "in any order", f"steps {', '.join(items)}"
    for name, text in (task.withheld or {}).items():
        yield "withheld", f"{name} is {text}"
    for change in task.changes or ():
        from .._runtime.data.describing import described

        yield from (("change", line) for line in described(change))
    if task.answer is not None:
        yield "answer", json.dumps(task.answer, ensure_ascii=False)
    if task.kind == "refusal":
        yield "outcome", "refuse, and change nothing"


def _argument(name: str, value: Json, unstated: bool) -> str:
    shown = visible(json.dumps(value, ensure_ascii=False))
    marked = click.style(f"{shown} (unstated)", fg="yellow") if unstated else shown
    return f"{visible(name)}={marked}"


def _marked(text: str, values: list[Json]) -> str:
    pieces, at = [], 0
    for start, end in value_spans(text, values):
        value = click.style(f"[{visible(text[start:end])}]", fg="cyan", bold=True)
        pieces += [visible(text[at:start]), value]
        at = end
    return "".join(pieces) + visible(text[at:])
