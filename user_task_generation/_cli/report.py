"""`taskgen report`."""

from collections.abc import Iterator
from pathlib import Path

import click

from .._core.problems import visible
from .._files.output import atomic_write, pretty_json
from .._files.replacing import check_output
from .._report.findings import Report
from .._report.rendering import render
from .._report.reporting import as_json, make_report
from .console import Progress
from .options import PATH, format_option, plugin_option, seed_option, tools_option


@click.command("report")
@click.argument("path", metavar="FILE", type=PATH)
@click.option("--out", type=PATH, metavar="FILE.html", help="Also write one self-contained page.")
@format_option("How the summary is printed. JSON has every figure on the page.")
@seed_option
@tools_option
@plugin_option
def command(
    path: Path, out: Path | None, output_format: str, seed: int, primitive_operation: Path | None
) -> None:
    """Summarise a file of tasks, of transcripts or of a workload's queries.

    \b
    Example:
      taskgen report asset/user_task/bingsearch_tasks.json --out report.html
    """
    if out:
        check_output(out, "report", path, primitive_operation)
    with Progress("report", unit="records") as progress:
        report = make_report(
            path, seed=seed, primitive_operation=primitive_operation, watch=progress.counting
        )
    if out:
        with atomic_write(out) as file:
            file.write(render(report, path.name))
    if output_format == "json":
        click.echo(pretty_json(as_json(report)), nl=False)
    else:
        for line in _lines(report, path):
            click.echo(visible(line))
    if out:
        click.echo(f"Wrote the page to {out}", err=True)


def _lines(report: Report, path: Path) -> Iterator[str]:
    yield f"{report.headline} in {path}"
    yield "Needs attention:" if report.attention else "Nothing needs attention."
    yield from (f"  [{finding.code}] {finding.message}" for finding in report.attention)
    yield "Figures:"
    width = max(map(len, report.facts))
    for name, fact in report.facts.items():
        yield f"  {name:{width}}  {f'{fact:,}' if isinstance(fact, int) else fact}"
