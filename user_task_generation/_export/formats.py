"""Every format: which records it takes, the row that it makes of one, and its files."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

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
WAA_WITH_UNSCORED = FORMATS["waa"]._replace(obstacle=partial(waa.obstacle, allow_unscored=True))
CHAT_FORMATS = ("openai", "trl")
# Every command reads these back as tasks.
TASK_FORMATS = ("json", "jsonl")
