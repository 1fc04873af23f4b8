"""The schemas and assets that ship with the package."""

import json
from functools import cache
from pathlib import Path

from .._core.task import Json

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries copies under _bundled; a checkout has the originals beside the package.
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent

BUNDLED_ASSETS = _ROOT / "asset"
# By name, because in a checkout the user's own apps are in that folder too.
BUNDLED_DATA_APPS = frozenset(
    ["bank", "calendar", "crm", "files", "mail", "office", "retail", "tracker", "travel"]
)


def is_bundled(path: str | Path) -> bool:
    return Path(path).resolve().is_relative_to(BUNDLED_ASSETS)


def schema_path(name: str) -> Path:
    return _ROOT / "schemas" / f"{name}.schema.json"


@cache
def load_schema(name: str) -> Json:
    return json.loads(schema_path(name).read_bytes())
