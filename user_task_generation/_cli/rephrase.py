"""`taskgen rephrase`."""

from pathlib import Path
from typing import Any

import click

from .._core.counting import count_of
from .._core.probability import ProbabilityRange
from .._files.replacing import check_output
from .._files.task_file import manifest_of, read_tasks, write_tasks
from .console import PARTIAL, Progress, summary
from .options import PATH, parse_range, seed_option
from .rephrase_options import Rephraser, rephrase_options, rephrasing_facts, report_failed_calls


@click.command("rephrase")
@click.argument("source", metavar="TASKS", type=PATH)
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    help="End it in .jsonl for a task per line.  [default: NAME_rephrased beside TASKS]",
)
@seed_option
@click.option(
    "--llm-rephrase-prob-range",
    "probability",
    type=parse_range,
    metavar="RANGE",
    default="[1]",
    show_default=True,
    help="The probability that a task is rephrased: [p], or [a,b] for a range.",
)
@rephrase_options
def command(
    source: Path, out: Path | None, seed: int, probability: ProbabilityRange, **options: Any
) -> None:
    """Reword the instructions in TASKS. Ids, steps and values stay as they are.

    If a run stops, repeat the command: it asks the model only for what is missing.

    \b
    Example:
      taskgen rephrase asset/user_task/bingsearch_tasks.json --out reworded.json
    """
    rephraser = Rephraser(options, probability)
    tasks = read_tasks(source)
    # Reading is cheap beside a model, so a fault in the last line is found before the first call.
    total = sum(1 for _ in tasks)
    out = out or source.with_stem(f"{source.stem}_rephrased")
    check_output(out, "tasks", source, *rephraser.inputs)
    with Progress("rephrase", unit="tasks", total=total) as progress:
        reworded = rephraser.apply(tasks, out, seed, progress)
        written = write_tasks(reworded, out)
    manifest = manifest_of(reworded)
    assert manifest is not None
    facts = rephrasing_facts(manifest.rephrasing, out) | {"seed": str(seed)}
    summary(f"Wrote {count_of(written, 'task')} to {out}", facts)
    if report_failed_calls(manifest.rephrasing):
        raise click.exceptions.Exit(PARTIAL)
