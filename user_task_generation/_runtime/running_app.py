"""One episode's app: which calls it accepts, and the state that they leave."""

from collections.abc import Mapping
from copy import copy
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from .._catalog.tools import FINISH
from .._core.task import Json
from .calls import CheckedCall, Status, Toolkit
from .states import missing_states, states_after

if TYPE_CHECKING:
    from .data.interpreter import AuthorError
    from .data.state import DataState


class CallResult(Struct, frozen=True):
    """`error` says why a call was refused, or how the app crashed.

    `author_error` is set as well if an expression of the app failed, or an invariant broke.
    """

    status: Status
    result: Json = None
    error: str | None = None
    author_error: "AuthorError | None" = None

    def reply(self) -> dict[str, Json]:
        """What the agent is told."""
        reply: dict[str, Json] = {"status": self.status}
        if self.error is not None:
            reply["error"] = self.error
        if self.result is not None:
            reply["result"] = self.result
        return reply


class Finish(NamedTuple):
    """The arguments of the `finish` call."""

    outcome: Literal["done", "refused"]
    answer: Json = None


_OK = CallResult("ok")


class RunningApp:
    """`provided` has the states that the app sets up by itself, as a launcher would.

    Each has a count: the state holds until it has been removed more often than that.
    """

    def __init__(
        self, toolkit: Toolkit, provided: Mapping[str, int], data: "DataState | None" = None
    ) -> None:
        self.data = data
        self.finished: Finish | None = None
        self._toolkit = toolkit
        self._states: frozenset[str] = frozenset()
        self._provided = provided

    def fork(self) -> Self:
        other = copy(self)
        other.data = self.data and self.data.fork()
        return other

    def check(self, name: str, arguments: Json) -> CheckedCall:
        """Whether the call could run now. It changes nothing."""
        call = self._toolkit.check(name, arguments)
        if call.tool is None or call.refusal or not call.tool.requires:
            return call
        for state in missing_states(self._states, call.tool):
            if self._provided.get(state, -1) < 0:
                return replace(call, refusal=f'{call.name} requires "{state}", which does not hold')
        return call

    def run(self, call: CheckedCall) -> CallResult:
        if call.refusal:
            return CallResult("refused", error=call.refusal)
        outcome = _OK
        if self.data is not None and call.tool != FINISH:
            result, error, author_error = self.data.call(call.name, call.arguments)
            if error is not None:
                return CallResult("refused", None, error, author_error)
            outcome = CallResult("ok", result)
        self.accept(call)
        return outcome

    def accept(self, call: CheckedCall) -> None:
        """Take note of a call that succeeded, here or in another app."""
        tool = call.tool
        if tool is None:
            return
        if tool == FINISH and not call.refusal:
            self.finished = Finish(**call.arguments)
        if tool.provides or tool.removes:
            self._states = states_after(self._states, tool)
        if tool.removes:
            self._provided = {
                state: left - (state in tool.removes) for state, left in self._provided.items()
            }
