"""`taskgen code generate` and `taskgen code grade`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from .._code_tasks.generation import MAX_TOKENS, generate_code_tasks
from .._code_tasks.grading import grade_code
from .._code_tasks.runner import DEFAULT_TIMEOUT, MAX_TIMEOUT
from .._core.counting import count_of, share
from .console import PARTIAL, Progress, summary
from .options import PATH, WholeNumber, asset_dir_option, parse_range, plugin_option, seed_option

_OPEN_SEED = "0 (anyone can make these tests again; for an evaluation, use --seed random)"

_isolation_option = click.option(
    "--isolation",
    type=click.Choice(["auto", "required", "off"], case_sensitive=False),
    default="auto",
    show_default=True,
    help="Whether code runs under bubblewrap, with no network and none of your files.",
)
_timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, MAX_TIMEOUT, min_open=True),
    metavar="SECONDS",
    default=DEFAULT_TIMEOUT,
    show_default=True,
    help="The time for one answer's tests, or for a family's code on one batch of inputs.",
)
_workers_option = click.option(
    "--workers",
    type=WholeNumber(1, 256),
    metavar="N",
    help="Interpreters that run at once.  [default: one for each core]",
)


@click.group("code")
def command() -> None:
    """Generate and grade code tasks with hidden tests.

    \b
    Example:
      taskgen code generate net_revenue --out-dir run
      taskgen code grade run answers.jsonl
    """


@command.command("generate")
@click.argument("family")
@click.option(
    "--out-dir",
    type=PATH,
    metavar="DIR",
    required=True,
    help="Where prompts.jsonl (for the agent) and tasks.jsonl (for grading) go.",
)
@click.option(
    "--num-tasks",
    "count",
    type=WholeNumber(min=1),
    metavar="N",
    default=100,
    show_default=True,
    help="How many tasks.",
)
@seed_option
@click.option(
    "--target-tokens",
    type=WholeNumber(1, MAX_TOKENS),
    metavar="N",
    default=2000,
    show_default=True,
    help="About how long a ticket is, at four characters a token.",
)
@click.option(
    "--rules-depth",
    type=parse_range,
    metavar="RANGE",
    default="[0.1,0.9]",
    show_default=True,
    help="How far into a ticket its rules start: 0.5, or [a,b] for each task to draw from.",
)
@asset_dir_option
@plugin_option
@_timeout_option
@_isolation_option
@_workers_option
def generate(family: str, out_dir: Path, **options: Any) -> None:
    """Write tickets, and the hidden tests that grade them.

    FAMILY is a folder, or a name in code_task under --asset-dir, or a bundled one: net_revenue,
    away_periods or parse_settings.

    Anyone with the family and the seed can make the hidden tests again, and the default seed is no
    secret. For an evaluation, use --seed random and keep the seed private.

    \b
    Example:
      taskgen code generate net_revenue --out-dir run --num-tasks 20 --seed random
    """
    with Progress("code generate", unit="tasks", total=options["count"]) as progress:
        made = generate_code_tasks(family, out_dir, on_progress=progress.update, **options)
    seed = options["seed"]
    facts = {
        "for the agent": made.prompts_path,
        "for grading only": made.tasks_path,
        "hidden tests": made.hidden_tests,
        "seed": f"{seed} (keep it private)" if seed else _OPEN_SEED,
    }
    summary(f"Wrote {count_of(made.tasks, 'code task')} to {out_dir}", facts)


@command.command("grade", short_help="Run answers on the hidden tests.")
@click.argument("directory", metavar="DIR", type=PATH)
@click.argument("answers", type=PATH)
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    help="Where the grades go, one on a line.  [default: NAME_grades.jsonl, beside ANSWERS]",
)
@_timeout_option
@_isolation_option
@_workers_option
def grade(directory: Path, answers: Path, out: Path | None, **options: Any) -> None:
    """Run ANSWERS, lines of {document_id, code}, on the hidden tests in DIR.

    \b
    Example:
      taskgen code grade run answers.jsonl --out grades.jsonl --isolation required
    """
    out = out or answers.parent / f"{answers.stem}_grades.jsonl"
    with Progress("code grade", unit="answers") as progress:
        grades = grade_code(directory, answers, out=out, on_progress=progress.update, **options)
    results = grades.results
    failures = [result.detail for result in results if result.correct is None]
    graded = len(results) - len(failures)
    facts: dict[str, object] = {"correct": share(sum(not one.error for one in results), graded)}
    if len(grades.pass_at) > 1:
        for k, chance in grades.pass_at.items():
            facts[f"pass@{k}"] = f"{chance:.1%} over {count_of(grades.tasks_at[k], 'task')}"
    facts.update(Counter(result.error for result in results if result.error).most_common())
    if grades.unanswered:
        facts["tasks with no answer"] = f"{len(grades.unanswered):,}, left out of these figures"
    facts["isolated"] = "yes" if grades.isolated else "no"
    summary(f"Wrote {count_of(len(results), 'grade')} to {out}", facts)
    if failures:
        click.echo(f"Error: {count_of(len(failures), 'answer')} not run: {failures[0]}", err=True)
        raise click.exceptions.Exit(PARTIAL if graded else 1)
