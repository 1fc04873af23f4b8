"""The statistics of a run, gathered a verdict at a time."""

from collections import Counter
from math import comb, sqrt

from .._core.seeding import fingerprint
from .verdict import Verdict

_Z_95 = 1.959964


class Tally:
    """`graded` is the passes and the agent's failures. The rest of `attempted` is `errored`."""

    def __init__(self) -> None:
        self.attempted = 0
        self.passed = 0
        # Failures by whose fault they were, and the agent's by the codes of their reasons.
        self.faults: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()
        self._trials: dict[int, tuple[int, int]] = {}
        self._shared: dict[tuple[int, int], tuple[int, int]] = {}

    def add(self, task_id: str, verdict: Verdict) -> None:
        self.attempted += 1
        if verdict.passed:
            self.passed += 1
        else:
            fault = verdict.fault or "agent"
            self.faults[fault] += 1
            if fault != "agent":
                return
            self.reasons.update({reason.code for reason in verdict.reasons})
        key = fingerprint(task_id)
        trials, passes = self._trials.get(key, (0, 0))
        counts = (trials + 1, passes + verdict.passed)
        # Millions of tasks have a handful of different counts between them.
        self._trials[key] = self._shared.setdefault(counts, counts)

    @property
    def graded(self) -> int:
        return self.passed + self.faults["agent"]

    @property
    def errored(self) -> int:
        return self.attempted - self.graded

    @property
    def pass_rate(self) -> float | None:
        return self.passed / self.graded if self.graded else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval of the pass rate."""
        if not self.graded:
            return None
        count, square = self.graded, _Z_95**2
        middle = (self.passed + square / 2) / (count + square)
        spread = sqrt(self.passed * (count - self.passed) / count + square / 4)
        half = _Z_95 * spread / (count + square)
        return max(0.0, middle - half), min(1.0, middle + half)

    def pass_k(self) -> dict[int, float]:
        """For each k, the chance that k trials of a task all pass, over tasks with k graded."""
        tasks = Counter(self._trials.values())
        chances = {}
        for k in range(1, max((trials for trials, _ in tasks), default=0) + 1):
            enough = [(n, c, count) for (n, c), count in tasks.items() if n >= k]
            total = sum(count * comb(c, k) / comb(n, k) for n, c, count in enough)
            chances[k] = total / sum(count for _, _, count in enough)
        return chances

    def facts(self) -> dict[str, object]:
        """The lines that the summaries of `grade` and `simulate` share."""
        facts: dict[str, object] = {
            "attempted": self.attempted,
            "graded": self.graded,
            "errored": self.errored,
        }
        if self.errored:
            blamed = [f"{self.faults[who]:,} by the {who}" for who in ("user", "harness")]
            facts["errored"] = f"{self.errored:,} ({', '.join(blamed)})"
        facts["passed"] = self.passed
        if self.interval:
            low, high = self.interval
            facts["pass rate"] = f"{self.pass_rate:.1%} (95% interval {low:.1%} to {high:.1%})"
        chances = self.pass_k()
        if len(chances) > 1:
            shown = [k for k in chances if k <= 8 or k == len(chances)]
            facts |= {f"pass^{k}": f"{chances[k]:.1%}" for k in shown}
        if self.reasons:
            ranked = sorted(self.reasons.items(), key=lambda item: (-item[1], item[0]))
            facts["failed with"] = ", ".join(f"{code} {count:,}" for code, count in ranked)
        return facts


class AppErrors:
    """The calls that made an expression of the app fail, or broke an invariant."""

    def __init__(self) -> None:
        self._count, self._first = 0, ""

    def add(self, message: str | None) -> None:
        self._count += 1
        self._first = self._first or message or ""

    def facts(self) -> dict[str, object]:
        found = f"{self._count:,}, each refused and undone; the first: {self._first[:200]}"
        return {"errors in the app": found} if self._count else {}
