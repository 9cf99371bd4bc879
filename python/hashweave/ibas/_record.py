"""The SQLite file beside each key, which says what the key has done and so must never do again."""

import contextlib
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from hashweave._errors import InputError
from hashweave.ibas._errors import RecordError, ReuseError
from hashweave.ibas._forking import fork_waits
from hashweave.ibas._scheme import W_BYTES

_VERSION = 1
_TIME_BYTES = 8
_LOCK_SECONDS = 30
_CLOCK_SKEW_MS = 3_600_000  # without a limit, a w dated far ahead could never be pruned


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def fresh_w() -> bytes:
    return now_ms().to_bytes(_TIME_BYTES, "big") + secrets.token_bytes(W_BYTES - _TIME_BYTES)


class Entry(NamedTuple):
    """A message that a key has signed. Sequence numbers count from 1 for each key, and none is given twice."""

    sequence: int
    message: bytes
    signature: bytes


Sign = Callable[[int], Entry]
"""Takes the next sequence number."""


class Record:
    _SCHEMA: tuple[str, ...]

    def __init__(self, path: Path, owner: bytes) -> None:
        self._path, self._owner = path, owner

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        """A connection serves one transaction, so threads and forks share none, and a lost file is noticed at once."""
        uri = f"{self._path.as_uri()}?mode=rw"  # never creates: an empty record would allow every w again
        try:
            with (
                fork_waits(),
                contextlib.closing(
                    sqlite3.connect(uri, timeout=_LOCK_SECONDS, isolation_level=None, uri=True)
                ) as database,
            ):
                database.execute("PRAGMA synchronous = EXTRA")  # with less, a power cut can undo the last commit
                database.execute(begin)
                yield database
                database.execute("COMMIT")
        except sqlite3.Error as error:
            cause = error if self._path.exists() else "it is missing, and a key never signs without its record"
            raise RecordError(f"cannot use {self._path}: {cause}") from error

    @contextlib.contextmanager
    def _open(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """A writer takes the lock before it reads, so what it has read still holds when it commits."""
        with self._transaction("BEGIN IMMEDIATE" if write else "BEGIN") as database:
            if database.execute("SELECT version, owner FROM header").fetchall() != [(_VERSION, self._owner)]:
                raise RecordError(f"{self._path} is not this key's record, in version {_VERSION}")
            yield database

    def initialise(self) -> None:
        with self._transaction("BEGIN IMMEDIATE") as database:
            for statement in "CREATE TABLE header (version INTEGER, owner BLOB)", *self._SCHEMA:
                database.execute(statement)
            database.execute("INSERT INTO header VALUES (?, ?)", (_VERSION, self._owner))

    def check(self) -> None:
        with self._open():
            pass


class Identities(Record):
    """Those that a master key has given a key to."""

    _SCHEMA = ("CREATE TABLE issued (identity BLOB PRIMARY KEY)",)

    def claim(self, identity: bytes) -> None:
        with self._open(write=True) as database:
            if not database.execute("INSERT OR IGNORE INTO issued VALUES (?)", (identity,)).rowcount:
                raise ReuseError("this identity already has a key, and a second could sign again under the same w")


class Signatures(Record):
    """What a user's key has signed, by first signer and w.

    `request` is a digest of what was asked for. It is None under the key's own w, which nothing may ask for again.
    """

    _SCHEMA = (
        "CREATE TABLE state (floor_ms INTEGER, sequence INTEGER)",
        "INSERT INTO state VALUES (0, 0)",
        """CREATE TABLE signed (
            sequence INTEGER PRIMARY KEY, w BLOB, first BLOB, request BLOB, label BLOB, message BLOB, signature BLOB,
            UNIQUE (w, first))""",
        "CREATE INDEX labelled ON signed (label) WHERE label IS NOT NULL",
    )

    @staticmethod
    def _earlier(database: sqlite3.Connection, first: bytes, w: bytes, request: bytes | None) -> Entry | None:
        query = "SELECT request, sequence, message, signature FROM signed WHERE w = ? AND first = ?"
        if row := database.execute(query, (w, first)).fetchone():
            if request is None or row[0] != request:
                raise ReuseError("this key has already signed something else under this w")
            return Entry(*row[1:])
        drawn_ms = int.from_bytes(w[:_TIME_BYTES], "big")
        if drawn_ms < database.execute("SELECT floor_ms FROM state").fetchone()[0]:
            raise ReuseError("this w is older than the time up to which the record was pruned")
        if drawn_ms > now_ms() + _CLOCK_SKEW_MS:
            raise InputError("this w is dated more than an hour ahead of the clock")
        return None

    def earlier(self, first: bytes, w: bytes, request: bytes) -> Entry | None:
        """The answer that the request had, or None if it may have one now. Otherwise it raises."""
        with self._open() as database:
            return self._earlier(database, first, w, request)

    @classmethod
    def _add(
        cls,
        database: sqlite3.Connection,
        first: bytes,
        w: bytes,
        request: bytes | None,
        label: bytes | None,
        sign: Sign,
    ) -> Entry:
        entry = cls._earlier(database, first, w, request)
        if entry is None:
            database.execute("UPDATE state SET sequence = sequence + 1")
            entry = sign(database.execute("SELECT sequence FROM state").fetchone()[0])
            row = entry.sequence, w, first, request, label, entry.message, entry.signature
            database.execute("INSERT INTO signed VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        return entry

    def answer(self, first: bytes, w: bytes, request: bytes, sign: Sign) -> Entry:
        """The earlier answer, or else a new one, after it has reached the disk."""
        with self._open(write=True) as database:
            return self._add(database, first, w, request, None, sign)

    def start(self, first: bytes, w: bytes, label: bytes | None, sign: Sign, *, once: bool) -> Entry:
        """Likewise under the key's own w. With `once`, what the label already has counts as the earlier answer."""
        with self._open(write=True) as database:
            return (once and self._labelled(database, label, None)) or self._add(database, first, w, None, label, sign)

    @staticmethod
    def _labelled(database: sqlite3.Connection, label: bytes | None, sequence: int | None) -> Entry | None:
        query = "SELECT sequence, message, signature FROM signed WHERE label = ?"
        if sequence is None:
            row = database.execute(f"{query} ORDER BY sequence DESC LIMIT 1", (label,)).fetchone()
        else:
            row = database.execute(f"{query} AND sequence = ?", (label, sequence)).fetchone()
        return Entry(*row) if row else None

    def recall(self, label: bytes, sequence: int | None) -> Entry | None:
        with self._open() as database:
            return self._labelled(database, label, sequence)

    def prune(self, before_ms: int) -> int:
        if before_ms > now_ms():
            raise InputError("a record cannot be pruned up to a time in the future: the key would stop signing")
        with self._open(write=True) as database:
            database.execute("UPDATE state SET floor_ms = max(floor_ms, ?)", (before_ms,))
            # A w starts with its time, big-endian, so it sorts by it.
            return database.execute(
                "DELETE FROM signed WHERE w < ?", (before_ms.to_bytes(_TIME_BYTES, "big"),)
            ).rowcount
