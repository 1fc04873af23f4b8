"""Telling whether an agent's message asks the reticent user for something.

It errs towards yes. A user who leaves in the middle of a request fails an agent that did nothing
wrong, while one who speaks unasked only lets the agent go on.
"""

import re

from .speech import OFFERS_MORE, SENTENCE_END

_I = re.IGNORECASE
_QUESTION_MARK = re.compile(r"[?？؟](?![\w=])")
_CLAUSE_END = re.compile(r"[,;:—–(]|\b(?:and|or|but|so)\b", _I)
_WH = r"(?:wh(?:at|ich|en|ere|o)|how)\b"
_INVERTED = (
    r"(?:can|could|would|will|shall|should|may|do|does|did|is|are) "
    r"(?:you|your|i|we|it|the|this|that)\b"
)
_QUESTION_OPENING = re.compile(rf"[\W\d_]*(?:{_WH}(?! (?:you|i|we)\b)|{_INVERTED})", _I)
# Its word order makes it a question, even if it ends in a full stop.
_WH_QUESTION = re.compile(rf"[\W\d_]*{_WH}(?! (?:you|i|we)\b)(?: \w+){{0,3}} {_INVERTED}", _I)
_REQUEST = re.compile(
    r"\b(?:please|kindly)\b(?! (?:note|allow|be|keep|feel|do not|don['’]t|contact|reach)\b)"
    r"|\b(?:i|we)(?:['’]\w+)?(?: (?!you\b|not\b)\w+){0,3} (?:need|require|missing)\b"
    r"|^(?!\W*no).*?\b(?:is|are|be)(?: still| also)? (?:needed|required|missing)\b"
    r"|\b(?:let|tell|give|send) (?:me|us)\b(?! (?:check|look|see|find)\b)"
    r"|\b(?:like|help|helpful) to know\b|\bcan(?:['’]t|not)\b.{0,80}\bwithout\b"
    r"|\b(?:once|if|until|after|when) you (?:can |could )?(?:provide|confirm|share|specify)\b"
    r"|^[\W\d_]*(?:just |first )?"
    r"(?:provide|confirm|share|specify|reply|send|enter|choose|pick|select|state)\b",
    _I,
)
_SIGN_OFF = re.compile(
    r"\b(?:if|should|whenever) (?:you (?:ever )?need|(?:you have|there(?:['’]s| is| are)) any"
    r"|you have (?:questions|concerns)|i can (?:help|assist))|\bhow else\b|\bany questions\b",
    _I,
)
# Beside a sign-off, these words are a part of it.
_STAY_IN_TOUCH = re.compile(
    r"[\W_]*+(?:please |just |feel free to )*"
    r"(?:let (?:me|us) know|tell (?:me|us)|ask|call(?: us)?|get in touch)?[\W_]*",
    _I,
)
_WANTS_DETAILS = re.compile(r"\b(?:tell|give|send) (?:me|us)\b(?! if\b)", _I)


def asks_for_something(text: str) -> bool:
    """Whether it has a question or a request, other than "Anything else?" and its like."""
    return text.rstrip().endswith(":") or any(map(_asks, SENTENCE_END.split(text)))


def _asks(sentence: str) -> bool:
    clauses = _CLAUSE_END.split(sentence)
    if not _signs_off(sentence):
        is_unpunctuated = not sentence.rstrip().endswith((".", "!"))
        return bool(
            _QUESTION_MARK.search(sentence)
            or (_QUESTION_OPENING if is_unpunctuated else _WH_QUESTION).match(sentence)
            or any(map(_REQUEST.search, clauses))
        )
    # "Before anything else, your email?" One word alone is more likely the user's name.
    last = clauses[-1]
    if _QUESTION_MARK.search(last) and len(last.split()) > 1 and not _signs_off(last):
        return True
    # "To assist you further, I need your email."
    return any(
        _WANTS_DETAILS.search(one)
        if _signs_off(one)
        else _QUESTION_OPENING.match(one)
        or (_REQUEST.search(one) and not _STAY_IN_TOUCH.fullmatch(one))
        for one in clauses
    )


def _signs_off(text: str) -> bool:
    return bool(OFFERS_MORE.search(text) or _SIGN_OFF.search(text))
