"""How each database is made to give snapshots to readers and one turn at a time to writers."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from mailrank_storage.errors import DamagedError, StorageError

WRITER_WAIT_SECONDS = 600  # longer than any transaction, so that a writer waits and never fails
RETRY_SECONDS = 0.05
# A writer comes back to pages all over the indexes. A reader seldom does, and fresh memory costs more than the read.
WRITER_CACHE_KB, READER_CACHE_KB = 48_000, 2_000
WRITER_LOCK = 0x6D61696C  # PostgreSQL's advisory locks belong to one database, so any number does


def sqlite_engine(path: Path) -> Engine:
    # SQLite gives its log the mode of the database. Closing a file drops this process's locks on it,
    # so one that exists is never opened here.
    if not path.exists():
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    url = URL.create("sqlite", database=str(path))
    # Each idle connection holds a page cache, so one is kept. Threads that overlap open their own.
    engine = create_engine(url, connect_args={"timeout": WRITER_WAIT_SECONDS}, pool_size=1, max_overflow=-1)
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: Any) -> None:
    connection.isolation_level = None  # `begin` starts each transaction itself
    connection.executescript(
        """
        PRAGMA page_size = 16384;
        PRAGMA synchronous = FULL;
        PRAGMA secure_delete = FAST;
        PRAGMA journal_size_limit = 16000000;
        """
    )


def start_log(connection: Connection) -> None:
    """When two processes do this to a new database, SQLite refuses one at once instead of making it wait."""
    deadline = time.monotonic() + WRITER_WAIT_SECONDS
    while True:
        try:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            return
        except DBAPIError as error:
            if getattr(error.orig, "sqlite_errorname", "") != "SQLITE_BUSY" or time.monotonic() > deadline:
                raise
        time.sleep(RETRY_SECONDS)


def empty_log(connection: Connection) -> None:
    """SQLite waits here for readers and writers, but not for the checkpoint that may follow another's commit."""
    deadline = time.monotonic() + WRITER_WAIT_SECONDS
    while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
        if time.monotonic() > deadline:
            raise StorageError("Another program is reading the database, so its log remains. Close it and repeat.")
        time.sleep(RETRY_SECONDS)


def postgresql_engine(address: str, **pooling: int) -> Engine:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise StorageError("The database setting is not a URL such as postgresql://user@host/name.") from None
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise StorageError(f"The database must be PostgreSQL, not {url.get_backend_name()}; leave it out for SQLite.")
    url = url.set(drivername="postgresql+psycopg")
    try:
        return create_engine(url, paramstyle="format", pool_pre_ping=True, **pooling)
    except ImportError:
        remedy = "In mailrank's folder, run `pipx install --force '.[postgresql]'`."
        raise StorageError(f"PostgreSQL needs the postgresql extra. {remedy}") from None


@contextmanager
def connected(engine: Engine) -> Iterator[Connection]:
    """Yield a connection, and turn its failures into `StorageError`."""
    try:
        with engine.connect() as connection:
            yield connection
    except DBAPIError as error:
        raise advice(engine, error) from error


def begin(connection: Connection, *, writing: bool, writer_lock: int = WRITER_LOCK) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"PRAGMA cache_size = -{WRITER_CACHE_KB if writing else READER_CACHE_KB}")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
    elif writing:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({writer_lock})")
    else:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")


def advice(engine: Engine, error: DBAPIError) -> StorageError:
    """The database's failure, with what to do about it."""
    cause = " ".join(str(error.orig).split())
    name = getattr(error.orig, "sqlite_errorname", "")
    where = engine.url.database
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return DamagedError(
            f"The database {where} is damaged ({cause}). Run `mailrank restore FILE`, or move it away to start anew."
        )
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return StorageError(f"Cannot write the database {where} ({cause}). Check that its disk is not full.")
    return StorageError(f"Cannot use the database {where}: {cause}")
