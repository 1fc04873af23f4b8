"""A REST resource: its records' fields, and the operations that read and write them."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from ...._core.task import Json
from ...names import words_of
from ..grammar import plural_of, spoken

# A path's segments, with "{}" for each parameter.
Route: TypeAlias = tuple[str, ...]
Role: TypeAlias = Literal["list", "get", "create", "update", "replace", "delete"]
# "named" is an object that is known by its name, such as a category. "other" can't be put in words.
ColumnKind: TypeAlias = Literal[
    "choice", "flag", "number", "text", "date", "time", "named", "object", "other"
]
# What a filter on a status may take, to turn itself off.
EVERYTHING = ("all", "any")
IDS = ("id", "uuid", "guid", "gid", "uid", "sid", "pk")
_DIGIT_AND_LETTER = re.compile(r"(?<=[a-z])\d+[A-Z](?![a-zA-Z])")


class Input(NamedTuple):
    """An argument, or a property inside the one argument that holds a request's body.

    `own_name` is its name in the request, where `name` may have been made distinct. `wrappers` are
    that argument's name, and then those of any other objects around it. `is_mixed` if it takes a
    number or text, though `schema` has only the first of those forms.
    """

    name: str
    own_name: str
    place: str
    schema: dict[str, Json]
    required: bool
    description: str = ""
    wrappers: tuple[str, ...] = ()
    is_mixed: bool = False


@dataclass(eq=False)
class Column:
    """A field of a table.

    Attributes:
        kind: of its value, or of each item if `is_list`.
        options: its values, where they are few or are listed in the data file.
        target: the resource whose key it holds, or whose keys if `is_list`.
        names_a_record: whether its name says that it refers to a record, even with no `target`.
        is_written: whether a request can set it.
        is_hidden: whether the replies leave it out.
        is_vague: whether nothing says what it holds, so that its values mean nothing.
        line: what each item is, if it is a list such as an order's lines.
        person_part: which part of the record's person it is, such as "email".
        repeats: the parent's column, if it is an object that only holds that key again.
    """

    name: str
    schema: dict[str, Json]
    kind: ColumnKind = "other"
    is_list: bool = False
    value_func: Json = None
    samples: list[Json] = field(default_factory=list)
    options: list[Json] = field(default_factory=list)
    target: "Resource | None" = None
    names_a_record: bool = False
    is_written: bool = False
    is_hidden: bool = False
    is_vague: bool = False
    line: "Resource | None" = None
    person_part: str = ""
    repeats: "Column | None" = None

    @property
    def words(self) -> list[str]:
        """`is3D` has "is" and "3d"."""
        return words_of(_DIGIT_AND_LETTER.sub(lambda found: f"_{found[0].lower()}", self.name))

    @property
    def spoken(self) -> str:
        words = self.words
        is_id = self.target and words[1:] and words[-1].removesuffix("s") in IDS
        if is_id and self.is_list:
            return plural_of(spoken(words[:-1]))
        has_verb = self.kind == "flag" and words[1:] and words[0] == "is"
        return spoken(words[:-1] if is_id else words[1:] if has_verb else words) or "value"

    @property
    def parts(self) -> list["Column"]:
        return self.line.plain_columns if self.line else []

    @property
    def is_confirmation(self) -> bool:
        """Whether it only repeats a password."""
        return "password" in self.words and any(
            one.startswith(("confirm", "repeat")) or one == "2" for one in self.words
        )

    @property
    def stored_type(self) -> Json:
        return (self.target.key if self.target else self).schema.get("type")


class Derived(NamedTuple):
    """A field that no table stores, since it follows from `column`, a reference in `owner`.

    `part` names the one field of the record referred to that it repeats.
    """

    owner: "Resource"
    column: Column
    schema: dict[str, Json]
    part: str = ""


class ListFilter(NamedTuple):
    """`test` is "==", "contains", or a comparison such as ">=" with the record's value first."""

    given: Input
    column: Column
    test: str


class Paging(NamedTuple):
    """`style` is "page", "offset" or "cursor" and says what `position` is; "" if there is none."""

    style: str = ""
    position: Input | None = None
    size: Input | None = None
    first_page: int = 1
    usual_size: int = 0
    largest_size: int = 0


@dataclass(eq=False)
class Endpoint:
    """An operation on a resource.

    Attributes:
        scopes: the path's parameters before the record's own, by the route that ends with each.
        key: the input that says which record.
        fields: the inputs that it stores, by column.
    """

    name: str
    role: Role
    route: Route
    inputs: list[Input]
    reply: dict[str, Json]
    scopes: dict[Route, Input]
    key: Input | None = None
    fields: dict[str, Input] = field(default_factory=dict)
    filters: list[ListFilter] = field(default_factory=list)
    paging: Paging = field(default_factory=Paging)

    @property
    def given(self) -> list[Input]:
        """The inputs that may be a record's fields: the body's, or else the query's."""
        body = [one for one in self.inputs if one.place == "body"]
        return body or [one for one in self.inputs if one.place == "query"]

    @property
    def ignored(self) -> list[Input]:
        used = [self.key, *self.scopes.values(), *self.fields.values()]
        used += [self.paging.position, self.paging.size, *(one.given for one in self.filters)]
        return [one for one in self.inputs if one not in used]


@dataclass(eq=False)
class Resource:
    """A collection, which becomes a table.

    Attributes:
        noun: one record, in words.
        properties: the schemas of a record's fields, as the replies have them.
        scopes: the column that stores each path parameter before the record's own.
        label: the column that a person knows a record by, if that is not its key.
        makes_keys: whether the server chooses a new record's key.
        size: how many records are drawn.
    """

    noun: str
    routes: list[Route]
    endpoints: list[Endpoint]
    properties: dict[str, Json]
    table: str = ""
    key: Column = field(default_factory=lambda: Column("id", {}))
    columns: dict[str, Column] = field(default_factory=dict)
    derived: dict[str, Derived] = field(default_factory=dict)
    scopes: dict[Route, Column] = field(default_factory=dict)
    label: Column | None = None
    makes_keys: bool = True
    size: int = 0
    referrers: list[tuple["Resource", Column]] = field(default_factory=list)

    def having(self, *roles: Role) -> list[Endpoint]:
        return [one for role in roles for one in self.endpoints if one.role == role]

    def remove(self, column: Column) -> None:
        del self.columns[column.name]
        for one in self.endpoints:
            one.fields.pop(column.name, None)

    @property
    def plain_columns(self) -> list[Column]:
        """All but those that say which record it is, and where."""
        own = [self.key, *self.scopes.values()]
        return [one for one in self.columns.values() if one not in own]
