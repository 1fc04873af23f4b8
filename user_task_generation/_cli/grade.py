"""`taskgen grade`."""

from pathlib import Path

import click

from .._core.counting import count_of
from .._simulation.grading import grade
from .console import PARTIAL, Progress, summary
from .options import PATH, answers_option, plugin_option, tools_option


@click.command("grade")
@click.argument("tasks", type=PATH)
@click.argument("calls", type=PATH)
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    help="Where the grades go, one on a line.  [default: NAME_grades.jsonl, beside CALLS]",
)
@answers_option
@tools_option
@plugin_option
def command(
    tasks: Path,
    calls: Path,
    out: Path | None,
    answers: Path | None,
    primitive_operation: Path | None,
) -> None:
    """Grade the calls that an agent made.

    TASKS is a task file, a BFCL file or a workload. CALLS has lines of {task_id, calls: [{name,
    arguments}]}, or is the output of `taskgen simulate`.

    \b
    Example:
      taskgen grade asset/user_task/bingsearch_tasks.json calls.jsonl --out grades.jsonl
    """
    out = out or calls.parent / f"{calls.stem}_grades.jsonl"
    grades = grade(tasks, calls, answers=answers, primitive_operation=primitive_operation)
    with Progress("grade", unit="lines") as progress:
        written = grades.write(out, on_progress=progress.update)
    facts = grades._tally.facts() | grades._app_errors.facts()
    if grades._without_calls:
        facts["left out"] = f"{count_of(grades._without_calls, 'task')} with no line in {calls}"
    summary(f"Wrote {count_of(written, 'grade')} to {out}", facts)
    if grades._unknown:
        raise click.exceptions.Exit(PARTIAL)
