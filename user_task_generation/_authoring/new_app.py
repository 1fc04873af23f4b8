"""Putting a new app's files in an asset folder, with schemas for an editor."""

import json
import os
from pathlib import Path

from .._catalog.locating import COMPOSITIONS, DATA, PRIMITIVES, AppFiles, apps_in, standard_files
from .._core.notices import notice
from .._core.problems import TaskgenError
from .._core.task import Json
from .._files.bundled import BUNDLED_ASSETS, schema_path
from .._files.output import atomic_write, check_writable
from .layout import layout
from .names import words_of

_STARTER = Path(__file__).with_name("starter")


def vacant_files(name: str, asset_dir: Path) -> AppFiles:
    """Where the app's files go. Refuses a name that is taken, in any letter case."""
    files = standard_files(name, asset_dir)
    namesakes = [app for app in apps_in(asset_dir).values() if app.name.lower() == name.lower()]
    for app in (*namesakes, files):
        for path in (app.primitives, app.compositions, app.data):
            if os.path.lexists(path):
                raise TaskgenError(
                    f"{path} already exists, and nothing was written; "
                    "choose another name or --asset-dir, or remove the app"
                )
    return files


def write_starter(name: str, asset_dir: Path, *, with_data: bool = False) -> AppFiles:
    files = vacant_files(name, asset_dir)
    spoken = " ".join(word[:1].upper() + word[1:] for word in words_of(name)) or "the app"
    folder = _STARTER / "with_data" if with_data else _STARTER
    contents = {
        path.stem: json.loads(path.read_text("utf-8").replace("APP_NAME", spoken))
        for path in folder.glob("*.json")
    }
    write_app(files, asset_dir, **contents)
    return files


def write_app(
    files: AppFiles, asset_dir: Path, operations: Json, compositions: Json, data: Json = None
) -> None:
    """Write all the files or none. Without `data`, there is no data file."""
    parts: dict[Path, tuple[Json, str]] = {
        files.primitives: (operations, PRIMITIVES),
        files.compositions: (compositions, COMPOSITIONS),
    }
    if data is not None:
        parts[files.data] = (data, DATA)
    for path in parts:
        check_writable(path)
    contents = {path: _with_schema(*part, asset_dir) for path, part in parts.items()}
    try:
        for path, content in contents.items():
            with atomic_write(path) as file:
                file.write(content)
    except BaseException:
        for path in list(contents)[:-1]:
            path.unlink(missing_ok=True)
        raise
    bundled = {app.name.lower(): app for app in apps_in(BUNDLED_ASSETS).values()}
    namesake = bundled.get(files.name.lower())
    if namesake and not namesake.primitives.samefile(files.primitives):
        notice(f"this app hides the bundled app {namesake.name} for commands that use {asset_dir}")


def _with_schema(value: Json, kind: str, asset_dir: Path) -> bytes:
    if isinstance(value, dict):
        rest = {key: member for key, member in value.items() if key != "$schema"}
        value = {"$schema": _schema_reference(kind, asset_dir), **rest}
    return f"{layout(value)}\n".encode()


def _schema_reference(kind: str, asset_dir: Path) -> str:
    """A relative path to a copy of the schema, so that it holds offline and in any clone."""
    original = schema_path(kind)
    if original.parent == asset_dir.resolve().parent / "schemas":
        return f"../../schemas/{original.name}"
    copy = asset_dir / "schemas" / original.name
    if not copy.exists():
        with atomic_write(copy) as file:
            file.write(original.read_bytes())
    return f"../schemas/{original.name}"
