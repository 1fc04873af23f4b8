"""From an app's files, or a stored definition, to a catalog and every problem in it."""

from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from .._core.problems import InvalidFileError, Problem, TaskgenError
from .._core.task import Json
from .._files.document import Document
from .._files.manifest import AppDefinition
from .._files.node import Node
from ..argument_value_generator._files import AssetFiles
from .app import Catalog
from .behaviors import has_behaviors
from .compositions import read_compositions
from .data_checks import check_behaviors
from .data_files import DataSource, read_data, statement_reader
from .desktop import operation_desktop
from .locating import COMPOSITIONS, DATA, PRIMITIVES, AppFiles
from .operations import read_operations

_NOUNS = {
    PRIMITIVES: "primitive operations",
    COMPOSITIONS: "compositions",
    DATA: "an app's data",
    "tasks": "tasks",
}


class AppDocuments(NamedTuple):
    """An app's files. None stands for one that is absent or can't be read."""

    name: str
    primitives: Document | None
    compositions: Document | None
    data: Document | None
    files: AssetFiles


class Reading(NamedTuple):
    """What could be read. The catalog is whole only if no problem is an error."""

    catalog: Catalog
    documents: list[Document]
    unreadable: list[Problem]

    def problems(self) -> list[Problem]:
        found = [problem for document in self.documents for problem in document.problems]
        return sorted({*self.unreadable, *found})

    def runnable(self) -> Catalog:
        """The catalog, or else its first error as a TaskgenError."""
        for problem in self.problems():
            if problem.severity == "error":
                raise TaskgenError(f"{problem.file}: {problem.message}")
        return self.catalog


def read_files(files: AppFiles) -> Reading:
    """An app that holds data needs no composition file, since `replay` can run it without."""
    unreadable: list[Problem] = []
    primitives = _read(files.primitives, unreadable)
    holds_data = has_behaviors(primitives and primitives.value)
    compositions = None
    if not holds_data or files.compositions.exists():
        compositions = _read(files.compositions, unreadable)
    data = _read(files.data, unreadable if holds_data else []) if files.data.exists() else None
    # Many files are called *_data.json, and one may stand beside an app that has no use for it.
    if data and not holds_data and kind_of(data.value) != DATA:
        data = None
    assets = AssetFiles(files.primitives.parent)
    reading = _build(AppDocuments(files.name, primitives, compositions, data, assets))
    return reading._replace(unreadable=unreadable)


def _read(path: Path, unreadable: list[Problem]) -> Document | None:
    try:
        return Document.read(path)
    except InvalidFileError as error:
        unreadable += error.problems
        return None


def read_definition(definition: AppDefinition) -> Reading:
    """An app from a manifest or from memory. Its problems have no lines."""
    return _build(_documents_of(definition))


def _documents_of(definition: AppDefinition) -> AppDocuments:
    name = definition.name
    return AppDocuments(
        name,
        Document(f"{name}'s operations", definition.primitives),
        Document(f"{name}'s compositions", definition.compositions),
        None if definition.data is None else Document(f"{name}'s data", definition.data),
        AssetFiles(snapshot=definition.files),
    )


def runnable_catalog(definition: AppDefinition) -> Catalog:
    """A stored app that has to draw values, and so needs all of its generators."""
    return read_definition(definition).runnable()


def kind_of(value: Json) -> str | None:
    """What a file holds, by its content: one of the three kinds of asset, or "tasks"."""
    tables = value.get("tables") if isinstance(value, dict) else None
    if isinstance(tables, dict) and any(
        isinstance(one, dict) and "key" in one for one in tables.values()
    ):
        return DATA
    if has_behaviors(value):
        return PRIMITIVES
    entries = list(value.values()) if isinstance(value, dict) else value
    for entry in entries if isinstance(entries, list) else []:
        keys = entry.keys() if isinstance(entry, dict) else set()
        if keys >= {"steps", "dropped_steps"}:
            return "tasks"
        if ("steps" in keys) != ("instructions" in keys):
            return COMPOSITIONS if "steps" in keys else PRIMITIVES
    return None


def _build(app: AppDocuments) -> Reading:
    operations_root, data_root = _root(app.primitives, PRIMITIVES), _root(app.data, DATA)
    statements = statement_reader(data_root)
    operations = read_operations(operations_root, app.files, statements) if operations_root else {}
    data = None
    if app.data or has_behaviors(operations_root and operations_root.value):
        data = read_data([DataSource(app.name, data_root, app.files)] if data_root else [])
        check_behaviors(data, operations.values())
    root = _root(app.compositions, COMPOSITIONS)
    compositions = {}
    if root and (data is None or any(root.children())):
        compositions = read_compositions(root, operations_root, operations, app.files, data)
    definition = AppDefinition(
        app.name,
        operations_root.value if operations_root else {},
        root.value if root else {},
        app.files.snapshot,
        data_root.value if data_root else None,
    )
    documents = [one for one in (app.primitives, app.compositions, app.data) if one]
    inputs = {
        Path(document.name).name: sha256(document.text.encode()).hexdigest()
        for document in documents
        if document.text
    }
    desktop = {name: operation_desktop(operation) for name, operation in operations.items()}
    catalog = Catalog(definition, operations, compositions, inputs, data, desktop)
    return Reading(catalog, documents, [])


def _root(document: Document | None, kind: str) -> Node | None:
    if document is None:
        return None
    found = kind_of(document.value)
    if found in (kind, None):
        return Node.checked(document, kind)
    code, hint = (
        ("wrong-file", "")
        if found == "tasks" or DATA in (found, kind)
        else ("swapped-files", "; are the two files swapped?")
    )
    document.error((), code, f"it holds {_NOUNS[found]}, where {_NOUNS[kind]} should be{hint}")
    return None
