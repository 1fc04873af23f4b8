"""From an app's files, or a stored definition, to a catalog and every problem in it."""

from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from .._core.problems import Problem, TaskgenError
from .._core.task import Json
from .._files.document import Document
from .._files.manifest import AppDefinition
from .._files.node import Node
from .app import Catalog
from .app_documents import AppDocuments, documents_of_definition, documents_of_files, has_tables
from .app_language import read_language
from .behaviors import has_behaviors
from .compositions import read_compositions
from .data_checks import check_behaviors
from .data_files import DataSource, read_data, statement_reader
from .data_model import DataModel
from .desktop import operation_desktop
from .joining import join_operations, joined_names
from .locating import COMPOSITIONS, DATA, PRIMITIVES, AppFiles
from .model import Operation
from .operations import read_operations

_FAILED_IN_A_TRIAL = ("behavior-failed", "expression-failed")
_NOUNS = {
    PRIMITIVES: "primitive operations",
    COMPOSITIONS: "compositions",
    DATA: "an app's data",
    "tasks": "tasks",
}


class Reading(NamedTuple):
    """What could be read. The catalog is whole only if no problem is an error."""

    catalog: Catalog
    documents: list[Document]
    unreadable: list[Problem]

    def problems(self) -> list[Problem]:
        found = [problem for document in self.documents for problem in document.problems]
        # A trial fails again on a mistake that reading has already found, and says less about it.
        explained = {
            (one.file, one.line, one.column)
            for one in found
            if one.severity == "error" and one.code not in _FAILED_IN_A_TRIAL
        }
        found = [
            one
            for one in found
            if one.code not in _FAILED_IN_A_TRIAL
            or (one.file, one.line, one.column) not in explained
        ]
        return sorted({*self.unreadable, *found})

    def runnable(self) -> Catalog:
        """The catalog, or else its first error as a TaskgenError."""
        for problem in self.problems():
            if problem.severity == "error":
                raise TaskgenError(f"{problem.file}: {problem.message}")
        return self.catalog


def read_files(files: AppFiles) -> Reading:
    unreadable: list[Problem] = []
    return _build(documents_of_files(files, unreadable))._replace(unreadable=unreadable)


def read_definition(definition: AppDefinition) -> Reading:
    """An app from a manifest or from memory. Its problems have no lines."""
    return _build(documents_of_definition(definition))


def runnable_catalog(definition: AppDefinition) -> Catalog:
    """A stored app that has to draw values, and so needs all of its generators."""
    return read_definition(definition).runnable()


def kind_of(value: Json) -> str | None:
    """What a file holds, by its content: one of the three kinds of asset, or "tasks"."""
    if has_tables(value):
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


class _AppParts(NamedTuple):
    """One app's operations and its data file, before it is joined with others."""

    app: AppDocuments
    operations_root: Node | None
    data_root: Node | None
    operations: dict[str, Operation]

    def definition(self, compositions: Json, joined: "list[_AppParts]") -> AppDefinition:
        return AppDefinition(
            self.app.name,
            self.operations_root.value if self.operations_root else {},
            compositions,
            self.app.files.snapshot,
            self.data_root.value if self.data_root else None,
            tuple(one.definition({}, []) for one in joined),
        )


def _parts(app: AppDocuments, *, may_be_empty: bool = False) -> _AppParts:
    root, data_root = _root(app.primitives, PRIMITIVES), _root(app.data, DATA)
    statements, operations = statement_reader(data_root), {}
    listed = read_language(root, [app.primitives, app.compositions, app.data]) if root else None
    if listed and not (may_be_empty and not any(listed.children())):
        operations = read_operations(listed, app.files, statements)
    return _AppParts(app, root, data_root, operations)


def _data(own: _AppParts, joined: list[_AppParts], root: Node | None) -> DataModel | None:
    """`root` is the composition file's, where a clash between joined apps is reported."""
    apps = [*joined, own]
    if not any(
        one.app.data or has_behaviors(one.operations_root and one.operations_root.value)
        for one in apps
    ):
        return None
    named = {name.lower(): at for name, at in reversed(joined_names(root and root.value).items())}
    sources = []
    for app, _, data_root, _ in apps:
        joined_at = None
        if root and app is not own.app:
            joined_at = root._replace(at=named.get(app.name.lower(), ()))
        sources += [DataSource(app.name, data_root, app.files, joined_at)] if data_root else []
    return read_data(sources)


def _build(app: AppDocuments) -> Reading:
    root = _root(app.compositions, COMPOSITIONS)
    own = _parts(app, may_be_empty=bool(root and joined_names(root.value)))
    joined = [_parts(other) for other in app.joined]
    operations = join_operations(own.operations, [(one.app.name, one.operations) for one in joined])
    data = _data(own, joined, root)
    if data:
        check_behaviors(data, operations.values())
    compositions = {}
    if root and (data is None or any(root.children())):
        compositions = read_compositions(root, own.operations_root, operations, app.files, data)
    definition = own.definition(root.value if root else {}, joined)
    documents = app.documents()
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
