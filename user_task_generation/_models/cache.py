"""Replies on disk, in one SQLite file that threads and processes can share."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

import msgspec

from .._core.problems import TaskgenError
from .._files.manifest import check_version, newest_version
from .._files.output import StrPath, check_writable
from .endings import FILTERED, with_ending_read
from .protocol import POLL_SECONDS, ChatReply, ChatRequest
from .reasoning import is_empty

DEFAULT_CACHE_DIR = Path(".taskgen_cache")
_LOCK_SECONDS = 60


def cache_key(model: str, endpoint: str, request: ChatRequest) -> bytes:
    # Listed by hand, so that a field added to ChatRequest does not orphan every stored reply.
    parameters = [request.seed, request.max_tokens, float(request.temperature)]
    parts = [model, endpoint, request.messages, request.tools, *parameters]
    return sha256(msgspec.json.encode(parts)).digest()


def is_reusable(reply: ChatReply, request: ChatRequest) -> bool:
    """False if asking again may do better. Older releases stored such replies too."""
    reply = with_ending_read(reply)
    if reply.error is not None or reply.finish_reason == FILTERED:
        return False
    if reply.finish_reason == "length" and 0 < (reply.output_tokens or 0) < request.max_tokens:
        # Not by our budget, but by the server's context or by thinking that went uncounted.
        return False
    return not is_empty(reply)


class ReplyCache:
    def __init__(self, folder: StrPath) -> None:
        self._path = Path(folder) / "replies.sqlite3"
        self._lock = threading.Lock()
        fresh = not Path(folder).exists()
        check_writable(self._path)
        if fresh:
            (Path(folder) / ".gitignore").write_bytes(b"*\n")
        with self._access():
            self._database = sqlite3.connect(
                self._path, timeout=POLL_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                self._prepare()
            except BaseException:
                self._database.close()
                raise

    def get(self, key: bytes, request: ChatRequest) -> ChatReply | None:
        with self._access():
            query = "SELECT CAST(reply AS BLOB) FROM replies WHERE key = ?"
            if row := self._execute(query, key).fetchone():
                reply = msgspec.json.decode(row[0], type=ChatReply)
                if is_reusable(reply, request):
                    return reply
                query = "DELETE FROM replies WHERE key = ? AND CAST(reply AS BLOB) = ?"
                self._execute(query, key, row[0])
        return None

    def put(self, key: bytes, request: ChatRequest, reply: ChatReply) -> ChatReply:
        """Store a reply. If another run was first, its reply stands, so that both runs agree."""
        if not is_reusable(reply, request):
            return reply
        with self._access():
            text = msgspec.json.encode(reply).decode()
            if self._execute("INSERT OR IGNORE INTO replies VALUES (?, ?)", key, text).rowcount:
                return reply
        return self.get(key, request) or reply

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _prepare(self) -> None:
        execute = self._execute
        (version,) = execute("PRAGMA user_version").fetchone()
        check_version(version, "reply_cache", self._path)
        execute("PRAGMA journal_mode = WAL")
        execute("PRAGMA synchronous = NORMAL")
        if not version:
            execute(
                "CREATE TABLE IF NOT EXISTS replies (key BLOB PRIMARY KEY, reply TEXT NOT NULL)"
            )
            execute(f"PRAGMA user_version = {newest_version('reply_cache')}")

    def _execute(self, statement: str, *values: object) -> sqlite3.Cursor:
        # SQLite's own wait can't be interrupted, nor does it cover a change of journal mode.
        deadline = time.monotonic() + _LOCK_SECONDS
        while True:
            try:
                return self._database.execute(statement, values)
            except sqlite3.OperationalError as error:
                busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                if not busy or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    @contextmanager
    def _access(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.OperationalError, sqlite3.ProgrammingError) as error:
            raise TaskgenError(f"can't use the reply cache {self._path}: {error}") from error
        except (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeError) as error:
            raise TaskgenError(
                f"the reply cache {self._path} is damaged ({error}); "
                "delete it, or name another folder with --cache-dir"
            ) from error
