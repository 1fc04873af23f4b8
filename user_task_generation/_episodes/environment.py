"""`Environment`: a set of tasks, and the options with which their episodes start."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct

from .._core.argument_types import explains_types, wrong_type
from .._core.problems import TaskgenError
from .._core.task import Task
from .._datasets.dataset import Dataset
from .._files.output import StrPath
from .._files.task_file import TaskStream
from .._grading.case import Case
from .._models.client import ModelClient
from .._models.protocol import ChatModel
from .episode import ASK_USER, DEFAULT_MAX_TURNS, Episode, EpisodeOptions
from .prompting import our_prompts
from .users import UserFactory, model_for, strategy_named

if TYPE_CHECKING:
    from .own_app import AppReference


class Question(Struct, frozen=True):
    """What `Environment.tasks` holds for a BFCL row or a workload's query."""

    id: str
    instruction: str


class Environment:
    """The tasks of a task file, a `TaskStream`, a workload or a BFCL file, held in memory.

    It can be pickled, and then needs none of its files. Any number of its episodes may be open at
    once, in threads or coroutines.

    Args:
        user: who the agent talks to, as for `simulate`; `user_model` and `persona` go with it.
        max_turns: the most lines that the user may say.
        max_calls: the most calls in an episode. The next is refused, and ends it.
        ask_tool: offer the user as the tool `ask_user`, for a trainer that has no user turns.
        app: your own app, to answer the calls.
        answers: BFCL's file of answers.
        primitive_operation: the app's primitive file, for tasks that have no manifest.

    Attributes:
        tasks: a `Task` for each task. For other files, a record with `id` and `instruction`.
    """

    @explains_types
    def __init__(
        self,
        tasks: StrPath | TaskStream,
        *,
        user: str = "scripted",
        user_model: ChatModel | None = None,
        persona: str | None = None,
        max_turns: int = DEFAULT_MAX_TURNS,
        max_calls: int | None = None,
        ask_tool: bool = False,
        app: "AppReference | None" = None,
        seed: int = 0,
        answers: StrPath | None = None,
        primitive_operation: StrPath | None = None,
    ) -> None:
        if max_turns is None:
            raise wrong_type("Environment", "max_turns", ["int"], None)
        check_counts(max_turns=max_turns, max_calls=max_calls)
        self._strategy, self._persona = strategy_named(user), persona
        self._limits = max_turns, max_calls, ask_tool
        self._seed, self._own_app = seed, None
        dataset = Dataset(tasks, answers=answers, primitive_operation=primitive_operation)
        if app is not None:
            from .own_app import check_takes_own_app, find_own_app

            check_takes_own_app(dataset)
            self._own_app = find_own_app(app)
        self._cases: dict[str, Case] = {}
        for case in dataset.cases():
            if self._cases.setdefault(case.id, case) is not case:
                raise TaskgenError(f'{dataset.name} has two tasks with the id "{case.id}"')
            if ask_tool and ASK_USER.name in case.tools:
                raise TaskgenError(f"the app has a tool {ASK_USER.name}; leave out ask_tool")
        self.tasks: tuple[Task | Question, ...] = tuple(
            case.task or Question(case.id, case.instruction) for case in self._cases.values()
        )
        self._user_model = model_for(self._strategy, user_model)
        self._options = self._make_options()

    def __repr__(self) -> str:
        return f"<Environment of {len(self.tasks):,} tasks>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_options"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._options = self._make_options()

    def start(self, task_id: str, *, trial: int = 0) -> Episode:
        """A new episode, in which the user has spoken. Another `trial` reseeds a model user."""
        case = self._cases.get(task_id) if isinstance(task_id, str) else None
        if case is None:
            mend = "; pass task.id" if hasattr(task_id, "id") else "; env.tasks lists them"
            raise TaskgenError(f"no task has the id {task_id!r:.100}{mend}")
        episode = Episode(case, self._options, self._seed, trial)
        if (app := self._own_app) is not None:
            from .own_app import OwnApp

            if isinstance(app, type):
                app = episode._made_app = app(task_id)
            episode._own_app = OwnApp(app)
        episode._open()
        return episode

    def _make_options(self) -> EpisodeOptions:
        client = ModelClient(self._user_model) if self._user_model else None
        users = UserFactory(self._strategy, client, our_prompts(), self._persona)
        return EpisodeOptions(users, *self._limits)


def check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 1:
            raise TaskgenError(f"{name} must be at least 1, not {count}")
