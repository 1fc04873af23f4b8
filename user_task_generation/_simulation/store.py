"""The transcript file: appended to as conversations finish, and resumed after a kill."""

import codecs
import threading
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import msgspec
from msgspec.structs import replace

from .._core.notices import notice
from .._core.problems import TaskgenError, invalid_file
from .._core.task import Json
from .._episodes.transcript import KIND, Transcript
from .._files.manifest import Manifest, manifest_path, read_manifest, write_manifest
from .._files.output import atomic_write, json_line
from .._grading.tally import AppErrors, Tally

# Raising these adds conversations, and changes none.
_GROWING = ("trials", "limit")
_FIX = "name another file with --out, or delete it to start afresh"
_DECODER = msgspec.json.Decoder(Transcript)


class Store:
    """Threads may share one. The counts cover the whole file, earlier runs included.

    Attributes:
        kept: the conversations that were there at the start.
        to_rerun: those that ended in an error of the harness.
        failed_before: the conversations that an earlier run left to be rerun.
        first_error: the first of this run's errors and ungraded conversations, with its cause.
    """

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self._path, self._manifest = path, manifest
        self._lock = threading.Lock()
        self._places: dict[tuple[str, int], tuple[int, int]] = {}
        self._cost: Fraction | None = Fraction()
        self.tally = Tally()
        self.endings: Counter[str] = Counter()
        self.flags: Counter[str] = Counter()
        self.app_errors = AppErrors()
        self.to_rerun = 0
        self.first_error: str | None = None
        self.failed_before: set[tuple[str, int]] = set()
        if path.exists() and path.stat().st_size:
            earlier = self._earlier_manifest()
            self._read_existing()
            # With nothing to keep, the options may change: one of them may have caused the errors.
            if self._places:
                self._check_same_run(earlier)
            self._rewrite(list(self._places))
        self.kept = len(self._places)
        write_manifest(self._manifest, path)
        self._file = path.open("ab")

    def __contains__(self, key: tuple[str, int]) -> bool:
        return key in self._places

    @property
    def cost(self) -> float | None:
        return None if self._cost is None else float(round(self._cost, 10))

    def add(self, transcript: Transcript) -> None:
        line = json_line(transcript)
        with self._lock:
            if self._file.closed:
                return
            start = self._file.tell()
            try:
                self._file.write(line)
                self._file.flush()
            except OSError as error:
                # Closed, so that no other line follows the torn one.
                with suppress(OSError):
                    self._file.close()
                raise TaskgenError(f"can't write {self._path}: {error.strerror}") from error
            self._count(transcript, start, len(line))
            if transcript.error or transcript.grade.fault in ("user", "harness"):
                cause = transcript.grade.reasons[0].message
                self.first_error = self.first_error or f"{transcript.task_id}: {cause}"
            self.to_rerun += transcript.error is not None and transcript.error.by == "harness"

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def finish(self, positions: Mapping[str, int]) -> None:
        """Put the lines in the tasks' order, so that the bytes don't depend on the concurrency."""
        self.close()
        keys = sorted(self._places, key=lambda key: (positions.get(key[0], len(positions)), key))
        self._rewrite(keys)
        tally = self.tally
        counts: dict[str, Json] = {
            "attempted": tally.attempted,
            "graded": tally.graded,
            "errored": tally.errored,
            "passed": tally.passed,
            "endings": dict(sorted(self.endings.items())),
            "cost": self.cost,
        }
        write_manifest(replace(self._manifest, counts=counts), self._path)

    def _count(self, transcript: Transcript, start: int, size: int) -> None:
        self._places[transcript.task_id, transcript.trial] = (start, size)
        self.tally.add(transcript.task_id, transcript.grade)
        self.endings[transcript.ended] += 1
        for call in transcript.calls:
            if call.app_error:
                self.app_errors.add(call.error)
        self.flags.update({flag.code for flag in transcript.flags})
        if self._cost is not None:
            self._cost = None if transcript.cost is None else self._cost + Fraction(transcript.cost)

    def _earlier_manifest(self) -> Manifest:
        manifest = read_manifest(self._path)
        if manifest is None or manifest.kind != KIND:
            beside = manifest_path(self._path).name
            raise TaskgenError(f"{self._path} exists, and no {beside} calls it {KIND}; {_FIX}")
        return manifest

    def _check_same_run(self, old: Manifest) -> None:
        new = self._manifest
        if sorted(old.inputs.values()) != sorted(new.inputs.values()) or old.app != new.app:
            raise TaskgenError(f"{self._path} was made from other tasks, answers or tools; {_FIX}")
        before, now = ({"seed": one.seed, **one.options} for one in (old, new))
        changes = [
            f"{name} was {_shown(value)}, and is now {_shown(now.get(name))}"
            # An option that an older release did not record may have any value.
            for name, value in before.items()
            if name not in _GROWING and now.get(name) != value
        ]
        if changes:
            raise TaskgenError(
                f"{self._path} was made with other options ({'; '.join(changes)}); "
                f"repeat them to resume it, {_FIX}"
            )
        both: dict[str, Json] = {name: (before.get(name), now[name]) for name in _GROWING}
        grown = {name: None if None in pair else max(pair) for name, pair in both.items()}
        self._manifest = replace(new, options=new.options | grown)

    def _read_existing(self) -> None:
        with self._path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not (record := line.removeprefix(codecs.BOM_UTF8)).strip():
                    continue
                try:
                    transcript = _DECODER.decode(record)
                except (msgspec.DecodeError, UnicodeError) as error:
                    if line.endswith(b"\n"):
                        message = f"this is not a transcript ({error}); delete the line"
                        raise invalid_file(self._path, "wrong-record", message, number) from None
                    notice(f"{self._path}:{number} was cut off, so it is run again")
                    continue
                key = transcript.task_id, transcript.trial
                if transcript.error and transcript.error.by == "harness":
                    self.failed_before.add(key)
                elif key not in self:
                    self._count(transcript, file.tell() - len(record), len(record))

    def _rewrite(self, keys: Iterable[tuple[str, int]]) -> None:
        with atomic_write(self._path) as target, self._path.open("rb") as source:
            for key in keys:
                start, size = self._places[key]
                source.seek(start)
                line = source.read(size).strip() + b"\n"
                self._places[key] = (target.tell(), len(line))
                target.write(line)


def _shown(value: Json) -> str:
    return "not set" if value is None else msgspec.json.encode(value).decode()
