"""An instruction's sentences, and what may be done to each without touching a value."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from .._core.task import Json, Task
from .._templates.mentions import value_spans

VERBS = frozenset(Path(__file__).with_name("verbs.txt").read_text(encoding="utf-8").split())

_HIDDEN = "\0"
_PREPOSITIONS = frozenset("at for from in inside on under using with within".split())
_ORDERING = frozenset("then first next finally lastly now also afterwards after once and".split())
_COURTESIES = frozenset("please kindly thanks thank".split())
_ENGLISH = frozenset(
    "the i'd i'm i'll you my what what's how where which who why when this that need want "
    "please".split()
)
# Dutch and German share verbs with English: "Open de map", "Start die App".
_FOREIGN = frozenset(
    "de het een naar voor mijn zoek der die das dem ein eine einen und nach mit bitte "
    "le la les une du et el los las una il di och og på til".split()
)
_OPENERS = VERBS | _PREPOSITIONS | _ORDERING | _ENGLISH | {"i"}
_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")
_RUN = re.compile("\0+")
_QUOTED = re.compile(r"\"[^\"]*\"|“[^“”]*”|`[^`]*`|(?<!\w)'[^']*'(?!\w)")
_BREAK = re.compile(r"[.?!][\"”')]?\s|\n|; ")
# A stop after a short word or a title may be an abbreviation's.
_BETWEEN = re.compile(
    r"(?<!\b[A-Za-z]\.)(?<!\b(?:Mr|Ms|Dr|St|vs)\.)(?<!\bMrs\.)(?<=[.?!]) (?=[A-Z])"
)
# "Search results are ..." starts with a noun.
_STATEMENT = re.compile(
    r"\S+(?: (?!wh|how|if|that)\S+){0,2} (?:is|are|was|were|should|must|needs) "
)


class SentenceShape(NamedTuple):
    command: bool  # one imperative sentence, which can lose its capital and its stop
    has_stop: bool
    follows: bool  # "After that, " can go before it
    lowers: bool  # its capital is there only because it starts a sentence
    ordered: bool  # it has a "then" or the like already
    polite: bool
    language: int  # 1 for English, 0 for unknown, and far below for another


def read_sentences(task: Task, instruction: str) -> list[tuple[str, SentenceShape]]:
    """Joined by spaces, the sentences are the instruction."""
    steps, dropped = task.steps, task.dropped_steps
    kept = [step for index, step in enumerate(steps) if index not in dropped] if dropped else steps
    texts = [step.instruction for step in kept]
    if " ".join(texts) != instruction or not all(texts):
        values = [value for step in steps for value in step.arguments.values()]
        return _split(instruction, values if task.printed is None else list(task.printed))
    sentences = []
    for step in kept:
        text = skeleton = step.instruction
        for value in step.arguments.values():
            if type(value) is int:
                skeleton = skeleton.replace(str(value), _HIDDEN)
            elif type(value) is str and value and value in skeleton:
                skeleton = skeleton.replace(value, _HIDDEN)
            elif type(value) is not bool:
                skeleton = _hide(text, step.arguments.values())
                break
        sentences.append((text, _shape(skeleton)))
    return sentences


def _hide(text: str, values: Iterable[Json]) -> str:
    """The text at its own length, with its words that are values blotted out."""
    hidden = text
    for value in values:
        if type(value) is str and len(value) > 2 and value in hidden:
            hidden = hidden.replace(value, _HIDDEN * len(value))
        elif not isinstance(value, int | float):
            for start, end in value_spans(text, value):
                hidden = hidden[:start] + _HIDDEN * (end - start) + hidden[end:]
    return hidden


def _hide_quoted(text: str) -> str:
    return _QUOTED.sub(lambda quoted: _HIDDEN * len(quoted[0]), text)


def _split(instruction: str, values: list[Json]) -> list[tuple[str, SentenceShape]]:
    # A mapped value is there once for each step that takes it.
    skeleton = _hide(instruction, dict(zip(map(repr, values), values, strict=True)).values())
    ends = []
    if _BREAK.search(skeleton):
        skeleton = _hide_quoted(skeleton)
        for gap in _BETWEEN.finditer(skeleton):
            if (word := _WORD.match(skeleton, gap.end())) and word[0].lower() in _OPENERS:
                ends.append(gap.start())
    sentences, start = [], 0
    for end in [*ends, len(instruction)]:
        shape = _shape(_RUN.sub(_HIDDEN, skeleton[start:end]))
        sentences.append((instruction[start:end], shape))
        start = end + 1
    return sentences


# With its values hidden, a sentence is nearly always one that was seen before.
@lru_cache(maxsize=4096)
def _shape(skeleton: str) -> SentenceShape:
    skeleton = _hide_quoted(skeleton)
    words = _WORD.findall(skeleton.lower())
    written = skeleton.partition(" ")[0].removesuffix(".")
    # A word in capitals is a name or a keyword.
    head = written.lower() if written[1:] == written[1:].lower() else ""
    foreign = not _FOREIGN.isdisjoint(words) or not "".join(words).replace("é", "").isascii()
    english = head in VERBS or not _ENGLISH.isdisjoint(words)
    imperative = head in VERBS and not _STATEMENT.match(skeleton) and not skeleton.endswith("?")
    has_stop = skeleton.endswith(".") and not skeleton.endswith("..")
    ends_well = has_stop or skeleton[-1:].isalnum() or skeleton.endswith(_HIDDEN)
    lowers = imperative or head in _PREPOSITIONS or head == "please"
    return SentenceShape(
        command=imperative and ends_well and not _BREAK.search(skeleton),
        has_stop=has_stop,
        follows=lowers or written in ("I", "I'd"),
        lowers=lowers,
        ordered=head.rstrip(",") in _ORDERING or "then" in words,
        polite=not _COURTESIES.isdisjoint(words),
        language=-1000 if foreign and _ENGLISH.isdisjoint(words) else int(english),
    )
