"""Reading what each side wrote: the line inside a draft, and the faults that need no judge."""

import re
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import Literal, NamedTuple

from .._core.problems import visible
from .._templates.moments import month_and_day
from .._templates.wording import ordinal

STOP = "###STOP###"
# What a model is shown for a turn without words.
SILENCE = "..."

_I = re.IGNORECASE
_LABEL = r"[ \t*#]*(?:{})[ \t*]*:[ \t*]*"
_THOUGHT = re.compile("^" + _LABEL.format("thoughts?|thinking|reasoning"), _I | re.MULTILINE)
_SPOKEN = _LABEL.format("message|(?:user |customer )?response|reply|say|customer|user")
_OWN_LABEL = re.compile(f"^{_SPOKEN}", _I | re.MULTILINE)
_INLINE_LABEL = re.compile(r"(?<=[.!?] )(?:Message|User Response):")
_AGENT_LABEL = re.compile("^" + _LABEL.format("agent|assistant"), _I | re.MULTILINE)
_ASIDE = re.compile(r"^\((?:[^()\s]+ ){3,}[^()\s]+\)[ \t]*$", re.MULTILINE)
_MARK = r"\**(\[DONE\]|\[STUCK\]|###STOP###)\**"
# Last in the reply, or a sentence or a line of its own. Anywhere else it is only being quoted.
_MARKER = re.compile(
    rf"{_MARK}\Z|(?:\A|(?<=[.!?]\s)){_MARK}[.!]\Z|^{_MARK}[ \t]*$", _I | re.MULTILINE
)
_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”')
_AGENT_VOICE = re.compile(
    r"\b(?:how|what)(?: else)? (?:can|may) i (?:help|assist|do for) you\b"
    r"|\banything else (?:that )?i can (?:help|assist|do for) you\b"
    r"|\bi(?:['’]m| am|['’]d be| would be|['’]ll be| will be) (?:always |more than )?"
    r"(?:happy|glad|here|ready) to "
    r"(?:help|assist)(?: you\b| with (?:that|your|any)|[.,!])"
    r"|\bthanks?(?: you)? for (?:contacting|calling|reaching out to) (?:us|our|customer|support)\b"
    r"|\bi can (?:help|assist) you with\b"
    r"|\b(?:confirm|verify) your (?:e-?mail|identity|(?:order|account) (?:id|number))\b"
    r"|\bas an ai (?:language model|assistant)\b"
    r"|\b(?:provide|give|tell|send) (?:me )?(?:with )?your "
    r"(?:full name|(?:order|account|user|customer|booking|reservation) (?:id|number))\b",
    _I,
)
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。？！])|\n")
_ASKS = re.compile(
    r"[?？؟][\s\"”)*]*$|\bplease (?:confirm|provide|specify|tell|give|share|clarify)\b"
    r"|\blet me know (?:which|what|where|the|how many)\b",
    _I,
)
OFFERS_MORE = re.compile(
    r"\b(?:(?:any|some)thing|what) (?:else|more|further)\b|\bwhat(?:['’]s| is)? next\b"
    r"|\b(?:is|will) that (?:be )?(?:all|everything)\b"
    r"|\b(?:other|further|more) (?:help|questions?|assistance|requests?|tasks?)\b"
    r"|\b(?:help|assist) you further\b",
    _I,
)
_PLACEHOLDER = re.compile(r"\[(?:[a-z]+[ _])*(?:name|number|id|address|e-?mail|date|here)\]", _I)
_LONGEST_SHARED_LINE = 4
_WORD = re.compile(r"[0-9A-Za-z]+")
_NUMBER = re.compile(r"[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?")
_MEASURE = re.compile(r"[0-9]+(?:st|nd|rd|th|[ap]m|pt|px|[kmgt]b|[kcm]m|kg|min|[xshmg])?", _I)
_LIST_NUMBER = re.compile(r"(?:^|(?<=[:;.] ))\(?[0-9]\) |^[0-9]\. ", re.MULTILINE)
_CLOCK = re.compile(r"(?<![0-9:])([0-9]{1,2})(?::[0-9]{2}| ?[AP]M)", _I)
_NAMED_NUMBERS = {
    name.lower(): number
    for names in (
        "one two three four five six seven eight nine ten eleven twelve".split(),
        [ordinal(number) for number in range(1, 13)],
        [month_and_day(date(2000, month, 1)).split()[0] for month in range(1, 13)],
    )
    for number, name in enumerate(names, 1)
}


class Said(NamedTuple):
    """A user's turn: text to deliver, the wish to leave, or both, and the faults that it kept."""

    text: str
    ending: Literal["finished", "gave-up"] | None = None
    flags: tuple[str, ...] = ()

    def written(self) -> str:
        marker = {"finished": "[DONE]", "gave-up": "[STUCK]", None: ""}[self.ending]
        return f"{self.text} {marker}".strip()


def read_draft(reply: str) -> Said:
    """A model's reply without its thought, asides and labels, or a turn written for the agent."""
    if thought := _THOUGHT.search(reply):
        label = _OWN_LABEL.search(reply, thought.end()) or _INLINE_LABEL.search(reply)
        reply = reply[label.end() :] if label else reply[: thought.start()]
        reply = _THOUGHT.split(reply)[0]
    reply = _ASIDE.sub("", reply).strip()
    if label := _OWN_LABEL.match(reply):
        reply = reply[label.end() :]
    if label := _AGENT_LABEL.search(reply, 1):
        reply = reply[: label.start()]
    return read_line(reply)


def read_line(line: str) -> Said:
    line = line.strip()
    marker = _MARKER.search(line)
    if not marker:
        return Said(line)
    text = _MARKER.sub("", line).strip()
    return Said(text, "gave-up" if "STUCK" in marker[0].upper() else "finished")


def speaks_as_agent(text: str, goal: str) -> bool:
    """Words in quotes or from the goal don't count: a customer may be dictating them."""
    phrases = _AGENT_VOICE.findall(_QUOTED.sub(" ", text))
    return bool(_AGENT_LABEL.match(text)) or any(one.lower() not in goal.lower() for one in phrases)


def parrots(text: str, heard: str) -> bool:
    """Whether it is the agent's own message over again. Both may say "Thank you very much"."""
    words = text.split()
    return len(words) > _LONGEST_SHARED_LINE and words == heard.split()


def asks(text: str) -> bool:
    return any(map(_ASKS.search, SENTENCE_END.split(text)))


def waits(text: str) -> bool:
    """Whether an agent needs an answer. "Anything else?" may be met by leaving."""
    sentences = SENTENCE_END.split(text)
    return any(_ASKS.search(one) and not OFFERS_MORE.search(one) for one in sentences)


def invented(text: str, sources: Iterable[str]) -> list[str]:
    """The numbers, ids and blanks like [Your Name] that no source has, in any usual spelling."""
    known = "\n".join(sources)
    words = set(_WORD.findall(known.lower()))
    numbers = {_value(one) for one in (*_NUMBER.findall(known), *re.findall("[0-9]+", known))}
    numbers |= {Decimal(_NAMED_NUMBERS[name]) for name in words & _NAMED_NUMBERS.keys()}
    for hour in map(int, _CLOCK.findall(known)):
        numbers |= {Decimal(0), Decimal(hour % 12 or 12), Decimal(hour % 12 + 12)}
    text = _LIST_NUMBER.sub("", re.sub("(?<=[0-9])T(?=[0-9]{2}:)", " ", text))
    ids = [word for word in _WORD.findall(text) if not (word.isalpha() or _MEASURE.fullmatch(word))]
    rest = _WORD.sub(lambda word: " " if word[0] in ids else word[0], text)
    strange = [word for word in ids if word.lower() not in words]
    strange += [blank for blank in _PLACEHOLDER.findall(text) if blank not in known]
    return strange + [one for one in _NUMBER.findall(rest) if _value(one) not in numbers]


def _value(number: str) -> Decimal:
    return Decimal(number.replace(",", ""))


def shown(speaker: str, text: str) -> str:
    """A turn for a terminal. Later lines are indented, so that none can pass for another turn."""
    return f"{speaker}: " + "\n  | ".join(map(visible, text.expandtabs().splitlines()))
