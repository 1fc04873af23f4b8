"""An evaluator that compares the saved file with the one that the steps' `edits` make."""

from pathlib import PureWindowsPath

from ..._core.task import Json
from .contents import OFFICE_FILES, DesktopContents, WorkedFile
from .directives import FileContent, Undecidable
from .document import WordDocument
from .presentation import Presentation
from .setup import Upload, entry
from .workbook import Workbook

_EXPECTED_FOLDER = PureWindowsPath(r"C:\Users\Public")
_PRESS_SAVE = ["python", "-c", "import pyautogui; pyautogui.hotkey('ctrl', 's')"]


def saved_file_evaluator(contents: DesktopContents, upload: Upload) -> dict[str, Json] | None:
    """None unless a getter and a metric of the Arena's can decide the task."""
    if not contents.edits_are_known or len(contents.worked) != 1:
        return None
    try:
        return _evaluator(contents.worked[0], upload)
    except Undecidable:
        return None


def _evaluator(file: WorkedFile, upload: Upload) -> dict[str, Json]:
    saves = [value for kind, value in file.directives if kind == "save_as"]
    target = saves[0] if saves else file.path
    content = file.at_the_start()
    if len(saves) > 1 or not target or file.extension not in OFFICE_FILES:
        raise Undecidable
    assert isinstance(content, Workbook | WordDocument | Presentation)
    start = at_last_save = _state(content)
    for directive in file.directives:
        if directive.kind == "save_as":
            at_last_save = _state(content)
        else:
            content.apply(directive)
    end = _state(content)
    if target.suffix.lower() == ".pdf" and file.path and end == start:
        return _page_count(target, content)
    if target.suffix.lower() != file.extension or (end == start and target == file.path):
        raise Undecidable
    comparisons = content.comparisons()
    expected: dict[str, PureWindowsPath] = {}
    uploads: dict[PureWindowsPath, FileContent] = {}
    for one in comparisons:
        path = _EXPECTED_FOLDER / f"expected_{len(expected)}{file.extension}"
        uploads[expected.setdefault(repr(one.expected), path)] = one.expected
    return {
        # The expected files arrive only now, so that the agent can't have found them.
        "postconfig": [*(_press_save(target) if end != at_last_save else ()), upload(uploads)],
        "func": [one.metric for one in comparisons],
        "conj": "or" if isinstance(content, Workbook) else "and",
        "result": [_fetched(target, "saved") for _ in comparisons],
        "expected": [_fetched(expected[repr(one.expected)], "expected") for one in comparisons],
        "options": [one.options for one in comparisons],
    }


def _state(content: Workbook | WordDocument | Presentation) -> str:
    return repr((content, content.formats if isinstance(content, Workbook) else None))


def _page_count(pdf: PureWindowsPath, source: FileContent) -> dict[str, Json]:
    """A slide is a page, and the documents that we write fit on one."""
    if isinstance(source, Workbook):
        raise Undecidable
    pages = len(source.slides) if isinstance(source, Presentation) else 1
    return {
        "func": "check_pdf_pages",
        "result": _fetched(pdf, "saved"),
        "expected": {"type": "rule", "rules": {"relation": "eq", "ref_value": pages}},
    }


def _press_save(path: PureWindowsPath) -> list[Json]:
    """As the Arena's own tasks do, where the request does not say to save."""
    return [
        entry("activate_window", window_name=path.stem),
        entry("sleep", seconds=1),
        entry("execute", command=_PRESS_SAVE),
        entry("sleep", seconds=3),
    ]


def _fetched(path: PureWindowsPath, name: str) -> dict[str, Json]:
    return {"type": "vm_file", "path": str(path), "dest": name + path.suffix.lower()}
