"""Choosing a user, and using one alone, in the shape that τ-bench's users know."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from .._core.argument_types import explains_types
from .._core.problems import TaskgenError, suggest
from .._files.output import StrPath
from .._models.client import ModelClient
from .._models.loading import load_model
from .._models.protocol import ChatModel
from .._models.receipts import Receipt, Totals
from .goal import Goal, Need
from .model_user import JUDGED_ATTEMPTS, ModelUser
from .plain_users import HumanUser, ReticentUser, ScriptedUser
from .prompting import Prompts
from .script import Line
from .speech import STOP, Said, waits

_SCRIPTED = ("scripted", "reticent")
STRATEGIES = (*_SCRIPTED, "human", *JUDGED_ATTEMPTS)


class SimulatedUser(Protocol):
    """`copy.copy` gives one that goes on independently."""

    waits_to_be_asked: bool

    @property
    def receipts(self) -> Sequence[Receipt]: ...

    def speak(self, heard: str | None, *, acted: bool = False) -> Said:
        """The user's turn. `heard` is None at the opening. Raises ConversationError."""
        ...


class UserFactory(NamedTuple):
    """All that it takes to make each conversation's user."""

    strategy: str
    client: ModelClient | None
    prompts: Prompts
    persona: str | None

    @property
    def follows_a_script(self) -> bool:
        return self.strategy in _SCRIPTED

    def make(self, goal: Goal, needs: Sequence[Need], seed: int) -> SimulatedUser:
        strategy, client, prompts, persona = self
        if client is None:
            if strategy == "human":
                return HumanUser(goal, persona)
            reticent = strategy == "reticent" or goal.withholds
            return ReticentUser(goal) if reticent else ScriptedUser(goal)
        return ModelUser(
            goal,
            needs,
            strategy=strategy,
            client=client,
            prompts=prompts,
            persona=persona,
            seed=seed,
        )


def model_for(strategy: str, model: ChatModel | None) -> ChatModel | None:
    """The model that plays this kind of user, if one does."""
    if strategy in JUDGED_ATTEMPTS:
        return model or load_model()
    if model is not None:
        raise TaskgenError(f"the {strategy} user has no model; choose the user llm, or give none")
    return None


def strategy_named(name: str) -> str:
    # τ-bench's callers pass a member of its enum.
    strategy = str(getattr(name, "value", name)).strip().lower()
    if strategy not in STRATEGIES:
        raise TaskgenError(f'there is no user strategy "{strategy}"{suggest(strategy, STRATEGIES)}')
    return strategy


class User:
    """A simulated user, from `load_user`. It holds one conversation at a time.

    Attributes:
        flags: the faults of the latest line that outlasted the retries.
    """

    def __init__(self, _factory: UserFactory, _seed: int) -> None:
        self._factory, self._seed = _factory, _seed
        self._speaker: SimulatedUser | None = None
        self._ended = False
        self.flags: tuple[str, ...] = ()

    def reset(self, instruction: str | None = None) -> str:
        """Start a conversation with this goal, and return the opening line."""
        if not instruction and self._factory.strategy != "human":
            raise TaskgenError("reset() needs an instruction: the goal that the user came with")
        goal = Goal((Line(instruction or "(your own)", ()),))
        self._speaker = self._factory.make(goal, (), self._seed)
        return self._say(self._speaker.speak(None))

    def step(self, content: str) -> str:
        """The reply to the agent's message; `###STOP###` once the last line has been returned."""
        if self._speaker is None:
            raise TaskgenError("call reset(instruction) before step()")
        if self._ended:
            return STOP
        # The caller's tools are out of sight, so an agent that asks is taken not to have acted.
        return self._say(self._speaker.speak(content or "", acted=not waits(content or "")))

    def get_total_cost(self) -> float | None:
        """US dollars since `reset`, the judge included. None if the model's price is unknown."""
        return Totals(self.get_api_records()).cost

    def get_api_records(self) -> list[Receipt]:
        """A receipt for each call since `reset`: refused drafts, the judge and critiques too."""
        return list(self._speaker.receipts) if self._speaker else []

    def _say(self, said: Said) -> str:
        self._ended, self.flags = said.ending is not None, said.flags
        # τ-bench's loop stops at this marker wherever it stands in a line.
        return said.text.replace(STOP, "STOP") or STOP


@explains_types
def load_user(
    user_strategy: str = "scripted",
    *,
    model: str | ChatModel | None = None,
    provider: str | None = None,
    seed: int | None = None,
    base_url: str | None = None,
    persona: str | None = None,
    prompt_dir: StrPath | None = None,
) -> User:
    """A user: scripted, reticent, human, llm, react, verify or reflection.

    `model` is a ChatModel, or a name that `load_model` takes with `provider` and `base_url`.
    `prompt_dir` holds templates that replace ours.
    """
    strategy, prompts, client = strategy_named(user_strategy), Prompts(prompt_dir), None
    if strategy in JUDGED_ATTEMPTS:
        if model is None or isinstance(model, str):
            model = load_model(model, provider=provider, base_url=base_url)
        client = ModelClient(model)
    return User(UserFactory(strategy, client, prompts, persona), seed or 0)
