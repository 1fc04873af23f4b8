"""What people type into a search box."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Literal, TypeAlias, get_args

from msgspec import Meta

from ._builtin import DefaultBound, Draw, ParameterError, bounds, builtin
from ._context import Context
from ._limits import Chance, WordCount
from ._words import one_of, phrases

_SearchOperator: TypeAlias = Literal["type", "tag", "owner", "shared", "modified", "path", "ext"]
_ONE_OPERATOR_IN = 10


@builtin(yields="string")
def generate_browser_query(
    mode: Literal["web", "images", "videos", "news"] = "web",
    language: Literal["English", "Spanish", "French", "German", "Chinese", "Japanese"] = "English",
    allow_operators: bool = True,
    min_terms: WordCount = DefaultBound(2),  # noqa: B008
    max_terms: WordCount = DefaultBound(7),  # noqa: B008
) -> Draw:
    """A search query. An operator, such as site:, counts as a term."""
    low, high = bounds("min_terms", min_terms, "max_terms", max_terms)
    name = mode if language == "English" else f"{language.lower()}_{mode}".removesuffix("_web")
    queries = _with_terms(name, low, high)
    # Operators are added to the queries in advance, so that a draw is one look-up.
    if allow_operators and language == "English":
        operators = phrases("queries", f"{mode}_operators")
        roomy = [query for query in queries if query.count(" ") + 1 < high][::_ONE_OPERATOR_IN]
        queries += [f"{query} {operators[at % len(operators)]}" for at, query in enumerate(roomy)]
    return one_of(queries)


@builtin(yields="string")
def generate_file_drive_search_query(
    use_filters_prob: Chance = 0.3,
    min_terms: WordCount = DefaultBound(1),  # noqa: B008
    max_terms: WordCount = DefaultBound(5),  # noqa: B008
    max_filters: Annotated[int, Meta(ge=0)] = 2,
    allowed_filters: list[_SearchOperator] | None = None,
) -> Draw:
    """Words to search a drive for, and sometimes filters after them."""
    low, high = bounds("min_terms", min_terms, "max_terms", max_terms)
    _with_terms("drive", low, high)
    by_terms = [found for terms in range(low, high + 1) if (found := _by_terms("drive").get(terms))]
    names = list(
        dict.fromkeys(get_args(_SearchOperator) if allowed_filters is None else allowed_filters)
    )

    def draw(context: Context) -> str:
        random = context.random
        query = random.choice(random.choice(by_terms))
        if not (max_filters and names and random.random() < use_filters_prob):
            return query
        chosen = random.sample(names, random.randint(1, min(max_filters, len(names))))
        if "type" in chosen and "ext" in chosen:
            chosen.remove("ext")  # The two could contradict each other.
        filters = [f"{name}:{random.choice(phrases('queries', name))}" for name in chosen]
        return " ".join([query, *filters])

    return draw


def _with_terms(name: str, low: int, high: int) -> list[str]:
    known = _by_terms(name)
    found = [query for terms in range(low, high + 1) for query in known.get(terms, ())]
    if not found:
        raise ParameterError(
            f"no such query has {low} to {high} terms; they have "
            f"{', '.join(map(str, sorted(known)))}, so widen min_terms and max_terms",
            "min_terms" if low > min(known) else "max_terms",
        )
    return found


@cache
def _by_terms(name: str) -> dict[int, Sequence[str]]:
    groups: dict[int, list[str]] = {}
    for query in phrases("queries", name):
        groups.setdefault(query.count(" ") + 1, []).append(query)
    return dict(groups)
