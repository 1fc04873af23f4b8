"""Rephrasing with a model: ask, guard, ask once more, and leave the rest to the stub."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from .._core.problems import TaskgenError
from .._core.task import Task
from .._models.client import ModelClient
from .._models.protocol import ChatRequest
from .._models.receipts import Receipt
from .guard import DUPLICATE, Guard, Rejection, tidy
from .prompt import RephrasePrompt, second_request
from .reuse import Group, Patterns
from .selection import Selected, UsedInstructions, original_of
from .stated_values import StatedValues

MOST_CHARACTERS = 4000
# Enough for the back end to sort into full batches, and few enough to keep memory flat.
_WINDOW_CHOSEN = 2048
_WINDOW_TASKS = 16384
_MOST_FAILURES_IN_A_ROW = 32

# The outcome and the paraphrase, or the reason why there is none and None.
CheckedReply: TypeAlias = tuple[str, str | None]


@dataclass(slots=True)
class _PendingRephrase:
    given: StatedValues
    app: str
    seed: int
    group: Group | None = None
    request: ChatRequest | None = None
    calls: int = 0
    text: str = ""
    refusal: Rejection | None = None

    @property
    def may_retry(self) -> bool:
        """The back end has already retried a call that failed."""
        return self.refusal is not None and self.refusal.reason != "error" and self.calls < 2


class Asker:
    """No verdict depends on a later task, or on where a window ends."""

    def __init__(
        self,
        client: ModelClient,
        prompt: RephrasePrompt,
        *,
        reuse: int,
        taken: UsedInstructions,
        refusals: Counter[str],
        on_progress: Callable[[int, int], None] | None,
    ) -> None:
        self._client, self._prompt, self._guard = client, prompt, Guard(prompt.text)
        self._patterns = Patterns(reuse) if reuse > 1 else None
        self._taken, self._refusals, self._on_progress = taken, refusals, on_progress
        self._done = 0
        self._last_error = ""

    def verdicts(self, turns: Iterable[Selected]) -> Iterator[tuple[Selected, CheckedReply | None]]:
        """The caller claims each task's words before it takes the next."""
        for window in _windows(turns):
            waves: dict[int, list[_PendingRephrase]] = defaultdict(list)
            jobs = [
                self._job(task, dice, waves) if chosen else None for task, chosen, dice in window
            ]
            end = self._done + len(window)
            self._done += jobs.count(None)
            for wave in sorted(waves):
                self._run_wave(waves[wave], wave)
            totals = self._client.totals
            if totals.calls and totals.failed == totals.calls:
                raise self._gave_up("every request")
            self._done = end
            self._report()
            for turn, job in zip(window, jobs, strict=True):
                yield turn, self._verdict(job) if job else ("too_long", None) if turn[1] else None

    def _job(
        self, task: Task, dice: int, waves: dict[int, list[_PendingRephrase]]
    ) -> _PendingRephrase | None:
        if len(original_of(task)) > MOST_CHARACTERS:
            return None
        # Some servers take only 31 bits, and the retry adds one.
        job, wave = _PendingRephrase(StatedValues(task), task.domain, dice % 2**30), 0
        if self._patterns:
            job.group, wave = self._patterns.join(job.given, job.app)
        waves[wave].append(job)
        return job

    def _run_wave(self, jobs: list[_PendingRephrase], wave: int) -> None:
        fresh = []
        for job in jobs:
            text = job.group and job.group.paraphrase(job.given, wave)
            if text and not self._guard.refusal(job.given, text):
                job.text = text
                self._done += 1
            else:
                fresh.append(job)
        self._ask(fresh)
        self._ask([job for job in fresh if job.may_retry])
        for job in fresh:
            if job.group and not job.refusal:
                job.group.offer(job.given, job.text, wave)

    def _verdict(self, job: _PendingRephrase) -> CheckedReply:
        while not job.refusal and not self._taken.claim(job.text, job.given.text):
            job.refusal = DUPLICATE
            if job.calls:
                self._refusals[DUPLICATE.reason] += 1
            while job.may_retry:
                self._done -= 1
                self._ask([job])
                self._done += job.may_retry
        if job.refusal:
            return job.refusal.reason, None
        return ("reused", "model", "model_retried")[job.calls], job.text

    def _ask(self, jobs: list[_PendingRephrase]) -> None:
        requests = [self._request(job) for job in jobs]
        failed = bytearray(len(jobs))
        for index, receipt in self._client.ask_each(requests, purpose="rephrase"):
            self._judge(jobs[index], receipt)
            if receipt.error is not None:
                failed[index], self._last_error = 1, receipt.error
                # By position, because failures are slow and so arrive together even when rare.
                if b"\1" * _MOST_FAILURES_IN_A_ROW in failed:
                    raise self._gave_up(f"{_MOST_FAILURES_IN_A_ROW} requests in a row")
            self._done += not jobs[index].may_retry
            self._report()

    def _request(self, job: _PendingRephrase) -> ChatRequest:
        if job.request and job.refusal:
            return second_request(job.request, job.refusal.advice)
        job.request = self._prompt.request(job.given, job.app, job.seed)
        return job.request

    def _judge(self, job: _PendingRephrase, receipt: Receipt) -> None:
        job.calls += 1
        job.text = tidy(receipt.reply, job.given.text)
        if receipt.error is not None:
            job.refusal = Rejection("error", receipt.error)
        else:
            job.refusal = self._guard.refusal(job.given, job.text, receipt.finish_reason)
        if job.refusal:
            self._refusals[job.refusal.reason] += 1

    def _report(self) -> None:
        if self._on_progress:
            self._on_progress(self._done, self._client.totals.calls)

    def _gave_up(self, which: str) -> TaskgenError:
        return TaskgenError(
            f'{which} to the model "{self._client.name}" failed: {self._last_error}; '
            "mend that and repeat the command, or pass --rephraser stub"
        )


def _windows(turns: Iterable[Selected]) -> Iterator[list[Selected]]:
    window: list[Selected] = []
    chosen = 0
    for turn in turns:
        window.append(turn)
        chosen += turn[1]
        if chosen == _WINDOW_CHOSEN or len(window) == _WINDOW_TASKS:
            yield window
            window, chosen = [], 0
    yield window
