"""What an episode needs of a task, wherever the task was stored."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, TypeAlias

from msgspec import Struct

from .._catalog.tools import Tool
from .._core.clock import DEFAULT_NOW
from .._core.task import Json, OrderGroups, Task, TaskKind
from .._runtime.calls import CheckedCall, Status, Toolkit
from .._runtime.running_app import CallResult, RunningApp
from .expected import ExpectedCall
from .verdict import Verdict

if TYPE_CHECKING:
    from .._runtime.data.stored import StoredData

Rules: TypeAlias = Literal["steps", "bfcl"]


class MadeCall(Struct, frozen=True):
    """A call, and what came of it.

    Attributes:
        by_own_app: the user's `--app` decided that.
        app_error: the message, if it was refused because an expression or an invariant failed.
    """

    call: CheckedCall
    status: Status
    by_own_app: bool = False
    app_error: str | None = None


def made_call(call: CheckedCall, result: CallResult) -> MadeCall:
    return MadeCall(call, result.status, app_error=result.error if result.author_error else None)


class Attempt(NamedTuple):
    """What an agent did.

    Attributes:
        app: as the calls left it.
        order: the indexes of the steps, in the order in which the user gave them.
    """

    calls: Sequence[MadeCall]
    app: RunningApp
    order: Sequence[int] = ()


class Scorer(Protocol):
    """One way to decide whether an attempt fulfils a case."""

    @property
    def name(self) -> Rules:
        """How a workload's line names it."""

    def score(self, case: "Case", attempt: Attempt) -> Verdict:
        """The case has ground truth, which may be taken to be sound."""


class Case(Struct, frozen=True, kw_only=True):
    """What the user asks, the tools on offer, and the ground truth.

    Attributes:
        alias: another id that recorded calls may use: that of its row in our BFCL export.
        own_tools: whether the tools belong to this case, as a BFCL row's do, and not to an app.
        expected: None where the ground truth is unknown. For one of our tasks it has every step,
            implied ones too, so that its indexes are those of `task.steps`.
        any_order, kind, answer: as in `Task`.
        system: the case's own addition to the system prompt.
        data: for a task from data, the start states of its file.
        now: the clock whose year and offset the instruction leaves unsaid.
    """

    id: str
    alias: str | None = None
    instruction: str
    toolkit: Toolkit
    own_tools: bool = False
    expected: tuple[ExpectedCall, ...] | None
    scorer: Scorer
    any_order: OrderGroups = ()
    kind: TaskKind | None = None
    answer: Json = None
    system: str | None = None
    now: datetime = DEFAULT_NOW
    task: Task | None = None
    data: "StoredData | None" = None

    @property
    def tools(self) -> dict[str, Tool]:
        return self.toolkit.tools

    def start_app(self) -> RunningApp:
        if self.data is not None:
            start = self.task and self.task.start
            return RunningApp(self.toolkit, {}, self.data.open(start or 0))
        return RunningApp(self.toolkit, self._provided_states())

    def _provided_states(self) -> dict[str, int]:
        """For each state that an implied step provides, how often the task removes it first."""
        provided: dict[str, int] = {}
        removals: list[str] = []
        for step in self.expected or ():
            if tool := self.tools.get(step.name):
                removals += tool.removes
                if tool.implied:
                    counts = Counter(removals)
                    provided |= {state: counts[state] for state in tool.provides}
        return provided
