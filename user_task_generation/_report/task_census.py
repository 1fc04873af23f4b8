"""One pass over tasks, which counts all that their report needs."""

import re
from collections import Counter, defaultdict

import msgspec

from .._catalog.app import Catalog
from .._core.seeding import fingerprint
from .._core.task import Json, Task
from .._generation.plan import uses_goals
from .._generation.settings import Settings
from .findings import bounded, clip
from .patterns import pattern_of, sentences_of
from .sketches import Distinct, Frequent, Sample

# The share of distinct n-grams falls as a text grows, so the sample has a fixed size.
NGRAM_SAMPLE = 10_000
_NGRAM_CHARACTERS = 1000
_TASKS_SHOWN = 400
_LONGEST_VALUE = 80
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\s{_UNSPACED}]+")


class TaskCounts:
    """Running counts over a file's tasks.

    `droppable` and `dropped` count the sentences that drop-off applies to, by kind of step.
    """

    def __init__(self, catalog: Catalog | None, settings: Settings, *, seed: int) -> None:
        self._operations = catalog.operations if catalog else {}
        compositions = catalog.compositions.values() if catalog else ()
        self._own_words = {
            one.id for one in compositions if one.wordings or uses_goals(one, settings)
        }
        self._solvable = settings.solvable
        self.tasks = self.with_unstated = 0
        self.kinds: Counter[str] = Counter()
        self.sizes: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self.domains: Counter[str] = Counter()
        self.operations: Counter[str] = Counter()
        self.compositions: Counter[str] = Counter()
        self.steps: Counter[int] = Counter()
        self.words: Counter[int] = Counter()
        self.droppable: Counter[str] = Counter()
        self.dropped: Counter[str] = Counter()
        self.unstated: Counter[str] = Counter()
        self.rephrased: Counter[str] = Counter()
        self.instructions, self.patterns, self.sentences = Distinct(), Distinct(), Distinct()
        self.values: Frequent[str] = Frequent()
        self.common_sentences: Frequent[None] = Frequent(20_000)
        self.texts: Sample[str] = Sample(NGRAM_SAMPLE, seed)
        self.sample: Sample[Task] = Sample(_TASKS_SHOWN, seed)

    def add(self, task: Task) -> None:
        self.tasks += 1
        self.domains[bounded(task.domain, self.domains)] += 1
        self.compositions[bounded(task.composition, self.compositions)] += 1
        self.steps[len(task.steps)] += 1
        if task.rephrased_by is not None:
            self.rephrased[bounded(task.rephrased_by, self.rephrased)] += 1
        for step in task.steps:
            operation = step.primitive_operation
            self.operations[bounded(operation, self.operations)] += 1
            for name, value in step.arguments.items():
                self.values.add(bounded(f"{operation}.{name}", self.values.totals), _label(value))
        self.with_unstated += bool(task.unstated)
        for gap in task.unstated:
            name = f"{task.steps[gap.step].primitive_operation}.{gap.argument}"
            self.unstated[bounded(name, self.unstated)] += 1
        self._add_text(task)
        if task.kind is not None:
            self.kinds[task.kind] += 1
        if task.start is not None:
            known = (self._operations.get(step.primitive_operation) for step in task.steps)
            lookups = sum(bool(one and one.read_only) for one in known)
            self.sizes["lookups"][lookups] += 1
            self.sizes["writes"][len(task.steps) - lookups] += 1
            self.sizes["goals"][len(task.goals or [task.composition])] += 1
        elif task.composition not in self._own_words:
            self._add_dropoff(task)
        self.sample.offer(task.id, task)

    def _add_text(self, task: Task) -> None:
        self.words[len(words_of(task.instruction))] += 1
        self.instructions.add(task.instruction)
        self.texts.offer(task.id, task.instruction[:_NGRAM_CHARACTERS])
        pattern = pattern_of(task)
        self.patterns.add(pattern)
        for sentence in sentences_of(pattern):
            self.sentences.add(sentence)
            self.common_sentences.add(None, clip(sentence, 160))

    def _add_dropoff(self, task: Task) -> None:
        names = [step.primitive_operation for step in task.steps]
        known = list(map(self._operations.get, names))
        launches = [
            one.launch if one else name.endswith("Launch")
            for name, one in zip(names, known, strict=True)
        ]
        # Drop-off always keeps one step besides the launch, so a lone step can't be dropped.
        vital = [i for i, launch in enumerate(launches) if not launch] or range(len(names))
        for index, one in enumerate(known):
            if (len(vital) == 1 and index in vital) or (self._solvable and one and not one.implied):
                continue
            kind = "launch" if launches[index] else "other"
            self.droppable[kind] += 1
            self.dropped[kind] += index in task.dropped_steps


def words_of(text: str) -> list[str]:
    """A text's words. Chinese and Japanese have no spaces, so each character counts as one."""
    return text.split() if text.isascii() else _WORD.findall(text)


def _label(value: Json) -> str:
    """A value as short text. Long values that start alike still get different labels."""
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
    if len(text) <= _LONGEST_VALUE:
        return text
    return f"{clip(text, _LONGEST_VALUE - 10)} #{fingerprint(text) >> 32:08x}"
