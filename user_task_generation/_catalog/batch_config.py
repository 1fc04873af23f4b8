"""CUA-Skill's batch config: many apps, and the options that they share."""

from typing import NamedTuple

from .._core.problems import Problem, invalid_file
from .._core.task import Json
from .._files.document import Document
from .._files.output import StrPath
from .._files.schema_check import check_schema, members
from .loading import kind_of


class BatchConfig(NamedTuple):
    app_names: list[str]
    options: dict[str, Json]
    warnings: list[Problem]


def read_batch_config(path: StrPath) -> BatchConfig:
    """Raises InvalidFileError. An option that is null is left out."""
    document = Document.read(path)
    if kind_of(document.value):
        message = 'it is no batch config, which has "app_names" and "basic_config"'
        raise invalid_file(path, "wrong-file", message)
    check_schema(document, "batch_config")
    document.raise_errors()
    given = members(document.value.get("basic_config", {}))
    options = {key: value for key, value in given.items() if value is not None}
    return BatchConfig(document.value["app_names"], options, sorted(document.problems))
