"""Finding, checking and loading a family. Its code is compiled here, but never run."""

import difflib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .._core.problems import InvalidFileError, Problem, TaskgenError, suggest
from .._core.task import Json
from .._files.bundled import BUNDLED_ASSETS
from .._files.document import Document, Pointer
from .._files.node import Node
from .._files.output import StrPath
from .draft import CodeDraft
from .extraction import bound_names, parse
from .model import Family, Program
from .reading import FamilyReader
from .ticket import bare_ticket, filler_note

_FAMILY_FILE = "family.json"
_TRIALS = 8


def find_family(family: StrPath, asset_dir: StrPath = "asset") -> Path:
    """A family's folder, or its name in the asset folder or else among the bundled ones."""
    path = Path(family)
    if path.name == _FAMILY_FILE:
        return path.parent
    if (path / _FAMILY_FILE).is_file() or os.fspath(family) != path.name:
        return path
    known = []
    for assets in (Path(asset_dir), BUNDLED_ASSETS):
        for file in sorted(assets.glob(f"code_task/*/{_FAMILY_FILE}")):
            if file.parent.name.lower() == path.name.lower():
                return file.parent
            known.append(file.parent.name)
    raise TaskgenError(
        f'no code family "{family}" in {Path(asset_dir, "code_task")} or among the bundled ones'
        + suggest(path.name, known)
    )


def check_family(folder: Path) -> list[Problem]:
    """Every problem of the family in this folder."""
    return _read(folder)[1]


def load_family(folder: Path) -> tuple[Family, list[Problem]]:
    """The family and its warnings. Raises InvalidFileError with every problem."""
    family, problems = _read(folder)
    if family is None or any(problem.severity == "error" for problem in problems):
        raise InvalidFileError(problems)
    return family, problems


def _read(folder: Path) -> tuple[Family | None, list[Problem]]:
    try:
        document = _FamilyFile.read(folder / _FAMILY_FILE)
    except InvalidFileError as error:
        return None, list(error.problems)
    assert isinstance(document, _FamilyFile)
    root = Node.checked(document, "code_family")
    family = FamilyReader(folder, root).read() if root else None
    if family and "parameters" not in document.broken:
        document.problems += _Trials(family, document.broken).run()
    return family, sorted(set(document.problems))


class _FamilyFile(Document):
    """A family's file, which tracks the top-level keys that have an error under them."""

    def __init__(self, name: str, value: Json, text: str = "") -> None:
        super().__init__(name, value, text)
        self.broken: set[str | int] = set()

    def error(self, at: Pointer, code: str, message: str, *, key: bool = False) -> None:
        self.broken.update(at[:1])
        super().error(at, code, message, key=key)


class _Trials:
    """Draws a few tasks, leaving out the parts that are known to have a fault."""

    def __init__(self, family: Family, broken: set[str | int]) -> None:
        self._family, self._broken = family, broken
        # The same fault shows in each trial with other values, so it is reported once.
        self._found: dict[tuple[str, int, int], Problem] = {}

    def run(self) -> list[Problem]:
        for number in range(_TRIALS):
            with self._collecting():
                self._try(CodeDraft(self._family, 0, number))
        return list(self._found.values())

    def _try(self, draft: CodeDraft) -> None:
        family = self._family
        programs = [family.present]
        with self._collecting():
            _check_code(draft, family.reference)
            # The edited copies of a broken reference would only repeat its fault.
            programs += [*family.variants, *family.equivalents]
        for program in programs:
            with self._collecting():
                _check_code(draft, program)
        for case in () if "cases" in self._broken else family.cases:
            with self._collecting():
                draft.case(case)
        for note in family.filler:
            with self._collecting():
                if note.template:
                    filler_note(note, family.function, draft.render_context("filler"))
        if family.rules.template:
            family.rules.render(draft.values, draft.render_context("rules"))
        texts = (family.ticket, family.rules, family.present.text, family.input_text)
        if "table" not in self._broken and all(text is None or text.template for text in texts):
            bare_ticket(draft)

    @contextmanager
    def _collecting(self) -> Iterator[None]:
        try:
            yield
        except InvalidFileError as error:
            for problem in error.problems:
                self._found.setdefault((problem.file, problem.line, problem.column), problem)


def _check_code(draft: CodeDraft, program: Program) -> None:
    if program.text.template is None or not draft.applies(program):
        return
    place, function = program.text.place, draft.family.function
    try:
        tree = parse(draft.code(program))
    except SyntaxError as error:
        quoted = f" in `{error.text.strip()[:100]}`" if error.text else ""
        if place.file.endswith(".jinja"):
            place = place._replace(line=_line_of(error, program.text.template.source))
        message = f"{program.label} is not valid Python: {error.msg}{quoted}"
        raise place.fault("python-syntax", message) from None
    if function and function not in bound_names(tree):
        raise place.fault("missing-function", f"{program.label} does not define {function}")


def _line_of(error: SyntaxError, source: str) -> int:
    """The template's line that is most like a rendered one, since tags shift line numbers."""
    lines = source.split("\n")
    alike = difflib.get_close_matches((error.text or "").rstrip("\n"), lines, n=1)
    return lines.index(alike[0]) + 1 if alike and error.text else error.lineno or 1
