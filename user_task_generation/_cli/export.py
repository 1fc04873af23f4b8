"""`taskgen export`."""

from pathlib import Path
from typing import Any

import click

from .._core.counting import count_of, share
from .._core.notices import notice
from .._export.exporting import SPLIT_BY, Export
from .._export.formats import FORMATS
from .._export.splitting import parse_split
from .._report.patterns import PartPatterns
from .console import Progress, summary
from .options import PATH, WholeNumber, parsed_by, plugin_option, seed_option, tools_option


@click.command("export")
@click.argument("paths", metavar="TASKS...", nargs=-1, required=True, type=PATH)
@click.option(
    "--out",
    type=PATH,
    metavar="PATH",
    required=True,
    help="The file to write; a folder for bfcl, waa, tau2 and splits.",
)
@click.option(
    "--format",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    required=True,
    help="openai and trl are conversations, and also take transcripts.",
)
@click.option(
    "--split",
    type=parsed_by(parse_split),
    metavar="NAME=SHARE,...",
    help="Divide the export, as in train=0.8,test=0.2.",
)
@click.option(
    "--split-by",
    type=click.Choice(SPLIT_BY, case_sensitive=False),
    default="task",
    show_default=True,
    help="Keep each composition, or each start state, in one part only.",
)
@seed_option
@click.option("--passed-only", is_flag=True, help="Of transcripts, keep only those that passed.")
@click.option(
    "--allow-unscored", is_flag=True, help="For waa, also write tasks that have no evaluator."
)
@click.option(
    "--max-tools",
    type=WholeNumber(min=1),
    metavar="N",
    help="For openai and trl, offer the tools that a row calls, and seeded others up to N.",
)
@tools_option
@plugin_option
def command(paths: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Convert files of tasks, or of transcripts, for a trainer or a harness.

    \b
    Example:
      taskgen export asset/user_task/bingsearch_tasks.json --format trl --out chats.jsonl
    """
    split = options["split"]
    if options["split_by"] != "task" and not split:
        raise click.UsageError("--split-by needs --split, as in --split train=0.8,test=0.2")
    run, patterns = Export(paths, **options), PartPatterns()
    with Progress("export", unit="rows") as progress:
        done = run.write(out, on_progress=progress.update, on_task=patterns.add if split else None)
    written = sum(done.written.values())
    read = written + sum(done.left_out.values())
    facts = {
        part: f"{share(done.written[part], written)} in {done.files[part]}" for part in split or ()
    }
    facts |= patterns.facts(list(done.written))
    facts |= {f"left out: {reason}": share(n, read) for reason, n in done.left_out.items()}
    if split:
        facts["seed"] = str(options["seed"])
    place = f"in {count_of(len(split), 'part')}" if split else f"to {out}"
    summary(f"Wrote {count_of(written, 'row')} of {options['format']} {place}", facts)
    if options["format"] == "trl":
        notice(
            "for TRL's SFTTrainer, set max_length=None, since its default cuts rows off before "
            "their calls, and use a chat template that has tools; integrations.trl.check_sft checks"
        )
