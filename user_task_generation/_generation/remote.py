"""Having other processes draft the blocks. They get a recipe, and need none of the app's files."""

import pickle
import sys
import threading
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, Protocol

import msgspec

from .._catalog.behavior_functions import BEHAVIOR_FUNCTIONS
from .._catalog.loading import runnable_catalog
from .._core.problems import TaskgenError
from .._files.manifest import AppDefinition, package_versions
from ..argument_value_generator import ARGUMENT_GENERATORS
from ..argument_value_generator._builtin import Builtin
from ..argument_value_generator._plugins import LOADED_PLUGINS, run_plugin
from .blocks import Drafter, Series
from .settings import Settings

# A Dask worker runs jobs on threads, and generators share Faker and the random module.
_ONE_AT_A_TIME = threading.Lock()


class DraftJob(NamedTuple):
    series: Series
    blocks: range
    most: int
    """How many drafts to make, so that the last block may be left unfinished."""


class WorkerPool(Protocol):
    """Workers that hold one recipe."""

    size: int
    blocks_per_job: int

    def submit(self, job: DraftJob) -> Callable[[], bytes]:
        """Start a job. Calling the result waits for what `do_job` returned."""


def write_recipe(definition: AppDefinition, settings: Settings) -> bytes:
    """Plug-in files travel as text, and the user's other functions by reference."""
    text = msgspec.json.encode(definition)
    named = {n: one for n, one in ARGUMENT_GENERATORS.items() if msgspec.json.encode(n) in text}
    behaviors = {n: one for n, one in BEHAVIOR_FUNCTIONS.items() if msgspec.json.encode(n) in text}
    modules = {
        name: getattr(sys.modules.get(one.__module__), "__file__", None)
        for name, one in behaviors.items()
    }
    plugins = [
        plugin
        for plugin, added in LOADED_PLUGINS.items()
        if plugin.path in modules.values()
        or any(named.get(name) is one for name, one in added.items())
    ]
    from_plugins = {name for plugin in plugins for name in LOADED_PLUGINS[plugin]}
    others = {
        name: one
        for name, one in named.items()
        if name not in from_plugins and not (isinstance(one, Builtin) and one.__name__ == name)
    }
    paths = {plugin.path for plugin in plugins}
    functions = {name: one for name, one in behaviors.items() if modules[name] not in paths}
    try:
        rest = pickle.dumps((definition, settings, plugins, others, functions))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise TaskgenError(
            f"workers can't be sent one of {', '.join(others | functions)} ({error}); "
            "define it at the top of a module or in a plug-in file, or use one worker"
        ) from error
    return pickle.dumps((package_versions(), rest))


def do_job(recipe: bytes, job: DraftJob) -> bytes:
    """Runs in a worker. Returns the attempts, or the reason why there are none, pickled."""
    with _ONE_AT_A_TIME:
        try:
            drafter = _drafter(recipe)
            drafts = (one for number in job.blocks for one in drafter.block(job.series, number))
            return pickle.dumps(list(islice(drafts, job.most)))
        except TaskgenError as error:
            return pickle.dumps(str(error))


@lru_cache(maxsize=1)
def _drafter(recipe: bytes) -> Drafter:
    versions, rest = pickle.loads(recipe)
    if versions != package_versions():
        raise TaskgenError(f"it has {package_versions()}; install {versions}, as here")
    try:
        definition, settings, plugins, others, functions = pickle.loads(rest)
    except (ImportError, AttributeError) as error:
        raise TaskgenError(f"it can't import a generator ({error}); use a plug-in file") from error
    for plugin in plugins:
        run_plugin(plugin)
    ARGUMENT_GENERATORS.update(others)
    BEHAVIOR_FUNCTIONS.update(functions)
    return Drafter(runnable_catalog(definition), settings)
