"""A file of transcripts that any number of servers append to."""

import codecs
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from .._core.notices import notice
from .._core.problems import TaskgenError, invalid_file
from .._episodes.transcript import Transcript
from .._files.locking import exclusive
from .._files.manifest import Manifest, manifest_path, read_manifest, write_manifest
from .._files.output import json_line
from .._grading.tally import Tally

_SECONDS_TO_WAIT = 20


class _Key(msgspec.Struct):
    task_id: str
    trial: int


class TranscriptFile:
    """Each transcript becomes the next trial of its task, whichever server wrote the others.

    Attributes:
        tally: of the transcripts that this server wrote.
    """

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path, self._manifest = path, manifest
        self.tally = Tally()
        self._next_trials: Counter[str] = Counter()
        self._bytes_read = self._lines_read = 0
        self._append_line(None)

    def append(self, transcript: Transcript) -> int:
        """Returns the trial that it was given."""
        self._append_line(transcript)
        self.tally.add(transcript.task_id, transcript.grade)
        return self._next_trials[transcript.task_id]

    def _append_line(self, transcript: Transcript | None) -> None:
        """With no transcript, it only makes the file or checks it."""
        try:
            with exclusive(self.path, wait=_SECONDS_TO_WAIT):
                self._prepare()
                with self.path.open("a+b") as file:
                    self._read_new_lines(file)
                    if transcript:
                        trial = self._next_trials[transcript.task_id]
                        file.write(json_line(replace(transcript, trial=trial)))
        except OSError as error:
            raise TaskgenError(f"can't write {self.path}: {error.strerror}") from error

    def _prepare(self) -> None:
        """The user may have moved the file away since the last transcript."""
        exists = self.path.exists()
        size = self.path.stat().st_size if exists else 0
        if size < self._bytes_read:
            self._next_trials, self._bytes_read, self._lines_read = Counter(), 0, 0
        # An empty file with a manifest may be that of a server that is still running.
        if not exists or not (size or manifest_path(self.path).exists()):
            write_manifest(self._manifest, self.path)
        elif not self._bytes_read:
            self._check_same_run()

    def _check_same_run(self) -> None:
        old, new = read_manifest(self.path), self._manifest
        mend = "name another file with --out, or delete it"
        if old is None or old.options.get("agent") != new.options["agent"]:
            raise TaskgenError(f"{self.path} exists, and `taskgen serve` did not write it; {mend}")
        if sorted(old.inputs.values()) != sorted(new.inputs.values()) or old.app != new.app:
            raise TaskgenError(f"{self.path} holds transcripts of other tasks; {mend}")
        for name, value in new.options.items():
            if (before := old.options.get(name)) != value:
                raise TaskgenError(
                    f"{self.path} was made with {name} {before}, not {value}; {mend}"
                )

    def _read_new_lines(self, file: BinaryIO) -> None:
        """Learn the trials that are taken, and leave the file ending in a whole line."""
        file.seek(self._bytes_read)
        for line in file:
            number, whole = self._lines_read + 1, line.endswith(b"\n")
            if record := line.removeprefix(codecs.BOM_UTF8).strip():
                key = None
                with suppress(msgspec.DecodeError, UnicodeError):
                    key = msgspec.json.decode(record, type=_Key)
                if key is None and whole:
                    message = "this is not a transcript; delete the line"
                    raise invalid_file(self.path, "wrong-record", message, number)
                if key is None:
                    notice(f"{self.path}:{number} was cut off, so it is removed")
                    file.truncate(self._bytes_read)
                    return
                self._next_trials[key.task_id] = max(self._next_trials[key.task_id], key.trial + 1)
            self._bytes_read += len(line) + (0 if whole else file.write(b"\n"))
            self._lines_read = number
