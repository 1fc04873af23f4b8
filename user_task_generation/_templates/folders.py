"""Paths as people name them: by a standard folder, which the system prompt locates."""

from collections.abc import Sequence

from .._core.task import Json
from .context import RenderContext
from .wording import basename, dirname, listed, quote, word

# Windows Agent Arena's user.
HOME = r"C:\Users\Docker"
STANDARD_FOLDERS = ("Desktop", "Documents", "Downloads", "Music", "Pictures", "Videos")
# The nouns that stand for an extension.
_EXTENSIONS = {
    "workbook": ".xlsx",
    "spreadsheet": ".xlsx",
    "document": ".docx",
    "presentation": ".pptx",
    "deck": ".pptx",
}
WHERE_FILES_ARE = (
    f"The user's folders {listed(list(STANDARD_FOLDERS))} are in {HOME}. "
    "Where the user leaves out a file's extension, it is "
    f"{listed([f'{extension} for a {noun}' for noun, extension in _EXTENSIONS.items()])}."
)


def spoken_folder(context: RenderContext, path: Json) -> str:
    """As in "my Documents folder". A path outside the standard folders is printed whole."""
    text = word(path)
    top, *inner = text.removeprefix(f"{HOME}\\").split("\\")
    if not text.startswith(HOME) or top not in STANDARD_FOLDERS or not all(inner):
        return text
    if not inner:
        named = [top, f"my {top} folder", f"the {top} folder", f"my {top}"]
        return _one_of(context, ["my desktop", "the desktop"] if top == "Desktop" else named)
    relative = "\\".join([top, *inner])
    if len(inner) > 1:
        return relative
    name = f"{_one_of(context, ['the', 'my'])} {_name(inner[0])}"
    if top == "Desktop":
        return f"{name} folder {in_folder(context, dirname(text))}"
    # "The Work folder in my Documents folder" would say "folder" twice.
    named = [f"{name} {kind} {top}" for kind in ("folder in", "folder under")]
    # Nothing would show where a name of several words ends.
    return _one_of(context, named if " " in relative else [*named, relative])


def in_folder(context: RenderContext, path: Json) -> str:
    """With its preposition: "in Documents", "on my desktop"."""
    on = word(path) == f"{HOME}\\Desktop"
    return f"{'on' if on else 'in'} {spoken_folder(context, path)}"


def spoken_path(context: RenderContext, path: Json, noun: str = "") -> str:
    """As in "budget.xlsx in Documents", or with a noun, "the budget workbook in Documents"."""
    folder, name = dirname(path), basename(path)
    if f"{folder}\\{name}" != path or (place := in_folder(context, folder)) == f"in {folder}":
        return word(path)
    if noun in _EXTENSIONS and name.endswith(_EXTENSIONS[noun]):
        return f"the {_name(name.removesuffix(_EXTENSIONS[noun]))} {noun} {place}"
    return f"the {noun} {_name(name)} {place}" if noun else f"{_name(name)} {place}"


def _name(name: str) -> str:
    """Quotes show where a name of several words ends."""
    return quote(name) if " " in name else name


def _one_of(context: RenderContext, options: Sequence[str]) -> str:
    return options[int(context.random.random() * len(options))]


FOLDER_FILTERS = {one.__name__: one for one in (in_folder, spoken_folder, spoken_path)}
