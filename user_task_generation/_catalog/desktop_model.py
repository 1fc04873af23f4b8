"""What operations and compositions declare about the desktop: files, edits and the program."""

from collections.abc import Mapping
from typing import NamedTuple

from .._core.task import Json
from .._templates.json_template import JsonTemplate
from .._templates.template import Template

NOT_REPLAYABLE = "not-replayable"


class DesktopProgram(NamedTuple):
    """What Start-Process takes to open an app, and the names by which a request may call it."""

    start: str
    names: tuple[str, ...]


class DesktopKeys(NamedTuple):
    """`edits` is None where they are not declared. `opens` gives the path that setup opens."""

    needs: tuple[JsonTemplate, ...] = ()
    edits: tuple[JsonTemplate, ...] | None = None
    program: DesktopProgram | None = None
    opens: Template | None = None

    def opened(self, values: Mapping[str, Json]) -> str | None:
        """The path that setup opens for a task with these values. Raises TemplateError."""
        fits = self.opens is not None and self.opens.required <= values.keys()
        return self.opens.render(values) if self.opens and fits else None


NO_DESKTOP_KEYS = DesktopKeys()
