"""The ways to tell `generate` which apps: by name, by file, all, or from a batch config."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click
from click.core import ParameterSource

from .._authoring.checking import locate_app
from .._catalog.batch_config import read_batch_config
from .._catalog.locating import COMPOSITIONS, PRIMITIVES, AppFiles, apps_in, check_app_name
from .._core.probability import ProbabilityRange
from .._files.bundled import BUNDLED_ASSETS
from .options import PATH, F, asset_dir_option

# A key of `basic_config`: the option that it sets, and how its value is read.
_CONFIG_KEYS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "output_folder": ("out_dir", lambda text: _config_path(text)),
    "output_file": ("out_file", str),
    "seed": ("seed", int),
    "num_tasks": ("num_tasks", int),
    "instruction_dropoff_prob_range": ("dropoff", ProbabilityRange.of),
    "llm_rephrase_prob_range": ("rephrase_probability", ProbabilityRange.of),
    "launch_app_instruction_dropoff_prob_range": ("launch_dropoff", ProbabilityRange.of),
}


class AppChoice(NamedTuple):
    """An app to generate. Its files are located later, so that a missing app stops no other."""

    name: str
    locate: Callable[[], AppFiles]


def app_options(function: F) -> F:
    for option in reversed(
        [
            click.argument("names", metavar="[APP]...", nargs=-1),
            click.option(
                "--all",
                "every",
                is_flag=True,
                help="Every app in --asset-dir, or if it has none, every bundled one.",
            ),
            click.option(
                "--config", type=PATH, metavar="FILE", help="A batch config of apps and options."
            ),
            click.option(
                "--primitive-operation", type=PATH, metavar="FILE", help="An app's primitive file."
            ),
            click.option(
                "--composition", type=PATH, metavar="FILE", help="An app's composition file."
            ),
            click.option(
                "--app-name", metavar="NAME", help="The name in ids and in the output's name."
            ),
            asset_dir_option,
        ]
    ):
        function = option(function)
    return function


def choose_apps(options: dict[str, Any]) -> list[AppChoice]:
    """The apps that the options name. Removes those options, and adds any from a batch config."""
    names, every, config = options.pop("names"), options.pop("every"), options.pop("config")
    files = [path for key in ("primitive_operation", "composition") if (path := options.pop(key))]
    app_name, asset_dir = options.pop("app_name"), options.pop("asset_dir")
    if sum(map(bool, (names, every, config, files))) > 1:
        raise click.UsageError("choose the apps one way: by name, by file, --all or --config")
    if app_name and (every or config or len(names) > 1):
        raise click.UsageError("--app-name names one app")
    if config:
        return _from_config(config, asset_dir, options)
    if every:
        found = apps_in(asset_dir) or apps_in(BUNDLED_ASSETS)
        # An app that holds data may have no compositions, and serve only for `replay`.
        return [
            AppChoice(name, partial(AppFiles, *pair))
            for name, pair in found.items()
            if pair.compositions.exists() or not pair.data.exists()
        ]

    def locate(app: str | Path, compositions: Path | None = None) -> AppFiles:
        found = locate_app(app, compositions, asset_dir)
        renamed = app_name if names or files else None
        return found._replace(name=check_app_name(renamed or found.name))

    if files:
        return [AppChoice(files[0].name, partial(locate, *files))]
    chosen = dict.fromkeys(names or [app_name or "bingsearch"])
    return [AppChoice(name, partial(locate, name)) for name in chosen]


def _from_config(path: Path, asset_dir: Path, options: dict[str, Any]) -> list[AppChoice]:
    names, given, warnings = read_batch_config(path)
    for warning in warnings:
        click.echo(warning, err=True)
    source_of = click.get_current_context().get_parameter_source
    for key, (option, read) in _CONFIG_KEYS.items():
        if key in given and source_of(option) is ParameterSource.DEFAULT:
            options[option] = read(given[key])
    folders = {PRIMITIVES: "primitive_operation_folder", COMPOSITIONS: "composition_folder"}

    def locate(name: str) -> AppFiles:
        check_app_name(name)
        paths = [
            _config_path(given[key]) / f"{name}_{kind}.json"
            for kind, key in folders.items()
            if key in given
        ]
        if len(paths) == 2:
            return AppFiles(name, *paths)
        return locate_app(paths[0] if paths else name, None, asset_dir)

    return [AppChoice(name, partial(locate, name)) for name in dict.fromkeys(names)]


def _config_path(text: str) -> Path:
    """A path from a batch config, which may have Windows backslashes."""
    return Path(text.replace("\\", "/"))
