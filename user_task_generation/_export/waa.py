"""Windows Agent Arena: `examples/<domain>/<id>.json` for each task, and an index of them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

from .._catalog.composition_model import Composition, written_steps
from .._core.problems import TaskgenError
from .._core.seeding import fingerprint, stream
from .._core.task import Json, Task
from .._files.output import atomic_write, pretty_json
from .._files.scratch import scratch_database
from .._generation.walking import DrawnSteps
from .._templates.context import RenderContext
from .._templates.json_template import JsonTemplate
from .._templates.limits import TemplateError
from .sinks import Write
from .sources import Source

# Windows limits a whole path to 260 characters.
_LONGEST_NAME = 120
_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def obstacle(task: Task, source: Source) -> str | None:
    composition = source.catalog.compositions.get(task.composition)
    evaluator = composition.evaluator if composition else None
    if composition is None or (evaluator is None and task.kind != "refusal"):
        return "no evaluator"
    if written_steps(task, composition) is None:
        return "steps differ from the composition's"
    needed = evaluator.required if evaluator and task.kind != "refusal" else set()
    if not needed <= _values(task, composition).keys():
        if composition.branches:
            return "its evaluator needs a step that was not drawn"
        return "steps differ from the composition's"
    if task.withheld:
        return "an unstated value"
    return source.unsaid(task)


def example(task: Task, source: Source) -> dict[str, Json]:
    composition = source.catalog.compositions[task.composition]
    specs = written_steps(task, composition) or []
    values = _values(task, composition)
    context = RenderContext(random=stream(task.id, "setup"), now=source.now)
    entries: list[Json] = []
    try:
        for spec, step in zip(specs, task.steps, strict=True):
            entries += _rendered(spec.operation.setup, _present(step.arguments), context)
        entries += _rendered(composition.setup, values, context)
        # The harness passes such a task only if the agent gives up.
        evaluator = {"func": "infeasible"}
        if composition.evaluator and task.kind != "refusal":
            evaluator = composition.evaluator.render(values, context)
    except TemplateError as error:
        raise TaskgenError(f"the setup or evaluator of {task.id} failed: {error}") from None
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
        "related_apps": [domain],
        "evaluator": evaluator,
    }


@contextmanager
def examples_and_index(index: Path) -> Iterator[Write]:
    with scratch_database() as ids:
        ids.execute("CREATE TABLE ids (domain, id)")

        def write(row: Json) -> None:
            folder = index.parent / "examples" / row["snapshot"]
            folder.mkdir(parents=True, exist_ok=True)
            with (folder / f"{row['id']}.json").open("xb") as file:
                file.write(pretty_json(row))
            ids.execute("INSERT INTO ids VALUES (?, ?)", (row["snapshot"], row["id"]))

        yield write
        with atomic_write(index) as file:
            _write_index(ids.execute("SELECT domain, id FROM ids ORDER BY domain, rowid"), file)


def _write_index(rows: Iterator[tuple[str, str]], file: BinaryIO) -> None:
    file.write(b"{")
    for count, (domain, group) in enumerate(groupby(rows, itemgetter(0))):
        file.write(f'{"," if count else ""}\n  "{domain}": ['.encode())
        for at, (_, name) in enumerate(group):
            file.write(f'{"," if at else ""}\n    "{name}"'.encode())
        file.write(b"\n  ]")
    file.write(b"\n}\n")


def _values(task: Task, composition: Composition) -> dict[str, Json]:
    drawn = DrawnSteps.of_stored(written_steps(task, composition) or [])
    return drawn.template_values(composition, [_present(step.arguments) for step in task.steps])


def _present(arguments: Mapping[str, Json]) -> dict[str, Json]:
    return {name: value for name, value in arguments.items() if value is not None}


def _rendered(
    setup: Sequence[JsonTemplate], values: dict[str, Json], context: RenderContext
) -> list[Json]:
    return [entry.render(values, context) for entry in setup if entry.required <= values.keys()]


def _file_name(text: str) -> str:
    """The text itself where every file system takes it; otherwise a likeness and a hash."""
    name = re.sub("[^A-Za-z0-9_-]", "_", text)[:_LONGEST_NAME]
    # Windows and macOS ignore letter case, so it must not be all that tells two names apart.
    distinct = name.islower() or name.isdigit() or re.search("_[0-9a-f]{16}$", name)
    if name == text and distinct and not _DEVICE.fullmatch(name):
        return name
    return f"{name[: _LONGEST_NAME - 17]}-{fingerprint(text):016x}"
