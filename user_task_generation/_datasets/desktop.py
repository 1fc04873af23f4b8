"""What an agent that has only tools is told of a desktop that it can't see."""

from .._catalog.app import Catalog
from .._catalog.composition_model import written_steps
from .._catalog.desktop import names_folders
from .._core.problems import TaskgenError
from .._core.task import Task
from .._generation.walking import stored_values
from .._templates.folders import WHERE_FILES_ARE
from .._templates.limits import TemplateError


class DesktopPrompt:
    """Only an app that uses `opens` or a filter for folders adds to the system prompt."""

    def __init__(self, catalog: Catalog) -> None:
        self._compositions = catalog.compositions
        self._names_folders = names_folders(catalog)

    def for_task(self, task: Task) -> str | None:
        sentences = [WHERE_FILES_ARE] if self._names_folders else []
        if opened := self._opened(task):
            sentences.append(
                f"The user is looking at {opened}. Your tools start with nothing open, so open it "
                "before you work on it."
            )
        return " ".join(sentences) or None

    def _opened(self, task: Task) -> str | None:
        composition = self._compositions.get(task.composition)
        if not composition or not composition.desktop.opens or not written_steps(task, composition):
            return None
        try:
            return composition.desktop.opened(stored_values(task, composition))
        except TemplateError as error:
            raise TaskgenError(f'"opens" failed for {task.id}: {error}') from None
