"""Messages and their text."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import select

from mailrank_storage.queries.base import Queries
from mailrank_storage.queries.mail_ranges import EVERYTHING, MailRange
from mailrank_storage.queries.revisions import Revisions
from mailrank_storage.queries.state import NamedValues
from mailrank_storage.schema import bodies, forgotten, gone, inferences, journal, labels, messages, queue, scores


class MessageRow(NamedTuple):
    id: int
    key: str
    message_id: str
    arrival: int
    digest: int
    marks: int
    roles: int
    label: bool | None
    damaged: bool
    block: int
    envelope: bytes
    received: int | None
    parser: int
    family: str | None


class Replacement(NamedTuple):
    """New content for a stored message."""

    id: int
    message_id: str
    arrival: int
    digest: int
    damaged: bool
    block: int
    envelope: bytes
    received: int | None


class Parsed(NamedTuple):
    id: int
    parser: int
    family: str | None


class Messages(Queries):
    def count(self) -> int:
        return self._count(messages)

    def count_damaged(self) -> int:
        return self._count(messages, messages.c.damaged.is_(True))

    def last_id(self) -> int:
        """Ids only grow, and none is used twice."""
        return int(NamedValues(self._connection).get("last message") or 0)

    def reserve_ids(self, count: int) -> range:
        first = self.last_id() + 1
        NamedValues(self._connection).set("last message", b"%d" % (first + count - 1))
        return range(first, first + count)

    def get(self, ids: Iterable[int]) -> dict[int, MessageRow]:
        return {row[0]: MessageRow(*row) for row in self._among(select(messages), messages.c.id, ids)}

    def has_key(self, key: str) -> bool:
        return self._exists(select(messages.c.id).where(messages.c.key == key))

    def in_families(self, keys: Collection[str]) -> dict[int, MessageRow]:
        """Those that have one of these as their key or as their family."""
        has_families = self._exists(select(messages.c.id).where(messages.c.family.is_not(None)))
        columns = (messages.c.key, messages.c.family) if has_families else (messages.c.key,)
        return {row[0]: MessageRow(*row) for column in columns for row in self._among(select(messages), column, keys)}

    def outdated(self, parser: int, message_ids: Iterable[str], arrivals: Iterable[int]) -> dict[int, MessageRow]:
        """Those that another parser read, with one of these Message-IDs, or with none and one of these arrivals."""
        query = select(messages).where(messages.c.parser != parser)
        named = self._among(query, messages.c.message_id, message_ids)
        unnamed = (row for row in self._among(query, messages.c.arrival, arrivals) if not row.message_id)
        return {row[0]: MessageRow(*row) for row in (*named, *unnamed)}

    def with_keys(self, keys: Iterable[str]) -> dict[str, MessageRow]:
        return {row[1]: MessageRow(*row) for row in self._among(select(messages), messages.c.key, keys)}

    def with_key_prefix(self, prefix: str) -> list[MessageRow]:
        query = select(messages).where(messages.c.key >= prefix, messages.c.key < prefix + "~").limit(10)
        return [MessageRow(*row) for row in self._rows(query)]

    def with_message_ids(self, message_ids: Iterable[str]) -> Iterator[MessageRow]:
        return map(MessageRow._make, self._among(select(messages), messages.c.message_id, message_ids))

    def with_role(self, role: int, limit: int | None = None) -> Iterator[MessageRow]:
        """Newest first."""
        query = select(messages).where(messages.c.roles.bitwise_and(int(role)) != 0)
        query = query.order_by(messages.c.arrival.desc(), messages.c.key.desc()).limit(limit)
        return map(MessageRow._make, self._stream(query))

    def ids(self, mail_range: MailRange = EVERYTHING) -> list[int]:
        """In ascending order."""
        return sorted(self._values(select(messages.c.id).where(*mail_range.conditions(messages))))

    def ids_marked(self, mark: int) -> list[int]:
        return self._values(select(messages.c.id).where(messages.c.marks.bitwise_and(int(mark)) != 0))

    def in_order(self, mail_range: MailRange = EVERYTHING) -> Iterator[tuple[int, int, bytes, int, int, bool | None]]:
        """The id, arrival, envelope, marks, roles and label of each message, in order of arrival."""
        query = select(*messages.c["id", "arrival", "envelope", "marks", "roles", "label"])
        return self._stream(mail_range.in_order(query, messages))

    def arrival_from_last(self, count: int) -> int | None:
        """When the oldest of the latest so many messages arrived, or None if there are no more than those."""
        query = select(messages.c.arrival).order_by(messages.c.arrival.desc()).offset(count - 1).limit(2)
        found: list[int] = self._values(query)
        return found[0] if len(found) == 2 else None

    def places(self, after: int = 0) -> tuple[tuple[int, str], tuple[int, str]] | None:
        """The earliest and latest (arrival, key) among those stored after an id."""
        query = select(messages.c.arrival, messages.c.key).limit(1)
        arrival = messages.c.arrival + 0 if after else messages.c.arrival
        query = query.where(messages.c.id > after) if after else query
        first = self._rows(query.order_by(arrival, messages.c.key))
        last = self._rows(query.order_by(arrival.desc(), messages.c.key.desc()))
        return (tuple(first[0]), tuple(last[0])) if first else None

    def blocks_of(self, ids: Iterable[int]) -> set[int]:
        return {block for (block,) in self._among(select(messages.c.block).distinct(), messages.c.id, ids)}

    def bodies(self, ids: Iterable[int]) -> dict[int, bytes]:
        return dict(self._among(select(bodies), bodies.c.message, ids))

    def contents(self) -> Iterator[tuple[int, bytes, bytes]]:
        """The id, envelope and body of every message."""
        query = select(messages.c.id, messages.c.envelope, bodies.c.body)
        return self._stream(query.join_from(messages, bodies, bodies.c.message == messages.c.id))

    def add(self, rows: Iterable[MessageRow], texts: Iterable[tuple[int, bytes]]) -> None:
        self._insert(messages, rows)
        self._insert(bodies, texts)

    def replace(self, rows: Sequence[Replacement], texts: Iterable[tuple[int, bytes]]) -> None:
        self._update(messages, Replacement._fields[1:], rows)
        self._update(bodies, ["body"], texts)
        Revisions(self._connection).record(row.id for row in rows)

    def set_envelope(self, message: int, envelope: bytes) -> None:
        self._update(messages, ["envelope"], [(message, envelope)])
        Revisions(self._connection).record([message])

    def set_parsed(self, rows: Iterable[Parsed]) -> None:
        self._update(messages, Parsed._fields[1:], rows)

    def set_standing(self, rows: Iterable[tuple[int, int, int]]) -> None:
        """Each row is an id with its marks and roles."""
        self._update(messages, ["marks", "roles"], rows)

    def remove(self, ids: Sequence[int]) -> None:
        """With their text, scores and inferences. Their vectors and locations are the caller's to remove."""
        for table in (bodies, scores, queue, inferences):
            self._change_among(table.delete(), table.c.message, ids)
        self._change_among(messages.delete(), messages.c.id, ids)
        Revisions(self._connection).record(ids)

    def erase(self, ids: Sequence[int]) -> None:
        """Remove them, whether stored or gone, and what the ledger and the journal say of them."""
        keys = [key for table in (messages, gone) for (key,) in self._among(select(table.c.key), table.c.id, ids)]
        self._change_among(gone.delete(), gone.c.id, ids)
        for table in (labels, journal):
            self._change_among(table.delete(), table.c.key, keys)
        self.remove(ids)

    def forgotten(self) -> frozenset[bytes]:
        """Digests of the senders whose mail is not to be kept, and of its Message-IDs."""
        return frozenset(self._values(select(forgotten.c.digest)))

    def forget(self, digests: set[bytes]) -> None:
        self._insert(forgotten, ((digest,) for digest in digests - self.forgotten()))
