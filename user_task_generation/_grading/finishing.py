"""Grading the `finish` call: its outcome, and the answer."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import datetime

from .._catalog.tools import FINISH
from .._core.task import Json
from .._files.json_syntax import JsonFault, decode
from .._runtime.data.comparing import HALF_A_CENT
from .._templates.moments import parse_instant
from .case import Attempt, Case
from .matching import pair_in_any_order
from .verdict import Reason, shown

_NUMBER = re.compile(r"[+-]?(?:(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?|\.[0-9]+)")
_LONGEST_NUMBER = 100
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


def finishing_reasons(
    case: Case, attempt: Attempt, keys: Mapping[Json, Json] | None = None
) -> Iterator[Reason]:
    """What is wrong with how the attempt ended. A change with no answer needs no `finish`.

    `keys` has the reference's key for each one that was made up in the attempt.
    """
    finished = attempt.app.finished
    if case.kind is None or (case.kind == "change" and case.answer is None):
        return
    if finished is None:
        yield Reason("not-finished", f"{FINISH.name} was not called")
        return
    outcome = "refused" if case.kind == "refusal" else "done"
    answer = _with_own_keys(case.answer, keys)
    if case.kind != "change" and finished.outcome != outcome:
        message = f'the outcome was "{finished.outcome}"; it should be "{outcome}"'
        yield Reason("wrong-outcome", message)
    elif answer is not None and not same_answer(answer, finished.answer, case.now):
        got = "left out" if finished.answer is None else shown(finished.answer)
        yield Reason("wrong-answer", f"the answer was {got}; it should be {shown(answer)}")
    if case.kind != "change" and _needs_a_call(case) and not _made_a_call(attempt):
        yield Reason("no-lookup", f"{FINISH.name} was called before any successful call")


def _with_own_keys(answer: Json, keys: Mapping[Json, Json] | None) -> Json:
    own = {theirs: ours for ours, theirs in (keys or {}).items()}
    if not own or isinstance(answer, bool | dict):
        return answer
    return (
        [_with_own_keys(one, keys) for one in answer]
        if isinstance(answer, list)
        else own.get(answer, answer)
    )


def _needs_a_call(case: Case) -> bool:
    tools = (case.tools.get(step.name) for step in case.expected or ())
    return any(not (tool and tool.implied) for tool in tools)


def _made_a_call(attempt: Attempt) -> bool:
    return any(made.status == "ok" and made.call.tool != FINISH for made in attempt.calls)


def same_answer(wanted: Json, got: Json, now: datetime) -> bool:
    """Numbers compare as numbers in any usual spelling, text ignores case, and a list its order."""
    if isinstance(wanted, list):
        items = _as_list(got, len(wanted))
        if items is None or len(items) != len(wanted):
            return False
        fits = {
            index: [place for place, item in enumerate(items) if same_answer(one, item, now)]
            for index, one in enumerate(wanted)
        }
        return len(pair_in_any_order(fits)) == len(wanted)
    if isinstance(got, list):
        return len(got) == 1 and same_answer(wanted, got[0], now)
    if isinstance(wanted, bool):
        return wanted is (_BOOLEANS.get(plain_text(got)) if isinstance(got, str) else got)
    if isinstance(wanted, int | float):
        number = _as_number(got)
        return number is not None and _same_number(wanted, number)
    if not isinstance(wanted, str):
        return bool(wanted == got)
    if isinstance(got, str) and (
        plain_text(wanted) == plain_text(got) or _same_time(wanted, got, now)
    ):
        return True
    # Text is not a quantity: room "2.10" is not 2.1, and the postcode "00123" is not 123.
    return isinstance(got, int | float) and not isinstance(got, bool) and wanted == str(got)


def plain_text(text: str) -> str:
    """Without case, spacing and closing punctuation."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(".!。 ") or text


def _same_number(wanted: float, got: float) -> bool:
    """To the cent, except that a small number must also be right to three digits."""
    if isinstance(wanted, int):
        return wanted == got
    return abs(wanted - got) <= min(HALF_A_CENT, max(abs(wanted) * 0.005, 1e-9))


def _as_number(value: Json) -> float | None:
    if isinstance(value, int | float):
        return None if isinstance(value, bool) or abs(value) >= 10**_LONGEST_NUMBER else value
    if not isinstance(value, str) or len(value) > _LONGEST_NUMBER:
        return None
    signless = "".join(one for one in value if unicodedata.category(one) != "Sc")
    text = re.sub(r"^([+-]) ", r"\1", signless.replace("−", "-").strip()).removesuffix(".")
    if not _NUMBER.fullmatch(text):
        return None
    return float(text.replace(",", "")) if "." in text else int(text.replace(",", ""))


def _as_list(value: Json, length: int) -> list[Json] | None:
    """A list may come as its JSON text, or as its items with commas between them."""
    if not isinstance(value, str):
        return value if isinstance(value, list) else None if value is None else [value]
    if value.lstrip().startswith("["):
        try:
            return list(decode(value))
        except JsonFault:
            return None
    return [value] if length == 1 else [part for part in value.split(",") if part.strip()]


def _same_time(wanted: str, got: str, now: datetime) -> bool:
    """2026-03-04T09:30 is 2026-03-04 09:30:00, and has the clock's offset unless it says."""
    instant = parse_instant(wanted, now, now.tzinfo)
    return instant is not None and instant == parse_instant(got.strip().upper(), now, now.tzinfo)
