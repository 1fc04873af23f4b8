"""`taskgen generators`."""

import inspect
import json
from collections.abc import Iterator

import click

from .._core.problems import TaskgenError, suggest
from .._core.seeding import stream
from .._core.task import Json
from ..argument_value_generator import ARGUMENT_GENERATORS, Context
from ..argument_value_generator._binding import Binding, parameter_faults, parameters_of
from ..argument_value_generator._builtin import Builtin, choices_in
from ..argument_value_generator._files import AssetFiles
from ..argument_value_generator._plugins import load_entry_points
from .options import plugin_option, seed_option

_SAMPLES = 3
# What the samples are drawn with, for the built-ins that need parameters.
_EXAMPLES: dict[str, dict[str, Json]] = {
    "faker": {"provider": "name", "locale": "de_DE"},
    "generate_from_schema": {"schema": {"type": "string"}, "hint": "city"},
    "generate_list": {"element_generator": "generate_a1_cell", "max_length": 4},
    "generate_setting_value": {
        "setting_name_arg": "setting",
        "rules": {"__default__": {"type": "number", "step": 10, "suffix": "%"}},
    },
    "generate_string": {"max_length": 30},
    "select_file_path_in_directory": {"directory": "photos"},
    "select_from_file": {"path": "teams.txt"},
    "select_from_options": {"options": ["bar", "line", "pie", "scatter"]},
}
_EXAMPLE_FILES: dict[str, Json] = {
    "folder:photos": ["beach.jpg", "garden.png", "skyline.jpg"],
    "file:teams.txt": "Design\nFinance\nSales\nSupport",
}


@click.command("generators")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@plugin_option
@seed_option
def command(names: tuple[str, ...], seed: int) -> None:
    """List the argument generators, each with its parameters and sample values.

    \b
    Example:
      taskgen generators generate_email generate_location
    """
    load_entry_points()
    for name in names:
        if name not in ARGUMENT_GENERATORS:
            raise TaskgenError(
                f'there is no generator "{name}"{suggest(name, ARGUMENT_GENERATORS)}'
            )
    listed = names or sorted(ARGUMENT_GENERATORS)
    click.echo("\n\n".join("\n".join(_entry(name, seed)) for name in listed))


def _entry(name: str, seed: int) -> Iterator[str]:
    generator = ARGUMENT_GENERATORS[name]
    yield click.style(name, bold=True)
    if summary := inspect.cleandoc(generator.__doc__ or "").partition("\n")[0]:
        yield f"  {summary}"
    parameters = parameters_of(generator)
    yield "  Parameters:" if parameters else "  No parameters."
    for key, parameter in parameters.items():
        choices = choices_in(parameter.annotation)
        among = f"  ({', '.join(choices)})" if choices else ""
        if parameter.kind is parameter.VAR_KEYWORD:
            yield "    ... and others"
        elif parameter.default is parameter.empty:
            yield f"    {key}  (required){among}"
        else:
            yield f"    {key} = {_shown(parameter.default)}{among}"

    example = _EXAMPLES.get(name, {}) if isinstance(generator, Builtin) else {}
    if any(parameter_faults(name, generator, example)):
        yield "  No samples: it needs parameters."
        return
    try:
        binding = Binding(name, generator, example, AssetFiles(snapshot=_EXAMPLE_FILES))
        draw, random = binding.with_parameters({}), stream(seed, "generators", name)
        samples = [draw(Context(random=random)) for _ in range(_SAMPLES)]
    except TaskgenError as error:
        # A user's generator may need a step's earlier values, which a listing doesn't have.
        yield f"  No samples: {error}"
        return
    yield f"  Samples, with {_shown(example)}:" if example else "  Samples:"
    yield from (f"    {_shown(sample)}" for sample in samples)


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=repr)
