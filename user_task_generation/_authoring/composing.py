"""`compose`: more compositions for an app, added to its file."""

import os
from collections.abc import Callable
from itertools import count, islice, takewhile
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from .._catalog.app import Catalog
from .._catalog.compositions import read_compositions
from .._catalog.joining import joined_names
from .._catalog.loading import read_files
from .._catalog.locating import AppFiles, apps_in
from .._catalog.model import Operation
from .._core.notices import notice
from .._core.problems import InvalidFileError, TaskgenError
from .._core.seeding import stream
from .._core.task import Json
from .._files.bundled import is_bundled
from .._files.document import Document
from .._files.node import Node
from .._files.output import atomic_write, check_writable
from .._files.schema_check import members
from ..argument_value_generator._files import AssetFiles
from .chain import Chain, needs_mapping
from .checking import locate_app
from .layout import extended
from .names import words_of
from .new_app import vacant_files, write_app
from .trials import try_compositions
from .walk import ChainSearch

_ID_LENGTH = 56


class Composed(NamedTuple):
    """What `compose` did.

    `unused` says why each operation is in no composition. `gave_up` is true if the search stopped
    at a limit, so that more compositions may exist.
    """

    path: Path
    added: int
    kept: int
    operations: int
    unused: dict[str, str]
    gave_up: bool


def compose(
    app: str,
    asset_dir: Path,
    *,
    wanted: int,
    lengths: range,
    seed: int,
    on_progress: Callable[[int], None],
) -> Composed:
    files = locate_app(app, None, asset_dir)
    catalog = _checked(files)
    joined = joined_names(catalog.definition.compositions)
    if joined and not members(catalog.definition.primitives):
        raise TaskgenError(
            f"{files.name} has no operations of its own, and compose doesn't chain those of "
            f"the apps that it joins ({', '.join(joined)}), so nothing was written; run it on "
            "one of those, or write the compositions by hand"
        )
    target = _writable(files, asset_dir)
    check_writable(target.compositions)
    drafts = _Drafts(catalog, AssetFiles(files.primitives.parent))
    walk = ChainSearch(catalog, lengths, stream(seed, files.name, "compose"), drafts.works)
    for chain in islice(walk, wanted):
        drafts.keep(chain)
        on_progress(len(drafts.kept))
    if drafts.kept:
        _save(catalog, files, target, asset_dir, drafts.kept)
    unused = {
        name: drafts.faults.get(name) or _why_unused(operation)
        for name, operation in catalog.operations.items()
        if not walk.uses[name]
    }
    sizes = len(drafts.kept), len(catalog.compositions), len(catalog.operations)
    return Composed(target.compositions, *sizes, unused, walk.gave_up)


def _checked(files: AppFiles) -> Catalog:
    """Load the app, allowing its composition file to be empty or missing."""
    reading = read_files(files)
    if reading.catalog.data:
        raise TaskgenError(
            f"{files.name} holds data, and a goal can't be worked out from a chain of operations; "
            "write its compositions as docs/data-tasks.md shows"
        )
    try_compositions(reading.catalog)
    problems = [
        problem
        for problem in reading.problems()
        if problem.file != str(files.compositions)
        or (problem.code != "empty-file" and os.path.lexists(files.compositions))
    ]
    if any(problem.severity == "error" for problem in problems):
        raise InvalidFileError(problems)
    return reading.catalog


def _writable(files: AppFiles, asset_dir: Path) -> AppFiles:
    """The files to add to. A bundled app is first copied to the asset folder, if not there."""
    target = files
    if is_bundled(files.primitives) and files not in apps_in(asset_dir).values():
        target = vacant_files(files.name, asset_dir)
    if target.compositions.resolve().is_relative_to(Path(__file__).resolve().parents[1]):
        raise TaskgenError(
            f"{target.compositions} is inside the installed package; "
            "give the app's name, and an --asset-dir of your own"
        )
    return target


def _save(
    catalog: Catalog, files: AppFiles, target: AppFiles, asset_dir: Path, new: dict[str, Json]
) -> None:
    old = catalog.definition.compositions
    is_list = isinstance(old, list)
    if is_list or any("id" in one for one in members(old).values()):
        new = {name: {"id": name, **one} for name, one in new.items()}
    added: Json = list(new.values()) if is_list else new
    if target != files:
        merged = old + added if is_list else old | added
        write_app(target, asset_dir, catalog.definition.primitives, merged)
        notice(f"copied the bundled app to {asset_dir}, where commands now find it first")
        return
    was_read = files.compositions.name in catalog.inputs
    content = extended(files.compositions.read_bytes() if was_read else b"{}\n", added)
    with atomic_write(files.compositions) as file:
        file.write(content)


def _why_unused(operation: Operation) -> str:
    for argument in operation.arguments.values():
        if needs_mapping(argument) and not argument.acts_on:
            return f'nothing fills "{argument.name}"; give it a "value_func" or "uses"'
    return "not reached; ask for more compositions, or for more steps"


class _Drafts:
    """Names chains, and checks them as `validate --strict` will."""

    def __init__(self, catalog: Catalog, files: AssetFiles) -> None:
        self._catalog, self._files = catalog, files
        old = catalog.definition.compositions
        self._ids = {*catalog.compositions, *(old if isinstance(old, dict) else ())}
        words = [words_of(name) for name in catalog.operations]
        # Leave out the app's name, as in ExcelAddSheet, which would repeat in every id.
        columns = list(zip(*words, strict=False))[:-1]
        self._prefix = len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
        self.kept: dict[str, Json] = {}
        self.faults: dict[str, str] = {}

    def keep(self, chain: Chain) -> None:
        name = self._id(chain)
        self._ids.add(name)
        self.kept[name] = chain.composition()

    def works(self, chain: Chain) -> bool:
        value = {self._id(chain): chain.composition()}
        document, last = Document("the new composition", value), chain.operations[-1]
        primitives = last.node._replace(at=(), value=last.node.document.value)
        reported = len(primitives.document.problems)
        root = Node(document, (), value, set())
        read = read_compositions(root, primitives, self._catalog.operations, self._files)
        try_compositions(replace(self._catalog, compositions=read))
        problems = document.problems + primitives.document.problems[reported:]
        if problems:
            self.faults[last.name] = problems[0].message
        return not problems

    def _id(self, chain: Chain) -> str:
        asked = [one for one in chain.operations if not one.implied] or chain.operations
        parts = ["_".join(words_of(one.name)[self._prefix :]) or "step" for one in asked]
        shown = len(parts)
        while shown > 1 and len("_then_".join(parts[:shown])) > _ID_LENGTH:
            shown -= 1
        stem = "_then_".join(parts[:shown])[:_ID_LENGTH]
        stem += f"_and_{len(parts) - shown}_more" if shown < len(parts) else ""
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        return next(name for name in names if name not in self._ids)
