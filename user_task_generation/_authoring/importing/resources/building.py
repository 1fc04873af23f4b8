"""From imported operations to an app that holds data."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...._core.problems import TaskgenError
from ...._core.task import Json
from ...._files.manifest import AppDefinition
from ...._templates.wording import listed
from ..definition import Definition
from .behaviors import operation, unavailable
from .columns import describe_columns, drop_meaningless_columns
from .compositions import compositions_of
from .drafts import Draft, NoGoal
from .labels import add_labels
from .linking import linked
from .lists import read_list
from .model import Column, Resource
from .references import handles
from .routes import find_resources
from .spelling import options_name
from .tables import data_file
from .vetting import unfit_compositions
from .views import is_plain_key

_NO_PATTERN = 'it fits no pattern, so it refuses every call and is in no goal; write its "behavior"'


class AppWithData(NamedTuple):
    """`notes` pair the name of an operation, a table or a composition with a remark."""

    operations: dict[str, Json]
    compositions: dict[str, Json]
    data: dict[str, Json]
    notes: list[tuple[str, str]]


def add_data(
    source: str, definitions: Sequence[Definition], imported: Mapping[str, Json]
) -> AppWithData:
    """`imported` has the operations as they would be without data."""
    resources = linked(find_resources(definitions, imported))
    if not resources:
        raise TaskgenError(
            f"{source} has no collection that can be both read and written, such as GET and POST "
            "/pets in an OpenAPI file; import it without --with-data"
        )
    notes, working, examples = [], {}, definitions[0].read_examples()
    for number, resource in enumerate(resources, 1):
        _settle_references(resource)
        doubts = describe_columns(resource, examples)
        add_labels(resource, number)
        drop_meaningless_columns(resource)
        for endpoint in resource.having("list"):
            read_list(resource, endpoint)
        notes += [(resource.table, note) for note in _guesses(resource, doubts)]
    for resource in resources:
        for one in resource.endpoints:
            working[one.name] = operation(resource, one, imported[one.name])
            if one.role == "replace":
                notes.append((one.name, "taken to clear the fields that are left out"))
            if one.ignored:
                notes.append((one.name, f"it ignores {listed([i.name for i in one.ignored])}"))
    notes += [(name, _NO_PATTERN) for name in imported if name not in working]
    operations = {name: working.get(name) or unavailable(one) for name, one in imported.items()}
    (compositions, unfit), data = compositions_of(resources), data_file(resources)
    unfit |= unfit_compositions(AppDefinition("app", operations, compositions, {}, data))
    notes += [(name, f"not written: {reason}") for name, reason in unfit.items()]
    kept = {name: one for name, one in compositions.items() if name not in unfit}
    if not kept:
        raise TaskgenError(f"no goal could be written for {source}; import it without --with-data")
    return AppWithData(operations, kept, data, notes)


def _settle_references(resource: Resource) -> None:
    """Drop those that no goal could use, and tell each target of the rest."""
    for column in resource.plain_columns:
        if column.target and not _is_usable(resource, column, column.target):
            column.target = None
        column.is_list &= bool(column.target)
        column.is_hidden &= not column.target
        for part in column.parts:
            if part.target and not (is_plain_key(part, part.schema) and _is_findable(part.target)):
                part.target = None
    for column in resource.columns.values():
        if column.target:
            column.target.referrers.append((resource, column))


def _is_usable(resource: Resource, column: Column, target: Resource) -> bool:
    """Whether a goal and each request can name one of the target's records."""
    given = filter(None, (one.fields.get(column.name) for one in resource.endpoints))
    return _is_findable(target) and all(handles(target, one.schema) for one in given)


def _is_findable(resource: Resource) -> bool:
    try:
        Draft([]).finder(resource)
    except NoGoal:
        return False
    return True


def _guesses(resource: Resource, doubts: Mapping[str, str]) -> Iterator[str]:
    maker = "the server" if resource.makes_keys else "the client"
    label = f', and a record is known by "{resource.label.name}"' if resource.label else ""
    yield f'its key is "{resource.key.name}", which {maker} chooses{label}'
    if (named := resource.label) and named.is_vague:
        yield f"its names are general ones; see that those in {options_name(resource, named)} suit"
    for column in resource.columns.values():
        if column.target:
            yield f'"{column.name}" refers to {column.target.table}'
        elif column.is_hidden:
            yield f'"{column.name}" is in no reply'
        elif column.name in doubts and column is not resource.label and not column.person_part:
            yield f'"{column.name}": {doubts[column.name]}'
