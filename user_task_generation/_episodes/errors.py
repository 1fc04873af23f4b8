"""What ends a conversation early, and whose fault that is."""

from pathlib import Path
from traceback import extract_tb

from .._core.problems import TaskgenError
from .._grading.verdict import Fault

_PACKAGE = str(Path(__file__).parents[1])


class ConversationError(TaskgenError):
    """This conversation can't go on, though others can."""

    def __init__(self, by: Fault, message: str) -> None:
        super().__init__(message)
        self.by = by


class Stopped(BaseException):
    """The turn or the run is over. An agent's `except Exception` must not swallow this."""


def describe(error: BaseException) -> str:
    """An error in a user's code, and where it was raised, without this machine's folders."""
    frames = [
        frame
        for frame in extract_tb(error.__traceback__)
        if not frame.filename.startswith((_PACKAGE, "<")) and "importlib" not in frame.filename
    ]
    place = f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
    return storable(f"{type(error).__name__}: {error!s:.500}{place}")


def storable(text: str) -> str:
    """UTF-8 can't hold half of a surrogate pair."""
    return text if text.isascii() else text.encode(errors="replace").decode()
