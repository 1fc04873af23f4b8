"""`taskgen compose`."""

from pathlib import Path

import click

from .._authoring.composing import compose
from .._core.counting import count_of
from .console import PARTIAL, Progress, summary, table
from .options import WholeNumber, asset_dir_option, plugin_option, seed_option

_STEPS = WholeNumber(1, 50)
_UNUSED_SHOWN = 10


@click.command("compose")
@click.argument("name", metavar="APP")
@click.option(
    "--num-compositions",
    "wanted",
    type=WholeNumber(1, 10_000),
    metavar="N",
    default=20,
    show_default=True,
    help="How many to add.",
)
@click.option("--min-steps", type=_STEPS, metavar="N", help="The fewest steps.  [default: 2]")
@click.option("--max-steps", type=_STEPS, metavar="N", help="The most steps.  [default: 5]")
@seed_option
@asset_dir_option
@plugin_option
def command(
    name: str, wanted: int, min_steps: int | None, max_steps: int | None, seed: int, asset_dir: Path
) -> None:
    """Add valid compositions to APP's composition file, least-used operations first.

    A bundled app is first copied to --asset-dir.

    \b
    Example:
      taskgen compose bingsearch --num-compositions 10 --min-steps 3 --max-steps 5
    """
    low = min_steps or min(2, max_steps or 2)
    high = max_steps or max(5, low)
    if low > high:
        raise click.UsageError(f"--min-steps {low} is above --max-steps {high}")
    with Progress(name, unit="compositions", total=wanted) as progress:
        done = compose(
            name,
            asset_dir,
            wanted=wanted,
            lengths=range(low, high + 1),
            seed=seed,
            on_progress=progress.update,
        )
    covered = f"{done.operations - len(done.unused):,} of {done.operations:,}"
    summary(
        f"Added {count_of(done.added, 'composition')} to {done.path}",
        {"kept": done.kept, "operations covered": covered, "seed": str(seed)},
    )
    if done.unused:
        click.echo("In no composition:", err=True)
        table(list(done.unused.items()), most=_UNUSED_SHOWN)
    if done.added < wanted:
        steps = count_of(high, "step") if low == high else f"{low} to {high} steps"
        cause = "the search found no other" if done.gave_up else "the app has no other"
        click.echo(
            f"That is {wanted - done.added:,} short, because {cause} valid chain of {steps}. "
            "Raise --max-steps, or add operations.",
            err=True,
        )
        raise click.exceptions.Exit(PARTIAL)
