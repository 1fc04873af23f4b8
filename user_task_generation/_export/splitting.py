"""Which part of a split a task goes to. A seeded hash decides, so added tasks move no others."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import accumulate
from pathlib import Path

from .._core.problems import TaskgenError
from .._core.seeding import derive_seed
from .._files.output import pretty_json

_EXAMPLE = "write train=0.8,test=0.2"
# Wide enough for three times 0.33.
_ROUNDING = 0.011


def parse_split(given: Mapping[str, float] | str) -> dict[str, float]:
    """Each part's share, from a mapping or from text."""
    if isinstance(given, str):
        pieces = [piece.partition("=") for piece in given.strip(" '\",").split(",")]
        try:
            pairs = [(name.strip(), float(share)) for name, _, share in pieces]
        except ValueError:
            raise TaskgenError(f'"{given}" is not a split; {_EXAMPLE}') from None
    else:
        pairs = list(given.items())
    for name, share in pairs:
        if not re.fullmatch("[A-Za-z0-9_-]{1,40}", name):
            raise TaskgenError(f'"{name}" can\'t name a part; use letters, digits, _ and -')
        if not 0 < share <= 1:
            raise TaskgenError(f'the share of "{name}" must be over 0 and at most 1; {_EXAMPLE}')
    if len({name.lower() for name, _ in pairs}) < len(pairs):
        raise TaskgenError("two parts of the split have the same name")
    total = sum(share for _, share in pairs)
    if abs(total - 1) > _ROUNDING:
        raise TaskgenError(f"the shares of the split add up to {total:g}, not 1; {_EXAMPLE}")
    return dict(pairs)


def name_the_parts(folder: Path, files: Mapping[str, str]) -> None:
    """Tell Hugging Face `datasets` each part's file. The file is YAML, of which JSON is a subset.

    Left to itself, it reads `train.jsonl.manifest` as data, and skips a part called `holdout`.
    """
    # It allows no hyphen in the name of a split.
    parts = [{"split": part.replace("-", "_"), "path": name} for part, name in files.items()]
    configs = [{"config_name": "default", "data_files": parts}]
    (folder / ".huggingface.yaml").write_bytes(pretty_json({"configs": configs}))


class Splitter:
    """Lays the parts end to end, from 0 to 1, and hashes each key to a point."""

    def __init__(self, shares: Mapping[str, float], seed: int) -> None:
        # By name, so that the order in which the parts are typed changes nothing.
        self._parts = sorted(shares)
        *ends, total = accumulate(shares[part] for part in self._parts)
        self._ends = [end / total for end in ends]
        self._seed = seed
        self._moved: dict[tuple[str, ...], str] = {}

    def part_of(self, key: tuple[str, ...]) -> str:
        if not self._ends:
            return self._parts[0]
        return self._moved.get(key) or self._parts[bisect(self._ends, self._point(key))]

    def fill_empty_parts(self, keys: Iterable[tuple[str, ...]]) -> None:
        """Give each part that none of the keys falls in the nearest one that can be spared."""
        ordered = sorted(set(keys))
        for part, start, end in zip(self._parts, [0, *self._ends], [*self._ends, 1], strict=True):
            sizes = Counter(map(self.part_of, ordered))
            spare = [key for key in ordered if sizes[self.part_of(key)] > 1]
            if spare and not sizes[part]:
                _, nearest = min((abs(self._point(key) - (start + end) / 2), key) for key in spare)
                self._moved[nearest] = part

    def _point(self, key: tuple[str, ...]) -> float:
        return derive_seed(self._seed, "split", *key) / 2**63
