"""Refusing to overwrite an input, an asset, or an output of another kind."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .._core.notices import notice
from .._core.problems import InvalidFileError, TaskgenError, visible
from .manifest import manifest_path, read_manifest
from .output import StrPath, check_writable, remove_leftovers

_ASSET_ENDINGS = ("_primitive_operation.json", "_primitive_operation_composition.json")
# The formats that a kind of file may have, by ending. Any other kind is JSON Lines.
_ENDINGS = {"tasks": (".json", ".jsonl"), "report": (".html",)}
_FORMAT_OF = {
    ".json": "JSON",
    ".jsonl": "JSON Lines",
    ".ndjson": "JSON Lines",
    ".html": "HTML",
    ".htm": "HTML",
    ".csv": "CSV",
    ".parquet": "Parquet",
    **dict.fromkeys(".tsv .xlsx .yaml .yml .xml .md .pdf .gz .zip".split(), "another format"),
}


def check_output(path: StrPath, kind: str, *inputs: StrPath | None, ending: str = "") -> None:
    """Fail now, not after the work, unless `path` and its manifest can be written without loss.

    Gives a notice if the path's ending promises another format. `ending` is that of the format
    written, where the kind leaves it open.
    """
    given = [one for one in inputs if one is not None]
    check_writable(path, inputs=[*given, *map(manifest_path, given)])
    check_writable(manifest_path(path), inputs=given)
    suffix = Path(path).suffix.lower()
    if kind == "tasks" and suffix in (".csv", ".parquet"):
        raise TaskgenError(
            f"{path} would hold JSON; end it in .json or .jsonl, and convert that with "
            f"`taskgen export --format {suffix[1:]}`"
        )
    if (held := _kind_of(Path(path))) not in (None, kind):
        raise TaskgenError(
            f"{path} is a file of another kind ({held}); write to another file, or delete it first"
        )
    _warn_of_ending(path, [ending] if ending else _ENDINGS.get(kind, [".jsonl"]))
    remove_leftovers(path)
    remove_leftovers(manifest_path(path))


def _warn_of_ending(path: StrPath, endings: Sequence[str]) -> None:
    suffix, written = Path(path).suffix.lower(), _FORMAT_OF[endings[0]]
    if suffix not in endings and _FORMAT_OF.get(suffix, written) != written:
        fix = f"end it in {' or '.join(endings)}"
        notice(visible(f"{path} will hold {written}, though it ends in {suffix}; {fix}"))


def _kind_of(path: Path) -> str | None:
    if not path.exists():
        return None
    name = path.name.lower()
    if name.endswith(_ASSET_ENDINGS) or (
        name.endswith("_data.json") and path.parent.name == "data"
    ):
        return "asset"
    # A damaged manifest is mended by writing its file again.
    with suppress(InvalidFileError):
        if manifest := read_manifest(path):
            return manifest.kind
    return None
