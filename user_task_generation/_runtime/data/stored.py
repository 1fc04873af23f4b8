"""The start states of a task file, each rebuilt when an episode first needs it."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

import msgspec

from ..._catalog.app import Catalog
from ..._catalog.loading import read_definition
from ..._core.problems import TaskgenError
from ..._files.manifest import AppDefinition
from .app import DataApp
from .start import StartState
from .state import DataState


class StoredData:
    """Threads may share it, and it can be pickled."""

    def __init__(
        self, app: Catalog | AppDefinition, encoded: Sequence[bytes | msgspec.Raw], now: datetime
    ) -> None:
        self._catalog = app if isinstance(app, Catalog) else read_definition(app).catalog
        self._encoded, self._now = encoded, now
        self._starts: dict[int, StartState] = {}

    def __reduce__(self) -> tuple[type["StoredData"], tuple[AppDefinition, list[bytes], datetime]]:
        return StoredData, (self._catalog.definition, [*map(bytes, self._encoded)], self._now)

    def __len__(self) -> int:
        return len(self._encoded)

    @cached_property
    def app(self) -> DataApp:
        return DataApp(self._catalog)

    def start(self, index: int) -> StartState:
        if index not in self._starts:
            try:
                tables = msgspec.json.decode(self._encoded[index])
            except msgspec.DecodeError as error:
                raise TaskgenError(
                    f"start state {index} in the manifest is damaged: {error}"
                ) from None
            self._starts.setdefault(index, self.app.from_json(tables, self._now))
        return self._starts[index]

    def open(self, index: int) -> DataState:
        return self.app.open(self.start(index))
