"""One input of an export, and what its manifest says of its records."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import msgspec

from .._catalog.tools import Tool
from .._core.clock import told
from .._core.problems import TaskgenError, suggest
from .._core.task import Task
from .._datasets.dataset import Dataset, read_once
from .._episodes.episode import ASK_USER
from .._episodes.transcript import KIND as TRANSCRIPTS
from .._episodes.transcript import Transcript, read_transcripts
from .._files.json_stream import read_records
from .._files.output import StrPath
from .._files.task_file import TaskStream
from .._models.protocol import Message
from .._runtime.calls import Toolkit


class Demonstration(NamedTuple):
    """An episode's system prompt, and the messages after it."""

    system: str
    messages: list[Message]


class Source(Dataset):
    """An input file or stream. Its app is loaded on first use, since some formats need none."""

    def __init__(
        self, source: StrPath | TaskStream, primitive_operation: StrPath | None, *, alone: bool
    ) -> None:
        super().__init__(read_once(source), primitive_operation=primitive_operation)
        _, first = next(read_records(self.path), (0, None)) if self.path else (0, None)
        self.holds_transcripts = (
            self.manifest.kind == TRANSCRIPTS
            if self.manifest
            else isinstance(first, dict) and "ended" in first
        )
        # The latest task that was played, and its demonstration.
        self.latest: tuple[Task, Demonstration | None] | None = None
        # One primitive file can't stand for the apps of several inputs.
        if self.manifest and self.manifest.app and not alone:
            self.primitive_operation = None

    def __iter__(self) -> Iterator[Task | Transcript]:
        return read_transcripts(self.path) if self.path and self.holds_transcripts else self.tasks()

    @property
    def tools(self) -> dict[str, Tool]:
        return self.toolkit.tools

    @property
    def names(self) -> dict[str, str]:
        return self.toolkit.safe_names

    @cached_property
    def functions(self) -> msgspec.Raw:
        """The app's tools as JSON, encoded once because every row has them."""
        if self.holds_transcripts and self.manifest and self.manifest.options.get("ask_tool"):
            return msgspec.Raw(Toolkit([*self.tools.values(), ASK_USER]).encoded_functions)
        return msgspec.Raw(self.toolkit.encoded_functions)

    def clock_for(self, task: Task) -> str | None:
        """A sentence for the model, since a spoken date leaves out the year and the offset.

        None if the task needs the clock and nothing records it: a guess would teach a wrong year.
        """
        if self.lacks_clock_for(task):
            return None
        return "It is now {now}, a {weekday}.".format_map(told(self.now))

    def check_operations(self, task: Task) -> None:
        for step in task.steps:
            if (name := step.primitive_operation) not in self.tools:
                raise TaskgenError(
                    f'{self.name}: the task {task.id} has a step "{name}", which is not an '
                    f"operation of {self.catalog.definition.name}{suggest(name, self.tools)}"
                )

    def unsaid(self, task: Task) -> str | None:
        """Why the instruction alone is not enough to do the task; None if it is."""
        self.check_operations(task)
        dropped = (task.steps[index].primitive_operation for index in task.dropped_steps)
        if not all(self.tools[name].implied for name in dropped):
            return "a dropped step"
        return "an unstated value" if task.unstated or task.withheld else None
