"""The figures of a report on tasks. docs/report.md describes each."""

from typing import Literal

from msgspec import Struct

from .sketches import Estimate


class RunSummary(Struct, frozen=True):
    """The options and the counts that a manifest records."""

    num_tasks: int | None = None
    instruction_dropoff_prob_range: tuple[float, float] | None = None
    launch_app_instruction_dropoff_prob_range: tuple[float, float] | None = None
    solvable: bool = False
    wording: Literal["goals", "steps", "auto"] = "auto"
    tasks: int | None = None
    # The compositions that the run drew from, which its options may have narrowed.
    compositions: dict[str, int] = {}
    dry: dict[str, str] = {}
    guessable: dict[str, str] = {}
    outcomes: dict[str, int] = {}
    fallbacks: dict[str, int] = {}


class Mix(Struct, frozen=True):
    tasks: int
    share: float
    share_by_weight: float | None


class Lengths(Struct, frozen=True):
    least: int
    median: int
    mean: float
    most: int
    counts: dict[int, int]


class Ngrams(Struct, frozen=True):
    """N-gram counts in the instructions of a sample, whose size is `tasks`."""

    n: int
    distinct: int
    total: int
    tasks: int


class ArgumentSummary(Struct, frozen=True):
    """Unless `exact`, `distinct` and the counts in `commonest` are lower bounds."""

    uses: int
    distinct: int
    exact: bool
    commonest: dict[str, int]


class Dropoff(Struct, frozen=True):
    """`sentences` is how many could have been dropped."""

    asked: tuple[float, float] | None
    achieved: float
    sentences: int

    @property
    def asked_in_words(self) -> str:
        return " to ".join(f"{100 * bound:.3g}%" for bound in dict.fromkeys(self.asked or ()))


class TaskSummary(Struct, frozen=True, kw_only=True):
    """The unused names are None where the app is not known."""

    tasks: int
    apps: dict[str, int]
    operations: dict[str, int]
    unused_operations: list[str] | None
    compositions: dict[str, Mix]
    unused_compositions: list[str] | None
    steps_per_task: Lengths
    words_per_instruction: Lengths
    distinct: dict[str, Estimate]
    commonest_sentences: dict[str, int]
    ngrams: list[Ngrams]
    arguments: dict[str, ArgumentSummary]
    dropoff: dict[str, Dropoff]
    with_unstated: int
    unstated: dict[str, int]
    rephrased: dict[str, int]
    rephrase_outcomes: dict[str, int]
    rephrase_fallbacks: dict[str, int]
    kinds: dict[str, int]
    per_task: dict[str, Lengths]
