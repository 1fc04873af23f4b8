"""Whether a model's reply may stand for an instruction."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from .._models.endings import NOT_AN_ANSWER
from .._templates.mentions import is_path
from .quantities import changed_units, number_words
from .sentences import VERBS
from .stated_values import HIDDEN, Mention, StatedValues, between
from .swaps import find_swap, is_reordered

# Scripts that are written without spaces would otherwise make a whole sentence one token.
_TOKEN = re.compile(
    r"[^\s\0\"'“”‘’«»`()\[\],;!?\u0e00-\u0e7f\u2e80-\ua4cf\uac00-\ud7af\uff00-\uff0f]+"
)
_WORD = re.compile(r"\w+(?:['’]\w+)?")
_EXACT = re.compile(r"\d|[\\@/%$€£]|\w\.\w\w")
_QUOTED = re.compile(r'"[^"]*"|“[^“”]*”')
_WRAPPED = re.compile(r'"([^"]*)"|“([^“”]*)”')
_NAME = re.compile(r"(?<=[a-z,\0] )[A-Z]\w+")
_YEAR = re.compile(r"\b(\d{4})-\d\d-\d\d")
_PLAIN_NUMBER = re.compile(r"-?[\d.,:]+")
_NEGATION = re.compile(r"\b(?:not|no|never|without|off|disabled?|deactivated?)\b|n['’]t\b")
_QUALIFIER = re.compile(
    r"\b(?:[a-z]{2,}est|\w+(?= than\b)|most|least|best|worst|first|last|next|previous|only|all|"
    r"every\w*|each|both|except|apart from|besides|unless|if|otherwise|before|after|"
    r"cheaper|earlier|later|older|newer|over|under|above|below)\b"
)
_SAME_QUALIFIER = dict.fromkeys(["every", "everything", "everyone", "each"], "all")
_SAME_QUALIFIER |= dict.fromkeys(["apart from", "besides", "other"], "except")
_NO_SUPERLATIVES = frozenset("request suggest guest interest invest honest forest contest".split())
_YOUR = re.compile(r"\byours?\b(?! (?:help|assistance|time|earliest|convenience)\b)")
_REFERENCE = re.compile(r"\b(?:it|its|that|there|them|same)\b")
_FILLERS = frozenset("a an the my please turn switch".split())
_SYNONYMS = {"enable": "on", "activate": "on", "disable": "off", "deactivate": "off"}
_SMALL_WORDS = frozenset(
    "a about after afterwards also an and are as at be before by can could do done finally first "
    "for from hey hi i i'd i'm if in into is it it's like me my need new next now of on once one "
    "out over please so thanks that that's the then there this to up want what what's when will "
    "with would you you're your".split()
)
_EVERYDAY = VERBS | _SMALL_WORDS
_UNFINISHED = re.compile(r"(?:[,:;]|\.\.\.|…|\bto|\b(?:and|then|the)[.?!]?)$")
_REASONING = re.compile(
    r"</?\w*(?:think|thought|reason)\w*>|\b(?:the user|let me (?:think|see)|let['’]s see|hmm+|"
    r"step by step|reasoning|thinking)\b"
)
_COMMENTARY = re.compile(
    r"^(?:sure|certainly|of course|absolutely|okay|ok|yes|here(?:['’]s| is| are| you))\b|"
    r"^[a-z ]{1,24}:\s|\n|```|\*\*|<\|\w+\|>|\{\{|"
    r"\b(?:re(?:phras|word|writ)\w*|paraphras\w*|original (?:instruction|request|text)|"
    r"let me know|hope (?:this|that)|sorry|apolog\w+|as an ai|note:|(?:happy|glad) to|"
    r"i(?:['’]ll|['’]ve| will| have| can(?:not)?))(?!\w)"
)


class Rejection(NamedTuple):
    """`reason` is what the manifest counts, and `advice` what the model is told."""

    reason: str
    advice: str


DUPLICATE = Rejection("duplicate", "Another task has its very words.")


class Guard:
    """All the checks that need no other task. `examples` is the prompt's own text."""

    def __init__(self, examples: str = "") -> None:
        self._phrases = set(_phrases(examples))

    def refusal(
        self, given: StatedValues, reply: str, finish_reason: str = "stop"
    ) -> Rejection | None:
        if finish_reason in NOT_AN_ANSWER:
            return Rejection("cut_off", "It was cut off.")
        if not _WORD.search(reply):
            return Rejection("empty", "It was empty.")
        mentions = given.find_in(reply)
        old = HIDDEN.join(between(given.text, given.mentions))
        new = HIDDEN.join(between(reply, mentions))
        return (
            _of_form(given.text, reply, old.lower(), new.lower())
            or _of_values(given, reply, mentions, old, new)
            or self._of_examples(old, new)
            or _of_literals(given, reply, old, new)
            or _of_quantities(given, reply, mentions, old.lower(), new.lower())
            or _of_roles(given, reply, mentions, old.lower(), new.lower())
            or _of_steps(given, reply)
        )

    def _of_examples(self, old: str, new: str) -> Rejection | None:
        known = set(_WORD.findall(old.lower()))
        for phrase in _phrases(new):
            if phrase in self._phrases and known.isdisjoint(phrase):
                return Rejection("leaked_example", f'"{" ".join(phrase)}" is from an example.')
        return None


def tidy(reply: str, original: str) -> str:
    """Without the space and the quotation marks that models put around an answer."""
    reply = reply.strip()
    wrapped = None if _WRAPPED.fullmatch(original) else _WRAPPED.fullmatch(reply)
    return (wrapped[1] or wrapped[2] or "").strip() if wrapped else reply


def _of_form(original: str, reply: str, old: str, new: str) -> Rejection | None:
    """`old` and `new` have their values hidden, since a value may say anything."""
    if set(_REASONING.findall(new)) - set(_REASONING.findall(old)):
        return Rejection("reasoning", "Leave out your reasoning.")
    chatter = set(_COMMENTARY.findall(new)) - set(_COMMENTARY.findall(old))
    if chatter or len(reply) > 2 * len(original) + 80:
        return Rejection("commentary", "Give only the request itself, on one line.")
    if _UNFINISHED.search(new) and not _UNFINISHED.search(old):
        return Rejection("cut_off", "It was cut off.")
    if _WORD.findall(reply.lower()) == _WORD.findall(original.lower()):
        return Rejection("unchanged", "It changed nothing.")
    return None


def _of_values(
    given: StatedValues, reply: str, mentions: list[Mention], old: str, new: str
) -> Rejection | None:
    found = Counter(mention.piece for mention in mentions)
    # A value that two steps give may be named once, and then be "it" or "there".
    references = len(_REFERENCE.findall(new.lower())) - len(_REFERENCE.findall(old.lower()))
    written = {piece: given.text[start:end] for start, end, piece in given.mentions}
    lost = []
    for piece, times in given.times.items():
        if (short := times - found[piece]) > 0:
            references -= short
            if references < 0 or found[piece] < given.in_one_step[piece]:
                lost.append(written[piece])
    kept = f" {_gist(reply)} "
    lost += [sentence for sentence in given.by_wording if f" {_gist(sentence)} " not in kept]
    # A value that is named once more than before is nearly always in a step that was made up.
    if not lost and found - Counter(mention.piece for mention in given.mentions):
        return Rejection("added_value", "Say each step once.")
    return _losing(lost)


def _of_literals(given: StatedValues, reply: str, old: str, new: str) -> Rejection | None:
    """Numbers, paths, addresses and quoted words that are no argument's value."""
    (old_tokens, old_exact), (new_tokens, new_exact) = _tokens(old), _tokens(new)
    years = [year for piece in given.times for year in _YEAR.findall(piece[0])]
    if added := [one for one in new_exact if one not in old_tokens and one not in years]:
        return Rejection("added_value", f"The request does not say {', '.join(added)}.")
    # German gives every noun a capital, so only an English reply is searched for new names.
    names = _NAME.findall(new) if new_tokens & {"the", "and", "you", "please"} else []
    known = _EVERYDAY.union(re.findall(r"\w+", given.text.lower()))
    if added := [name for name in names if name.lower() not in known]:
        return Rejection("added_value", f"The request does not say {', '.join(added)}.")
    new_tokens.update(_YEAR.findall(reply))
    return _losing([one for one in old_exact + _YEAR.findall(given.text) if one not in new_tokens])


def _of_quantities(
    given: StatedValues, reply: str, mentions: list[Mention], old: str, new: str
) -> Rejection | None:
    texts = _numbers_shown(given.text, given.mentions), _numbers_shown(reply, mentions)
    lost, added = changed_units(*texts, _EVERYDAY)
    lost += sorted(number_words(old) - number_words(new))
    added += sorted(number_words(new) - number_words(old))
    if added and not lost:
        return Rejection("added_value", f"The request does not say {', '.join(added)}.")
    return _losing(lost[:1])


def _numbers_shown(text: str, mentions: list[Mention]) -> str:
    """In lower case, with every value hidden but plain numbers, whose units stand outside them."""
    shown = [
        one.piece[0] if _PLAIN_NUMBER.fullmatch(text, one.start, one.end) else HIDDEN
        for one in mentions
    ]
    parts = zip(between(text, mentions), [*shown, ""], strict=True)
    return "".join(gap + value for gap, value in parts).lower()


def _of_roles(
    given: StatedValues, reply: str, mentions: list[Mention], old: str, new: str
) -> Rejection | None:
    if len(_NEGATION.findall(old)) != len(_NEGATION.findall(new)):
        return Rejection("negation", 'Keep each "not", "no" and "off", and add none.')
    if given.is_a_goal and (changed := _qualifiers(old) ^ _qualifiers(new)):
        words = ", ".join(f'"{word}"' for word in sorted(changed))
        return Rejection("qualifier", f"Keep what narrows the request, and add nothing: {words}.")
    if _YOUR.search(new) and not _YOUR.search(old):
        return Rejection("pronoun", 'The request does not say "your".')
    if swap := find_swap(given.text, given.mentions, reply, mentions):
        return Rejection("swapped_values", f"It swapped {swap[0][0]} and {swap[1][0]}.")
    if is_reordered(given.text, given.mentions, mentions, new):
        return Rejection("reordered", "Keep the steps in their order.")
    return None


def _qualifiers(text: str) -> set[str]:
    """The superlatives, comparisons, exceptions and conditions, each in one spelling."""
    found = (match[0] for match in _QUALIFIER.finditer(text))
    return {_SAME_QUALIFIER.get(word, word) for word in found if word not in _NO_SUPERLATIVES}


def _of_steps(given: StatedValues, reply: str) -> Rejection | None:
    """A step without a value must leave one of its own words, unless all are easily replaced."""
    for sentence in given.bare:
        others = _stems(given.text.replace(sentence, " ", 1), _SMALL_WORDS)
        own = _stems(sentence, _SMALL_WORDS) - others
        if _stems(sentence, _EVERYDAY) - others and own.isdisjoint(_stems(reply, _SMALL_WORDS)):
            return Rejection("lost_step", f"It must include this step: {sentence}")
    return None


def _stems(text: str, ignored: frozenset[str]) -> set[str]:
    return {word[:4] for word in re.findall("[a-z]{3,}", text.lower()) if word not in ignored}


def _losing(lost: list[str]) -> Rejection | None:
    advice = f"It must include {' and '.join(lost)}"
    return Rejection("lost_value", advice) if lost else None


def _tokens(text: str) -> tuple[set[str], list[str]]:
    """All the tokens, and those that can't be put in other words."""

    def split(part: str) -> list[str]:
        tokens = (token.strip(".:-") for token in _TOKEN.findall(part.replace(" percent", "%")))
        return [token if is_path(token) else token.lower() for token in tokens if token]

    tokens = split(text)
    exact = [one for one in tokens if _EXACT.search(one) and one != "and/or"]
    return set(tokens), list(dict.fromkeys(exact + split(" ".join(_QUOTED.findall(text)))))


def _gist(text: str) -> str:
    words = _WORD.findall(text.lower())
    return " ".join(_SYNONYMS.get(word, word) for word in words if word not in _FILLERS)


def _phrases(text: str) -> list[tuple[str, ...]]:
    """What would mark a text as borrowed: its names, and its pairs of uncommon words."""
    words = _WORD.findall(text)
    rare = [word.lower() for word in words if word.lower() not in _EVERYDAY]
    names = [name.lower() for name in _NAME.findall(text)]
    return [*pairwise(rare), *((name,) for name in names if name not in _EVERYDAY)]
