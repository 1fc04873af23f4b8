"""Detecting what a file holds, and making its report."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from .._core.problems import invalid_file
from .._core.task import Json
from .._datasets.dataset import Dataset
from .._episodes.transcript import KIND as TRANSCRIPTS
from .._episodes.transcript import read_transcripts
from .._files.json_stream import convert_record, read_records
from .._files.manifest import Manifest, manifest_path, newest_version, read_manifest
from .._files.task_file import read_tasks
from .findings import Report
from .task_summary import RunSummary
from .tasks import report_tasks
from .transcripts import report_transcripts
from .workloads import ReportedQuery, report_workload

# A key that only the records of one kind have.
_KINDS = {"steps": "tasks", "ended": TRANSCRIPTS, "signature_id": "workload"}


def make_report(
    path: Path,
    *,
    seed: int,
    primitive_operation: Path | None,
    watch: Callable[[Iterable[Any]], Iterable[Any]],
) -> Report:
    """Read the file once, in bounded memory. `watch` wraps the stream of records."""
    manifest = read_manifest(path)
    kind = _kind(path, manifest)
    if kind == TRANSCRIPTS:
        return report_transcripts(watch(read_transcripts(path)), seed=seed)
    if kind == "workload":
        queries = (
            convert_record(record, ReportedQuery, path=path, line=line, what="a workload's query")
            for line, record in read_records(path)
        )
        return report_workload(watch(queries), seed=seed)
    defined = primitive_operation or (manifest and manifest.app)
    catalog = Dataset(path, primitive_operation=primitive_operation).catalog if defined else None
    said = manifest.options | manifest.counts | (manifest.rephrasing or {}) if manifest else {}
    run = convert_record(
        said, RunSummary, path=manifest_path(path), line=1, what="a manifest of tasks"
    )
    return report_tasks(watch(read_tasks(path)), run, catalog, seed=seed)


def as_json(report: Report) -> dict[str, Json]:
    head = {
        "kind": report.kind,
        "format_version": newest_version("report"),
        "attention": report.attention,
    }
    return {**head, **report.data}


def _kind(path: Path, manifest: Manifest | None) -> str:
    wanted = "report takes tasks, transcripts or a workload"
    if manifest and manifest.kind not in _KINDS.values():
        raise invalid_file(path, "wrong-file", f'its manifest says "{manifest.kind}"; {wanted}')
    line, first = next(read_records(path), (0, None))
    if not line:
        raise invalid_file(path, "empty-file", "it has no records to report on")
    if manifest:
        return manifest.kind
    for key, kind in _KINDS.items():
        if isinstance(first, dict) and key in first:
            return kind
    raise invalid_file(path, "wrong-file", f"this record is of no known kind; {wanted}", line)
