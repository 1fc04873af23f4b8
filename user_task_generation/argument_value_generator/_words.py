"""The word lists in `words/`.

A file has `[named]` lists, whose entries are parted by line ends or `|`. An entry is a frame:
`{name}` stands for each entry of that list, in this file or in `common.txt`.
"""

import re
from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path

from .._core.task import Json
from ._builtin import Draw
from ._context import Context


@cache
def lists_in(file: str) -> dict[str, list[str]]:
    text = (Path(__file__).parent / "words" / f"{file}.txt").read_text(encoding="utf-8")
    _, *parts = re.split(r"(?m)^\[(.+)\]$", text)
    return {
        name: [entry.strip() for entry in body.strip().replace("\n", "|").split("|")]
        for name, body in zip(parts[::2], parts[1::2], strict=True)
    }


@cache
def phrases(file: str, name: str) -> tuple[str, ...]:
    """Every phrase that a list's entries expand to, once each."""
    if name not in lists_in(file) and file != "common":
        return phrases("common", name)
    return tuple(
        dict.fromkeys(one for frame in lists_in(file)[name] for one in expand(file, frame))
    )


def expand(file: str, frame: str) -> list[str]:
    pieces = re.split(r"\{([a-z_]+)\}", frame)
    slots = [phrases(file, piece) if at % 2 else (piece,) for at, piece in enumerate(pieces)]
    return list(map("".join, product(*slots)))


def one_of(options: Sequence[Json]) -> Draw:
    """A draw among options that can't be changed, such as strings."""
    count = len(options)
    return lambda context: options[int(context.random.random() * count)]


def one_of_groups(groups: Sequence[Sequence[Json]]) -> Draw:
    """Draw a group and then one of its options, so that small groups are drawn as often."""
    filled = [group for group in groups if group]
    count = len(filled)

    def draw(context: Context) -> Json:
        uniform = context.random.random
        group = filled[int(uniform() * count)]
        return group[int(uniform() * len(group))]

    return draw


def sometimes(probability: float, rare: Draw, usual: Draw) -> Draw:
    return lambda context: (rare if context.random.random() < probability else usual)(context)
