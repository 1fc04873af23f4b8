"""The report on tasks: their counts, compared with the options in their manifest."""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

import msgspec

from .._catalog.app import Catalog
from .._core.counting import count_of, share
from .._core.probability import ProbabilityRange
from .._core.task import Task
from .._generation.settings import Settings
from .findings import Report, ranked
from .sketches import Distinct
from .task_attention import find_attention
from .task_census import TaskCounts, words_of
from .task_summary import (
    ArgumentSummary,
    Dropoff,
    Lengths,
    Mix,
    Ngrams,
    RunSummary,
    TaskSummary,
)

_VALUES_LISTED = 5
_SENTENCES_LISTED = 12


def report_tasks(
    tasks: Iterable[Task], run: RunSummary, catalog: Catalog | None, *, seed: int
) -> Report:
    dropoff = ProbabilityRange(*run.instruction_dropoff_prob_range or (0, 0))
    settings = Settings(dropoff=dropoff, solvable=run.solvable, wording=run.wording)
    census = TaskCounts(catalog, settings, seed=seed)
    for task in tasks:
        census.add(task)
    summary = _summarise(census, run, catalog)
    return Report(
        "tasks",
        count_of(census.tasks, "task"),
        find_attention(summary, run, knows_app=catalog is not None),
        _facts(summary),
        msgspec.structs.asdict(summary),
        census.sample.items(),
    )


def _summarise(census: TaskCounts, run: RunSummary, catalog: Catalog | None) -> TaskSummary:
    weights = {name: one.weight for name, one in catalog.compositions.items()} if catalog else {}
    weights = {name: weights[name] for name in weights if name in (run.compositions or weights)}
    total = sum(weights.values())
    made = dict.fromkeys(weights, 0) | census.compositions
    values, common = census.values, census.common_sentences
    return TaskSummary(
        tasks=census.tasks,
        apps=ranked(census.domains),
        operations=ranked(census.operations),
        unused_operations=(
            [name for name in catalog.operations if name not in census.operations]
            if catalog
            else None
        ),
        compositions={
            name: Mix(count, count / census.tasks, weights.get(name, 0) / total if total else None)
            for name, count in ranked(Counter(made)).items()
        },
        unused_compositions=[name for name in weights if not made[name]] if weights else None,
        steps_per_task=_lengths(census.steps),
        words_per_instruction=_lengths(census.words),
        distinct={
            "instructions": census.instructions.estimate(census.tasks),
            "instruction_patterns": census.patterns.estimate(census.tasks),
            "sentence_patterns": census.sentences.estimate(common.totals[None]),
        },
        commonest_sentences=dict(
            common.counters.get(None, Counter()).most_common(_SENTENCES_LISTED)
        ),
        ngrams=_ngrams(census.texts.items()),
        arguments={
            name: ArgumentSummary(
                values.totals[name],
                len(counter),
                name not in values.thinned,
                dict(counter.most_common(_VALUES_LISTED)),
            )
            for name, counter in sorted(values.counters.items())
        },
        dropoff={
            kind: Dropoff(asked, census.dropped[kind] / count, count)
            for kind, asked in _asked(run).items()
            if (count := census.droppable[kind])
        },
        with_unstated=census.with_unstated,
        unstated=ranked(census.unstated),
        rephrased=ranked(census.rephrased),
        rephrase_outcomes=ranked(Counter(run.outcomes)),
        rephrase_fallbacks=ranked(Counter(run.fallbacks)),
        kinds=ranked(census.kinds),
        per_task={name: _lengths(counts) for name, counts in census.sizes.items()},
    )


def _asked(run: RunSummary) -> dict[str, tuple[float, float] | None]:
    step = run.instruction_dropoff_prob_range
    launch = run.launch_app_instruction_dropoff_prob_range
    # A launch step can be dropped by either kind of drop-off.
    if step and launch:
        low, high = (round(p + q - p * q, 6) for p, q in zip(step, launch, strict=True))
        return {"launch": (low, high), "other": step}
    return {"launch": None, "other": step}


def _lengths(counts: Counter[int]) -> Lengths:
    ordered = dict(sorted(counts.items()))
    below = zip(ordered, accumulate(ordered.values()), strict=True)
    median = next(length for length, seen in below if 2 * seen >= counts.total())
    mean = sum(length * count for length, count in ordered.items()) / counts.total()
    return Lengths(min(ordered), median, mean, max(ordered), ordered)


def _ngrams(texts: list[str]) -> list[Ngrams]:
    found = []
    for n in (1, 2, 3):
        distinct, total = Distinct(2**19), 0
        for text in texts:
            words = [word.strip('.,;:!?"“”()') for word in words_of(text.lower())]
            for start in range(len(words) - n + 1):
                distinct.add(" ".join(words[start : start + n]))
                total += 1
        found.append(Ngrams(n, min(len(distinct), total), total, len(texts)))
    return found


def _facts(summary: TaskSummary) -> dict[str, str]:
    def covered(used: int, unused: list[str] | None) -> str:
        return f"{used:,}" if unused is None else f"{used:,} of {used + len(unused):,}"

    def spread(lengths: Lengths) -> str:
        return f"{lengths.mean:.1f} ({lengths.least:,} to {lengths.most:,})"

    compositions = sum(bool(mix.tasks) for mix in summary.compositions.values())
    facts = {
        "operations covered": covered(len(summary.operations), summary.unused_operations),
        "compositions covered": covered(compositions, summary.unused_compositions),
        "steps per task": spread(summary.steps_per_task),
        "words per instruction": spread(summary.words_per_instruction),
        "instruction patterns": str(summary.distinct["instruction_patterns"]),
        "sentence patterns": str(summary.distinct["sentence_patterns"]),
    }
    if summary.kinds:
        facts["kinds"] = ", ".join(count_of(count, kind) for kind, count in summary.kinds.items())
    facts |= {f"{name} per task": spread(one) for name, one in summary.per_task.items()}
    for kind, dropoff in summary.dropoff.items():
        asked = f" (asked {dropoff.asked_in_words})" if dropoff.asked else ""
        facts[f"{kind} steps dropped"] = f"{dropoff.achieved:.1%}{asked}"
    return facts | {
        "with an unstated value": share(summary.with_unstated, summary.tasks),
        "rephrased": share(sum(summary.rephrased.values()), summary.tasks),
    }
