"""The findings at the top of a report on tasks: what its author should look at first."""

from collections.abc import Iterator
from math import sqrt

from .._core.counting import count_of
from .findings import Finding, clip, some
from .task_summary import RunSummary, TaskSummary

# With fewer uses than this, one value may be chance.
_ENOUGH_USES = 10
# Chance gives a gap of this many standard errors about once in 15,000 times.
_STANDARD_ERRORS = 4
_LEAST_RELATIVE_GAP = 0.25


def find_attention(summary: TaskSummary, run: RunSummary, *, knows_app: bool) -> list[Finding]:
    """The findings, most serious first."""
    findings = [
        *_count_findings(summary, run),
        *_coverage_findings(summary, run),
        *_wording_findings(summary, run),
    ]
    if not knows_app:
        message = (
            "No manifest defines the app, so unused operations and the weights are unknown. "
            "Name its primitive file with --primitive-operation."
        )
        findings.append(Finding("no-app", message))
    return findings


def _count_findings(summary: TaskSummary, run: RunSummary) -> Iterator[Finding]:
    if run.tasks not in (None, summary.tasks):
        yield Finding(
            "changed-file",
            f"The file has {count_of(summary.tasks, 'task')}, and its manifest says {run.tasks:,}. "
            "One of them was changed after the run.",
        )
    elif run.num_tasks and summary.tasks < run.num_tasks:
        message = f"The run made {summary.tasks:,} of the {run.num_tasks:,} tasks asked for."
        yield Finding("shortfall", message)
    if run.dry:
        reasons = some(f"{name} ({reason})" for name, reason in run.dry.items())
        yield Finding(
            "ran-dry",
            f"{count_of(len(run.dry), 'composition')} ran dry: {reasons}. Add templates or values.",
        )
    if run.guessable:
        guesses = some(f"{name} ({how})" for name, how in run.guessable.items())
        yield Finding("guessable", f"One constant guess passes most of the tasks of {guesses}.")
    instructions = summary.distinct["instructions"]
    # An estimate is off by up to about a hundredth.
    if instructions.count < summary.tasks * (1 if instructions.exact else 0.97):
        message = f"The {summary.tasks:,} tasks have only {instructions} different instructions."
        yield Finding("repeated-instructions", message)


def _coverage_findings(summary: TaskSummary, run: RunSummary) -> Iterator[Finding]:
    for noun, names in [
        ("composition", summary.unused_compositions),
        ("operation", summary.unused_operations),
    ]:
        if names:
            message = f"No task uses {count_of(len(names), noun)}: {some(names)}."
            yield Finding(f"unused-{noun}s", message)
    constant = [
        f'{name} ("{clip(next(iter(argument.commonest)), 40)}")'
        for name, argument in summary.arguments.items()
        if argument.distinct == 1 and argument.uses >= _ENOUGH_USES
    ]
    if constant:
        having = count_of(len(constant), "argument has", "arguments have")
        yield Finding("one-value", f"{having} only one value: {some(constant)}.")
    skewed = [
        f"{name} ({mix.share:.1%}, not {mix.share_by_weight:.1%})"
        for name, mix in summary.compositions.items()
        if mix.tasks
        and mix.share_by_weight
        and _differs_markedly(mix.share, mix.share_by_weight, summary.tasks)
    ]
    # Compositions that are dry or missing skew all the others, and have been named already.
    # So does the limit on refusals.
    if (
        skewed
        and not run.dry
        and "refusal" not in summary.kinds
        and not summary.unused_compositions
    ):
        yield Finding("skewed-mix", f"The mix is far from the weights for {some(skewed)}.")


def _wording_findings(summary: TaskSummary, run: RunSummary) -> Iterator[Finding]:
    for kind, dropoff in summary.dropoff.items():
        low, high = dropoff.asked or (0, 1)
        if _differs_markedly(
            dropoff.achieved, min(max(low, dropoff.achieved), high), dropoff.sentences
        ):
            yield Finding(
                "dropoff",
                f"{dropoff.achieved:.1%} of {kind} steps were dropped, where "
                f"{dropoff.asked_in_words} was asked for. One sentence always stays, and "
                "instructions that repeat are drawn again.",
            )
    if summary.with_unstated:
        yield Finding(
            "unstated",
            f"{count_of(summary.with_unstated, 'task leaves', 'tasks leave')} a value unstated "
            f"({summary.with_unstated / summary.tasks:.1%}), which an agent has to ask for. "
            "For an agent that can't ask, generate with --solvable.",
        )
    chosen = sum(run.outcomes.values()) - run.outcomes.get("not_chosen", 0)
    for code, count, outcome in [
        ("stub-stood-in", sum(run.fallbacks.values()), "got no usable paraphrase from the model"),
        ("not-rephrased", run.outcomes.get("unchanged", 0), "kept the original wording"),
    ]:
        if count > chosen / 10:
            message = (
                f"{count:,} of the {count_of(chosen, 'task')} chosen for rephrasing {outcome}."
            )
            yield Finding(code, message)


def _differs_markedly(share: float, expected: float, count: int) -> bool:
    chance = _STANDARD_ERRORS * sqrt(max(0, expected * (1 - expected)) / count)
    return abs(share - expected) > max(chance, _LEAST_RELATIVE_GAP * expected)
