"""`rephrase`: a stream of tasks in, the same tasks in other words out."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from .._core.argument_types import explains_types, wrong_type
from .._core.notices import notice
from .._core.probability import Probability, ProbabilityRange
from .._core.problems import TaskgenError
from .._core.seeding import derive_seed
from .._core.task import Json, Task
from .._files.manifest import Manifest
from .._files.output import StrPath
from .._files.task_file import TaskStream, manifest_of
from .selection import Selected, UsedInstructions, original_of, select_tasks
from .sentences import read_sentences
from .stub import reword

if TYPE_CHECKING:
    from .._models.protocol import ChatModel

STUB = "stub"
_STUB_TRIES = 8
_TASKS_BETWEEN_REPORTS = 256


@explains_types
def rephrase(
    tasks: Iterable[Task],
    *,
    model: "ChatModel | None" = None,
    probability: Probability = 1.0,
    seed: int = 0,
    reuse: int = 1,
    prompt: StrPath | None = None,
    cache_dir: StrPath | None = None,
    receipts: StrPath | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> TaskStream:
    """The tasks, each reworded with the given probability: by `model`, or else by rule.

    One paraphrase of the model's serves up to `reuse` tasks. `prompt` is a template file. Replies
    are kept in `cache_dir`, and each call is appended to the file `receipts`. `on_progress` is told
    the tasks and the model calls so far.
    """
    # These two would otherwise fail only when the stream is read.
    if isinstance(tasks, str) or not (isinstance(tasks, Iterable) or hasattr(tasks, "__getitem__")):
        raise wrong_type("rephrase", "tasks", ["Task"], tasks)
    if model is not None and not hasattr(model, "chat"):
        raise wrong_type("rephrase", "model", ["ChatModel"], model)
    chance = ProbabilityRange.of(probability)
    if reuse < 1:
        raise TaskgenError(f"a paraphrase serves at least 1 task, so reuse can't be {reuse}")
    outcomes: Counter[str] = Counter()
    fallbacks: Counter[str] = Counter()
    refusals: Counter[str] = Counter()
    of_the_model: dict[str, Json] = {}

    tag = _other_language(manifest_of(tasks))
    stub = partial(_stub, is_english=tag is None)

    def by_rule(turns: Iterator[Selected], taken: UsedInstructions) -> Iterator[Task]:
        for done, (task, chosen, dice) in enumerate(turns, 1):
            outcome, worded = stub(task, chosen, dice, taken)
            outcomes[outcome] += 1
            yield worded
            if on_progress and not done % _TASKS_BETWEEN_REPORTS:
                on_progress(done, 0)

    def by_model(
        turns: Iterator[Selected], taken: UsedInstructions, model: "ChatModel"
    ) -> Iterator[Task]:
        from .._models.client import ModelClient
        from .asking import Asker
        from .prompt import RephrasePrompt

        template = RephrasePrompt(prompt)
        with ModelClient(model, cache_dir=cache_dir, receipts=receipts) as client:
            asker = Asker(
                client,
                template,
                reuse=reuse,
                taken=taken,
                refusals=refusals,
                on_progress=on_progress,
            )
            for (task, chosen, dice), verdict in asker.verdicts(turns):
                outcome, text = verdict or ("", None)
                if text is not None:
                    worded = _reworded(task, text, model.name)
                else:
                    if verdict:
                        fallbacks[outcome] += 1
                    outcome, worded = stub(task, chosen, dice, taken)
                outcomes[outcome] += 1
                yield worded
        of_the_model.update(
            reuse=reuse,
            prompt=template.hash,
            fallbacks=dict(sorted(fallbacks.items())),
            refusals=dict(sorted(refusals.items())),
            totals=client.totals.for_manifest(),
        )

    def run() -> Iterator[Task]:
        for counts in (outcomes, fallbacks, refusals):
            counts.clear()
        if tag:
            kept = "every task keeps" if model is None else "a task whose reply is refused keeps"
            notice(
                f"the stub writes only English, and the app's language is {tag}; {kept} its words"
            )
        turns = select_tasks(tasks, chance, seed)
        return (
            by_rule(turns, UsedInstructions())
            if model is None
            else by_model(turns, UsedInstructions(), model)
        )

    def describe() -> Manifest:
        made = manifest_of(tasks) or Manifest(kind="tasks", counts={"tasks": outcomes.total()})
        facts = {
            "rephraser": STUB if model is None else model.name,
            "seed": seed,
            "llm_rephrase_prob_range": list(chance),
            "outcomes": dict(sorted(outcomes.items())),
        }
        return replace(made, rephrasing=facts | of_the_model)

    return TaskStream(run, describe)


def _other_language(manifest: Manifest | None) -> str | None:
    """The app's `language`, unless it is a kind of English."""
    tag = manifest.app.primitives.get("language") if manifest and manifest.app else None
    return tag if isinstance(tag, str) and not re.match(r"(?i)\s*en(?![a-z])", tag) else None


def _stub(
    task: Task, chosen: bool, dice: int, taken: UsedInstructions, *, is_english: bool
) -> tuple[str, Task]:
    """The outcome and the task. One that was not chosen changes only if its words are taken."""
    original = original_of(task)
    if not chosen and taken.claim(task.instruction, original):
        return "not_chosen", task
    sentences = read_sentences(task, original)
    for _ in range(_STUB_TRIES if is_english else 0):
        text = reword(sentences, dice)
        if text is None:
            break
        if taken.claim(text, original):
            return STUB, _reworded(task, text, STUB)
        dice = derive_seed(dice)
    if taken.claim(task.instruction, original):
        return "unchanged", task
    # An earlier paraphrase has these very words, and a space harms no language.
    text = f"{original} "
    while not taken.claim(text, original):
        text += " "
    return STUB, _reworded(task, text, STUB)


def _reworded(task: Task, text: str, author: str) -> Task:
    return replace(
        task, instruction=text, original_instruction=original_of(task), rephrased_by=author
    )
