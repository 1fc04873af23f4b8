"""A value that depends on which setting an earlier argument chose."""

from fractions import Fraction
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from .._core.problems import suggest
from .._core.task import Json, json_type
from .._files.schema_check import members
from ._builtin import Draw, ParameterError, builtin
from ._context import Context
from ._files import AssetFiles
from ._numbers import integers_from
from ._selections import select_from_options


class _NumberRule(Struct, tag="number", forbid_unknown_fields=True):
    min: int | float = 0
    max: int | float = 100
    step: Annotated[int, Meta(gt=0)] | Annotated[float, Meta(gt=0)] = 1
    suffix: str | None = None


class _OptionsRule(Struct, tag="options", forbid_unknown_fields=True):
    options: Annotated[list[Json], Meta(min_length=1)]


def _types(rules: dict[str, Json]) -> list[str]:
    types: list[str] = []
    for rule in _parsed(rules).values():
        if isinstance(rule, _OptionsRule):
            types += map(json_type, rule.options)
        else:
            types.append("string" if rule.suffix else "integer" if _is_whole(rule) else "number")
    return types


@builtin(yields=_types)
def generate_setting_value(
    setting_name_arg: str, rules: Annotated[dict[str, Json], Meta(min_length=1)]
) -> Draw:
    """A value that suits the setting which the argument `setting_name_arg` holds."""
    draws = {
        setting: _numbers(setting, rule)
        if isinstance(rule, _NumberRule)
        else select_from_options.prepare({"options": rule.options}, AssetFiles())
        for setting, rule in _parsed(rules).items()
    }
    default = draws.pop("__default__", None)

    def draw(context: Context) -> Json:
        setting = context.values.get(setting_name_arg)
        key = setting if isinstance(setting, str) else msgspec.json.encode(setting).decode()
        if chosen := draws.get(key, default):
            return chosen(context)
        if setting_name_arg not in context.values:
            raise ParameterError(
                f'the argument "{setting_name_arg}" has no value yet; list it before this one, or '
                f'add a "__default__" rule{suggest(setting_name_arg, context.values)}',
                "setting_name_arg",
            )
        raise ParameterError(f'no rule is for "{key}"; add one, or a "__default__"', "rules")

    return draw


def _parsed(rules: dict[str, Json]) -> dict[str, _NumberRule | _OptionsRule]:
    parsed = {}
    for setting, rule in rules.items():
        if setting == "$comment":
            continue
        if isinstance(rule, dict):
            rule = {"type": "options" if "options" in rule else "number"} | members(rule)
        try:
            parsed[setting] = msgspec.convert(rule, _NumberRule | _OptionsRule)
        except msgspec.ValidationError as error:
            raise ParameterError(
                f'the rule for "{setting}" is wrong: {str(error).replace("`", "")}; give it the '
                'type "number" with min, max, step and suffix, or "options" with options',
                "rules",
            ) from None
    return parsed


def _is_whole(rule: _NumberRule) -> bool:
    return rule.min % 1 == 0 and rule.step % 1 == 0


def _numbers(setting: str, rule: _NumberRule) -> Draw:
    if rule.min > rule.max:
        message = f'the rule for "{setting}" has min {rule.min} above max {rule.max}; swap them'
        raise ParameterError(message, "rules")
    # Fractions, because three steps of 0.1 must be 0.3.
    low, high, step = (Fraction(str(number)) for number in (rule.min, rule.max, rule.step))
    steps, whole = integers_from(0, (high - low) // step), _is_whole(rule)
    first, stride = (int(low), int(step)) if whole else (low, step)

    def draw(context: Context) -> Json:
        exact = first + stride * steps(context)
        value = exact if whole else float(exact)
        return f"{value}".removesuffix(".0") + rule.suffix if rule.suffix else value

    return draw
