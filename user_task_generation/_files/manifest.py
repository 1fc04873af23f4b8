"""The file beside an output that says what it is and how it was made."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType, field

from .._core.problems import invalid_file
from .._core.task import Json
from .._core.version import __version__
from .document import Document
from .json_stream import convert_record
from .output import StrPath, atomic_write, pretty_json
from .text import read_text

# The newest format version that this release reads, by a manifest's kind or an asset's schema.
# Any other kind is at version 1. A file is written in the lowest version that can express it.
_NEWEST_VERSIONS = {
    "tasks": 2,
    "transcripts": 2,
    "workload": 2,
    "primitive_operation": 2,
    "primitive_operation_composition": 2,
}


def _no_files() -> dict[str, Json]:
    # With `dict` as the factory, `omit_defaults` would drop a key that version 1 always has.
    return {}


MAX_MANIFEST_CHARACTERS = 2**30


class AppDefinition(Struct, frozen=True, omit_defaults=True):
    """All that it takes to rebuild an app on a machine that lacks its files.

    `files` holds what generators read from disk: each folder's listing and each file's text.
    `data` is the data file, and `apps` are those that it joins, without their compositions.
    """

    name: str
    primitives: dict[str, Json]
    compositions: Json
    files: dict[str, Json] = field(default_factory=_no_files)
    data: dict[str, Json] | None = None
    apps: "tuple[AppDefinition, ...]" = ()


class CompositionGroup(Struct, frozen=True):
    """Compositions whose tasks share sequences of operations, and so share a part of a split.

    Attributes:
        compositions: each one's domain, id and number of tasks.
        sequences: the hashes of some of their sequences.
    """

    compositions: tuple[tuple[str, str, int], ...]
    sequences: tuple[int, ...]


@cache
def package_versions() -> dict[str, str]:
    from importlib.metadata import version

    return {"user-task-generation": __version__, "faker": version("faker")}


class Manifest(Struct, frozen=True, kw_only=True):
    """A record of how an output was made.

    It has no time, host or absolute path, so that a repeated run writes the same bytes.
    """

    kind: str
    format_version: int = 1
    versions: dict[str, str] = field(default_factory=package_versions)
    seed: int | None = None
    options: dict[str, Json] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    counts: dict[str, Json] = field(default_factory=dict)
    rephrasing: dict[str, Json] | None = None
    app: AppDefinition | None = None
    # For tasks from data: each start state's tables as JSON, which is decoded only if it is used.
    start_states: list[Raw] | UnsetType = UNSET
    # For transcripts: the groups of their task file, so that both are split alike.
    composition_groups: list[CompositionGroup] | UnsetType = UNSET


def manifest_path(path: StrPath) -> Path:
    return Path(f"{path}.manifest")


def write_manifest(manifest: Manifest, path: StrPath) -> None:
    """Write the manifest of the output at `path`."""
    with atomic_write(manifest_path(path)) as file:
        file.write(manifest_bytes(manifest))


def manifest_bytes(manifest: Manifest) -> bytes:
    """Indented, except for the start states, which take a line each."""
    text = pretty_json(msgspec.structs.replace(manifest, start_states=UNSET))
    if not manifest.start_states:
        return text
    states = b",\n    ".join(manifest.start_states)
    return b'%b,\n  "start_states": [\n    %b\n  ]\n}\n' % (text.removesuffix(b"\n}\n"), states)


def read_manifest(path: StrPath) -> Manifest | None:
    """The manifest of the output at `path`, if it has one."""
    beside = manifest_path(path)
    if not beside.exists():
        return None
    text = read_text(beside, limit=MAX_MANIFEST_CHARACTERS)
    if '"start_states"' in text:
        with suppress(msgspec.DecodeError):
            manifest = msgspec.json.decode(text, type=Manifest)
            check_version(manifest.format_version, manifest.kind, beside)
            return manifest
    value = Document.read(beside).value
    if isinstance(value, dict):
        check_version(value.get("format_version"), str(value.get("kind")), beside)
    return convert_record(value, Manifest, path=beside, line=1, what="a manifest")


def newest_version(kind: str) -> int:
    return _NEWEST_VERSIONS.get(kind, 1)


def check_version(found: Json, kind: str, path: StrPath) -> None:
    """Refuse a stored file that a newer release wrote."""
    newest = newest_version(kind)
    if isinstance(found, int) and found > newest:
        raise invalid_file(
            path,
            "newer-format",
            f"it has format version {found}, and taskgen {__version__} reads up to "
            f"{newest}; upgrade taskgen",
        )


def file_hash(path: StrPath) -> str:
    """The SHA-256 of an input, for `Manifest.inputs`."""
    import hashlib

    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
