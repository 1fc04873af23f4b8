"""Every format: which records it takes, the row that it makes of one, and its files."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from .._core.problems import TaskgenError
from .._core.task import Json
from . import chats, questions, tables, tau2, waa
from .sinks import Write, json_lines, json_list
from .sources import Source


class Format(NamedTuple):
    """How a format is written.

    Attributes:
        obstacle: why a record has to be left out; None if it need not be.
        file_name: of a part of a split, which fills the braces.
        whole: for a format that always takes a folder, the name of its file without a split.
        assemble: for a format whose parts share the file `whole`, makes that from the parts' files.
    """

    row: Callable[[Any, Source], Json]
    open: Callable[[Path], AbstractContextManager[Write]] = json_lines
    obstacle: Callable[[Any, Source], str | None] = lambda record, source: None
    file_name: str = "{}.jsonl"
    whole: str | None = None
    assemble: Callable[[Mapping[str, Path], Sequence[Source], Path], None] | None = None


FORMATS = {
    "json": Format(lambda task, _: tables.record(task), json_list, file_name="{}.json"),
    "jsonl": Format(lambda task, _: tables.record(task)),
    "parquet": Format(lambda task, _: task, tables.parquet_file, file_name="{}.parquet"),
    "csv": Format(lambda task, _: task, tables.csv_file, file_name="{}.csv"),
    "openai": Format(chats.for_openai, obstacle=chats.obstacle),
    "trl": Format(chats.for_trl, obstacle=chats.obstacle),
    "inspect": Format(questions.for_inspect, obstacle=questions.obstacle),
    "bfcl": Format(
        questions.for_bfcl,
        questions.bfcl_files,
        questions.obstacle,
        file_name="BFCL_v4_taskgen_{}.json",
        whole="BFCL_v4_taskgen.json",
    ),
    "waa": Format(waa.example, waa.examples_and_index, waa.obstacle, "{}.json", "test_all.json"),
    "tau2": Format(tau2.row, obstacle=tau2.obstacle, whole="tasks.json", assemble=tau2.assemble),
}
_TABLES = {"parquet": tables.parquet_file, "csv": tables.csv_file}
CHAT_FORMATS = ("openai", "trl")
# Every command reads these back as tasks.
TASK_FORMATS = ("json", "jsonl")


def chosen_format(
    name: str, sources: Sequence[Source], *, allow_unscored: bool, max_tools: int | None, seed: int
) -> Format:
    """The format as these inputs and options need it. Raises TaskgenError."""
    if allow_unscored and name != "waa":
        raise TaskgenError(f"--allow-unscored is for the waa format, not {name}")
    if max_tools is not None and (name not in CHAT_FORMATS or max_tools < 1):
        raise TaskgenError("--max-tools is for the openai and trl formats, and is at least 1")
    manifests = [source.manifest for source in sources if source.manifest]
    starts = [one.start_states for one in manifests if one.start_states]
    if starts and name in TASK_FORMATS and starts != [starts[0]] * len(sources):
        raise TaskgenError("a task file has the start states of one run; export these files apart")
    format = FORMATS[name]
    if allow_unscored:
        return format._replace(obstacle=partial(waa.obstacle, allow_unscored=True))
    if max_tools is not None:
        return format._replace(row=partial(_with_few_tools, format.row, max_tools, seed))
    if name in _TABLES and any(one.format_version > 1 for one in manifests):
        return format._replace(open=partial(_TABLES[name], later=tables.LATER_KEYS))
    return format


def _with_few_tools(
    make_row: Callable[[Any, Source], Json], most: int, seed: int, record: Any, source: Source
) -> Json:
    return chats.keep_few_tools(make_row(record, source), most, seed)
