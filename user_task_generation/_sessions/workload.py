"""`build_users`: a file of tasks in, users' queries over many sessions out."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Protocol

from msgspec import Struct

from .._catalog.bfcl import Function
from .._catalog.format_version import task_format_version
from .._core.argument_types import explains_types
from .._core.notices import notice
from .._core.probability import ProbabilityRange
from .._core.problems import TaskgenError, invalid_file
from .._core.seeding import stream
from .._core.task import Json, OrderGroups, TaskKind
from .._datasets.dataset import Dataset
from .._files.manifest import Manifest, write_manifest
from .._files.output import StrPath, atomic_write, json_line
from .._files.replacing import check_output
from .._files.scratch import input_hashes
from .._files.task_file import TaskStream
from .._grading.case import Rules
from .._grading.expected import ExpectedCall
from .completing import Completer
from .pool import Pool, Signature, functions_of
from .redrawing import Redrawer
from .renumbering import Renumberer
from .schedule import Arrival, Options, check_options, draw_schedule, introductions

_PER_SESSION = ("queries", "novel", "seen_by_frozen", "seen_by_growing", "same_words", "perturbed")


class Query(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A line of a workload. `novel` is true of a task that the user did not ask in session 0."""

    id: str
    user_id: str
    session: int
    query: str
    system: str | None = None
    signature_id: str
    novel: bool
    perturbed: bool
    rules: Rules
    expected_calls: tuple[ExpectedCall, ...] | None = None
    functions: tuple[Function, ...]
    any_order: OrderGroups = ()
    kind: TaskKind | None = None
    answer: Json = None


class _Vary(Protocol):
    def __call__(self, signature: Signature, *position: str | int) -> Signature | None: ...


@explains_types
def build_users(
    tasks: StrPath | TaskStream,
    *,
    answers: StrPath | None = None,
    primitive_operation: StrPath | None = None,
    users: int = 10,
    tasks_per_user: int = 8,
    sessions: int = 10,
    queries_per_session: int = 10,
    warmup_frac: float = 0.5,
    arrival: Arrival = "spread",
    novel_weight: float = 3.0,
    perturb_prob: float = 1.0,
    overlap_frac: float = 0.0,
    user_consistent: bool = False,
    seed: int = 0,
) -> "Workload":
    """Users who come back to their own tasks, drawn from a task file or a BFCL file.

    The options are those of `taskgen sessions`. A schedule that can't be met raises TaskgenError.
    """
    options = Options(
        users,
        tasks_per_user,
        sessions,
        queries_per_session,
        float(warmup_frac),
        arrival,
        float(novel_weight),
        float(perturb_prob),
        float(overlap_frac),
        user_consistent,
    )
    check_options(options)
    return Workload(tasks, answers, primitive_operation, options, seed)


class Workload:
    """Each `Query`, by user and then session, made as it is asked for. Every pass is the same."""

    def __init__(
        self,
        tasks: StrPath | TaskStream,
        answers: StrPath | None,
        primitive_operation: StrPath | None,
        options: Options,
        seed: int,
    ) -> None:
        dataset = Dataset(tasks, answers=answers, primitive_operation=primitive_operation)
        self._now = dataset.now
        if dataset.kind == "workload":
            raise invalid_file(
                dataset.name, "wrong-file", "it is a workload; name the tasks behind it"
            )
        self._inputs = (
            None if isinstance(tasks, TaskStream) else tasks,
            answers,
            primitive_operation,
        )
        self._options, self._seed = options, seed
        cases = dataset.cases()
        first = next(cases)
        if first.data is not None:
            raise TaskgenError(
                f"{dataset.name} holds tasks from data, and a workload's query has no start state; "
                "for several requests of one user, generate with --goals-per-task"
            )
        self._rules, self._functions = first.scorer.name, functions_of(first)
        catalog = dataset.catalog if first.task else None
        self._app = catalog.definition if catalog else None
        self._format_version = task_format_version(catalog) if catalog else 1
        self._vary = self._varier(dataset) if options.perturb_prob else None
        complete = Completer(catalog, first.now) if catalog else None
        self._pool = Pool(chain([first], cases), complete, answered=answers is not None)
        self._pool.check_size(options)
        redrawn = self._app and self._vary and not options.user_consistent
        if redrawn and (kinds := self._pool.compositions) < options.tasks_per_user:
            notice(
                "once their values are redrawn, some of a user's tasks will look alike, since "
                f"there are fewer compositions than tasks for each; use --tasks-per-user {kinds} "
                "or --user-consistent to keep them apart"
            )
        self._per_session: list[Counter[str]] = []
        self._due = 0

    def __iter__(self) -> Iterator[Query]:
        options = self._options
        self._per_session, self._due = [Counter() for _ in range(options.sessions)], 0
        arriving = introductions(options)
        for user, hand in enumerate(self._pool.deal(options, self._seed)):
            random = stream(self._seed, "sessions", user, "schedule")
            signatures = [self._pool[index] for index in hand]
            yield from self._queries(user, signatures, draw_schedule(options, arriving, random))

    def write(self, path: StrPath, *, on_progress: Callable[[int], None] | None = None) -> int:
        """Replace `path` and its manifest atomically, and return the number of queries.

        `on_progress` is told the queries written so far.
        """
        check_output(path, "workload", *self._inputs)
        with atomic_write(path) as file:
            for done, query in enumerate(self, 1):
                file.write(json_line(query))
                if on_progress:
                    on_progress(done)
            file.flush()
            write_manifest(self._manifest(), path)
        return self._options.queries

    def _varier(self, dataset: Dataset) -> _Vary:
        if self._app is None:
            return Renumberer()
        options = dataset.manifest.options if dataset.manifest else {}
        launch = ProbabilityRange.of(options.get("launch_app_instruction_dropoff_prob_range", 0.5))
        try:
            if not dataset.catalog.compositions:
                raise TaskgenError("no composition file is beside the primitive file")
            catalog = dataset.reading.runnable()
        except TaskgenError as error:
            raise TaskgenError(
                f"can't draw new values: {error}\n"
                "Give the app all that it needs, or keep each task's values with --perturb-prob 0."
            ) from error
        return Redrawer(catalog, self._now, launch)

    def _queries(
        self, user: int, signatures: list[Signature], schedule: list[list[int]]
    ) -> Iterator[Query]:
        options, known = self._options, self._options.known
        user_id = f"user_{user:0{max(2, len(str(options.users - 1)))}d}"
        chance = stream(self._seed, "sessions", user, "perturb").random

        def version(task: int, *position: int) -> tuple[bool, Signature | None]:
            if self._vary is None or chance() >= options.perturb_prob:
                return False, None
            return True, self._vary(signatures[task], self._seed, "sessions", user, *position)

        fixed = [version(task, task) for task in range(len(signatures)) if options.user_consistent]
        asked: set[int] = set()
        words: set[str] = set()
        for session, tasks in enumerate(schedule):
            counts = self._per_session[session]
            for position, task in enumerate(tasks):
                if fixed:
                    due, varied = fixed[task]
                else:
                    due, varied = version(task, session, position) if session else (False, None)
                signature = varied or signatures[task]
                self._due += due
                counts["queries"] += 1
                counts["novel"] += task >= known
                counts["seen_by_frozen"] += session > 0 and task < known
                counts["seen_by_growing"] += task in asked
                counts["same_words"] += signature.query in words
                counts["perturbed"] += varied is not None
                asked.add(task)
                words.add(signature.query)
                yield Query(
                    id=f"{user_id}_s{session:02d}_q{position:02d}",
                    user_id=user_id,
                    session=session,
                    query=signature.query,
                    system=signature.system,
                    signature_id=signature.id,
                    novel=task >= known,
                    perturbed=varied is not None,
                    rules=self._rules,
                    expected_calls=signature.expected,
                    functions=self._functions if self._app else signature.functions or (),
                    any_order=signature.any_order,
                    kind=signature.kind,
                    answer=signature.answer,
                )

    def _manifest(self) -> Manifest:
        tasks, answers, _ = self._inputs
        options: dict[str, Json] = self._options._asdict()
        if self._app:
            options["now"] = self._now.isoformat()
        counts = {
            "queries": self._options.queries,
            "to_perturb": self._due,
            "perturbed": sum(one["perturbed"] for one in self._per_session),
            "usable_tasks": len(self._pool),
            "completed_tasks": self._pool.completed,
            "left_out_tasks": self._pool.left_out,
            "sessions": [{name: one[name] for name in _PER_SESSION} for one in self._per_session],
        }
        return Manifest(
            kind="workload",
            format_version=self._format_version,
            seed=self._seed,
            options=options,
            inputs=input_hashes(tasks=tasks, answers=answers),
            counts=counts,
            app=self._app,
        )
