"""What an output may replace: an earlier output of its own kind, and nothing else of ours."""

from contextlib import suppress
from pathlib import Path

from .._core.problems import InvalidFileError, TaskgenError
from .manifest import manifest_path, read_manifest
from .output import StrPath, check_writable, remove_leftovers

_ASSET_ENDINGS = ("_primitive_operation.json", "_primitive_operation_composition.json")


def check_output(path: StrPath, kind: str, *inputs: StrPath | None) -> None:
    """Fail now, not after the work, unless `path` and its manifest can be written without loss."""
    given = [one for one in inputs if one is not None]
    check_writable(path, inputs=[*given, *map(manifest_path, given)])
    check_writable(manifest_path(path), inputs=given)
    ending = Path(path).suffix.lower()
    if kind == "tasks" and ending in (".csv", ".parquet"):
        raise TaskgenError(
            f"{path} would hold JSON; end it in .json or .jsonl, and convert that with "
            f"`taskgen export --format {ending[1:]}`"
        )
    if (held := _kind_of(Path(path))) not in (None, kind):
        raise TaskgenError(
            f"{path} is a file of another kind ({held}); write to another file, or delete it first"
        )
    remove_leftovers(path)
    remove_leftovers(manifest_path(path))


def _kind_of(path: Path) -> str | None:
    if not path.exists():
        return None
    if path.name.lower().endswith(_ASSET_ENDINGS):
        return "asset"
    # A damaged manifest is mended by writing its file again.
    with suppress(InvalidFileError):
        if manifest := read_manifest(path):
            return manifest.kind
    return None
