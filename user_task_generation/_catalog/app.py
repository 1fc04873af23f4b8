"""A whole app after checking."""

from copy import deepcopy

from msgspec import Struct

from .._core.problems import Problem
from .._core.task import Json
from .._files.manifest import AppDefinition
from .composition_model import Composition
from .data_model import DataModel
from .desktop_model import DesktopKeys
from .model import Operation


class Catalog(Struct, frozen=True):
    """`inputs` has the hash of each file's text. `data` is None unless the app holds data."""

    definition: AppDefinition
    operations: dict[str, Operation]
    compositions: dict[str, Composition]
    inputs: dict[str, str]
    data: DataModel | None = None
    # By operation.
    desktop: dict[str, DesktopKeys] = {}

    @property
    def offers_finish(self) -> bool:
        """Whether an agent ends each task with the `finish` tool, and tasks have a `kind`."""
        return self.data is not None or any(one.needs_finish for one in self.compositions.values())


class App:
    """A checked app, from `load_app`.

    Attributes:
        name: the `domain` of its tasks.
        operations: the names of its primitive operations.
        compositions: the ids of its compositions.
        warnings: the problems that did not stop it from loading.
    """

    def __init__(self, _catalog: Catalog, _warnings: tuple[Problem, ...] = ()) -> None:
        self._catalog = _catalog
        self.name = _catalog.definition.name
        self.operations = tuple(_catalog.operations)
        self.compositions = tuple(_catalog.compositions)
        self.warnings = _warnings

    @property
    def tools(self) -> list[dict[str, Json]]:
        """Its operations as an agent sees them: JSON Schemas in OpenAI's format."""
        from .tool_names import functions
        from .tools import tools_of

        return deepcopy(functions(tools_of(self._catalog)))

    def __repr__(self) -> str:
        return f"<App {self.name}>"
