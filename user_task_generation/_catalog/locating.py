"""Where an app's files are."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from .._core.problems import TaskgenError, suggest
from .._files.bundled import BUNDLED_ASSETS
from .._files.output import StrPath

Kind: TypeAlias = Literal["primitive_operation", "primitive_operation_composition"]
PRIMITIVES: Kind = "primitive_operation"
COMPOSITIONS: Kind = "primitive_operation_composition"

DATA = "data"

_DATA_FILE_NAME = re.compile(r"(.+)_data\.json", re.IGNORECASE)
_FILE_NAME = re.compile(r"(.+)_primitive_operation(_composition)?\.json", re.IGNORECASE)
_UNSAFE_IN_A_FILE_NAME = re.compile(r'[\x00-\x1f\ud800-\udfff<>:"/\\|?*]|^\.*$')


class AppFiles(NamedTuple):
    name: str
    primitives: Path
    compositions: Path

    @property
    def data(self) -> Path:
        """Its data file, beside the others or in the folder `data`; or where that belongs."""
        named = split_name(self.primitives) or split_name(self.compositions)
        wanted = f"{named[0] if named else self.primitives.stem}_{DATA}.json"
        folders = list(dict.fromkeys([self.compositions.parent, self.primitives.parent]))
        if self.asset_dir != self.primitives.parent or (self.asset_dir / DATA).is_dir():
            folders.append(self.asset_dir / DATA)
        return _find(folders[::-1], wanted) or folders[-1] / wanted

    @property
    def asset_dir(self) -> Path:
        folder = self.primitives.parent
        return _parent(folder) if folder.absolute().name.lower().startswith(PRIMITIVES) else folder


def check_app_name(name: str) -> str:
    """The name, if it is fit to begin a file's name on any system."""
    if _UNSAFE_IN_A_FILE_NAME.search(name) or len(name) > 100:
        raise TaskgenError(
            f"{name!r:.120} can't be an app's name, which goes into file names; "
            "use up to 100 letters, digits, _ and -"
        )
    return name


def standard_files(name: str, asset_dir: StrPath) -> AppFiles:
    """Where a new app's files go."""
    check_app_name(name)
    paths = (Path(asset_dir, kind, f"{name}_{kind}.json") for kind in (PRIMITIVES, COMPOSITIONS))
    return AppFiles(name, *paths)


def split_name(path: Path) -> tuple[str, Kind] | None:
    """The app and the kind that a file's name tells, if it follows the convention."""
    found = _FILE_NAME.fullmatch(path.name)
    return (found[1], COMPOSITIONS if found[2] else PRIMITIVES) if found else None


def pair_of(path: Path) -> AppFiles | None:
    """The pair of a conventionally named file. A missing partner is where it ought to be."""
    named = split_name(path)
    if named is None:
        return _owner_of(path)
    name, kind = named
    other = COMPOSITIONS if kind == PRIMITIVES else PRIMITIVES
    folder = path.parent
    folders = [folder]
    # CUA-Skill's folders have a common tail, as in primitive_operation_with_argument_generator.
    if (folder_name := folder.absolute().name.lower()).startswith(kind):
        folders.append(_parent(folder) / (other + folder_name.removeprefix(kind)))
    wanted = f"{name}_{other}.json"
    partner = _find(folders, wanted) or folders[-1] / wanted
    return AppFiles(name, *((path, partner) if kind == PRIMITIVES else (partner, path)))


def is_named_as_data(path: Path) -> bool:
    return _DATA_FILE_NAME.fullmatch(path.name) is not None


def _owner_of(data: Path) -> AppFiles | None:
    """The app of a data file. Other files are named like one too, so the app has to exist."""
    found = _DATA_FILE_NAME.fullmatch(data.name)
    if found is None:
        return None
    in_its_folder = data.parent.absolute().name.lower() == DATA
    for folder in [data.parent, _parent(data.parent)][: 1 + in_its_folder]:
        for name, files in apps_in(folder).items():
            if name.lower() == found[1].lower():
                return files
    return None


def _parent(folder: Path) -> Path:
    return folder.parent if folder.name not in ("", "..") else folder / ".."


def apps_in(asset_dir: StrPath) -> dict[str, AppFiles]:
    """The apps of an asset folder by name, in order. Their files may also sit in it directly."""
    folders = [Path(asset_dir, PRIMITIVES), Path(asset_dir, COMPOSITIONS), Path(asset_dir)]
    apps: dict[str, AppFiles] = {}
    for path in (path for folder in folders for path in _files_in(folder)):
        named = split_name(path)
        if named and named[0].lower() not in apps and (pair := pair_of(path)):
            apps[pair.name.lower()] = pair
    return {pair.name: pair for _, pair in sorted(apps.items())}


def find_app(name: str, asset_dir: StrPath = "asset") -> AppFiles:
    """An app in the asset folder, or else among the bundled ones, in any letter case."""
    known: list[str] = []
    for folder in (asset_dir, BUNDLED_ASSETS):
        for pair in apps_in(folder).values():
            if pair.name.lower() == name.lower():
                return pair
            known.append(pair.name)
    hint = suggest(name, known)
    raise TaskgenError(f'no app "{name}" in {asset_dir} or among the bundled ones{hint}')


def _find(folders: Iterable[Path], name: str) -> Path | None:
    for folder in folders:
        if (folder / name).is_file():
            return folder / name
    candidates = (path for folder in folders for path in _files_in(folder))
    return next((path for path in candidates if path.name.lower() == name.lower()), None)


def _files_in(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []
