"""`validate`: from any mix of files and folders to every problem in them, each once."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ._authoring.checking import checked_app
from ._catalog.batch_config import read_batch_config
from ._catalog.loading import kind_of, read_files
from ._catalog.locating import (
    COMPOSITIONS,
    DATA,
    PRIMITIVES,
    AppFiles,
    is_named_as_data,
    pair_of,
    split_name,
)
from ._catalog.provider_limits import broken_limits
from ._core.argument_types import explains_types
from ._core.notices import notice
from ._core.problems import InvalidFileError, Problem, invalid_file
from ._files.document import Document
from ._files.output import StrPath

_FAMILY_FILE = "family.json"
_NAMING = "<app>_primitive_operation.json and <app>_primitive_operation_composition.json"


@explains_types
def validate(*paths: StrPath) -> list[Problem]:
    """Every problem in these asset files and folders, in order of file and line.

    One file of an app stands for the app, and one file of a code family for the family.
    """
    return sorted(Survey(paths).problems)


class Survey:
    """The apps and the code families that some paths lead to, and their problems."""

    def __init__(self, paths: Iterable[StrPath]) -> None:
        self.problems: set[Problem] = set()
        self.apps: dict[tuple[Path, Path], AppFiles] = {}
        self.families: dict[Path, Path] = {}
        self._unpaired: dict[str, list[Path]] = {PRIMITIVES: [], COMPOSITIONS: []}
        for path in dict.fromkeys(map(Path, paths)):
            with self._collecting():
                self._add_folder(path) if path.is_dir() else self._add_file(path)
        self._pair_the_rest()
        for files in self.apps.values():
            with self._collecting():
                reading = read_files(files)
                self.problems.update(checked_app(reading, trust_bundled=False).warnings)
                tools = {name: one.arguments for name, one in reading.catalog.operations.items()}
                for name, remark in broken_limits(files.name, tools):
                    notice(f"{name}: {remark}")
        for folder in self.families.values():
            from ._code_tasks.family import check_family

            self.problems.update(check_family(folder))

    @contextmanager
    def _collecting(self) -> Iterator[None]:
        try:
            yield
        except InvalidFileError as error:
            self.problems.update(error.problems)

    def _add_folder(self, root: Path) -> None:
        assets = []
        for folder, inner, names in os.walk(root):
            inner[:] = [name for name in inner if not name.startswith(".")]
            paths = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
            assets += [path for path in paths if path.name == _FAMILY_FILE or split_name(path)]
        if not assets:
            raise invalid_file(root, "no-assets", f"it has no files named like {_NAMING}")
        for path in assets:
            with self._collecting():
                self._add_file(path)

    def _add_file(self, path: Path) -> None:
        if path.exists() and (pair := pair_of(path)):
            self._add_app(pair)
        elif path.exists() and (family := _family_of(path)):
            self.families.setdefault(family.resolve(), family)
        elif path.exists() and is_named_as_data(path) and not _is_an_asset(path):
            # pre-commit passes every file so named, and most belong to no app.
            notice(f"{path} is no app's data file, and was not checked")
        else:
            value = Document.read(path).value
            if isinstance(value, dict) and "app_names" in value:
                self.problems.update(read_batch_config(path).warnings)
            elif (kind := kind_of(value)) in self._unpaired:
                self._unpaired[kind].append(path)
            elif kind == DATA:
                message = "no app goes with it; call it <app>_data.json, in the asset folder's data"
                raise invalid_file(path, "no-partner", message)
            else:
                message = "it holds no operations, compositions, code family or batch config"
                raise invalid_file(path, "wrong-file", message)

    def _add_app(self, files: AppFiles) -> None:
        self.apps.setdefault((files.primitives.resolve(), files.compositions.resolve()), files)

    def _pair_the_rest(self) -> None:
        primitives, compositions = self._unpaired[PRIMITIVES], self._unpaired[COMPOSITIONS]
        if len(primitives) == 1 and compositions:
            for path in compositions:
                self._add_app(AppFiles(primitives[0].stem, primitives[0], path))
            return
        for path in primitives + compositions:
            message = (
                f"can't tell which file goes with it; name the two alone, or call them {_NAMING}"
            )
            self.problems.update(invalid_file(path, "no-partner", message).problems)


def _is_an_asset(path: Path) -> bool:
    try:
        return kind_of(Document.read(path).value) in (PRIMITIVES, COMPOSITIONS, DATA)
    except InvalidFileError:
        return False


def _family_of(path: Path) -> Path | None:
    return next((folder for folder in path.parents[:2] if (folder / _FAMILY_FILE).is_file()), None)
