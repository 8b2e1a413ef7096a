"""The tables that a host's mailboxes share, and the queries on them. They hold no mail."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Boolean, Column, ColumnElement, Double, Integer, MetaData, Table, Text, select
from sqlalchemy.dialects.postgresql import JSONB, insert

from mailrank_storage.queries.base import Queries, chunks

FORMAT = 1  # of these tables

metadata = MetaData()

# It has one row.
host = Table(
    "mailrank_host",
    metadata,
    Column("format", Integer, primary_key=True, autoincrement=False),
    Column("settings", JSONB, nullable=False, server_default="{}"),
)
mailboxes = Table(
    "mailrank_mailboxes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("address", Text, nullable=False, unique=True),
    Column("username", Text, nullable=False, index=True),
    Column("registration", JSONB, nullable=False),
    Column("settings", JSONB, nullable=False, server_default="{}"),
    Column("added", Double, nullable=False),
    Column("revision", Text),
    Column("imported", JSONB),
    Column("due", Double, nullable=False, server_default="0", index=True),
    Column("stamp", Text),
    Column("up_to_date", Double),
    Column("revisit", Double),
    Column("unrefined", Boolean, nullable=False, server_default="false"),
    Column("rested", Double, nullable=False, server_default="0"),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("error", Text),
    Column("error_time", Double),
)


class MailboxRow(NamedTuple):
    """A registered mailbox. Times are in seconds since the epoch."""

    id: int  # never used again
    address: str
    username: str
    registration: dict[str, Any]  # how it is reached
    settings: dict[str, Any]  # those that it has of its own
    added: float
    revision: str | None  # the format of its schema; None until that is made
    imported: dict[str, Any] | None  # the registration whose first import has ended
    due: float  # when it is next checked
    stamp: str | None  # of the state that it was last brought up to date with
    up_to_date: float | None  # everything that came before this time has been dealt with
    revisit: float | None  # when there is work to do even if nothing changes
    unrefined: bool  # whether its mail has changed since the last refinement
    rested: float  # when it may next be scored all over again
    failures: int  # in a row
    error: str | None  # the last one, even if it has worked since
    error_time: float | None


class Registry(Queries):
    def all(self) -> list[MailboxRow]:
        return self._where()

    def get(self, mailbox: int) -> MailboxRow | None:
        return next(iter(self._where(mailboxes.c.id == mailbox)), None)

    def named(self, name: str) -> list[MailboxRow]:
        """The mailboxes with this address or user name."""
        return self._where((mailboxes.c.address == name) | (mailboxes.c.username == name))

    def names(self) -> Sequence[tuple[str, str]]:
        """The address and user name of every mailbox."""
        return self._rows(select(mailboxes.c.address, mailboxes.c.username))

    def put(self, rows: Iterable[tuple[str, str, dict[str, Any]]], now: float) -> None:
        """Register mailboxes, each an address, a user name and a registration. New or known, they are due at once."""
        adding = insert(mailboxes).values(added=now)
        replacing = {"registration": adding.excluded.registration, "due": 0}
        statement = adding.on_conflict_do_update(index_elements=["address"], set_=replacing)
        for chunk in chunks(dict(zip(("address", "username", "registration"), row, strict=True)) for row in rows):
            self._connection.execute(statement, chunk)

    def update(self, mailbox: int, **values: object) -> bool:
        """Set the named columns, and return whether the mailbox is still registered."""
        return bool(
            self._connection.execute(mailboxes.update().where(mailboxes.c.id == mailbox).values(values)).rowcount
        )

    def remove(self, mailbox: int) -> None:
        self._connection.execute(mailboxes.delete().where(mailboxes.c.id == mailbox))

    def take_due(self, now: float, *, again: float, limit: int) -> list[MailboxRow]:
        """Return the mailboxes that have been due longest, and make them due `again`. No two callers get the same."""
        due = select(mailboxes.c.id).where(mailboxes.c.due <= now).order_by(mailboxes.c.due, mailboxes.c.id)
        chosen = self._values(due.limit(limit).with_for_update(skip_locked=True))
        self._change_among(mailboxes.update().values(due=again), mailboxes.c.id, chosen)
        return self._where(mailboxes.c.id.in_(chosen))

    def shared_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = self._connection.execute(select(host.c.settings)).scalar_one()
        return settings

    def set(self, name: str, value: object, mailbox: int | None) -> None:
        """Give a setting to one mailbox, or with None to the host. A value of None takes it away."""
        table, conditions = (host, []) if mailbox is None else (mailboxes, [mailboxes.c.id == mailbox])
        (settings,) = self._values(select(table.c.settings).where(*conditions).with_for_update())
        settings = {key: kept for key, kept in (settings | {name: value}).items() if kept is not None}
        self._connection.execute(table.update().where(*conditions).values(settings=settings))

    def _where(self, *conditions: ColumnElement[bool]) -> list[MailboxRow]:
        rows = self._rows(select(mailboxes).where(*conditions).order_by(mailboxes.c.id))
        return [MailboxRow(**row._mapping) for row in rows]
