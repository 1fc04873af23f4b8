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
from .protocol import ChatReply, ChatRequest

DEFAULT_CACHE_DIR = Path(".taskgen_cache")
_LOCK_SECONDS = 60


def cache_key(model: str, endpoint: str, request: ChatRequest) -> bytes:
    # Listed by hand, so that a field added to ChatRequest does not orphan every stored reply.
    parameters = [request.seed, request.max_tokens, float(request.temperature)]
    parts = [model, endpoint, request.messages, request.tools, *parameters]
    return sha256(msgspec.json.encode(parts)).digest()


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
                self._path, timeout=_LOCK_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                self._prepare()
            except BaseException:
                self._database.close()
                raise

    def get(self, key: bytes) -> ChatReply | None:
        with self._access():
            query = "SELECT CAST(reply AS BLOB) FROM replies WHERE key = ?"
            row = self._database.execute(query, (key,)).fetchone()
            return msgspec.json.decode(row[0], type=ChatReply) if row else None

    def put(self, key: bytes, reply: ChatReply) -> ChatReply:
        """Store a reply. If another run was first, its reply stands, so that both runs agree."""
        with self._access():
            row = (key, msgspec.json.encode(reply).decode())
            added = self._database.execute("INSERT OR IGNORE INTO replies VALUES (?, ?)", row)
            if added.rowcount:
                return reply
        return self.get(key) or reply

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _prepare(self) -> None:
        execute = self._database.execute
        (version,) = execute("PRAGMA user_version").fetchone()
        check_version(version, "reply_cache", self._path)
        deadline = time.monotonic() + _LOCK_SECONDS
        while True:
            try:
                execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                # SQLite's own timeout does not cover two processes that switch mode together.
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        execute("PRAGMA synchronous = NORMAL")
        if not version:
            execute(
                "CREATE TABLE IF NOT EXISTS replies (key BLOB PRIMARY KEY, reply TEXT NOT NULL)"
            )
            execute(f"PRAGMA user_version = {newest_version('reply_cache')}")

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
