"""Arithmetic, comparisons and the tests after `is`. Each takes the context, then its operands."""

import operator
from collections.abc import Callable
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import TypeAlias

from .._core.task import Json
from .context import RenderContext
from .expression_values import (
    RecordTable,
    as_integer,
    as_text,
    describe,
    is_number,
    is_scalar,
    measured,
    wrong_type,
)
from .limits import MAX_NUMBER, TemplateError, too_much
from .moments import parse_moment
from .path_patterns import matches_path

Operator: TypeAlias = Callable[[RenderContext, Json, Json], Json]


def checked_number(number: Json) -> Json:
    if not abs(number) < MAX_NUMBER:
        raise too_much("it makes a number of over 100 digits")
    return number


def _calculate(sign: str, combine: Callable[[Json, Json], Json], left: Json, right: Json) -> Json:
    if type(left) is int and type(right) is int:
        return checked_number(combine(left, right))
    if is_number(left) and is_number(right):
        # In decimal, so that 100.1 - 100 is 0.1, as it is to the person who reads it.
        return checked_number(float(combine(Decimal(repr(left)), Decimal(repr(right)))))
    raise _no_arithmetic(sign, left, right)


def _no_arithmetic(sign: str, left: Json, right: Json) -> TemplateError:
    hint = ""
    if sign == "-" and parse_moment(left) and parse_moment(right):
        hint = "; write start | minutes_until(end) or start | days_until(end)"
    elif sign in "+-" and (parse_moment(left) or parse_moment(right)):
        hint = "; move a time with | add_minutes(60), or a date with | add_days(1)"
    elif isinstance(left, str) or isinstance(right, str):
        hint = "; join text with ~, or read a number from it with | int or | float"
    return TemplateError(f"can't work out {describe(left)} {sign} {describe(right)}{hint}")


def add(context: RenderContext, left: Json, right: Json) -> Json:
    if type(left) is type(right) and isinstance(left, str | list):
        context.spend(len(left) + len(right))
        return left + right
    return _calculate("+", operator.add, left, right)


def _multiply(context: RenderContext, left: Json, right: Json) -> Json:
    if isinstance(left, list) and type(right) is int:
        context.spend(max(0, len(left) * right))
        return left * right
    return _calculate("*", operator.mul, left, right)


def _division(sign: str, divide: Callable[[Json, Json], Json]) -> Operator:
    def apply(context: RenderContext, left: Json, right: Json) -> Json:
        if not (is_number(left) and is_number(right)):
            raise _no_arithmetic(sign, left, right)
        if right == 0:
            raise TemplateError("it divides by zero")
        return checked_number(divide(left, right))

    return apply


def _quotient(left: Json, right: Json) -> Json:
    if type(left) is int and type(right) is int and left % right == 0:
        return left // right
    return float(Decimal(repr(left)) / Decimal(repr(right)))


def power(left: Json, right: Json) -> Json:
    if not (is_number(left) and is_number(right)):
        raise _no_arithmetic("**", left, right)
    if abs(right) > 100:
        raise too_much("it raises to a power above 100")
    if (left < 0 and right != int(right)) or (left == 0 and right < 0):
        raise TemplateError(f"{left} ** {right} has no value")
    return checked_number(checked_number(left) ** right)


ARITHMETIC: dict[str, Operator] = {
    "+": add,
    "-": lambda context, left, right: _calculate("-", operator.sub, left, right),
    "*": _multiply,
    "/": _division("/", _quotient),
    "//": _division("//", operator.floordiv),
    "%": _division("%", operator.mod),
    "**": lambda context, left, right: power(left, right),
}


def equal(context: RenderContext, left: Json, right: Json) -> bool:
    if (type(left) is list or type(left) is dict) and type(right) is type(left):
        measured(context, left)
    return bool(left == right)


def _ordering(sign: str, compare: Callable[[Json, Json], bool]) -> Operator:
    def apply(context: RenderContext, left: Json, right: Json) -> bool:
        kind = type(left)
        if (kind is str and type(right) is str) or (is_number(left) and is_number(right)):
            return compare(left, right)
        if kind is list and type(right) is list:
            return compare(measured(context, left), right)
        raise TemplateError(f"can't compare {describe(left)} {sign} {describe(right)}")

    return apply


def is_in(context: RenderContext, item: Json, whole: Json) -> bool:
    if isinstance(whole, str):
        context.spend(len(whole) // 64)  # Searching text is far quicker than searching a list.
        return as_text(item, "looking in text") in whole
    if isinstance(whole, list):
        context.spend(len(whole))
        return measured(context, item) in whole
    if isinstance(whole, dict | RecordTable):
        return is_scalar(item) and item in whole
    raise wrong_type("in", "a list, an object, a table or text", whole)


# By the names that Jinja's parser gives them.
COMPARISONS: dict[str, Operator] = {
    "eq": equal,
    "ne": lambda context, left, right: not equal(context, left, right),
    "lt": _ordering("<", operator.lt),
    "lteq": _ordering("<=", operator.le),
    "gt": _ordering(">", operator.gt),
    "gteq": _ordering(">=", operator.ge),
    "in": is_in,
    "notin": lambda context, item, whole: not is_in(context, item, whole),
}


def _starts_with(context: RenderContext, text: Json, start: Json) -> bool:
    return as_text(text, "startswith").startswith(as_text(start, "startswith"))


def _ends_with(context: RenderContext, text: Json, end: Json) -> bool:
    return as_text(text, "endswith").endswith(as_text(end, "endswith"))


def _matches(context: RenderContext, text: Json, pattern: Json) -> bool:
    """Whether text fits a pattern with the wildcards *, ? and [abc]."""
    context.spend(len(as_text(text, "matches")) * len(as_text(pattern, "matches")) // 16)
    return fnmatchcase(text, pattern)


def _is_moment(has_day: bool, has_time: bool) -> Callable[[RenderContext, Json], bool]:
    def test(context: RenderContext, value: Json) -> bool:
        found = parse_moment(value)
        return bool(found and (bool(found.day), found.minute is not None) == (has_day, has_time))

    return test


EQUALITY_TESTS = ("eq", "==", "equalto")
# `defined` and `undefined` are not here, since they take a value that may be absent.
TESTS: dict[str, Callable[..., Json]] = {
    **dict.fromkeys(EQUALITY_TESTS, equal),
    **dict.fromkeys(["ne", "!="], COMPARISONS["ne"]),
    **dict.fromkeys(["lt", "<", "lessthan"], COMPARISONS["lt"]),
    **dict.fromkeys(["le", "<="], COMPARISONS["lteq"]),
    **dict.fromkeys(["gt", ">", "greaterthan"], COMPARISONS["gt"]),
    **dict.fromkeys(["ge", ">="], COMPARISONS["gteq"]),
    "contains": lambda context, whole, item: is_in(context, item, whole),
    "date": _is_moment(True, False),
    "datetime": _is_moment(True, True),
    "endswith": _ends_with,
    "matches": _matches,
    "matches_path": matches_path,
    "startswith": _starts_with,
    "time": _is_moment(False, True),
    "boolean": lambda context, value: isinstance(value, bool),
    "divisibleby": lambda context, value, by: ARITHMETIC["%"](context, value, by) == 0,
    "even": lambda context, value: as_integer(value, "even") % 2 == 0,
    "false": lambda context, value: value is False,
    "float": lambda context, value: type(value) is float,
    "in": is_in,
    "integer": lambda context, value: type(value) is int,
    "mapping": lambda context, value: isinstance(value, dict),
    "none": lambda context, value: value is None,
    "number": lambda context, value: is_number(value),
    "odd": lambda context, value: as_integer(value, "odd") % 2 == 1,
    "sequence": lambda context, value: isinstance(value, list | str),
    "string": lambda context, value: isinstance(value, str),
    "true": lambda context, value: value is True,
}
PRESENCE_TESTS = ("defined", "undefined")
