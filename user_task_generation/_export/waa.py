"""Windows Agent Arena: `examples/<domain>/<id>.json` for each task, and an index of them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

from .._catalog.composition_model import written_steps
from .._catalog.desktop_model import NO_DESKTOP_KEYS, NOT_REPLAYABLE
from .._core.problems import TaskgenError, needs_extra
from .._core.seeding import fingerprint, stream
from .._core.task import Json, Task
from .._files.output import atomic_write, pretty_json
from .._files.scratch import scratch_database
from .._generation.walking import stored_values
from .._templates.context import RenderContext
from .._templates.json_template import JsonTemplate
from .._templates.limits import TemplateError
from .desktop.directives import DirectiveError, FileContent
from .desktop.preparing import TaskDesktop
from .sinks import Write
from .sources import Source

# Windows limits a whole path to 260 characters.
_LONGEST_NAME = 120
_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
# The harness can't load a task without an evaluator. This one compares two unequal constants.
_UNSCORED = {
    "scored": False,
    "evaluator": {
        "func": "exact_match",
        "result": {"type": "rule", "rules": "unscored"},
        "expected": {"type": "rule", "rules": {"expected": "scored"}},
    },
}


def obstacle(task: Task, source: Source, *, allow_unscored: bool = False) -> str | None:
    composition = source.catalog.compositions.get(task.composition)
    if composition is None:
        # Such as a task from CUA-Skill's generator, whose operations still have their own needs.
        return source.unsaid(task) if allow_unscored else "no evaluator"
    if NOT_REPLAYABLE in composition.node.get("tags", ()):
        return "not replayable"
    if written_steps(task, composition) is None:
        return "steps differ from the composition's"
    if task.kind != "refusal":
        if composition.evaluator is None:
            if not allow_unscored and _evaluator_from_edits(task, source) is None:
                return "no evaluator"
        elif not composition.evaluator.required <= stored_values(task, composition).keys():
            if not composition.branches:
                return "steps differ from the composition's"
            if not allow_unscored:
                return "its evaluator needs a step that was not drawn"
    if task.withheld:
        return "an unstated value"
    return source.unsaid(task)


def example(task: Task, source: Source) -> tuple[dict[str, Json], dict[str, FileContent]]:
    """The example, and the files that it uploads."""
    composition = source.catalog.compositions.get(task.composition)
    values = stored_values(task, composition) if composition else {}
    context = RenderContext(random=stream(task.id, "setup"), now=source.now)
    with _blaming(task.id):
        desktop = _desktop(task, source)
        entries = desktop.file_entries()
        for step in task.steps:
            operation = source.catalog.operations[step.primitive_operation]
            entries += _rendered(operation.setup, _present(step.arguments), context)
        entries += _rendered(composition.setup if composition else (), values, context)
        entries += desktop.opening_entries()
        if task.kind == "refusal":
            # The harness passes such a task only if the agent gives up.
            evaluator: Json = {"func": "infeasible"}
        elif composition and composition.evaluator:
            evaluator = next(iter(_rendered([composition.evaluator], values, context)), None)
        else:
            evaluator = desktop.evaluator()
    # The harness passes `parameters` as keywords, and fails without the key.
    entries = [{**entry, "parameters": entry.get("parameters", {})} for entry in entries]
    domain = _file_name(task.domain.lower())
    return {
        "id": _file_name(task.id),
        "snapshot": domain,
        "instruction": task.instruction,
        "source": f"taskgen {task.id}",
        "config": [entry for at, entry in enumerate(entries) if entry not in entries[:at]],
        "trajectory": "trajectories/",
        "related_apps": _related_apps(task, source) or [domain],
        **({"evaluator": evaluator} if evaluator else _UNSCORED),
        "domain": task.domain,
        "steps": task.steps,
    }, desktop.files


@contextmanager
def examples_and_index(index: Path) -> Iterator[Write]:
    with scratch_database() as ids:
        ids.execute("CREATE TABLE ids (domain, id)")

        def write(example_and_files: Json) -> None:
            row, files = example_and_files
            _write_new(
                index.parent / f"examples/{row['snapshot']}/{row['id']}.json", pretty_json(row)
            )
            for name, content in files.items():
                if not (index.parent / name).exists():
                    with _blaming(row["id"]), needs_extra("desktop", "writing a task's files"):
                        _write_new(index.parent / name, content.to_bytes())
            ids.execute("INSERT INTO ids VALUES (?, ?)", (row["snapshot"], row["id"]))

        yield write
        with atomic_write(index) as file:
            _write_index(ids.execute("SELECT domain, id FROM ids ORDER BY domain, rowid"), file)


def _write_new(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(content)


def _write_index(rows: Iterator[tuple[str, str]], file: BinaryIO) -> None:
    file.write(b"{")
    for count, (domain, group) in enumerate(groupby(rows, itemgetter(0))):
        file.write(f'{"," if count else ""}\n  "{domain}": ['.encode())
        for at, (_, name) in enumerate(group):
            file.write(f'{"," if at else ""}\n    "{name}"'.encode())
        file.write(b"\n  ]")
    file.write(b"\n}\n")


@contextmanager
def _blaming(task_id: str) -> Iterator[None]:
    try:
        yield
    except (TemplateError, DirectiveError) as error:
        raise TaskgenError(f"the setup or evaluator of {task_id} failed: {error}") from None


def _desktop(task: Task, source: Source) -> TaskDesktop:
    composition = source.catalog.compositions.get(task.composition)
    return TaskDesktop(
        task,
        source.catalog,
        composition.desktop if composition else NO_DESKTOP_KEYS,
        stored_values(task, composition) if composition else {},
        RenderContext(random=stream(task.id, "needs"), now=source.now),
        folder=f"files/{_file_name(task.domain.lower())}",
    )


def _evaluator_from_edits(task: Task, source: Source) -> Json:
    with _blaming(task.id):
        return _desktop(task, source).evaluator()


def _present(arguments: Mapping[str, Json]) -> dict[str, Json]:
    return {name: value for name, value in arguments.items() if value is not None}


def _rendered(
    setup: Sequence[JsonTemplate], values: dict[str, Json], context: RenderContext
) -> list[Json]:
    return [entry.render(values, context) for entry in setup if entry.required <= values.keys()]


def _related_apps(task: Task, source: Source) -> list[str]:
    """The apps of its steps, in order of first use."""
    operations = (source.catalog.operations[step.primitive_operation] for step in task.steps)
    return list(dict.fromkeys(_file_name((one.app or task.domain).lower()) for one in operations))


def _file_name(text: str) -> str:
    """The text itself where every file system takes it; otherwise a likeness and a hash."""
    name = re.sub("[^A-Za-z0-9_-]", "_", text)[:_LONGEST_NAME]
    # Windows and macOS ignore letter case, so it must not be all that tells two names apart.
    distinct = name.islower() or name.isdigit() or re.search("_[0-9a-f]{16}$", name)
    if name == text and distinct and not _DEVICE.fullmatch(name):
        return name
    return f"{name[: _LONGEST_NAME - 17]}-{fingerprint(text):016x}"
