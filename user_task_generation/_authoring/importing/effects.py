"""Whether a tool only reads. In doubt it is a write, since grading ignores extra reads."""

import re
from typing import NamedTuple

from ..names import words_of
from .definition import Definition
from .grammar import CONJUNCTIONS, Action, kind_of_verb, stem

_READS = ("read", "search")
_WRITES = ("create", "update", "delete", "other")
# These say how a tool works, and not whether it changes anything: "Performs a search".
_NEUTRAL = frozenset("run execute perform process load open call generate extract sort".split())
# Only descriptions use these for reading: "Gives a parcel's record".
_REPORTING = frozenset("return give provide say tell report obtain look".split())
# These read in one API and write in another: `convert_units`, but `convert_lead`.
_TWO_SIDED = frozenset("verify validate convert download".split())
_DETERMINER = r"(?:an?|the|it|its|them|their|one|this|that|these|each|all|any|new)\b"
_OPENING = re.compile(
    r"\W*(?:(?:use )?(?:this|the) (?:tool|function|endpoint) (?:to |will )?)?(?:[a-z]+ly )?"
    rf"([a-z]+)( {_DETERMINER})?"
)
_LATER_VERBS = (
    re.compile(rf"(?:\b(?:and|or|then|also|will|by)|[,;]) (?=([a-z]+) {_DETERMINER})"),
    re.compile(rf"(?:^|\b(?:it|this|which|and) )([a-z]+s) {_DETERMINER}"),
    re.compile(r"\b(?:will be|is then|are then) ([a-z]+ed)\b"),
)
_SQL_WRITE = re.compile(r"\b(?:INSERT|UPDATE|DELETE|DROP|ALTER)\b")
_NEGATION = re.compile(r"\b(?:not|never|without|nor|cannot)\b|n't\b")
_CONDITION = re.compile(r"\b(?:if|when|unless|until|otherwise|dry.?run|except|by default)\b")
_CHANGE = r"(?:chang|modif|alter|writ|stor|sav|affect|mutat)[a-z]*"
_HARMLESS = re.compile(
    rf"\b(?:no|without(?: any)?|free of) side.?effects?|side.?effect.free|\bpure function"
    rf"|\b{_CHANGE} (?:nothing|no (?:state|data))\b(?! else| but| other)"
    rf"|\bnothing is {_CHANGE}|\bmakes no changes(?! to)"
    rf"|(?:{_NEGATION.pattern})[^,]{{0,60}}?\b{_CHANGE} "
    r"(?:anything(?! else)|(?:any |the )?(?:state|data|database)\b(?! of))"
    r"|(?:^|[(\[]|\b(?:it|this|tool) is )read.?only\b|\bread.?only (?:tool|operation|query)"
)


class Effect(NamedTuple):
    """`doubt` is for the author, where the source does not settle it."""

    read_only: bool
    doubt: str = ""


def effect_of(tool: Definition, action: Action) -> Effect:
    # Some servers log in, or even delete, with GET.
    if action.kind in ("login", "logout"):
        return Effect(False)
    if tool.method and tool.read_only and action.verb in ("create", "update", "delete", "cancel"):
        return _write(f'its method is {tool.method.upper()}, but its verb is "{action.verb}"')
    if tool.read_only is not None:
        return Effect(tool.read_only)
    sentences = re.split(r"(?<=[.!?])\s+", " ".join(tool.description[:2000].lower().split()))
    if action.kind not in ("update", "delete") and any(map(_disclaims_changes, sentences)):
        return _read("its description says that it changes nothing")
    if action.kind in _WRITES and action.verb not in _NEUTRAL and not action.is_from_description:
        is_disputed = not tool.method and _reports(sentences[0])
        return _write(f'its name says "{action.verb}"') if is_disputed else Effect(False)
    if sign := _sign_of_write(tool, action, sentences):
        return _write(sign)
    if action.kind in _READS and not action.is_from_description:
        return _read("it is a POST, but its verb reads") if tool.method else Effect(True)
    if not tool.method and (action.verb in _TWO_SIDED or _reports(sentences[0])):
        return _read("its description starts like a read")
    return Effect(False) if tool.method else _write("nothing says whether it changes anything")


def _read(reason: str) -> Effect:
    return Effect(True, f'taken for a read, since {reason}; if it writes, remove "read_only"')


def _write(reason: str) -> Effect:
    return Effect(False, f'taken for a write, since {reason}; if it only reads, add "read_only"')


def _disclaims_changes(sentence: str) -> bool:
    return bool(_HARMLESS.search(sentence)) and not _CONDITION.search(sentence)


def _reports(sentence: str) -> bool:
    """Whether a description starts with a verb that can only mean reading."""
    opening = _OPENING.match(sentence)
    verb = _base(opening[1]) if opening else ""
    if verb in _REPORTING:
        return not re.search(r"\b(?:back|to (?:an?|the|its))\b", sentence)
    if verb in _TWO_SIDED or verb == "check":
        return bool(re.search(r"\b(?:whether|if)\b|\bchecks? that\b", sentence))
    return kind_of_verb(verb) in _READS


def _sign_of_write(tool: Definition, action: Action, sentences: list[str]) -> str:
    """Why a tool that starts like a read may not be one."""
    words = words_of(tool.phrase or tool.name)
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        is_verb = before == action.verb and kind_of_verb(after) not in _READS
        if word in CONJUNCTIONS and (is_verb or _changes(after)):
            return f'its name also says "{after}"'
    statement = _SQL_WRITE.search(tool.description)
    if statement and not re.search(r"(?i)\b(?:no|not|only)\b", tool.description):
        return f'its description says "{statement[0]}"'
    opening = _OPENING.match(sentences[0])
    first, has_object = (opening[1], bool(opening[2])) if opening else ("", False)
    said = [first] if has_object or action.is_from_description else []
    for sentence in sentences:
        stated = _NEGATION.split(sentence)[0]
        said += [verb for pattern in _LATER_VERBS for verb in pattern.findall(stated)]
    if verb := next(filter(_changes, said), ""):
        return f'its description says "{verb}"'
    if _reports(sentences[0]):
        return ""
    is_loose = action.verb == "check" or (action.verb == "list" and not action.is_plural)
    if is_loose and has_object and _base(first) not in ("check", *_TWO_SIDED):
        return f'its description says "{first}"'
    if action.verb in _TWO_SIDED and (action.verb == "verify" or _names_a_record(tool)):
        return f'"{action.verb}" may change what it acts on'
    return ""


def _base(verb: str) -> str:
    return verb.removesuffix("s") if verb.removesuffix("s") in _REPORTING else stem(verb)


def _changes(verb: str) -> bool:
    return kind_of_verb(stem(verb)) in _WRITES and _base(verb) not in _NEUTRAL | _REPORTING


def _names_a_record(tool: Definition) -> bool:
    endings = {word for name in tool.parameters.get("properties", ()) for word in words_of(name)}
    return not endings.isdisjoint(("id", "ids", "path", "token"))
