"""The tasks that a server offers, and its episodes from their start to their transcripts."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from .._catalog.app import Catalog
from .._catalog.tools import FINISH, tools_of
from .._core.notices import notice
from .._core.problems import TaskgenError
from .._datasets.dataset import Dataset
from .._episodes.episode import ASK_USER, Episode, EpisodeOptions
from .._episodes.transcript import KIND
from .._files.composition_groups import composition_groups
from .._files.manifest import Manifest
from .._files.replacing import check_output
from .._files.scratch import input_hashes
from .._grading.case import Case
from .._grading.steps import STEPS
from .._runtime.calls import Toolkit
from .._runtime.data.app import DataApp
from .._runtime.data.stored import StoredData
from .transcript_file import TranscriptFile


class ServedEpisode:
    """An open episode. Without a file, it leaves no transcript."""

    def __init__(self, episode: Episode, file: TranscriptFile | None) -> None:
        self.episode, self._file = episode, file
        self._trial: int | None = None

    def end(self) -> int | None:
        """Append the transcript unless that has been done, and return its trial."""
        if self._file and self._trial is None:
            self._trial = self._file.append(self.episode._transcript())
        return self._trial

    def try_to_end(self) -> bool:
        """A full disk is told to the user, and not to the agent. `end` may be tried again."""
        try:
            self.end()
        except TaskgenError as error:
            notice(f"the transcript of {self.episode.task_id} is not written yet: {error}")
            return False
        return True


class ServedTasks:
    """Starts episodes of some tasks, whose transcripts go to one file."""

    def __init__(
        self, cases: Iterable[Case], options: EpisodeOptions, file: TranscriptFile | None
    ) -> None:
        self.cases: dict[str, Case] = {}
        for case in cases:
            if self.cases.setdefault(case.id, case) is not case:
                raise TaskgenError(f'two tasks have the id "{case.id}"; remove or rename one')
        self._options, self.file = options, file

    def start(self, task_id: str | None) -> ServedEpisode:
        """The id may be left out where there is one task."""
        if task_id is None and len(self.cases) > 1:
            raise TaskgenError(f"there are {len(self.cases):,} tasks; name one by its task_id")
        case = next(iter(self.cases.values())) if task_id is None else self.cases.get(task_id)
        if case is None:
            raise TaskgenError(f"no task has the id {task_id!r:.200}")
        episode = Episode(case, self._options)
        episode._open()
        return ServedEpisode(episode, self.file)


def served_tasks(dataset: Dataset, task_id: str | None, out: Path, max_calls: int) -> ServedTasks:
    """All of a file's tasks, or only the one that has this id."""
    if dataset.kind == "bfcl" and dataset.answers is None:
        raise TaskgenError(f"{dataset.name} has only BFCL's questions; add --answers")
    cases = [case for case in dataset.cases() if task_id in (None, case.id)]
    if not cases:
        first = next(dataset.cases()).id
        raise TaskgenError(f'{dataset.name} has no task "{task_id}"; its first is "{first}"')
    # A client has no turn in which to talk to the user. Every task of the file has the tool, so
    # that it is no hint of a missing value.
    of_tasks = dataset.kind == "tasks"
    ask_tool = of_tasks and ASK_USER.name not in dataset.toolkit.tools
    options = EpisodeOptions.scripted()._replace(max_calls=max_calls, ask_tool=ask_tool)
    check_output(out, KIND, *dataset.files)
    manifest = Manifest(
        kind=KIND,
        format_version=dataset.manifest.format_version if dataset.manifest else 1,
        options={
            "user": "scripted",
            "agent": "mcp",
            "ask_tool": ask_tool,
            "max_turns": options.max_turns,
            "max_calls": max_calls,
            "now": dataset.now.isoformat(),
            "tools": "line" if cases[0].own_tools else "app",
        },
        inputs=input_hashes(
            tasks=dataset.path, answers=dataset.answers, tools=dataset.primitive_operation
        ),
        composition_groups=composition_groups(dataset.tasks()) if of_tasks else UNSET,
        app=None if cases[0].own_tools else dataset.catalog.definition,
    )
    return ServedTasks(cases, options, TranscriptFile(out, manifest))


def served_app(catalog: Catalog, data: Path | None, seed: int, max_calls: int) -> ServedTasks:
    """A start state with no task: a person is the user, and nothing is graded or finished."""
    tools = [tool for tool in tools_of(catalog).values() if tool != FINISH]
    case = Case(
        id=catalog.definition.name,
        instruction="",
        toolkit=Toolkit(tools),
        expected=None,
        scorer=STEPS,
    )
    if catalog.data or data:
        app = DataApp(catalog)
        start = app.read(data) if data else app.draw(seed)
        stored = StoredData(catalog, [msgspec.json.encode(start.to_json())], start.now)
        case = replace(case, data=stored, now=start.now, system=app.data.policy.strip() or None)
    return ServedTasks([case], EpisodeOptions.scripted()._replace(max_calls=max_calls), None)
