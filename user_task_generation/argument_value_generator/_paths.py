"""Made-up file names and paths. None depends on the host's own style of path."""

import re
from collections.abc import Sequence
from datetime import timedelta
from math import floor
from typing import Literal

from ._builtin import Draw, ParameterError, builtin
from ._context import Context
from ._limits import Name
from ._words import lists_in, one_of, phrases

_MONTH_OF_SECONDS = 30 * 24 * 3600


def dotted(extensions: Sequence[str]) -> list[str]:
    """`txt`, `.txt` and `*.txt` are all `.txt`; the empty extension stays empty."""
    bare = [extension.strip().lstrip("*.") for extension in extensions]
    return [f".{extension}" if extension else "" for extension in bare]


@builtin(yields="string")
def generate_filename(
    extensions: list[str] | None = None, prefixes: list[Name] | None = None
) -> Draw:
    """A file's name, which suits its extension."""
    endings = dotted(extensions or phrases("files", "extensions"))
    if prefixes:
        return _joined(prefixes, phrases("files", "suffix"), endings)
    names = [_joined(_stems(ending), [ending]) for ending in endings]
    return lambda context: context.random.choice(names)(context)


@builtin(yields="string")
def generate_file_path(
    base_paths: list[Name] | None = None,
    extensions: list[str] | None = None,
    file_names: list[Name] | None = None,
) -> Draw:
    """A path joined in the style of its base, which is a Windows folder by default."""
    folders = [_as_folder(base) for base in base_paths or phrases("files", "folders")]
    endings = dotted(extensions or phrases("files", "extensions"))
    if file_names:
        names = [[_named(name, end, endings, extensions) for name in file_names] for end in endings]
    else:
        names = [[stem + ending for stem in _stems(ending)] for ending in endings]
    folder_count, kind_count = len(folders), len(names)

    def draw(context: Context) -> str:
        uniform = context.random.random
        of_kind = names[floor(uniform() * kind_count)]
        return folders[floor(uniform() * folder_count)] + of_kind[floor(uniform() * len(of_kind))]

    return draw


@builtin(yields="string")
def generate_media_file_path(
    media_type: Literal["video", "audio", "mixed"] = "video",
    include_resolution: bool = True,
    extensions: list[str] | None = None,
) -> Draw:
    """The Windows path of a video or a recording."""
    kinds = ["video", "audio"] if media_type == "mixed" else [media_type]
    usual = [extension for kind in kinds for extension in phrases("files", f"{kind}_extensions")]
    paths = []
    for ending in dotted(extensions or usual):
        kind = kinds[-1] if _kind(ending) == "audio" else kinds[0]
        sizes = phrases("files", "resolution") if include_resolution and kind == "video" else [""]
        folders = [_as_folder(base) for base in phrases("files", f"{kind}_folders")]
        paths.append(_joined(folders, phrases("files", kind), sizes, [ending]))
    return lambda context: context.random.choice(paths)(context)


@builtin(yields="string")
def generate_subtitle_filename(
    extensions: list[str] | None = None, languages: list[Name] | None = None
) -> Draw:
    """A subtitle file's name, such as wedding_highlights.en.srt."""
    return _joined(
        phrases("files", "video"),
        [f".{language}" for language in languages or phrases("files", "languages")],
        dotted(extensions or ["srt", "vtt", "ass", "sub"]),
    )


@builtin(yields="string")
def generate_snip_file(
    directory: str = "captures",
    prefix_options: list[Name] | None = None,
    extensions: list[str] | None = None,
    timestamp_format: str = "%Y-%m-%d_%H-%M-%S",
) -> Draw:
    """The path of a screenshot that was taken in the month before the run's clock."""
    # Other codes differ from one system or locale to the next.
    if unknown := re.search(r"%.?", re.sub(r"%[YymdjHIMSf%]", "", timestamp_format)):
        raise ParameterError(
            f"timestamp_format can't use {unknown[0]}; use %Y %y %m %d %j %H %I %M %S or %f",
            "timestamp_format",
        )
    folder = _as_folder(directory) if directory else ""
    prefix = one_of(prefix_options or ["screenshot", "snip", "capture", "screen"])
    ending = one_of(dotted(extensions or ["png", "jpg"]))
    pieces = re.findall(r"(?s)%.|[^%]+", timestamp_format)

    def draw(context: Context) -> str:
        taken = context.now - timedelta(seconds=context.random.randrange(_MONTH_OF_SECONDS))
        stamp = "".join(taken.strftime(one) if one[0] == "%" else one for one in pieces)
        return f"{folder}{prefix(context)}{stamp and '_'}{stamp}{ending(context)}"

    return draw


def _joined(*parts: Sequence[str]) -> Draw:
    return lambda context: "".join([context.random.choice(part) for part in parts])


def _as_folder(base: str) -> str:
    if base.endswith(("/", "\\")):
        return base
    is_posix = "\\" not in base and ("/" in base or base == "~")
    return base + ("/" if is_posix else "\\")


def _named(name: str, ending: str, endings: list[str], asked: list[str] | None) -> str:
    """Add an extension to a name, unless it already has one that is allowed."""
    stem, dot, own = name.rpartition(".")
    if not (dot and re.fullmatch(r"\d?[A-Za-z][A-Za-z0-9]{0,5}", own)):
        return name + ending
    if not asked or f".{own.lower()}" in map(str.lower, endings):
        return name
    return (stem or name) + ending


def _kind(ending: str) -> str:
    for name, extensions in lists_in("files").items():
        if name.endswith("_extensions") and ending[1:].lower() in extensions:
            return name.removesuffix("_extensions")
    return "document"


def _stems(ending: str) -> Sequence[str]:
    return phrases("files", _kind(ending))
