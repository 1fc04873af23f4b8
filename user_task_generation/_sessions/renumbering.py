"""Varying a BFCL query: a number changes in its words and in its expected calls together."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from .._catalog.bfcl import LEFT_OUT
from .._core.json_schema import schema_fault
from .._core.seeding import stream
from .._core.task import Json
from .._grading.expected import ExpectedCall
from .._runtime.parameters import member_schema
from .numerals import (
    Numeral,
    is_negative,
    is_quantity,
    month_numbers,
    nearby,
    numerals,
    spelled_numbers,
)
from .pool import Signature

Route: TypeAlias = tuple[str | int, ...]

# Words of a parameter's name which show that its number is a label, a moment, a place or a fact.
_NOT_A_QUANTITY = frozenset(
    """id ids code zip pin port phone version seed state index case season century date year month
    day hour minute stage level lat lon latitude longitude coord coords coordinate coordinates
    gravity permittivity permeability light constant deck cards outcomes side sides faces die dice
    ace""".split()
)
_COUNTS_PER = re.compile(r"(?:^|_)per_\w+")
_OUT_OF_FIVE = frozenset(["rating", "stars", "star", "review"])
_ONLY_DESCRIBES = frozenset(["type", "description", "default", "items", "properties", "required"])
# Comparing every pair of numbers has to stay quick.
_MOST_NUMBERS = 100
_REMEMBERED = 2048


class _ChangeableNumber(NamedTuple):
    """A number in a query. `route` is the path to it in the expected calls' arguments."""

    numeral: Numeral
    route: Route | None
    choices: list[tuple[str, Json]]


class Renumberer:
    def __init__(self) -> None:
        self._changeable: dict[str, list[_ChangeableNumber]] = {}

    def __call__(self, signature: Signature, *position: str | int) -> Signature | None:
        """The query with other numbers; None if it has no number that can safely change."""
        if signature.id not in self._changeable:
            if len(self._changeable) == _REMEMBERED:
                self._changeable.clear()
            self._changeable[signature.id] = list(_changeable_numbers(signature))
        changeable = self._changeable[signature.id]
        if not changeable:
            return None
        random = stream(*position, "numbers")
        query, calls = signature.query, signature.expected
        for (start, end, _), route, choices in reversed(changeable):
            digits, value = random.choice(choices)
            query = query[:start] + digits + query[end:]
            if calls and route:
                calls = _calls_with(calls, route, value)
        return replace(signature, query=query, expected=calls)


def _changeable_numbers(signature: Signature) -> Iterator[_ChangeableNumber]:
    query, calls = signature.query, signature.expected
    found = numerals(query)
    context = signature.system or ""
    said = Counter([one.size for one in found + numerals(context)] + spelled_numbers(query))
    leaves = list(_leaves([call.arguments for call in calls or ()]))
    if len(said) > _MOST_NUMBERS or len(leaves) > 10 * _MOST_NUMBERS:
        return
    numbers = [(route, value) for route, value in leaves if _is_number(value)]
    unsaid = [(route, _size(value)) for route, value in numbers if _size(value) not in said]
    if calls and any(_may_be_derived(calls, route, size, said) for route, size in unsaid):
        return
    in_texts = _sizes_in([value for _, value in leaves if isinstance(value, str)])
    # A text may be derived too, as a check-out date is from a number of nights.
    if in_texts - said.keys() - month_numbers(query):
        return
    elsewhere = in_texts | _sizes_in([call.alternatives for call in calls or ()])
    # Numbers that add up to another must not change, as with 60 and 40 out of 100.
    sums = [(a, b, a + b) for a, b in combinations(said, 2) if a and b and a + b in said]
    summed = {size for trio in sums for size in trio} if len(said) <= 4 else set()
    for numeral in found:
        size = numeral.size
        if said[size] > 1 or size in summed or size in elsewhere:
            continue
        if not is_quantity(query, numeral, linked=calls is not None):
            continue
        if calls is None:
            choices = [(digits, None) for digits in nearby(query, numeral, said, (), whole=False)]
            number = _ChangeableNumber(numeral, None, choices)
        else:
            links = [(route, value) for route, value in numbers if _size(value) == size]
            converted = any(_is_scaled(other, size) for _, other in unsaid)
            if len(links) != 1 or converted or (links[0][1] < 0) != is_negative(query, numeral):
                continue
            others = [*said, *(other for _, other in unsaid)]
            number = _ChangeableNumber(
                numeral, links[0][0], _choices(signature, numeral, *links[0], others)
            )
        if number.choices:
            yield number


def _choices(
    signature: Signature, numeral: Numeral, route: Route, value: float, others: list[Decimal]
) -> list[tuple[str, Json]]:
    assert signature.expected and signature.functions
    call = signature.expected[int(route[0])]
    parameters = next(one.parameters for one in signature.functions if one.name == call.name)
    schemas = [parameters]
    for key in route[1:]:
        schemas.append(member_schema(schemas[-1], key))
    names = "_".join(key for key in route[1:] if isinstance(key, str))
    words = set(re.findall("[a-z]+", _COUNTS_PER.sub("", _snake(names))))
    if route[1] in call.alternatives or words & _NOT_A_QUANTITY:
        return []
    # A description's "from 1 to 10" is a bound that the schema doesn't state.
    limits = _sizes_in([schema.get("description") for schema in schemas[1:]])
    limits |= {Decimal(5), Decimal(10)} if words & _OUT_OF_FIVE else set()
    whole = isinstance(value, int)
    choices = []
    for digits in nearby(signature.query, numeral, others, limits, whole):
        size = Decimal(digits.replace(",", ""))
        choices.append((digits, (int(size) if whole else float(size)) * (-1 if value < 0 else 1)))
    if all(schema.keys() <= _ONLY_DESCRIBES for schema in schemas):
        return choices
    return [
        (digits, new)
        for digits, new in choices
        if schema_fault(parameters, _with(call.arguments, route[1:], new)) is None
    ]


def _may_be_derived(
    calls: tuple[ExpectedCall, ...], route: Route, size: Decimal, said: Counter[Decimal]
) -> bool:
    """Whether an argument that the query doesn't state could follow from a number that it does."""
    is_default = LEFT_OUT in calls[int(route[0])].alternatives.get(str(route[1]), ())
    return not (is_default or size in (0, 1) or any(_is_scaled(size, one) for one in said))


def _is_scaled(one: Decimal, other: Decimal) -> bool:
    """Whether they differ by a power of ten, as 5% and 0.05 or 2 km and 2000 do."""
    return one.normalize().as_tuple().digits == other.normalize().as_tuple().digits


def _snake(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _is_number(value: Json) -> bool:
    return type(value) in (int, float)


def _size(number: float) -> Decimal:
    return abs(Decimal(repr(number)))


def _sizes_in(value: Json) -> set[Decimal]:
    """The numbers in a value, also those inside its texts."""
    sizes = set()
    for _, leaf in _leaves(value):
        if isinstance(leaf, str):
            sizes |= {numeral.size for numeral in numerals(leaf)}
        elif _is_number(leaf):
            sizes.add(_size(leaf))
    return sizes


def _leaves(value: Json, route: Route = ()) -> Iterator[tuple[Route, Json]]:
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(member, (*route, key))
    else:
        yield route, value


def _with(container: Json, route: Route, value: Json) -> Json:
    if not route:
        return value
    copy = container.copy()
    copy[route[0]] = _with(container[route[0]], route[1:], value)
    return copy


def _calls_with(
    calls: tuple[ExpectedCall, ...], route: Route, value: Json
) -> tuple[ExpectedCall, ...]:
    return tuple(
        replace(call, arguments=_with(call.arguments, route[1:], value)) if at == route[0] else call
        for at, call in enumerate(calls)
    )
