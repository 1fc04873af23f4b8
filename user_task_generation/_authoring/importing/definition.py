"""A tool, as any of the source formats defines it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..._core.task import Json


class Origin(NamedTuple):
    """An argument's place in a request, and its name there, which another place may also have."""

    place: str
    name: str


class Definition(NamedTuple):
    """A tool.

    Attributes:
        parameters: a draft 2020-12 schema of the arguments, as one object that stands alone.
        read_only: None if the source does not say.
        phrase: what the tool does, as a verb and its object, where the name is not to be trusted.
        notes: what the author should know of how it was read.
        fault: why it can't be imported, if that is known already.
        method: its HTTP method, in lower case, if it has one.
        origins: where an HTTP request carries each argument.
        path: its HTTP path, such as `/pets/{id}`.
        read_reply: gives the schema of a successful reply, which is empty if it is not known.
        read_examples: gives the numbers in its file's examples, by property name.
    """

    name: str
    description: str
    parameters: dict[str, Json]
    read_only: bool | None = None
    phrase: str = ""
    notes: tuple[str, ...] = ()
    fault: str = ""
    is_deprecated: bool = False
    method: str = ""
    origins: Mapping[str, Origin] = {}
    path: str = ""
    read_reply: Callable[[], dict[str, Json]] = dict
    read_examples: Callable[[], dict[str, list[float]]] = dict


class SourceFault(Exception):
    """The file can't be imported. Its reader adds the file's name."""

    def __init__(self, code: str, message: str, line: int = 1, column: int = 1) -> None:
        super().__init__(message)
        self.code, self.line, self.column = code, line, column


class ToolFault(Exception):
    """One tool can't be imported, and the others can."""
