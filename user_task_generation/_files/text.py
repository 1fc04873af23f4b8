"""Opening users' text files, in UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

from .._core.problems import invalid_file
from .output import StrPath

MAX_FILE_CHARACTERS = 64 * 2**20
CHUNK = 2**18


@contextmanager
def open_text(path: StrPath) -> Iterator[TextIO]:
    """A text file whose line ends all read as `\\n`. Failures name the file."""
    try:
        binary = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        reason = "it is a folder" if Path(path).is_dir() else error.strerror
        raise invalid_file(path, "unreadable-file", f"can't read it: {reason}") from error
    with io.TextIOWrapper(binary, encoding=json.detect_encoding(binary.peek(4)[:4])) as file:
        try:
            yield file
        except UnicodeError as error:
            message = "it is not text in UTF-8 or UTF-16; save it as UTF-8"
            raise invalid_file(path, "bad-encoding", message) from error


def read_text(path: StrPath, *, limit: int = MAX_FILE_CHARACTERS) -> str:
    with open_text(path) as file:
        text = "".join(islice(iter(lambda: file.read(CHUNK), ""), limit // CHUNK + 1))
    if len(text) > limit:
        raise invalid_file(path, "too-large", f"it has over {limit:,} characters; split it")
    return text
