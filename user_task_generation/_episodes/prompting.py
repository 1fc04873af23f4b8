"""The prompts, which a folder of the user's can replace one by one."""

from datetime import datetime
from functools import cache
from pathlib import Path

from .._core.clock import told
from .._core.problems import TaskgenError, invalid_file, suggest
from .._core.task import Json
from .._files.output import StrPath
from .._files.text import read_text
from .._templates.limits import TemplateError
from .._templates.template import Template

_OURS = Path(__file__).with_name("prompts")
_GOAL: dict[str, Json] = {"goal": "a", "details": ["a"], "persona": "a", "today": "a"}
# What each prompt may use, with values for a trial.
_VARIABLES: dict[str, dict[str, Json]] = {
    "user": _GOAL | {"thinks": True},
    "judge": _GOAL | {"conversation": "a", "line": "a"},
    "critique": _GOAL | {"conversation": "a", "line": "a"},
    "agent": {"now": "a", "weekday": "a"},
}


@cache
def our_prompts() -> "Prompts":
    return Prompts()


class Prompts:
    """Each is tried once here, so that a mistake is found before any model is called."""

    def __init__(self, folder: StrPath | None = None) -> None:
        paths = {name: _OURS / f"{name}.jinja" for name in _VARIABLES}
        if folder is not None:
            paths |= _replacements(Path(folder))
        self._templates = {name: _checked(name, path) for name, path in paths.items()}
        self._for_agent: dict[str, str] = {}
        self.sources = [template.source for template in self._templates.values()]

    def for_agent(self, now: datetime) -> str:
        """The agent's system prompt."""
        # Equal instants in different zones are equal keys, and are told differently.
        key = now.isoformat()
        if key not in self._for_agent:
            self._for_agent[key] = self.render("agent", **told(now))
        return self._for_agent[key]

    def render(self, name: str, **values: Json) -> str:
        return self._templates[name].render(values).strip()


def _replacements(folder: Path) -> dict[str, Path]:
    files = [f"{name}.jinja" for name in _VARIABLES]
    found = {path.stem.lower(): path for path in folder.glob("*.[jJ][iI][nN][jJ][aA]")}
    if not found:
        raise TaskgenError(f"{folder} is not a folder with any of {', '.join(files)}")
    for name in sorted(found.keys() - _VARIABLES.keys()):
        raise TaskgenError(f"{found[name]} replaces no prompt{suggest(found[name].name, files)}")
    return found


def _checked(name: str, path: Path) -> Template:
    known = _VARIABLES[name]
    try:
        template = Template(read_text(path), document=True)
        for unknown in sorted(template.variables - known.keys()):
            message = f'this prompt has no variable "{unknown}"{suggest(unknown, known)}'
            raise TemplateError(message, "unknown-variable")
        if not template.render(known).strip():
            raise TemplateError("it is empty", "empty-file")
    except TemplateError as error:
        raise invalid_file(path, error.code, str(error)) from None
    return template
