"""Which tasks are rephrased, and which instructions are taken."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from .._core.probability import ProbabilityRange
from .._core.seeding import fingerprint, stream
from .._core.task import Task

# A task, whether it is to be rephrased, and a large random number that decides its wording.
Selected: TypeAlias = tuple[Task, bool, int]


def select_tasks(
    tasks: Iterable[Task], probability: ProbabilityRange, seed: int
) -> Iterator[Selected]:
    """Every task takes the same number of draws, so none depends on what befell another."""
    streams: dict[str, tuple[Callable[[], float], Callable[[], float]]] = {}
    low, width = probability.low, probability.high - probability.low
    for task in tasks:
        if (app := task.domain) not in streams:
            streams[app] = stream(seed, app, "rephrase").random, stream(seed, app, "reword").random
        choice, wording = streams[app]
        yield task, low + width * choice() > choice(), int(wording() * 2**53)


def original_of(task: Task) -> str:
    return task.original_instruction or task.instruction


class UsedInstructions:
    """The instructions written so far. Only tasks with the same original may share one."""

    def __init__(self) -> None:
        self._originals: dict[int, int] = {}

    def claim(self, text: str, original: str) -> bool:
        # Originals are only compared within this process, where the built-in hash is quicker.
        owner = hash(original)
        return self._originals.setdefault(fingerprint(text), owner) == owner
