"""The documents of an app and of those that it joins, from files or from a stored definition."""

from pathlib import Path
from typing import NamedTuple

from .._core.problems import InvalidFileError, Problem, TaskgenError
from .._core.task import Json
from .._files.document import Document
from .._files.manifest import AppDefinition
from ..argument_value_generator._files import AssetFiles
from .behaviors import has_behaviors
from .joining import joined_names
from .locating import AppFiles, find_app


class AppDocuments(NamedTuple):
    """None stands for a file that is absent or can't be read. Joined apps have no compositions."""

    name: str
    primitives: Document | None
    compositions: Document | None
    data: Document | None
    files: AssetFiles
    joined: tuple["AppDocuments", ...] = ()

    def documents(self) -> list[Document]:
        own = filter(None, (self.primitives, self.compositions, self.data))
        return [*own, *(document for app in self.joined for document in app.documents())]


def has_tables(value: Json) -> bool:
    """Whether a file's content is an app's data."""
    tables = value.get("tables") if isinstance(value, dict) else None
    listed = tables.values() if isinstance(tables, dict) else ()
    return any(isinstance(table, dict) and "key" in table for table in listed)


def documents_of_files(files: AppFiles, unreadable: list[Problem]) -> AppDocuments:
    """An app that holds data needs no composition file, and one that joins no primitive file."""
    missing: list[Problem] = []
    compositions = _read(files.compositions, unreadable if files.compositions.exists() else missing)
    joined = _joined_apps(files, compositions, unreadable) if compositions else ()
    primitives: Document | None = Document(str(files.primitives), {})
    if files.primitives.exists() or not (compositions and joined_names(compositions.value)):
        primitives = _read(files.primitives, unreadable)
    holds_data = has_behaviors(primitives and primitives.value)
    unreadable += [] if holds_data else missing
    data = _data(files, holds_data or any(app.data for app in joined), unreadable)
    assets = AssetFiles(files.primitives.parent)
    return AppDocuments(files.name, primitives, compositions, data, assets, joined)


def _joined_apps(
    files: AppFiles, compositions: Document, unreadable: list[Problem]
) -> tuple[AppDocuments, ...]:
    apps: dict[str, AppDocuments] = {}
    for name, at in joined_names(compositions.value).items():
        try:
            other = find_app(name, files.asset_dir)
        except TaskgenError as error:
            compositions.error(at, "unknown-app", str(error))
            continue
        if other.primitives.resolve() == files.primitives.resolve():
            compositions.error(at, "unknown-app", "an app has its own operations; remove its name")
        elif not other.primitives.exists():
            message = f"{other.name} has no operations of its own; list the apps that it joins"
            compositions.error(at, "unknown-app", message)
        elif other.name not in apps:
            primitives = _read(other.primitives, unreadable)
            data = _data(other, has_behaviors(primitives and primitives.value), unreadable)
            assets = AssetFiles(other.primitives.parent)
            apps[other.name] = AppDocuments(other.name, primitives, None, data, assets)
    return tuple(apps.values())


def _data(files: AppFiles, is_expected: bool, unreadable: list[Problem]) -> Document | None:
    """Many files are called *_data.json, and one may be beside an app that has no use for it."""
    data = _read(files.data, unreadable if is_expected else []) if files.data.exists() else None
    return data if data and (is_expected or has_tables(data.value)) else None


def _read(path: Path, unreadable: list[Problem]) -> Document | None:
    try:
        return Document.read(path)
    except InvalidFileError as error:
        unreadable += error.problems
        return None


def documents_of_definition(definition: AppDefinition, *, is_joined: bool = False) -> AppDocuments:
    name = definition.name
    return AppDocuments(
        name,
        Document(f"{name}'s operations", definition.primitives),
        None if is_joined else Document(f"{name}'s compositions", definition.compositions),
        None if definition.data is None else Document(f"{name}'s data", definition.data),
        AssetFiles(snapshot=definition.files),
        tuple(documents_of_definition(app, is_joined=True) for app in definition.apps),
    )
