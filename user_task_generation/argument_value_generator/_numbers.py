"""Numbers."""

import math
from decimal import Decimal

from ._builtin import Draw, ParameterError, builtin, check_order
from ._context import Context
from ._limits import Chance
from ._words import sometimes

_EXACT_IN_A_FLOAT = 2**32


@builtin(yields=lambda return_float_prob: ["number" if return_float_prob else "integer"])
def generate_random_number(
    min_value: int | float = -10000,
    max_value: int | float = 10000,
    return_float_prob: Chance = 0.5,
) -> Draw:
    """An integer or a float, bounds included."""
    check_order("min_value", min_value, "max_value", max_value)
    low, high = math.ceil(min_value), math.floor(max_value)
    if return_float_prob == 0:
        if low > high:
            raise ParameterError(
                f"no integer lies from {min_value} to {max_value}; raise return_float_prob",
                "return_float_prob",
            )
        return integers_from(low, high)
    floats = _floats(min_value, max_value)
    if low > high:
        return floats
    return sometimes(return_float_prob, floats, integers_from(low, high))


def integers_from(low: int, high: int) -> Draw:
    span = high - low + 1
    if span > _EXACT_IN_A_FLOAT:
        return lambda context: context.random.randint(low, high)
    return lambda context: low + math.floor(context.random.random() * span)


def _floats(min_value: float, max_value: float) -> Draw:
    low, high = Decimal(str(min_value)), Decimal(str(max_value))
    if max(abs(low), abs(high)) > 1e15:
        raise ParameterError("floats past 1e15 lose their decimals; set return_float_prob to 0")
    if low == high:
        return lambda context: float(low)
    scale = 100
    while (high - low) * scale < 10:
        scale *= 10
    steps = integers_from(math.ceil(low * scale), math.floor(high * scale))

    def draw(context: Context) -> float:
        return float(steps(context) / scale)

    return draw
