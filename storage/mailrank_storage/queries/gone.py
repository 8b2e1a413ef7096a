"""Messages that the user has deleted everywhere. Only what learning needs is left of them."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import select

from mailrank_storage.queries.base import Queries
from mailrank_storage.queries.mail_ranges import EVERYTHING, MailRange
from mailrank_storage.schema import gone, journal


class GoneRow(NamedTuple):
    id: int
    key: str
    family: str
    arrival: int
    received: int | None
    marks: int
    roles: int
    envelope: bytes


_ROWS = select(*gone.c[GoneRow._fields])


class Gone(Queries):
    def add(self, rows: Iterable[GoneRow], terms: dict[int, bytes]) -> None:
        self._insert(gone, ((*row, terms.get(row.id, b"")) for row in rows), [*GoneRow._fields, "terms"])

    def get(self, ids: Iterable[int]) -> dict[int, GoneRow]:
        return {row.id: row for row in map(GoneRow._make, self._among(_ROWS, gone.c.id, ids))}

    def in_order(self, mail_range: MailRange = EVERYTHING) -> Iterator[GoneRow]:
        """In order of arrival."""
        return map(GoneRow._make, self._stream(mail_range.in_order(_ROWS, gone)))

    def in_families(self, keys: Collection[str]) -> set[GoneRow]:
        """Those that have one of these as their key or as their family."""
        if not self._exists(select(gone.c.id)):
            return set()
        columns = (gone.c.key, gone.c.family)
        return {GoneRow._make(row) for column in columns for row in self._among(_ROWS, column, keys)}

    def terms(self, ids: Iterable[int]) -> dict[int, bytes]:
        return dict(self._among(select(gone.c.id, gone.c.terms), gone.c.id, ids))

    def journalled(self, action: str, after: int = 0, stages: Collection[str] | None = None) -> set[int]:
        """Those stored after an id that have an entry for this action, in any stage or one of these."""
        query = select(gone.c.id).join_from(gone, journal, gone.c.key == journal.c.key)
        query = query.where(journal.c.stage.in_(stages)) if stages else query
        return set(self._values(query.where(journal.c.action == action, gone.c.id > after)))

    def replace(self, message: int, envelope: bytes, terms: bytes) -> None:
        self._update(gone, ["envelope", "terms"], [(message, envelope, terms)])

    def remove(self, ids: Iterable[int]) -> None:
        self._change_among(gone.delete(), gone.c.id, ids)
