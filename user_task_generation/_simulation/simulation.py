"""`simulate`: tasks and an agent in, a graded transcript of each conversation out."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from functools import partial
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .._catalog.tools import catalog_for_tasks
from .._core.notices import notice
from .._core.problems import TaskgenError, invalid_file
from .._episodes.model_user import JUDGED_ATTEMPTS
from .._episodes.prompting import Prompts
from .._episodes.transcript import KIND
from .._episodes.users import UserFactory, strategy_named
from .._files.manifest import Manifest, file_hash
from .._files.output import StrPath
from .._files.replacing import check_output
from .._grading.cases import Case, clock_of, read_cases
from .._models.client import ModelClient
from .._models.loading import load_model
from .._models.protocol import POLL_SECONDS, ChatModel, Message
from .agents import BUILT_IN, OwnAgent, check_shape, import_own, name_of
from .background import EventLoop, in_background
from .loop import Conversation, Setup
from .stage import Backend
from .store import Store

DEFAULT_CONCURRENCY = 8
DEFAULT_MAX_TURNS = 10
DEFAULT_TURN_TIMEOUT = 300
# How long a stopped run waits for its agents to be closed.
_GRACE_SECONDS = 3


class SimulationResult:
    """A transcript file in figures, from `simulate`.

    Attributes:
        attempted: the conversations in the file.
        graded: those that passed, or failed through the agent's fault.
        errored: those that failed through the user's or the harness's.
        passed, pass_rate, interval: of the graded ones; the interval is Wilson's, at 95%.
        pass_k: for each k, the chance that k trials of a task all pass.
        endings: how many ended in each way.
        cost: US dollars for all models; None if unknown.
    """

    def __init__(self, _store: Store) -> None:
        self._store, tally = _store, _store.tally
        self.attempted, self.graded, self.errored = tally.attempted, tally.graded, tally.errored
        self.passed, self.pass_rate, self.interval = tally.passed, tally.pass_rate, tally.interval
        self.pass_k = tally.pass_k()
        self.endings = dict(sorted(_store.endings.items()))
        self.cost = _store.cost

    def __repr__(self) -> str:
        return f"<SimulationResult: {self.passed} of {self.graded} passed, {self.errored} errored>"


def simulate(
    tasks: StrPath,
    *,
    out: StrPath,
    agent: str | OwnAgent,
    agent_model: ChatModel | None = None,
    user: str = "scripted",
    user_model: ChatModel | None = None,
    persona: str | None = None,
    prompt_dir: StrPath | None = None,
    app: str | Backend | Callable[..., Any] | None = None,
    answers: StrPath | None = None,
    primitive_operation: StrPath | None = None,
    max_turns: int = DEFAULT_MAX_TURNS,
    turn_timeout: float = DEFAULT_TURN_TIMEOUT,
    trials: int = 1,
    limit: int | None = None,
    concurrency: int = DEFAULT_CONCURRENCY,
    seed: int = 0,
    cache_dir: StrPath | None = None,
    on_message: Callable[[str, int, Message], None] | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> SimulationResult:
    """Hold the conversations that `out` lacks, for a task file, a BFCL file or a workload.

    `agent` is "model" (with `agent_model`), "oracle", "idle", "package.module:name", or your own
    function or class. `on_message` is told each message with its task's id and trial, from the
    conversation's thread. `on_progress` is told the conversations done and their total.
    """
    counts = {"max_turns": max_turns, "trials": trials, "limit": limit, "concurrency": concurrency}
    for name, count in counts.items():
        if count is not None and count < 1:
            raise TaskgenError(f"{name} must be at least 1, not {count}")
    if not turn_timeout > 0:
        raise TaskgenError(f"turn_timeout must be above 0, not {turn_timeout}")
    strategy, prompts = strategy_named(user), Prompts(prompt_dir)
    agent, app = _agent(agent, agent_model), _app(app)
    if strategy in JUDGED_ATTEMPTS:
        user_model = user_model or load_model()
    elif user_model is not None:
        raise TaskgenError(f"the {strategy} user has no model; choose the user llm, or give none")
    inputs = [Path(path) for path in (tasks, answers, primitive_operation) if path is not None]
    check_output(out, KIND, *inputs)

    def cases() -> Iterator[Case]:
        read = read_cases(tasks, answers=answers, primitive_operation=primitive_operation)
        return islice(read, limit)

    positions, own_tools = _survey(cases(), tasks)
    manifest = Manifest(
        kind=KIND,
        seed=seed,
        options={
            "user": strategy,
            "user_model": user_model and user_model.name,
            "persona": persona,
            "agent": agent if isinstance(agent, str) else name_of(agent),
            "agent_model": agent_model and agent_model.name,
            "app": None if app is None else name_of(app),
            "prompts": prompt_dir and sha256("\0".join(prompts.sources).encode()).hexdigest()[:16],
            "max_turns": max_turns,
            "trials": trials,
            "limit": limit,
            "now": clock_of(tasks).isoformat(),
            "tools": "line" if own_tools else "app",
        },
        # BFCL gives its questions and their answers the same file name.
        inputs={
            f"answers/{path.name}" if path == Path(answers or "") else path.name: file_hash(path)
            for path in inputs
        },
        app=None if own_tools else catalog_for_tasks(tasks, primitive_operation).definition,
    )
    with ExitStack() as stack:
        store = Store(Path(out), manifest)
        stack.callback(store.close)

        def client(model: ChatModel | None, role: str) -> ModelClient | None:
            receipts = f"{out}.{role}.receipts"
            made = model and ModelClient(model, cache_dir=cache_dir, receipts=receipts)
            return stack.enter_context(made) if made else None

        setup = Setup(
            UserFactory(strategy, client(user_model, "user"), prompts, persona),
            agent,
            client(agent_model, "agent"),
            app,
            max_turns,
            turn_timeout,
            seed,
            on_message,
            EventLoop(),
            threading.Event(),
        )
        stack.callback(setup.event_loop.close)
        missing = sum((key, trial) not in store for key in positions for trial in range(trials))
        jobs = (
            partial(_run_conversation, setup, case, trial, store)
            for case in cases()
            for trial in range(trials)
            if (case.id, trial) not in store
        )
        # A person talks in one conversation at a time, and threads only slow down pure Python.
        alone = strategy == "human" or (not user_model and not app and agent in ("oracle", "idle"))
        finished = _run_all(jobs, 1 if alone else concurrency, setup.stop)
        stack.callback(finished.close)
        for done, _ in enumerate(chain([None], finished)):
            if on_progress:
                on_progress(store.kept + done, store.kept + missing)
        store.finish(positions)
    return SimulationResult(store)


def _agent(agent: Any, model: ChatModel | None) -> Any:
    if isinstance(agent, str):
        plain = agent.strip().lower()
        agent = plain if plain in BUILT_IN else import_own(agent, "agent", BUILT_IN)
    if agent not in BUILT_IN:
        check_shape(agent, "agent", "respond", "turn")
    if (agent == "model") != (model is not None):
        raise TaskgenError('the agent "model", and no other, needs agent_model')
    return agent


def _app(app: Any) -> Any:
    app = import_own(app, "app") if isinstance(app, str) else app
    if app is not None:
        check_shape(app, "app", "call", "name, arguments", made_with="task_id")
    return app


def _survey(cases: Iterable[Case], path: StrPath) -> tuple[dict[str, int], bool]:
    """Each id's position, and whether cases bring their own tools. Finds bad records in time."""
    positions: dict[str, int] = {}
    own_tools, unknown = False, 0
    for case in cases:
        if case.id in positions:
            message = f'two tasks have the id "{case.id}"; remove or rename one'
            raise invalid_file(path, "duplicate-id", message)
        positions[case.id] = len(positions)
        own_tools |= case.rules == "bfcl"
        unknown += case.expected is None
    if unknown:
        notice(
            f"{unknown:,} of {len(positions):,} tasks have no ground truth, and can't be graded; "
            "BFCL's is in the file that --answers names"
        )
    return positions, own_tools


def _run_conversation(setup: Setup, case: Case, trial: int, store: Store) -> None:
    Conversation(setup, case, trial).run(store.add)


def _run_all(
    jobs: Iterator[Callable[[], None]], concurrency: int, stop: threading.Event
) -> Generator[None, None, None]:
    """Yield as each job finishes. A job's error, or Ctrl-C, stops the others."""
    if concurrency == 1:
        yield from (job() for job in jobs)
        return
    running: set[Future[None]] = set()
    try:
        while True:
            running |= set(map(in_background, islice(jobs, concurrency - len(running))))
            if not running:
                return
            done, running = wait(running, POLL_SECONDS, FIRST_COMPLETED)
            yield from (future.result() for future in done)
    finally:
        stop.set()
        wait(running, _GRACE_SECONDS)
