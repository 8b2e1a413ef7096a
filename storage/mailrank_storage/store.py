"""A database, and the transactions on it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import Connection, Engine

from mailrank_storage import engines, versions
from mailrank_storage.queries.blocks import Blocks
from mailrank_storage.queries.envelopes import Envelopes
from mailrank_storage.queries.fingerprints import Fingerprints
from mailrank_storage.queries.gone import Gone
from mailrank_storage.queries.journal import Journal
from mailrank_storage.queries.labels import Labels
from mailrank_storage.queries.locations import Locations
from mailrank_storage.queries.messages import Messages
from mailrank_storage.queries.networks import Networks
from mailrank_storage.queries.queue import Queue, Rules
from mailrank_storage.queries.rereads import Rereads
from mailrank_storage.queries.revisions import Revisions
from mailrank_storage.queries.scores import Scores, Tallies
from mailrank_storage.queries.sources import Sources
from mailrank_storage.queries.standings import Standings
from mailrank_storage.queries.state import NamedValues
from mailrank_storage.queries.tables import Tables


class Transaction:
    """Every query, grouped by subject."""

    def __init__(self, connection: Connection) -> None:
        self.sources = Sources(connection)
        self.locations = Locations(connection)
        self.messages = Messages(connection)
        self.envelopes = Envelopes(connection)
        self.revisions = Revisions(connection)
        self.fingerprints = Fingerprints(connection)
        self.gone = Gone(connection)
        self.rereads = Rereads(connection)
        self.blocks = Blocks(connection)
        self.labels = Labels(connection)
        self.networks = Networks(connection)
        self.tallies = Tallies(connection)
        self.scores = Scores(connection)
        self.queue = Queue(connection)
        self.standings = Standings(connection)
        self.rules = Rules(connection)
        self.journal = Journal(connection)
        self.tables = Tables(connection)
        self.state = NamedValues(connection)


class Store:
    """Safe to share between threads. Other processes may have the same database open."""

    def __init__(self, database: Path | str) -> None:
        """Open a SQLite file or a PostgreSQL URL, creating or migrating its tables."""
        self._file = database if isinstance(database, Path) else None
        self._engine: Engine = (
            engines.sqlite_engine(database) if isinstance(database, Path) else engines.postgresql_engine(database)
        )
        try:
            self._bring_up_to_date()
        except BaseException:
            self.close()
            raise

    def read(self) -> AbstractContextManager[Transaction]:
        """A snapshot. It neither waits for writers nor holds them up."""
        return self._transaction(writing=False)

    def write(self) -> AbstractContextManager[Transaction]:
        """All or nothing, and on disk when the block ends. Writers take turns."""
        return self._transaction(writing=True)

    def scrub(self) -> None:
        """Leave no trace of deleted rows in the database or its log."""
        with self._connection() as connection:
            connection = connection.execution_options(isolation_level="AUTOCOMMIT") if not self._file else connection
            connection.exec_driver_sql("VACUUM" if self._file else "VACUUM FULL")
            if self._file:
                engines.empty_log(connection)

    @contextmanager
    def scrubbing(self) -> Iterator[None]:
        """Have `scrub` done by the end of a block. SQLite does it while the block reads.

        PostgreSQL does it first. It would wait for the tables that the block reads, and other readers would wait too.
        """
        if self._engine.dialect.name != "sqlite":
            self.scrub()
            yield
            return
        from concurrent.futures import ThreadPoolExecutor  # quick commands have no need of it

        with ThreadPoolExecutor(1) as thread:
            scrubbed = thread.submit(self.scrub)
            yield
            scrubbed.result()

    def close(self) -> None:
        self._engine.dispose()

    def _bring_up_to_date(self) -> None:
        with self._connection() as connection:
            if versions.is_current(connection):
                return
            if self._file:
                engines.start_log(connection)
            connection.rollback()
            engines.begin(connection, writing=True)
            versions.upgrade(connection, self._file)
            connection.commit()

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[Transaction]:
        with self._connection() as connection:
            self._begin(connection, writing=writing)
            yield Transaction(connection)
            connection.commit()

    def _begin(self, connection: Connection, *, writing: bool) -> None:
        engines.begin(connection, writing=writing)

    def _connection(self) -> AbstractContextManager[Connection]:
        return engines.connected(self._engine)
