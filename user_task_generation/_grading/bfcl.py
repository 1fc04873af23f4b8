"""Scoring as BFCL's AST checker does: calls in any order, each value among those accepted."""

from functools import partial

from .._catalog.bfcl import LEFT_OUT, Accepted
from .._core.task import Json
from .._runtime.parameters import member_schema
from .case import Attempt, Case, Rules
from .comparison import CallComparison
from .expected import ExpectedCall, is_pattern
from .matching import pair_in_any_order
from .values import same_json
from .verdict import Verdict, verdict_from

_BFCL_IGNORES = str.maketrans("'", '"', " ,./-_*^")


class BfclScorer:
    name: Rules = "bfcl"

    def score(self, case: Case, attempt: Attempt) -> Verdict:
        steps = dict(enumerate(case.expected or ()))
        comparison = CallComparison(steps, attempt.calls, partial(_differences, case))
        pairs = pair_in_any_order(comparison.fits())
        # BFCL's checker counts every call, whatever became of it.
        counted = [index for index, one in enumerate(attempt.calls) if one.status != "crashed"]
        only_right_calls = steps and len(pairs) == len(counted)
        share = len(pairs) / len(steps) if only_right_calls else 0
        return verdict_from(comparison.reasons(pairs, counted), share)


BFCL = BfclScorer()


def _differences(case: Case, expected: ExpectedCall, arguments: dict[str, Json]) -> list[str]:
    tool = case.tools.get(expected.name)
    schema = tool.parameters if tool else {}
    return [
        name
        for name in expected.arguments | expected.alternatives | arguments
        if not _agrees(expected, arguments, name, member_schema(schema, name))
    ]


def _agrees(expected: ExpectedCall, arguments: dict[str, Json], name: str, schema: Json) -> bool:
    others = expected.alternatives.get(name, [])
    if name not in arguments:
        return LEFT_OUT in others
    got = arguments[name]
    first = [expected.arguments[name]] if name in expected.arguments else []
    if got is None and LEFT_OUT in others:
        return True
    # An integer does for a float, but a float does not do for an integer.
    if _has_float(got, schema) and not any(_has_float(one, schema) for one in first + others):
        return False
    return _among(first, got) or any(_fits(one, got) for one in others)


def _has_float(value: Json, schema: Json) -> bool:
    if isinstance(value, list):
        return any(_has_float(item, member_schema(schema, 0)) for item in value)
    return isinstance(value, float) and schema.get("type") == "integer"


def _fits(accepted: Json, got: Json) -> bool:
    """Whether a value is one that an accepted value, in BFCL's notation, stands for."""
    if isinstance(accepted, list) and isinstance(got, list) and len(accepted) == len(got):
        return all(
            _fits_pattern(one, item) if is_pattern(one) else _among([one], item)
            for one, item in zip(accepted, got, strict=True)
        )
    if accepted == LEFT_OUT and got == []:
        return True
    return _fits_pattern(accepted, got) if is_pattern(accepted) else _among([accepted], got)


def _fits_pattern(pattern: Accepted, got: Json) -> bool:
    return (
        isinstance(got, dict)
        and got.keys() <= pattern.keys()
        and all(
            (got.get(key) is None and LEFT_OUT in values)
            or (key in got and _among(values, got[key]))
            for key, values in pattern.items()
        )
    )


def _among(values: list[Json], got: Json) -> bool:
    return any(same_json(value, got, _same_in_bfcl) for value in values)


def _same_in_bfcl(wanted: str, got: str) -> bool:
    return wanted.translate(_BFCL_IGNORES).lower() == got.translate(_BFCL_IGNORES).lower()
