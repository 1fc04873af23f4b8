"""Loading users' generators from files and from installed packages."""

import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from .._core.argument_types import explains_types
from .._core.problems import TaskgenError
from .._core.seeding import fingerprint
from .._files.output import StrPath
from .._files.text import read_text
from ._registry import ARGUMENT_GENERATORS, Generator

ENTRY_POINT_GROUP = "taskgen.generators"


class Plugin(NamedTuple):
    """A plug-in file's text, which workers can run without the file."""

    path: str
    source: str


# Each plug-in that has run, and the generators that it added.
LOADED_PLUGINS: dict[Plugin, dict[str, Generator]] = {}


@explains_types
def load_plugin(path: StrPath) -> None:
    """Run a Python file that registers generators. Loading it again changes nothing."""
    run_plugin(Plugin(str(Path(path).resolve()), read_text(path)))


def run_plugin(plugin: Plugin) -> None:
    if plugin not in LOADED_PLUGINS:
        module = ModuleType(f"_taskgen_plugin_{fingerprint(plugin.path):x}")
        module.__file__ = plugin.path
        sys.modules[module.__name__] = module
        before = dict(ARGUMENT_GENERATORS)
        try:
            exec(compile(plugin.source, plugin.path, "exec"), vars(module))
        except Exception as error:
            raise TaskgenError(f"the plug-in {plugin.path} failed: {_where(error)}") from error
        LOADED_PLUGINS[plugin] = {
            name: one for name, one in ARGUMENT_GENERATORS.items() if before.get(name) is not one
        }
    ARGUMENT_GENERATORS.update(LOADED_PLUGINS[plugin])


def find_generator(name: str) -> Generator | None:
    """The generator so named. Installed packages are searched only for a name that is missing."""
    if name not in ARGUMENT_GENERATORS:
        load_entry_points()
    return ARGUMENT_GENERATORS.get(name)


@cache
def load_entry_points() -> None:
    """An entry point names a generator function, or a module that registers its own."""
    from importlib.metadata import entry_points

    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            loaded = entry.load()
        except Exception as error:
            raise TaskgenError(f"the plug-in {entry.value} failed: {_where(error)}") from error
        if callable(loaded) and ARGUMENT_GENERATORS.setdefault(entry.name, loaded) is not loaded:
            raise TaskgenError(f'the plug-in {entry.value} uses the taken name "{entry.name}"')


def _where(error: Exception) -> str:
    inner = error.__traceback__.tb_next if error.__traceback__ else None
    line = f" (line {inner.tb_lineno})" if inner else ""
    return f"{type(error).__name__}: {error}{line}"
