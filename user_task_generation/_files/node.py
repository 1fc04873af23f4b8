"""Reading the parts of a document that passed its schema check, and skipping the others."""

from collections.abc import Iterator
from typing import NamedTuple

from .._core.task import Json
from .document import Document, Pointer
from .schema_check import check_schema, is_ignored


class Node(NamedTuple):
    """A value that has the type its schema asks for, and its place.

    Faulty members are left out of `child` and `children`, since they have been reported, so that
    the checks that follow can go on and find every other problem in the same run.
    """

    document: Document
    at: Pointer
    value: Json
    faulty: set[Pointer]

    @classmethod
    def checked(cls, document: Document, schema_name: str) -> "Node | None":
        faulty = check_schema(document, schema_name)
        return None if () in faulty else cls(document, (), document.value, faulty)

    def member(self, *path: str | int) -> "Node":
        """The member at a path that is known to exist."""
        value = self.value
        for key in path:
            value = value[key]
        return Node(self.document, (*self.at, *path), value, self.faulty)

    def child(self, key: str) -> "Node | None":
        """The member, unless it is absent, null or faulty."""
        if self.value.get(key) is None or self.is_faulty(key):
            return None
        return self.member(key)

    def is_faulty(self, key: str | int) -> bool:
        return (*self.at, key) in self.faulty

    def get(self, key: str, default: Json = None) -> Json:
        child = self.child(key)
        return default if child is None else child.value

    def children(self) -> Iterator["Node"]:
        """The valid members of an object or a list. A string counts as a list of one."""
        if isinstance(self.value, str):
            yield self
            return
        for key in self.value if isinstance(self.value, dict) else range(len(self.value)):
            if not self.is_faulty(key) and not (isinstance(key, str) and is_ignored(key)):
                yield self.member(key)

    def each(self, key: str) -> list["Node"]:
        """The valid items of the member `key`; none if it is absent."""
        child = self.child(key)
        return [] if child is None else list(child.children())

    @property
    def key(self) -> str:
        return str(self.at[-1])

    def error(self, code: str, message: str, *, key: bool = False) -> None:
        self.document.error(self.at, code, message, key=key)

    def warning(self, code: str, message: str, *, key: bool = False) -> None:
        self.document.warning(self.at, code, message, key=key)
