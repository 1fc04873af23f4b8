"""`taskgen replay`."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import click

from .._authoring.checking import locate_app
from .._authoring.replaying import ReplayedLine, readable, replay, replayable_catalog
from .._core.clock import resolve_now
from .._core.counting import count_of
from .._files.manifest import Manifest, write_manifest
from .._files.output import atomic_write, json_line
from .._files.replacing import check_output
from .._runtime.data.app import DataApp
from .console import Progress, summary, table
from .options import PATH, asset_dir_option, parsed_by, plugin_option, seed_option


@click.command("replay")
@click.argument("name", metavar="APP")
@click.argument("calls", type=PATH)
@click.option(
    "--data",
    type=PATH,
    metavar="PATH",
    help="Your own records, in place of drawn ones: a JSON file, or a folder of CSV files.",
)
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    help="Write {replies, changes} for each line, instead of printing them for a person.",
)
@click.option(
    "--now",
    type=parsed_by(resolve_now),
    metavar="MOMENT",
    help="The clock: an ISO date or time, or today.  [default: the app's own]",
)
@seed_option
@asset_dir_option
@plugin_option
def command(
    name: str,
    calls: Path,
    data: Path | None,
    out: Path | None,
    now: datetime | None,
    seed: int,
    asset_dir: Path,
) -> None:
    """Run calls on an app that holds data, and show the replies and what changed.

    CALLS has lines of {calls: [{name, arguments}]}. Each line begins from the start state.

    \b
    Example:
      taskgen replay retail calls.jsonl --data db.json --out replies.jsonl
    """
    files = locate_app(name, None, asset_dir)
    if out:
        check_output(out, "replay", calls, data, files.data)
    catalog = replayable_catalog(files)
    app = DataApp(catalog)
    start = app.read(data, now) if data else app.draw(seed, now=now)
    counts: Counter[str] = Counter()
    faults: Counter[str] = Counter()

    def counted() -> Iterator[ReplayedLine]:
        for line in replay(catalog, app, start, calls):
            counts.update(lines=1, calls=len(line.calls), changes=len(line.changes))
            counts.update(reply["status"] for reply in line.replies)
            faults.update(error.with_place() for error in line.author_errors)
            yield line

    if out:
        with Progress("replay", unit="lines") as progress, atomic_write(out) as file:
            for line in progress.counting(counted()):
                file.write(json_line({"replies": line.replies, "changes": line.changes}))
        write_manifest(Manifest(kind="replay", seed=seed, inputs=catalog.inputs), out)
    else:
        for line in counted():
            click.echo("\n".join(readable(line)))
    lines = count_of(counts["lines"], "line")
    facts = {"calls": counts["calls"], "refused": counts["refused"]}
    facts["records changed"] = counts["changes"]
    if faults:
        facts["errors in the app"] = faults.total()
    summary(f"Wrote {lines} to {out}" if out else f"Replayed {lines}", facts)
    table([[count, fault] for fault, count in faults.most_common()], most=10)
