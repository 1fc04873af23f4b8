"""Finding a value in finished text, in any form that the wording filters print."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .._core.task import Json
from .moments import clock_time, month_and_day, parse_moment
from .wording import basename, dirname, ordinal, short_ordinal, spaced, word

# Thai, Chinese, Japanese and Korean put no space around a value, so their letters end a token.
_LETTER = re.compile(r"[^\W\u0e00-\u0e7f\u2e80-\ua4cf\uac00-\ud7af]")
_GOES_ON = re.compile(r"[.,:][0-9]|[.\\/@][^\W_]")


class Span(NamedTuple):
    start: int
    end: int


def atoms(value: Json) -> Iterator[list[str]]:
    """For each piece of a value that text has to show, the forms in which it may be shown.

    Booleans and nulls have none: a sentence gives them by its wording.
    """
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from atoms(item)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield _number_forms(value)
    elif isinstance(value, str) and value.strip():
        moments = [parse_moment(part) for part in value.split("|", 2)]
        if all(moments):
            for day, minute in filter(None, moments):
                if day is not None:
                    yield [value, month_and_day(day)]
                if minute is not None:
                    yield [value, clock_time(minute)]
        elif is_path(value) and dirname(value) and basename(value):
            yield [value, dirname(value)]
            yield [value, basename(value)]
        elif re.fullmatch("[1-9][0-9]{0,8}", value):
            yield _number_forms(int(value))
        else:
            yield list(dict.fromkeys([value.strip(), spaced(value).strip() or value]))


def _number_forms(number: float) -> list[str]:
    forms = [word(number)]
    if abs(number) < 1e15:
        forms += [f"{number:.{n}f}" for n in range(5) if round(number, n) == number]
        if number == int(number) and number > 0:
            forms += [ordinal(number), short_ordinal(int(number)), f"{int(number):,}"]
    return list(dict.fromkeys(forms))


def is_path(text: str) -> bool:
    """Whether it is a path or an address, whose letter case is part of it."""
    return "\\" in text or ("/" in text and " / " not in text)


def find_token(text: str, form: str) -> Iterator[Span]:
    """Each place where `form` stands whole: 100 does not contain 10, nor 1.5 contain 1."""
    start = text.find(form) if form else -1
    while start >= 0:
        end = start + len(form)
        if not _joined_before(text, start) and not _joined_after(text, end):
            yield Span(start, end)
        start = text.find(form, start + 1)


def _joined_before(text: str, start: int) -> bool:
    if start == 0 or not _LETTER.match(text, start):
        return False
    if _LETTER.match(text, start - 1):
        return True
    after_a_letter = start > 1 and _LETTER.match(text, start - 2) is not None
    if text[start - 1] == "-":
        return text[start].isdigit() and not after_a_letter
    return after_a_letter and _continues(text, start - 1)


def _joined_after(text: str, end: int) -> bool:
    if not _LETTER.match(text, end - 1):
        return False
    return bool(_LETTER.match(text, end)) or _continues(text, end)


def _continues(text: str, mark: int) -> bool:
    """Whether the punctuation at `mark` is inside a number, a file name, a path or an address."""
    return bool(_GOES_ON.match(text, mark)) and (text[mark] not in ",:" or text[mark - 1].isdigit())


def find_forms(text: str, forms: list[str]) -> list[Span]:
    """Where the first of the forms that is there stands. Only a path has to keep its case."""
    for form in forms:
        if spans := list(find_token(text, form)):
            return spans
    lowered = text.lower()
    if len(lowered) == len(text) and not is_path(forms[0]):
        for form in forms:
            if spans := list(find_token(lowered, form.lower())):
                return spans
    return []


def mentions(text: str, value: Json) -> bool:
    """Whether every piece of the value is in the text."""
    return all(find_forms(text, forms) for forms in atoms(value))


def value_spans(text: str, values: Json) -> list[Span]:
    """Where a list or an object of values stands in the text, in order and not overlapping."""
    found = {span for forms in atoms(values) for span in find_forms(text, forms)}
    spans: list[Span] = []
    for span in sorted(found, key=lambda span: (span.start, -span.end)):
        if not spans or span.start >= spans[-1].end:
            spans.append(span)
    return spans
