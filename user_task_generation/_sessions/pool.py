"""The pool of tasks from which each user's recurring (signature) tasks are chosen."""

import math
import tempfile
import weakref
from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from random import Random

import msgspec
from msgspec import Struct

from .._catalog.bfcl import Function
from .._core.notices import notice
from .._core.problems import TaskgenError
from .._core.seeding import fingerprint, stream
from .._core.task import Json, OrderGroups, Task, TaskKind
from .._files.scratch import IdSample, no_scratch_space
from .._grading.case import Case
from .._grading.expected import ExpectedCall
from .._grading.judging import flaw_of
from .completing import Completer
from .schedule import Options, rounded


class Signature(Struct, frozen=True):
    """A task that a user repeats. `functions` is None for our own tasks, which use their app's."""

    id: str
    query: str
    expected: tuple[ExpectedCall, ...] | None
    composition: str | None = None
    functions: tuple[Function, ...] | None = None
    system: str | None = None
    any_order: OrderGroups = ()
    kind: TaskKind | None = None
    answer: Json = None


class Pool:
    """The candidate tasks, kept in a temporary file so that millions take little memory."""

    def __init__(
        self, cases: Iterable[Case], complete: Completer | None, *, answered: bool
    ) -> None:
        # Unbuffered, so that a full disk shows at once, and not when the file is closed.
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._ends = array("Q", [0])
        self._by_composition: dict[str | None, array[int]] = {}
        self._decode = msgspec.json.Decoder(Signature).decode
        self.completed = 0
        left_out = IdSample()
        ids: set[int] = set()
        for case in cases:
            if (key := fingerprint(case.id)) in ids:
                raise TaskgenError(f'two tasks have the id "{case.id}"; remove or rename one')
            ids.add(key)
            if case.task and complete:
                signature = _of_task(case, case.task, complete)
            else:
                signature = _of_row(case, answered)
            if signature is None:
                left_out.add(case.id)
                continue
            self.completed += signature.query != case.instruction
            self._by_composition.setdefault(signature.composition, array("I")).append(len(self))
            self._append(msgspec.json.encode(signature))
        self.left_out = left_out.count
        if left_out.count:
            why = "the answer is missing or can't pass" if answered else "no sentence gives a value"
            notice(f"left out, since {why}: {left_out}")

    def _append(self, record: bytes) -> None:
        self._ends.append(self._ends[-1] + len(record))
        try:
            while record:
                record = record[self._file.write(record) :]
        except OSError as error:
            raise no_scratch_space(error.strerror) from error

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, index: int) -> Signature:
        self._file.seek(self._ends[index])
        return self._decode(self._file.read(self._ends[index + 1] - self._ends[index]))

    @property
    def compositions(self) -> int:
        return len(self._by_composition)

    def check_size(self, options: Options) -> None:
        each, users, size = options.tasks_per_user, options.users, len(self)
        own = each - options.shared
        if (needed := options.shared + users * own) <= size:
            return
        mends = [f"bring {needed:,} tasks"]
        if size >= each:
            mends.append(f"use --users {(size - options.shared) // own}")
        if size >= users:
            mends.append(f"use --tasks-per-user {size // users}")
        if size >= each:
            shared = each - (size - each) // (users - 1)
            mends.append(f"use --overlap-frac {math.ceil(1000 * shared / each) / 1000:g}")
        raise TaskgenError(
            f"--users {users} with --tasks-per-user {each} needs {needed:,} different tasks, "
            f"and {size:,} can be used; {', or '.join(mends)}"
        )

    def deal(self, options: Options, seed: int) -> Iterator[list[int]]:
        """Each user's tasks, the known ones first."""
        deck = self._shuffled(stream(seed, "sessions", "deck"))
        common = [next(deck) for _ in range(options.shared)]
        common_known = _common_known(options)
        own_known = options.known - common_known
        for user in range(options.users):
            random = stream(seed, "sessions", user, "hand")
            own = [next(deck) for _ in range(options.tasks_per_user - len(common))]
            shared = random.sample(common, len(common))
            random.shuffle(own)
            novel = shared[common_known:] + own[own_known:]
            random.shuffle(novel)
            yield shared[:common_known] + own[:own_known] + novel

    def _shuffled(self, random: Random) -> Iterator[int]:
        """A random order that cycles through the compositions, so that a user's tasks vary."""
        piles = [array("I", pile) for pile in self._by_composition.values()]
        for pile in piles:
            random.shuffle(pile)
        random.shuffle(piles)
        turns = deque(piles)
        while turns:
            pile = turns.popleft()
            yield pile.pop()
            if pile:
                turns.append(pile)


def _common_known(options: Options) -> int:
    """How many of the common tasks a user knows. Two or more are split between known and novel."""
    shared = options.shared
    count = rounded(shared * options.known / options.tasks_per_user)
    if shared > 1 and options.novel:
        count = min(max(count, 1), shared - 1)
    return min(max(count, shared - options.novel), options.known)


def _of_row(case: Case, answered: bool) -> Signature | None:
    if answered and (case.expected is None or flaw_of(case)):
        return None
    functions = functions_of(case)
    return Signature(case.id, case.instruction, case.expected, None, functions, case.system)


def functions_of(case: Case) -> tuple[Function, ...]:
    return tuple(Function(one.name, one.description, one.parameters) for one in case.tools.values())


def _of_task(case: Case, task: Task, complete: Completer) -> Signature | None:
    query = complete(task)
    if query is None:
        return None
    return Signature(
        task.id,
        query,
        case.expected,
        task.composition,
        system=case.system,
        any_order=task.any_order,
        kind=task.kind,
        answer=task.answer,
    )
