"""Finding the compositions whose tasks one constant guess would pass over half the time."""

from collections import Counter

import msgspec

from .._core.task import Json

# With fewer tasks, a shared outcome is as likely chance.
_FEWEST_TASKS = 8
# An outcome that over half of the tasks have is among the first few.
_OUTCOMES_KEPT = 64


class _ChangedRecord(msgspec.Struct):
    table: str
    key: Json
    after: msgspec.Raw


class _TaskOutcome(msgspec.Struct):
    composition: str
    kind: str
    answer: Json = None
    changes: list[_ChangedRecord] = []


class OutcomeCounts:
    def __init__(self) -> None:
        self._decode = msgspec.json.Decoder(_TaskOutcome).decode
        self._outcomes: dict[str, Counter[bytes]] = {}
        self._tasks: Counter[str] = Counter()

    def add(self, record: bytes) -> None:
        outcome = self._decode(record)
        composition = outcome.composition
        self._tasks[composition] += 1
        counts, key = (
            self._outcomes.setdefault(composition, Counter()),
            msgspec.json.encode(outcome),
        )
        if key in counts or len(counts) < _OUTCOMES_KEPT:
            counts[key] += 1

    def guessable(self) -> dict[str, str]:
        """For each such composition, the guess and how often it would pass."""
        found = {}
        for name, counts in sorted(self._outcomes.items()):
            [(key, count)], tasks = counts.most_common(1), self._tasks[name]
            if tasks >= _FEWEST_TASKS and 2 * count > tasks:
                outcome = self._decode(key)
                guess = {
                    "refusal": "refusing",
                    "question": f"answering {msgspec.json.encode(outcome.answer).decode()[:60]}",
                    "change": "making one and the same change",
                }[outcome.kind]
                found[name] = f"{guess} passes {count / tasks:.0%}"
        return found
