"""Choosing among what the user lists: options, a folder's files, a file's lines."""

import copy
import io
import math
import re
from bisect import bisect
from itertools import accumulate
from typing import Annotated

import msgspec
from msgspec import Meta

from .._core.problems import suggest
from .._core.task import Json, json_type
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
        values = text.split("\n")
    else:
        values = _cells(text, path, column)
    values = [value.strip() for value in values if value.strip()]
    if not values:
        raise ParameterError(f'"{path}" has no value to choose; add one', "path")
    return one_of(values)


def _cells(text: str, path: str, column: str | None) -> list[str]:
    import csv

    text = re.sub(r"^sep=.\n", "", text.lstrip(" \n"))
    # Excel saves "CSV" with semicolons where the decimal mark is a comma.
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        header = [name.strip() for name in next(reader, [])]
        rows = list(reader)
    except csv.Error as error:
        raise ParameterError(f'"{path}" is not CSV at line {reader.line_num}: {error}') from None
    for row in rows:
        if any(row[len(header) :]):
            raise ParameterError(
                f'"{path}" has a row with more cells than its header, {delimiter.join(row):.60}; '
                f'put quotes around a value that holds "{delimiter}"',
                "path",
            )
    if len(header) < 2 and column is None:
        return [row[0] for row in rows if row]
    if column is None:
        raise ParameterError(f'"{path}" has several columns; add "column"{suggest("", header)}')
    wanted = column.strip()
    found = [at for at, name in enumerate(header) if name == wanted] or [
        at for at, name in enumerate(header) if name.casefold() == wanted.casefold()
    ]
    if not found:
        message = f'"{path}" has no column "{column}"{suggest(column, header)}'
        raise ParameterError(message, "column")
    if len(found) > 1:
        raise ParameterError(f'"{path}" has two columns "{column}"; rename one', "column")
    return [row[found[0]] for row in rows if len(row) > found[0]]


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
