"""Which part of a split a task or a transcript goes to."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path

from .._core.notices import notice
from .._core.problems import TaskgenError
from .._core.seeding import derive_seed, stream
from .._core.task import Task
from .._files.composition_groups import composition_links
from .._files.manifest import CompositionGroup
from .._files.output import pretty_json
from .balancing import balance
from .sources import Source

_EXAMPLE = "write train=0.8,test=0.2"
# Wide enough for three times 0.33.
_ROUNDING = 0.011
_MOST_START_STATES = 1000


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
    """Gives each key a part: by a seeded hash, or after `assign_groups` by its group.

    With the hash, added tasks move no others.
    """

    def __init__(self, shares: Mapping[str, float], seed: int) -> None:
        # By name, so that the order in which the parts are typed changes nothing.
        self._parts = sorted(shares)
        self._shares = [shares[part] for part in self._parts]
        *ends, total = accumulate(self._shares)
        self._ends = [end / total for end in ends]
        self._seed = seed
        self._group_of: dict[tuple[str, ...], int] = {}
        self._group_parts: list[str] = []
        self._start_parts: list[str] = []

    def part_of(self, key: tuple[str, ...]) -> str:
        if not self._ends:
            return self._parts[0]
        if key in self._group_of:
            return self._group_parts[self._group_of[key]]
        return self._parts[bisect(self._ends, derive_seed(self._seed, "split", *key) / 2**63)]

    def part_of_start(self, start: int) -> str:
        """Each part gets one, and each further one goes to the part that is furthest behind.

        Start states are drawn at random, so this needs no seed, and more of them move no others.
        """
        shares, dealt = dict(zip(self._parts, self._shares, strict=True)), self._start_parts
        while len(dealt) <= min(start, _MOST_START_STATES):
            held, total = Counter(dealt), len(dealt) + 1
            dealt.append(
                max(shares, key=lambda part: (not held[part], shares[part] * total - held[part]))
            )
        return dealt[start % len(dealt)]

    def assign_groups(self, sources: Sequence[Source]) -> None:
        """Give each group of compositions a part, as near to the shares as their sizes allow.

        Every task counts, even one that the format leaves out, so that all formats split alike.
        """
        groups = _groups_in(sources)
        sizes = [sum(tasks for _, _, tasks in group.compositions) for group in groups]
        dealt = balance(sizes, self._shares, stream(self._seed, "split"))
        self._group_parts = [self._parts[index] for index in dealt]
        self._group_of = {
            member[:2]: index for index, group in enumerate(groups) for member in group.compositions
        }

    def fill_empty_parts(self, keys: Iterable[tuple[str, ...]]) -> None:
        """Give each part that none of the keys falls in the smallest group that can be spared."""
        rows = Counter(self._group_of[key] for key in keys if key in self._group_of)
        for part in self._parts:
            held = Counter(self._group_parts[group] for group in rows)
            spare = [(rows[one], one) for one in rows if held[self._group_parts[one]] > 1]
            if spare and not held[part]:
                self._group_parts[min(spare)[1]] = part


def _groups_in(sources: Sequence[Source]) -> list[CompositionGroup]:
    """The groups of the sources' tasks. Transcripts stand for the task file that they came from."""
    counted: list[Counter[tuple[str, str]]] = []
    with composition_links() as links:
        for source in sorted(sources, key=lambda one: one.holds_transcripts):
            if not source.holds_transcripts:
                counts = links.add_tasks(task for task in source if isinstance(task, Task))
            elif source.manifest and source.manifest.composition_groups:
                counts = links.add_groups(source.manifest.composition_groups)
            else:
                known = {key for earlier in counted for key in earlier}
                keys = ((record.domain, record.composition) for record in source)
                counts = Counter(key for key in keys if key not in known)
                if counts:
                    notice(
                        f"{source.path} does not record its tasks' groups, so its parts may differ "
                        "from theirs; export it together with its task file"
                    )
            # A task file and its transcripts have the same counts, which must be added only once.
            if counts not in counted:
                counted.append(counts)
        return links.groups(sum(counted, Counter()))
