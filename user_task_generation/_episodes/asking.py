"""Telling whether an agent's message asks the reticent user for something.

It errs towards yes. A user who leaves in the middle of a request fails an agent that did nothing
wrong, while one who speaks unasked only lets the agent go on.
"""

import re

from .speech import OFFERS_MORE, SENTENCE_END

_I = re.IGNORECASE
_QUESTION_MARK = re.compile(r"[?？؟](?![\w=])")
_CLAUSE_END = re.compile(r"[,;:—–(]|\b(?:and|or|but|so)\b", _I)
_QUESTION_OPENING = re.compile(
    r"[\W\d_]*(?:(?:wh(?:at|ich|en|ere|o)|how)\b(?! (?:you|i|we)\b)"
    r"|(?:can|could|would|will|shall|should|may|do|does|did|is|are) "
    r"(?:you|your|i|we|it|the|this|that)\b)",
    _I,
)
_REQUEST = re.compile(
    r"\b(?:please|kindly)\b(?! (?:note|allow|be|keep|feel|do not|don['’]t|contact|reach)\b)"
    r"|\b(?:i|we)(?:['’](?:ll|d)| will| would| do)?(?: (?:just|first|also|still|only))? "
    r"(?:need|require)\b"
    r"|\b(?:let|tell|give|send) (?:me|us)\b(?! (?:check|look|see|find)\b)"
    r"|\b(?:once|if|until|after|when) you (?:can |could )?(?:provide|confirm|share|specify)\b"
    r"|^[\W\d_]*(?:provide|confirm|share|specify|reply)\b",
    _I,
)
_ASKS_TO_SEND = re.compile(r"\b(?:provide|confirm|share|specify|(?:tell|give|send) me)\b", _I)
_SIGN_OFF = re.compile(r"\b(?:if|should|whenever) (?:you (?:ever )?(?:need|have)|there)\b", _I)


def asks_for_something(text: str) -> bool:
    """Whether it has a question or a request, other than "Anything else?" and its like."""
    return any(map(_asks, SENTENCE_END.split(text)))


def _asks(sentence: str) -> bool:
    if not (OFFERS_MORE.search(sentence) or _SIGN_OFF.search(sentence)):
        is_unpunctuated = not sentence.rstrip().endswith((".", "!", ":"))
        return bool(
            _QUESTION_MARK.search(sentence)
            or _REQUEST.search(sentence)
            or (is_unpunctuated and _QUESTION_OPENING.match(sentence))
        )
    if not OFFERS_MORE.search(sentence):
        # "If you have the receipt, what is its number?"
        return bool(_QUESTION_MARK.search(sentence) or _ASKS_TO_SEND.search(sentence))
    clauses = _CLAUSE_END.split(sentence)
    return any(
        _QUESTION_OPENING.match(one) or _ASKS_TO_SEND.search(one)
        for one in clauses
        if not OFFERS_MORE.search(one)
    )
