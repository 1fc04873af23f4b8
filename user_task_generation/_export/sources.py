"""One input of an export, and what its manifest says of its records."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import msgspec

from .._catalog.app import Catalog
from .._catalog.tool_names import functions, safe_names
from .._catalog.tools import Tool, catalog_for_tasks, tools_of
from .._core.clock import told
from .._core.problems import TaskgenError, suggest
from .._core.task import Task
from .._episodes.prompting import Prompts
from .._episodes.transcript import KIND as TRANSCRIPTS
from .._episodes.transcript import Transcript, read_transcripts
from .._files.json_stream import read_records
from .._files.manifest import read_manifest
from .._files.output import StrPath
from .._files.task_file import read_tasks
from .._grading.cases import clock_of


class Source:
    """The app is read on first use, because the plain formats do without one."""

    def __init__(self, path: Path, primitive_operation: StrPath | None, *, alone: bool) -> None:
        self.path = path
        self.manifest = read_manifest(path)
        self.now = clock_of(path)
        _, first = next(read_records(path), (0, None))
        self.holds_transcripts = (
            self.manifest.kind == TRANSCRIPTS
            if self.manifest
            else isinstance(first, dict) and "ended" in first
        )
        # One primitive file can't stand for the apps of several inputs.
        defined = self.manifest and self.manifest.app and not alone
        self._primitive_operation = None if defined else primitive_operation

    def __iter__(self) -> Iterator[Task | Transcript]:
        return iter((read_transcripts if self.holds_transcripts else read_tasks)(self.path))

    @cached_property
    def catalog(self) -> Catalog:
        return catalog_for_tasks(self.path, self._primitive_operation)

    @cached_property
    def tools(self) -> dict[str, Tool]:
        return tools_of(self.catalog)

    @cached_property
    def names(self) -> dict[str, str]:
        return safe_names(self.tools)

    @cached_property
    def functions(self) -> msgspec.Raw:
        """Encoded once, since every row has them."""
        return msgspec.Raw(msgspec.json.encode(functions(self.tools)))

    @cached_property
    def clock(self) -> str:
        """A sentence for the model, since a spoken date leaves out the year and the offset."""
        return "It is now {now}, a {weekday}.".format_map(told(self.now))

    @cached_property
    def agent_prompt(self) -> str:
        """What `simulate` tells an agent, which a transcript does not repeat."""
        return Prompts().render("agent", **told(self.now))

    def check_operations(self, task: Task) -> None:
        for step in task.steps:
            if (name := step.primitive_operation) not in self.tools:
                raise TaskgenError(
                    f'{self.path}: the task {task.id} has a step "{name}", which is not an '
                    f"operation of {self.catalog.definition.name}{suggest(name, self.tools)}"
                )

    def unsaid(self, task: Task) -> str | None:
        """Why the instruction alone is not enough to do the task; None if it is."""
        self.check_operations(task)
        dropped = (task.steps[index].primitive_operation for index in task.dropped_steps)
        if not all(self.tools[name].implied for name in dropped):
            return "a dropped step"
        return "an unstated value" if task.unstated else None
