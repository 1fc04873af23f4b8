"""The numbers in a query: which of them are quantities, and what else each could plausibly be."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

_DIGITS = re.compile(r"\d{1,3}(?:,\d{3})+(?![\d,]\d|\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<!\w)\.\d+")
_WORDS = {
    word: value
    for value, words in enumerate(
        "zero|one|two second twice double both pair couple|three third thrice triple|four fourth"
        "|five fifth|six sixth|seven seventh week|eight eighth|nine ninth|ten tenth decade"
        "|eleven|twelve dozen|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
        "|twenty".split("|")
    )
    for word in words.split()
} | {"thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "hundred": 100, "thousand": 1000}
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_MONTH_ORDER = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_UNITS = "kg|g|mg|lbs?|oz|km|m|cm|mm|ft|mi|ml|l|s|ms|min|hz|khz|mph|kmh|gb|mb|k|v|w|n|f|c"
# How a quantity may begin and end. Anything else joins it to a name, a date, a range or a formula.
_OPENS = re.compile(r"(?:^|[\s(\[=]|[^\d\s],)(?P<minus>-)?(?P<currency>[$€£¥₹])?$")
_CLOSES = re.compile(
    rf"(?:{_UNITS})?(?:$|[\s%°)\]?!;]|[.,](?!\w)|-[a-z]{{3}})|(?:{_UNITS})[/^²³]", re.IGNORECASE
)
_LABEL_BEFORE = re.compile(
    rf"(?:\b(?:{_MONTH}\.?|ids?|no\.|code|zip|pin|port|version|phone|flight|room|chapter|page"
    r"|season|year|level|type|node|pod|deck|identifier"
    r"|(?:case|order|account|phone|ticket|docket|serial|identifier|id) number)"
    r"(?: is| of| as)?|(?-i:Id|_id)|#|[*^+×/]|\de)[\s:=(]*$",
    re.IGNORECASE,
)
_LABEL_AFTER = re.compile(
    rf"\s*(?:(?:of )?{_MONTH}\b|[ap]\.?m\b|o'clock|[bc]\.?c\.?e?\b|a\.?d\b|[*^+×/]|x\s*10"
    r"|in the (?:morning|afternoon|evening)|-?hour (?:format|clock)"
    r"|(?:\w+ ){1,2}(?:street|st|avenue|ave|road|rd|lane)\b)",
    re.IGNORECASE,
)
_NAME_BEFORE = re.compile(r"[^.?!\s] +[A-Z][a-z&]\w* $")
_WORD_AFTER = re.compile(r" ([^\W\d]{2})")
_COORDINATE = re.compile(r"[1-9]\d{0,2}\.\d{4,}")
_QUOTED = re.compile(r"""(?<!\w)(?:'[^'\n]{1,200}'|"[^"\n]{1,200}"|“[^”\n]{1,200}”)(?!\w)""")
_ARTICLE = re.compile(r"\ban? [$€£¥₹]?$", re.IGNORECASE)
_SAID_WITH_A_VOWEL = re.compile(r"8|1[18](?:\d{3})*(?!\d)")
_CONTEXT = 40
_LONGEST = 15
_YEARS = range(1000, 2101)
# A share stays under 1, and a percentage under 100.
_LIMITS = (Decimal(1), Decimal(100))
_SPREAD = Decimal("0.25")


class Numeral(NamedTuple):
    """Digits in a text. `size` has no sign."""

    start: int
    end: int
    size: Decimal


def numerals(text: str) -> list[Numeral]:
    return [
        Numeral(*one.span(), Decimal(one[0].replace(",", ""))) for one in _DIGITS.finditer(text)
    ]


def spelled_numbers(text: str) -> list[Decimal]:
    return [Decimal(_WORDS[word]) for word in re.findall("[a-z]+", text.lower()) if word in _WORDS]


def month_numbers(text: str) -> set[Decimal]:
    """The numbers of the months that a text names, such as 3 for March."""
    names = re.findall(rf"\b{_MONTH}\b", text.lower())
    return {Decimal(_MONTH_ORDER.index(name[:3]) + 1) for name in names}


def is_negative(text: str, numeral: Numeral) -> bool:
    opening = _OPENS.search(_before(text, numeral))
    return bool(opening and opening["minus"])


def is_quantity(text: str, numeral: Numeral, *, linked: bool) -> bool:
    """Whether it stands alone, and is no part of a name, a date or an id.

    A `linked` one is known to be a numeric argument, so a capital after it is a unit's.
    """
    start, end, size = numeral
    digits, before = text[start:end], _before(text, numeral)
    opening = _OPENS.search(before)
    if not opening or not _CLOSES.match(text, end) or not digits.isascii():
        return False
    # 0 and 1 mean "no" and "a", and the words around them would not fit another number.
    if size in (0, 1) or len(digits) > _LONGEST or re.match(r"0\d|\.", digits):
        return False
    if digits.isdigit() and not opening["currency"]:
        is_round = digits.endswith("00")
        if int(digits) in _YEARS and not (linked and is_round and digits != "2000"):
            return False
        if len(digits) > 4 and not (is_round or linked):
            return False
    word = _WORD_AFTER.match(text, end)
    if not linked and (_COORDINATE.fullmatch(digits) or (word and word[1].istitle())):
        return False
    return not (
        _LABEL_BEFORE.search(before)
        or _LABEL_AFTER.match(text, end)
        or _NAME_BEFORE.search(before)
        or any(one.start() < start < one.end() for one in _QUOTED.finditer(text))
    )


def nearby(
    text: str, numeral: Numeral, others: Iterable[Decimal], limits: Iterable[Decimal], whole: bool
) -> list[str]:
    """Replacements for a numeral: equally round, and within 25% or one step of it.

    Each stays less than half way to any of the `others`, so a minimum stays under its maximum even
    if both change. None passes one of the `limits`.
    """
    size, digits = numeral.size, text[numeral.start : numeral.end]
    places = len(digits.partition(".")[2])
    # The step is one unit of its second digit, or five for a round number such as 40 or 3,000.
    step = max(Decimal(10) ** (size.adjusted() - 1), Decimal(10) ** (0 if whole else -places))
    if size % (10 * step) == 0 and size >= 20 * step:
        step *= 5
    reach = max(size * _SPREAD, step)
    low, high = size - reach, size + reach
    limits = [*limits, *_LIMITS]
    low = max([low, *(limit for limit in limits if limit < size)])
    high = min([high, *(limit for limit in limits if limit >= size)])
    halves = [(size + other) / 2 for other in others if other != size]
    floor = max([half for half in halves if half < size], default=Decimal(0))
    ceiling = min([half for half in halves if half > size], default=high + 1)
    sizes = [size + step * count for count in range(-25, 26) if count]
    written = [
        f"{one:{',' if ',' in digits else ''}.{places}f}"
        for one in sizes
        if low <= one <= high and floor < one < ceiling and one != 1 and (one < 1) == (size < 1)
    ]
    if _ARTICLE.search(_before(text, numeral)):
        return [one for one in written if _takes_an(one) == _takes_an(digits)]
    return written


def _takes_an(digits: str) -> bool:
    return bool(_SAID_WITH_A_VOWEL.match(digits.replace(",", "")))


def _before(text: str, numeral: Numeral) -> str:
    return text[max(0, numeral.start - _CONTEXT) : numeral.start]
