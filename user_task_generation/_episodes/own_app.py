"""A user's own app, which answers the calls that pass the tool's schema and `requires`."""

import asyncio
import inspect
import json
from collections.abc import Awaitable, Callable
from copy import deepcopy
from typing import Any, Protocol, TypeAlias

from .._core.problems import TaskgenError
from .._core.task import Json
from .._datasets.dataset import Dataset
from .._runtime.calls import CheckedCall
from .._runtime.running_app import CallResult
from .errors import describe, storable
from .own_code import check_shape, import_own


class Backend(Protocol):
    def call(self, name: str, arguments: dict[str, Json], /) -> Json:
        """The result for the agent. Raise TaskgenError to refuse; any other error is a crash.

        It may be `async`.
        """
        ...


AppReference: TypeAlias = str | Backend | Callable[..., Any]


def find_own_app(app: AppReference | None) -> Any:
    """A function, an instance, or a class to make for each episode."""
    found = import_own(app, "app") if isinstance(app, str) else app
    if found is not None:
        check_shape(found, "app", "call", "name, arguments", made_with="task_id")
    return found


def check_takes_own_app(dataset: Dataset) -> None:
    if dataset.manifest and dataset.manifest.start_states:
        raise TaskgenError(
            f"the tasks of {dataset.name} are graded by their app's own data; leave out --app"
        )


class OwnApp:
    """`wait` finishes a coroutine for a caller that can't await it."""

    def __init__(self, app: Any, wait: Callable[[Awaitable[Any]], Any] | None = None) -> None:
        self.busy = False
        self._call = getattr(app, "call", app)
        self._wait = wait or self._wait_on_own_loop
        self._runner: asyncio.Runner | None = None

    def call(self, call: CheckedCall) -> CallResult:
        self.busy = True
        try:
            answer = self._call(call.name, deepcopy(call.arguments))
            return _success(self._wait(answer) if inspect.isawaitable(answer) else answer)
        except _InsideALoop:
            raise TaskgenError(
                "the app is async; in a coroutine, use await episode.acall"
            ) from None
        except (Exception, SystemExit) as error:
            return _failure(error)
        finally:
            self.busy = False

    async def acall(self, call: CheckedCall) -> CallResult:
        arguments = deepcopy(call.arguments)
        try:
            if inspect.iscoroutinefunction(self._call):
                answer = self._call(call.name, arguments)
            else:
                answer = await asyncio.to_thread(self._call, call.name, arguments)
            return _success(await answer if inspect.isawaitable(answer) else answer)
        except (Exception, SystemExit) as error:
            return _failure(error)

    def close(self, made: Any) -> Awaitable[Any] | None:
        """Close the instance that was made for the episode. In a coroutine, await the result."""
        closing = made.close() if hasattr(made, "close") else None
        if inspect.isawaitable(closing) and in_a_loop():
            return asyncio.ensure_future(closing)
        if inspect.isawaitable(closing):
            self._wait(closing)
        if self._runner:
            self._runner.close()
            self._runner = None
        return None

    def _wait_on_own_loop(self, awaitable: Awaitable[Any]) -> Any:
        if in_a_loop():
            if inspect.iscoroutine(awaitable):
                awaitable.close()
            raise _InsideALoop

        async def awaited() -> Any:
            return await awaitable

        # One loop for all of an episode's calls, since the app's connections belong to it.
        self._runner = self._runner or asyncio.Runner(loop_factory=asyncio.new_event_loop)
        return self._runner.run(awaited())


class _InsideALoop(Exception):
    """The caller's mistake, which must not be taken for a refusal or a crash of the app."""


def in_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _success(answer: Any) -> CallResult:
    return CallResult("ok", json.loads(json.dumps(answer, allow_nan=False)))


def _failure(error: BaseException) -> CallResult:
    if isinstance(error, TaskgenError):
        return CallResult("refused", error=storable(str(error)))
    return CallResult("crashed", error=describe(error))
