"""Opening users' text files, in UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

from .._core.notices import notice
from .._core.problems import InvalidFileError, invalid_file, visible
from .output import StrPath

MAX_FILE_CHARACTERS = 64 * 2**20
CHUNK = 2**18
# Files joined with `cat` or `copy` have one at the start of each part.
BYTE_ORDER_MARK = "\ufeff"


@contextmanager
def open_text(path: StrPath) -> Iterator[TextIO]:
    """A text file whose line ends all read as `\\n`. Failures name the file."""
    binary = _open_binary(path)
    with io.TextIOWrapper(binary, encoding=json.detect_encoding(binary.peek(4)[:4])) as file:
        try:
            yield file
        except UnicodeError as error:
            message = "it is not text in UTF-8 or UTF-16; save it as UTF-8"
            raise invalid_file(path, "bad-encoding", message) from error


def read_spreadsheet_text(path: StrPath, *, limit: int = MAX_FILE_CHARACTERS) -> str:
    """`read_text` for a list or a table, which Excel and Notepad may save in Windows-1252."""
    from charset_normalizer import from_bytes

    with _open_binary(path) as file:
        data = file.read(4 * limit + 5)
    if len(data) > 4 * limit + 4:
        raise _too_large(path, limit)
    unicode = json.detect_encoding(data[:4]).removesuffix("-sig")
    encodings = [unicode, "cp1252"] if unicode == "utf-8" else [unicode]
    readings = from_bytes(data, cp_isolation=encodings, threshold=100, preemptive_behaviour=False)
    # The library's own ranking takes a short UTF-8 file with "11€" in it for Windows-1252.
    best = max(readings, key=lambda reading: reading.multi_byte_usage, default=None)
    if best is None or "\0" in str(best):
        raise invalid_file(path, "bad-encoding", "it is not text; save it as CSV or text, in UTF-8")
    if len(str(best)) > limit:
        raise _too_large(path, limit)
    text = re.sub(r"\r\n?", "\n", str(best)).replace(BYTE_ORDER_MARK, "")
    if best.encoding == "cp1252" and (found := re.search(r"[^\0-\x7f]", text)):
        # Any other single-byte encoding also decodes, so only the user can tell if it is right.
        at = found.start()
        start = max(text.rfind("\n", 0, at) + 1, at - 20)
        line, sample = text.count("\n", 0, at) + 1, text[start : at + 20].partition("\n")[0]
        message = f'read as Windows-1252; if "{sample}" looks wrong, save the file as UTF-8'
        notice(visible(f"{path}:{line}: {message}"))
    return text


def read_text(path: StrPath, *, limit: int = MAX_FILE_CHARACTERS) -> str:
    with open_text(path) as file:
        text = "".join(islice(iter(lambda: file.read(CHUNK), ""), limit // CHUNK + 1))
    if len(text) > limit:
        raise _too_large(path, limit)
    return text


def _open_binary(path: StrPath) -> io.BufferedReader:
    try:
        return Path(path).open("rb")
    except OSError as error:
        reason = "it is a folder" if Path(path).is_dir() else error.strerror
        raise invalid_file(path, "unreadable-file", f"can't read it: {reason}") from error


def _too_large(path: StrPath, limit: int) -> InvalidFileError:
    return invalid_file(path, "too-large", f"it has over {limit:,} characters; split it")
