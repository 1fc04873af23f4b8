"""A list of another generator's values."""

from random import Random

import msgspec

from .._core.problems import suggest
from .._core.task import Json
from .._files.schema_check import members
from ._binding import Binding, parameter_faults, parameters_of
from ._builtin import DefaultBound, Draw, ParameterError, bounds, builtin
from ._context import Context
from ._files import AssetFiles
from ._limits import Count
from ._plugins import find_generator
from ._registry import ARGUMENT_GENERATORS

MAX_NESTED_ITEMS = 10_000
MAX_DEPTH = 4
# Repeats in a row after which a generator is taken to have no other value.
_MOST_REPEATS = 200


@builtin(yields=lambda return_as_string: ["string" if return_as_string else "array"])
def generate_list(
    element_generator: str,
    generator_arguments: dict[str, Json] | None = None,
    min_length: Count = DefaultBound(1),  # noqa: B008
    max_length: Count = DefaultBound(10),  # noqa: B008
    allow_duplicates: bool = True,
    return_as_string: bool = False,
    separator: str = ",",
    *,
    files: AssetFiles,
) -> Draw:
    """A list of values from another generator."""
    low, high = bounds("min_length", min_length, "max_length", max_length)
    _check_nesting(element_generator, generator_arguments, high)
    element = _element(element_generator, members(generator_arguments or {}), files)

    def draw(context: Context) -> Json:
        length = context.random.randint(low, high)
        if allow_duplicates:
            items = [element(context) for _ in range(length)]
        else:
            items = different(element, context, low, length)
        if len(items) < low:
            raise ParameterError(
                f"{element_generator} gave only {len(items)} different values, and min_length is "
                f"{low}; lower it or allow duplicates",
                "min_length",
            )
        return separator.join(map(_as_text, items)) if return_as_string else items

    # A choice among listed values doesn't depend on the run, so too few can be reported now.
    if not allow_duplicates and element_generator.startswith("select_"):
        draw(Context(random=Random(0)))
    return draw


def different(element: Draw, context: Context, needed: int, wanted: int) -> list[Json]:
    """Up to `wanted` different values. It tries much harder until it has `needed`."""
    found: dict[bytes, Json] = {}
    repeats = 0
    while len(found) < wanted:
        if repeats > (_MOST_REPEATS + 30 * needed if len(found) < needed else 20):
            break
        item = element(context)
        key = msgspec.json.encode(item, order="sorted")
        repeats = repeats + 1 if key in found else 0
        found[key] = item
    return list(found.values())


def _element(name: str, parameters: dict[str, Json], files: AssetFiles) -> Draw:
    generator = find_generator(name)
    if generator is None:
        message = f'there is no generator "{name}"{suggest(name, ARGUMENT_GENERATORS)}'
        raise ParameterError(message, "element_generator")
    if "seed" not in parameters_of(generator):
        parameters.pop("seed", None)
    try:
        for _, fault in parameter_faults(name, generator, parameters):
            raise fault
        draw = Binding(name, generator, parameters, files).with_parameters({})
    except ParameterError as error:
        raise ParameterError(f"in generator_arguments: {error}", "generator_arguments") from None

    def alone(context: Context) -> Json:
        # Each element counts as a step of its own, or a list of time slots would be all one slot.
        values, context.values = context.values, dict(context.values)
        try:
            return draw(context)
        finally:
            context.values = values

    return alone


def _check_nesting(name: Json, parameters: Json, items: int) -> None:
    depth = 1
    while name == "generate_list" and isinstance(parameters, dict):
        lengths = [parameters.get("min_length"), parameters.get("max_length") or 10]
        items *= max((length for length in lengths if isinstance(length, int)), default=1)
        name, parameters = (
            parameters.get("element_generator"),
            parameters.get("generator_arguments"),
        )
        depth += 1
    if depth > MAX_DEPTH or items > MAX_NESTED_ITEMS:
        raise ParameterError(
            f"lists may nest {MAX_DEPTH} deep and hold {MAX_NESTED_ITEMS:,} values in all; "
            "flatten them or lower max_length",
            "generator_arguments",
        )


def _as_text(item: Json) -> str:
    return item if isinstance(item, str) else msgspec.json.encode(item).decode()
