"""Values as people write them."""

import re
from decimal import Decimal

from .._core.task import Json
from .limits import TemplateError

_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
)
_IRREGULAR = dict(
    pair.split(":")
    for pair in """
    child:children person:people man:men foot:feet tooth:teeth goose:geese mouse:mice
    ox:oxen quiz:quizzes axis:axes matrix:matrices vertex:vertices criterion:criteria
    phenomenon:phenomena hero:heroes potato:potatoes tomato:tomatoes
    echo:echoes veto:vetoes torpedo:torpedoes calf:calves half:halves knife:knives leaf:leaves
    life:lives loaf:loaves scarf:scarves shelf:shelves thief:thieves
    wife:wives wolf:wolves epoch:epochs stomach:stomachs monarch:monarchs series:series
    species:species sheep:sheep fish:fish deer:deer aircraft:aircraft
    """.split()
)
# An irregular noun keeps its plural as the end of a compound, such as "salesman". These only look
# like compounds.
_NO_COMPOUND = re.compile(r".ox$|human$|^(?:ger|ro|nor|sha|talis|otto|cai|dober)man$|mongoose$")
_BEFORE_ITS_PHRASE = re.compile(r"(.+?)(?<!\bout)( (?:of|per) .+|-(?:of|in)-[^ ]+)")
# Spelling misleads in these: a vowel that sounds as a consonant, and the reverse.
_TAKES_A = re.compile(r"uni(?![mn]|de)|u[bklrstv][aeiou]|eu|ewe|on(?:e|ce)\b", re.IGNORECASE)
_TAKES_AN = re.compile(r"[aeiou]|h(?:our|onest|ono|eir)|x[- ]|8|1[18](?:,?\d{3})*(?!\d)", re.I)
_SPELLED_OUT = re.compile(r"[A-Z]{1,3}(?![A-Za-z])|[B-DF-HJ-NP-TV-Z]{4,}\b")


def word(value: Json) -> str:
    """Strings and numbers as they are, booleans as yes and no, lists as "a, b and c"."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return format(Decimal(repr(value)), "f")
    if value is None:
        return "none"
    if isinstance(value, list | tuple):
        return listed([_nested(item) for item in value])
    if isinstance(value, dict):
        pairs = (f"{spaced(key)}: {_nested(item)}" for key, item in value.items())
        return ", ".join(pairs) or "nothing"
    str(value)  # Jinja's undefined value raises here, with its own name.
    raise TemplateError(f"it prints a {type(value).__name__}, which is not a value")


def _nested(value: Json) -> str:
    return f"({word(value)})" if isinstance(value, list | tuple | dict) else word(value)


def listed(words: list[str]) -> str:
    if len(words) < 2:
        return words[0] if words else "nothing"
    return f"{', '.join(words[:-1])} and {words[-1]}"


def spaced(value: Json) -> str:
    """`top_left` as "top left"."""
    return word(value).replace("_", " ")


def quote(value: Json) -> str:
    """In double quotes; each item of a list in its own."""
    if isinstance(value, list) and value:
        return listed([quote(item) for item in value])
    text = word(value)
    return f"“{text}”" if '"' in text else f'"{text}"'


def ordinal(value: Json) -> str:
    """In words up to twelfth, then 13th, 21st."""
    number = _number(value, "ordinal")
    if number != int(number):
        raise TemplateError(f"ordinal needs a whole number, not {word(value)}")
    return _ORDINALS[int(number) - 1] if 1 <= number <= 12 else short_ordinal(int(number))


def short_ordinal(number: int) -> str:
    last = 0 if abs(number) % 100 in (11, 12, 13) else abs(number) % 10
    return f"{number}{('th', 'st', 'nd', 'rd')[last if last < 4 else 0]}"


def article(value: Json) -> str:
    """With "a" or "an" before it, by its sound."""
    text = word(value)
    start = text.lstrip("\"“'")
    if _SPELLED_OUT.match(start):
        vowel = start[0] in "AEFHILMNORSX"
    else:
        vowel = bool(_TAKES_AN.match(start)) and not _TAKES_A.match(start)
    return f"{'an' if vowel else 'a'} {text}"


def plural(count: Json, noun: str, several: str | None = None) -> str:
    """The count and its noun: "1 day", "3 days"."""
    one = abs(_number(count, "plural")) == 1
    shown = word(count).removesuffix(".0") if isinstance(count, float) else word(count)
    return f"{shown} {word(noun) if one else word(several or _plural_of(noun))}"


def _plural_of(noun: str) -> str:
    if phrase := _BEFORE_ITS_PHRASE.fullmatch(noun):
        return _plural_of(phrase[1]) + phrase[2]
    last = re.split("[ -]", noun)[-1].lower()
    if not _NO_COMPOUND.search(last):
        for one, several in _IRREGULAR.items():
            if last.endswith(one):
                return noun[: 1 - len(one)] + several[1:]
    if noun.endswith("sis"):
        return f"{noun[:-2]}es"
    if re.search(r"[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if last.endswith(("s", "x", "z", "ch", "sh")) else f"{noun}s"


def decimals(value: Json, places: int = 2) -> str:
    """With a fixed number of decimals: 12.5 as "12.50"."""
    if places not in range(13):
        raise TemplateError("decimals takes 0 to 12 places")
    return f"{_number(value, 'decimals'):.{places}f}"


def _number(value: Json, needed_by: str) -> float:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", word(value)):
        return float(value)
    raise TemplateError(f'{needed_by} needs a number, not "{word(value)[:40]}"')


def basename(path: Json) -> str:
    """The last part of a Windows or POSIX path."""
    return _split_path(word(path))[1]


def dirname(path: Json) -> str:
    """All of a Windows or POSIX path but its last part."""
    return _split_path(word(path))[0]


def _split_path(path: str) -> tuple[str, str]:
    path = path.rstrip("/\\") or path
    cut = max(path.rfind("/"), path.rfind("\\"))
    is_root = cut <= 0 or path[cut - 1] == ":"
    return path[: cut + is_root], path[cut + 1 :]


def ps_quote(value: Json) -> str:
    """As a PowerShell string that expands nothing. PowerShell takes curly quotes as quotes too."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word(value)) + "'"
