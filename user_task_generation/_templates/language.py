"""Dates, times, numbers and lists in an app's own language, through Babel."""

from collections.abc import Callable, Mapping
from datetime import date, time
from decimal import Decimal
from functools import cache, cached_property
from pathlib import Path

from .._core.task import Json
from . import wording
from .context import RenderContext
from .limits import TemplateError
from .moments import Moment, day_of, moment_of, time_of

_LOCAL_FILTERS = "decimals plural quote spoken_date spoken_datetime spoken_time string".split()
_WITHOUT_SPACES = frozenset(["ja", "yue", "zh"])


class Language:
    """Raises ValueError for a tag that Babel does not know.

    Attributes:
        code: the language without its region, such as `de`.
        locale_names: the tag as Faker might spell it, the nearest first.
        between_sentences: a space, or nothing.
    """

    def __init__(self, tag: str) -> None:
        from babel import Locale, UnknownLocaleError
        from babel.core import get_global, parse_locale

        try:
            self._locale = locale = Locale.parse(tag.strip().replace("-", "_"))
        except UnknownLocaleError as error:
            raise ValueError(str(error)) from None
        self.tag, self.code = tag, locale.language
        likely = get_global("likely_subtags")
        usual = likely.get(str(locale)) or likely.get(self.code, self.code)
        regions = filter(None, [locale.territory, parse_locale(usual)[1]])
        self.locale_names = [*(f"{self.code}_{region}" for region in regions), self.code]
        self.between_sentences = "" if self.code in _WITHOUT_SPACES else " "

    def word(self, value: Json) -> str:
        """A whole number gets no separators, since it may be a year or an id."""
        if isinstance(value, bool):
            return self._yes_or_no(value)
        if isinstance(value, float):
            return self._with_decimal_mark(wording.word(value))
        if isinstance(value, list | tuple):
            return self._listed([self._nested(item) for item in value])
        if isinstance(value, dict):
            return ", ".join(f"{wording.spaced(k)}: {self._nested(v)}" for k, v in value.items())
        return "–" if value is None else wording.word(value)

    @cached_property
    def filters(self) -> dict[str, Callable[..., str]]:
        """Those that take the place of the English ones. Each takes the context, then the value."""
        return {
            "decimals": lambda _, value, places=2: self._with_decimal_mark(
                wording.decimals(value, places)
            ),
            "plural": self._plural,
            "quote": lambda _, value: self._quote(value),
            "spoken_date": lambda context, value: self._day(context, day_of(value)),
            "spoken_datetime": self._datetime,
            "spoken_time": lambda context, value: self._time(context, time_of(value)),
            "string": lambda _, value: self.word(value),
        }

    def _nested(self, value: Json) -> str:
        text = self.word(value)
        return f"({text})" if isinstance(value, list | tuple | dict) else text

    def _listed(self, words: list[str]) -> str:
        from babel.lists import format_list

        return format_list(words, locale=self._locale) or "–"

    def _yes_or_no(self, value: bool) -> str:
        if self.code not in _yes_and_no():
            raise TemplateError(
                f'taskgen has no words for yes and no in "{self.tag}"; write them out with '
                "{% if name %} and {% else %}"
            )
        return _yes_and_no()[self.code][not value]

    def _with_decimal_mark(self, number: str) -> str:
        from babel.numbers import get_decimal_symbol

        return number.replace(".", get_decimal_symbol(self._locale))

    def _quote(self, value: Json) -> str:
        if isinstance(value, list) and value:
            return self._listed([self._quote(item) for item in value])
        return wording.quote(self.word(value))

    def _plural(self, _: RenderContext, count: Json, noun: str, several: str | None = None) -> str:
        number = wording.plural(count, "", " ").strip()
        if self._locale.plural_form(abs(Decimal(number))) == "one":
            return f"{self._with_decimal_mark(number)} {noun}"
        if several is None and self.code != "en":
            raise TemplateError(
                f'plural forms only English nouns; give both forms, as in plural("{noun}", "...")',
                "english-only",
            )
        return f"{self._with_decimal_mark(number)} {several or wording.plural(2, noun)[2:]}"

    def _day(self, context: RenderContext, day: date) -> str:
        from babel.dates import format_date

        without_year = self._locale.datetime_skeletons.get("MMMMd")
        pattern = without_year if without_year and day.year == context.now.year else "long"
        return _plain_spaces(format_date(day, pattern, self._locale))

    def _time(self, context: RenderContext, minute: time) -> str:
        from babel.dates import format_time

        text = format_time(minute.replace(tzinfo=None), "short", locale=self._locale)
        elsewhere = minute.utcoffset() not in (None, context.now.utcoffset())
        return _plain_spaces(text) + (f" {minute.tzname()}" if elsewhere else "")

    def _datetime(self, context: RenderContext, value: Json) -> str:
        start, bar, end = wording.word(value).partition("|")
        first = moment_of(start)
        if not bar:
            return self._moment(context, first)
        last = moment_of(end)
        if first.minute and last.minute and first.day == last.day:
            last = last._replace(day=None)
        span = str(self._locale.interval_formats[None])
        return _plain_spaces(span.format(self._moment(context, first), self._moment(context, last)))

    def _moment(self, context: RenderContext, moment: Moment) -> str:
        if moment.day is None:
            assert moment.minute is not None
            return self._time(context, moment.minute)
        if moment.minute is None:
            return self._day(context, moment.day)
        both = str(self._locale.datetime_formats["long"]).replace("'", "")
        return both.format(self._time(context, moment.minute), self._day(context, moment.day))


def in_any_language(filters: Mapping[str, Callable[..., Json]]) -> dict[str, Callable[..., Json]]:
    """The filters, with those that word a value following the language of the render."""

    def following(name: str, english: Callable[..., Json]) -> Callable[..., Json]:
        return lambda context, *given, **keywords: (
            context.language.filters[name] if context.language else english
        )(context, *given, **keywords)

    return {**filters, **{name: following(name, filters[name]) for name in _LOCAL_FILTERS}}


@cache
def language_of(tag: str) -> Language | None:
    """None for American English, which needs no Babel. Raises ValueError."""
    return None if tag.strip().replace("_", "-").lower() in ("en", "en-us") else Language(tag)


@cache
def _yes_and_no() -> dict[str, list[str]]:
    """Babel leaves these out of its data."""
    lines = Path(__file__).with_name("yes_and_no.txt").read_text(encoding="utf-8").splitlines()
    return {code: words for code, *words in map(str.split, lines)}


def _plain_spaces(text: str) -> str:
    """People type no narrow or thin space."""
    return " ".join(text.split())
