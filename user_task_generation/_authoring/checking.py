"""An app's full check: its files are read, and then each composition is tried."""

from pathlib import Path

from .._catalog.app import App, Catalog
from .._catalog.loading import Reading, read_files
from .._catalog.locating import AppFiles, check_app_name, find_app, pair_of, split_name
from .._catalog.tools import FINISH
from .._core.argument_types import explains_types
from .._core.problems import InvalidFileError, TaskgenError
from .._files.bundled import BUNDLED_DATA_APPS, is_bundled
from .._files.output import StrPath
from .desktop_checks import check_desktop_entries
from .template_checks import check_templates
from .trials import try_compositions


@explains_types
def load_app(
    app: StrPath,
    compositions: StrPath | None = None,
    *,
    name: str | None = None,
    asset_dir: StrPath = "asset",
) -> App:
    """Check and load an app, from its name, from either of its files, or from both.

    A name is looked up in `asset_dir`, then among the bundled apps. Raises InvalidFileError,
    with every problem, if any is an error.
    """
    files = locate_app(app, compositions, asset_dir)
    return checked_app(read_files(files._replace(name=check_app_name(name or files.name))))


def locate_app(app: StrPath, compositions: StrPath | None, asset_dir: StrPath) -> AppFiles:
    path = Path(app)
    if compositions is not None:
        named = split_name(path) or split_name(Path(compositions))
        return AppFiles(named[0] if named else path.stem, path, Path(compositions))
    if path.suffix.lower() != ".json":
        return find_app(str(app), asset_dir)
    if pair := pair_of(path):
        return pair
    raise TaskgenError(
        f"can't tell which file goes with {path}; name both, or call them "
        "<app>_primitive_operation.json and <app>_primitive_operation_composition.json"
    )


def checked_app(reading: Reading, *, trust_bundled: bool = True) -> App:
    """Trials on data take seconds, so only `validate` makes them for an app that we ship."""
    _check_finish_is_free(reading.catalog)
    check_templates(reading.catalog)
    check_desktop_entries(reading.catalog)
    if not reading.catalog.data:
        try_compositions(reading.catalog)
    elif not (trust_bundled and _is_shipped(reading)):
        from .data_trials import try_start_state

        try_start_state(reading.catalog)
    problems = reading.problems()
    if any(problem.severity == "error" for problem in problems):
        raise InvalidFileError(problems)
    return App(reading.catalog, tuple(problems))


def _is_shipped(reading: Reading) -> bool:
    return reading.catalog.definition.name in BUNDLED_DATA_APPS and all(
        is_bundled(one.name) for one in reading.documents
    )


def _check_finish_is_free(catalog: Catalog) -> None:
    if (taken := catalog.operations.get(FINISH.name)) and catalog.offers_finish:
        message = f'"{FINISH.name}" is the tool that ends this app\'s tasks; rename the operation'
        taken.node.error("bad-name", message, key=True)
