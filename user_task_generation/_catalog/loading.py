"""From two files, or a stored definition, to a catalog and every problem in it."""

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
from .compositions import read_compositions
from .locating import COMPOSITIONS, PRIMITIVES, AppFiles, Kind
from .operations import read_operations

_NOUNS = {PRIMITIVES: "primitive operations", COMPOSITIONS: "compositions", "tasks": "tasks"}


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
    unreadable: list[Problem] = []
    documents: list[Document | None] = []
    for path in (files.primitives, files.compositions):
        try:
            documents.append(Document.read(path))
        except InvalidFileError as error:
            unreadable += error.problems
            documents.append(None)
    primitives, compositions = documents
    catalog = _build(files.name, primitives, compositions, AssetFiles(files.primitives.parent))
    return Reading(catalog, list(filter(None, documents)), unreadable)


def read_definition(definition: AppDefinition) -> Reading:
    """An app from a manifest or from memory. Its problems have no lines."""
    primitives = Document(f"{definition.name}'s operations", definition.primitives)
    compositions = Document(f"{definition.name}'s compositions", definition.compositions)
    files = AssetFiles(snapshot=definition.files)
    catalog = _build(definition.name, primitives, compositions, files)
    return Reading(catalog, [primitives, compositions], [])


def runnable_catalog(definition: AppDefinition) -> Catalog:
    """A stored app that has to draw values, and so needs all of its generators."""
    return read_definition(definition).runnable()


def kind_of(value: Json) -> str | None:
    """What a file holds, by its content: one of the two kinds of asset, or "tasks"."""
    entries = list(value.values()) if isinstance(value, dict) else value
    for entry in entries if isinstance(entries, list) else []:
        keys = entry.keys() if isinstance(entry, dict) else set()
        if keys >= {"steps", "dropped_steps"}:
            return "tasks"
        if ("steps" in keys) != ("instructions" in keys):
            return COMPOSITIONS if "steps" in keys else PRIMITIVES
    return None


def _build(
    name: str, primitives: Document | None, compositions: Document | None, files: AssetFiles
) -> Catalog:
    operations_root = _root(primitives, PRIMITIVES)
    operations = read_operations(operations_root, files) if operations_root else {}
    root = _root(compositions, COMPOSITIONS)
    read = read_compositions(root, operations_root, operations, files) if root else {}
    definition = AppDefinition(
        name,
        operations_root.value if operations_root else {},
        root.value if root else {},
        files.snapshot,
    )
    inputs = {
        Path(document.name).name: sha256(document.text.encode()).hexdigest()
        for document in (primitives, compositions)
        if document and document.text
    }
    return Catalog(definition, operations, read, inputs)


def _root(document: Document | None, kind: Kind) -> Node | None:
    if document is None:
        return None
    found = kind_of(document.value)
    if found in (kind, None):
        return Node.checked(document, kind)
    code, hint = (
        ("wrong-file", "")
        if found == "tasks"
        else ("swapped-files", "; are the two files swapped?")
    )
    document.error((), code, f"it holds {_NOUNS[found]}, where {_NOUNS[kind]} should be{hint}")
    return None
