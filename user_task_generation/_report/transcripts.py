"""The report on conversations."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import get_args

from msgspec import Struct

from .._core.counting import count_of
from .._episodes.transcript import KIND, Ending, Transcript
from .._grading.tally import Tally
from .._grading.verdict import Fault
from .findings import Finding, Report, bounded, clip, ranked, some
from .sketches import Sample

_SHOWN_OF_EACH = 60
_ENOUGH_TO_JUDGE = 3
_MEASURES = ("kind", "lookups", "writes", "goals")


class PassRate(Struct, frozen=True):
    """The rate and its 95% interval are None if nothing was graded."""

    attempted: int
    graded: int
    passed: int
    pass_rate: float | None
    interval: tuple[float, float] | None


class Cost(Struct):
    """US dollars, over the conversations whose cost is known."""

    total: float = 0.0
    priced: int = 0
    unpriced: int = 0

    def __str__(self) -> str:
        if not self.priced:
            return "unknown"
        notes = [f"${self.total / self.priced:.4f} each"] if self.total else []
        notes += [f"{self.unpriced:,} unknown"] if self.unpriced else []
        total = f"${self.total:,.{2 if self.total >= 1 or not self.total else 4}f}"
        return f"{total} ({'; '.join(notes)})" if notes else total


def report_transcripts(transcripts: Iterable[Transcript], *, seed: int) -> Report:
    tally, cost = Tally(), Cost()
    groups: dict[str, Tally] = {}
    by_size: dict[str, dict[str | int, Tally]] = defaultdict(lambda: defaultdict(Tally))
    endings: Counter[str] = Counter(dict.fromkeys(get_args(Ending), 0))
    flags: Counter[str] = Counter()
    errors: Counter[str] = Counter()
    turns: Counter[int] = Counter()
    samples = {passed: Sample[Transcript](_SHOWN_OF_EACH, seed) for passed in (False, True)}
    for one in transcripts:
        tally.add(one.task_id, one.grade)
        name = bounded(one.composition or "(no composition)", groups)
        if name not in groups:
            groups[name] = Tally()
        # No pass^k is given for a composition, so its tally need not remember the tasks.
        groups[name].add("", one.grade)
        for measure in _MEASURES if one.expected else ():
            by_size[measure][getattr(one.expected, measure)].add("", one.grade)
        endings[one.ended] += 1
        if one.error:
            errors[bounded(clip(one.error.message, 160), errors)] += 1
        turns[one.turns] += 1
        flags.update({bounded(flag.code, flags) for flag in one.flags})
        cost.total += one.cost or 0
        cost.priced += one.cost is not None
        cost.unpriced += one.cost is None
        samples[one.grade.passed].offer(f"{one.task_id} {one.trial}", one)
    cost.total = round(cost.total, 10)

    worst_first = sorted(groups, key=lambda name: (_sortable(groups[name].pass_rate), name))
    rates = {name: _rate(groups[name]) for name in worst_first}
    data = {
        "conversations": _rate(tally),
        "pass_k": tally.pass_k(),
        "compositions": rates,
        "pass_rates_by": {
            measure: {str(size): _rate(tallies[size]) for size in sorted(tallies)}
            for measure, tallies in by_size.items()
        },
        "endings": dict(endings),
        "faults": {party: tally.faults[party] for party in get_args(Fault)},
        "reasons": ranked(tally.reasons),
        "flags": ranked(flags),
        "turns": dict(sorted(turns.items())),
        "cost": cost,
    }
    # Failures are the most informative, so the sample alternates them with passes.
    mixed = zip_longest(samples[False].items(), samples[True].items())
    return Report(
        KIND,
        count_of(tally.attempted, "conversation"),
        list(_attention(tally, rates, endings, errors, flags)),
        tally.facts() | {"cost": str(cost)},
        data,
        list(filter(None, chain.from_iterable(mixed))),
    )


def _sortable(rate: float | None) -> float:
    return 2 if rate is None else rate


def _rate(tally: Tally) -> PassRate:
    return PassRate(tally.attempted, tally.graded, tally.passed, tally.pass_rate, tally.interval)


def _attention(
    tally: Tally,
    rates: dict[str, PassRate],
    endings: Counter[str],
    errors: Counter[str],
    flags: Counter[str],
) -> Iterator[Finding]:
    for party, name in [("harness", "the harness"), ("user", "the simulated user")]:
        if count := tally.faults[party]:
            yield Finding(
                f"{party}-fault",
                f"{count_of(count, 'conversation')} failed through a fault of {name}. "
                "The pass rate leaves them out.",
            )
    never = [
        name for name, one in rates.items() if one.graded >= _ENOUGH_TO_JUDGE and not one.passed
    ]
    if tally.graded and not tally.passed:
        yield Finding(
            "none-passed", "No conversation passed. Check that the agent calls its tools."
        )
    elif never:
        message = f"The agent never passed {count_of(len(never), 'composition')}: {some(never)}."
        yield Finding("never-passed", message)
    if count := endings["ran-out-of-turns"]:
        message = f"{count_of(count, 'conversation')} ran out of turns; --max-turns allows more."
        yield Finding("ran-out-of-turns", message)
    if count := endings["error"]:
        commonest = f" The commonest: {next(iter(ranked(errors)))}" if errors else ""
        yield Finding("errors", f"{count_of(count, 'conversation')} ended in an error.{commonest}")
    if flags:
        kinds = some(f"{code} in {count:,}" for code, count in ranked(flags).items())
        yield Finding("flagged", f"Some of the simulated user's lines were flagged: {kinds}.")
