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

from msgspec import UNSET

from .._core.argument_types import explains_types
from .._core.notices import notice
from .._core.problems import TaskgenError, invalid_file
from .._core.task import Json
from .._datasets.dataset import Dataset, read_once
from .._episodes.environment import check_counts
from .._episodes.episode import DEFAULT_MAX_TURNS, EpisodeOptions
from .._episodes.own_app import AppReference, check_takes_own_app, find_own_app
from .._episodes.own_code import check_shape, import_own, name_of
from .._episodes.prompting import Prompts
from .._episodes.transcript import KIND, Transcript
from .._episodes.users import UserFactory, model_for, strategy_named
from .._files.composition_groups import composition_groups
from .._files.locking import exclusive
from .._files.manifest import Manifest, file_hash
from .._files.output import StrPath
from .._files.replacing import check_output
from .._files.task_file import TaskStream
from .._grading.case import Case
from .._models.client import ModelClient
from .._models.protocol import POLL_SECONDS, ChatModel, Message
from .agents import BUILT_IN, OwnAgent
from .background import EventLoop, in_background
from .loop import Conversation, RunSetup
from .outage import OutageWatch
from .store import Store

DEFAULT_CONCURRENCY = 8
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


@explains_types
def simulate(
    tasks: StrPath | TaskStream,
    *,
    out: StrPath,
    agent: str | OwnAgent,
    agent_model: ChatModel | None = None,
    user: str = "scripted",
    user_model: ChatModel | None = None,
    persona: str | None = None,
    prompt_dir: StrPath | None = None,
    app: AppReference | None = None,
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
    """Run a conversation for each task, skipping those already in `out`.

    `tasks` is a task file, a `TaskStream`, a BFCL file or a workload.
    `agent` is "model" (with `agent_model`), "oracle", "idle", "package.module:name", or your own
    function or class. `on_message` is told each message with its task's id and trial, from the
    conversation's thread. `on_progress` is told the conversations done and their total.
    """
    check_counts(max_turns=max_turns, trials=trials, limit=limit, concurrency=concurrency)
    if not turn_timeout > 0:
        raise TaskgenError(f"turn_timeout must be above 0, not {turn_timeout}")
    strategy, prompts = strategy_named(user), Prompts(prompt_dir)
    agent, app = _agent(agent, agent_model), find_own_app(app)
    user_model = model_for(strategy, user_model)
    dataset = Dataset(read_once(tasks), answers=answers, primitive_operation=primitive_operation)
    if app is not None:
        check_takes_own_app(dataset)
    check_output(out, KIND, *dataset.files)

    def cases() -> Iterator[Case]:
        return islice(dataset.cases(), limit)

    positions, own_tools = _survey(cases(), dataset.name)
    manifest = Manifest(
        kind=KIND,
        format_version=dataset.manifest.format_version if dataset.manifest else 1,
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
            "now": dataset.now.isoformat(),
            "tools": "line" if own_tools else "app",
            **_server_facts("user", user_model),
            **_server_facts("agent", agent_model),
        },
        inputs=_input_hashes(dataset),
        app=None if own_tools else dataset.catalog.definition,
        composition_groups=composition_groups(dataset.tasks())
        if dataset.kind == "tasks"
        else UNSET,
    )
    with ExitStack() as stack:
        stack.enter_context(exclusive(Path(out)))
        store = Store(Path(out), manifest)
        stack.callback(store.close)

        def client(model: ChatModel | None, role: str) -> ModelClient | None:
            receipts = f"{out}.{role}.receipts"
            made = model and ModelClient(model, cache_dir=cache_dir, receipts=receipts)
            return stack.enter_context(made) if made else None

        users = UserFactory(strategy, client(user_model, "user"), prompts, persona)
        setup = RunSetup(
            options=EpisodeOptions(users, max_turns),
            agent=agent,
            agent_client=client(agent_model, "agent"),
            app=app,
            turn_timeout=turn_timeout,
            seed=seed,
            on_message=on_message,
            agent_loop=EventLoop(),
            app_loop=EventLoop(),
            stop=threading.Event(),
            warned=threading.Event(),
        )
        stack.callback(setup.agent_loop.close)
        stack.callback(setup.app_loop.close)
        missing = sum((key, trial) not in store for key in positions for trial in range(trials))
        outage = OutageWatch(positions, trials, store.failed_before)

        def record(transcript: Transcript) -> None:
            store.add(transcript)
            outage.add(transcript)

        jobs = (
            partial(_run_conversation, setup, case, trial, record)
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
            if done < missing:
                outage.check()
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


def _server_facts(role: str, model: ChatModel | None) -> dict[str, Json]:
    """What sets a model apart besides its name. A base URL holds no credentials."""
    url, extra = getattr(model, "server_identity", (None, {}))
    return {f"{role}_base_url": url, f"{role}_extra": extra} if model else {}


def _input_hashes(dataset: Dataset) -> dict[str, str]:
    hashes = {dataset.path.name if dataset.path else "tasks": dataset.content_hash}
    # BFCL gives its questions and their answers the same file name.
    for folder, path in (("answers/", dataset.answers), ("", dataset.primitive_operation)):
        if path is not None:
            hashes[folder + Path(path).name] = file_hash(path)
    return hashes


def _survey(cases: Iterable[Case], path: str) -> tuple[dict[str, int], bool]:
    """Each id's position, and whether cases bring their own tools. Finds bad records in time."""
    positions: dict[str, int] = {}
    own_tools, unknown = False, 0
    for case in cases:
        if case.id in positions:
            message = f'two tasks have the id "{case.id}"; remove or rename one'
            raise invalid_file(path, "duplicate-id", message)
        positions[case.id] = len(positions)
        own_tools |= case.own_tools
        unknown += case.expected is None
    if unknown:
        notice(
            f"{unknown:,} of {len(positions):,} tasks have no ground truth, and can't be graded; "
            "BFCL's is in the file that --answers names"
        )
    return positions, own_tools


def _run_conversation(
    setup: RunSetup, case: Case, trial: int, record: Callable[[Transcript], None]
) -> None:
    Conversation(setup, case, trial).run(record)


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
