"""Choosing among what the user lists: options, a folder's files, a file's lines."""

import copy
import math
from bisect import bisect
from itertools import accumulate
from typing import Annotated

import msgspec
from msgspec import Meta

from .._core.notices import notice
from .._core.problems import InvalidFileError, suggest, visible
from .._core.task import Json, json_type
from .._files.csv_tables import parse_csv
from .._files.fences import notice_fence, without_fence
from ._builtin import Draw, ParameterError, builtin
from ._context import Context
from ._files import AssetFiles
from ._limits import Name, Quantity
from ._paths import dotted
from ._words import one_of


@builtin(yields=lambda options, quantity: ["array"] if quantity > 1 else map(json_type, options))
def select_from_options(
    options: Annotated[list[Json], Meta(min_length=1)],
    quantity: Quantity = 1,
    weights: list[Annotated[float, Meta(ge=0, le=1e100)]] | None = None,
) -> Draw:
    """One option, or a list of `quantity` different ones."""
    if weights is not None and len(weights) != len(options):
        raise ParameterError(
            f"there are {len(options)} options and {len(weights)} weights; give one for each",
            "weights",
        )
    # An option that is listed twice is twice as likely, but is never in one list twice.
    by_text: dict[bytes, tuple[Json, float]] = {}
    for option, weight in zip(options, weights or [1.0] * len(options), strict=True):
        if weight:
            key = msgspec.json.encode(option, order="sorted")
            by_text[key] = option, weight + by_text.get(key, (None, 0))[1]
    if not by_text:
        raise ParameterError("every weight is 0; raise one", "weights")
    different, shares = map(list, zip(*by_text.values(), strict=True))
    draw = _selection(different, quantity, "different options", shares)
    if any(isinstance(option, list | dict) for option in different):
        return lambda context: copy.deepcopy(draw(context))
    return draw


@builtin(yields=lambda quantity: ["array" if quantity > 1 else "string"])
def select_file_path_in_directory(
    directory: Name,
    file_extensions: list[str] | None = None,
    quantity: Quantity = 1,
    *,
    files: AssetFiles,
) -> Draw:
    """The path of a real file in a directory, or a list of `quantity` of them."""
    endings = tuple(ending.lower() for ending in dotted(file_extensions or [""]))
    folder = directory.replace("\\", "/").rstrip("/")
    names = files.listing(directory, "directory")
    paths = [f"{folder}/{name}" for name in names if name.lower().endswith(endings)]
    if not paths:
        kind = f" that ends in {' or '.join(endings)}" if file_extensions else ""
        raise ParameterError(f'"{directory}" has no file{kind}; add one', "directory")
    return _selection(paths, quantity, f'such files in "{directory}"')


@builtin(yields="string")
def select_from_file(path: Name, column: str | None = None, *, files: AssetFiles) -> Draw:
    """A line of a text file, or a cell of a CSV file with a header."""
    text = files.text(path, "path")
    if column is None and not path.lower().endswith((".csv", ".tsv")):
        values = without_fence(text).split("\n")
        notice_fence(path, enumerate(values, 1))
    else:
        values = _cells(text, path, column)
    values = [value.strip() for value in values if value.strip()]
    if not values:
        raise ParameterError(f'"{path}" has no value to choose; add one', "path")
    return one_of(values)


def _cells(text: str, path: str, column: str | None) -> list[str]:
    try:
        table = parse_csv(text, path, columns=[] if column is None else [column])
    except InvalidFileError as error:
        fault = error.problems[0]
        raise ParameterError(f'"{path}", line {fault.line}: {fault.message}', "path") from None
    header = table.header.cells
    if column is not None:
        found = table.columns_named(column)
    elif len(header) > 1:
        raise ParameterError(f'"{path}" has several columns; add "column"{suggest("", header)}')
    else:
        found = [0]
        message = (
            f'"{header[0]}" was taken for the header, and is never drawn; '
            'name it as "column" if that is right, or else add a header above it'
        )
        notice(visible(f"{path}:{table.header.line}: {message}"))
    if not found:
        message = f'"{path}" has no column "{column}" on line {table.header.line}'
        raise ParameterError(message + suggest(column or "", header), "column")
    if len(found) > 1:
        raise ParameterError(f'"{path}" has two columns "{column}"; rename one', "column")
    return [row.cells[found[0]] for row in table.rows]


def _selection(
    options: list[Json], quantity: int, what: str, weights: list[float] | None = None
) -> Draw:
    if quantity > len(options):
        raise ParameterError(
            f"quantity {quantity} is above the number of {what}, {len(options)}; lower it",
            "quantity",
        )
    if weights is None or min(weights) == max(weights):
        if quantity == 1:
            return one_of(options)
        return lambda context: context.random.sample(options, quantity)
    if quantity == 1:
        *bounds, total = accumulate(weights)
        return lambda context: options[bisect(bounds, context.random.random() * total)]

    def draw(context: Context) -> list[Json]:
        # Sorting by exponential waiting times is weighted sampling without replacement.
        waits = [-math.log(1 - context.random.random()) / weight for weight in weights]
        return [options[at] for at in sorted(range(len(waits)), key=waits.__getitem__)[:quantity]]

    return draw
