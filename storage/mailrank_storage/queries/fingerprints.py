"""Telling in one pass whether anything about old mail has changed."""

from collections.abc import Collection
from typing import Any
from zlib import crc32

from sqlalchemy import BigInteger, ColumnElement, Table, case, cast, func, select

from mailrank_storage.queries.base import Queries
from mailrank_storage.schema import gone, journal, messages

WEIGHTS = 65521  # each message weighs by its id, so that opposite changes to two do not cancel; sums stay in 64 bits
BITS = 1024  # more than any marks or roles


class Fingerprints(Queries):
    def before(self, time: int, actions: Collection[str]) -> list[int]:
        """Sum up the mail that arrived before a time, stored or gone, with its journal entries for these actions."""
        label = case((messages.c.label.is_(True), 2), (messages.c.label.is_(False), 1), else_=0)
        return [
            *self._sums(messages, time, _standing(messages), _weighted(messages, label), messages.c.digest),
            *self._sums(gone, time, _standing(gone)),
            *(self._journalled(table, time, actions) for table in (messages, gone)),
        ]

    def _sums(self, table: Table, time: int, *values: ColumnElement[Any]) -> list[int]:
        sums = (func.sum(value) for value in (table.c.id, table.c.arrival, *values))
        # Adding 0 keeps the planner from the index, since most of the table is wanted.
        return [int(total or 0) for total in self._rows(select(*sums).where(table.c.arrival + 0 < time))[0]]

    def _journalled(self, table: Table, time: int, actions: Collection[str]) -> int:
        kinds = journal.c.action, journal.c.stage
        query = select(*kinds, func.sum(table.c.id)).join_from(journal, table, journal.c.key == table.c.key)
        query = query.where(journal.c.action.in_(actions), table.c.arrival + 0 < time).group_by(*kinds)
        return crc32(repr(sorted(map(tuple, self._rows(query)))).encode())


def _standing(table: Table) -> ColumnElement[Any]:
    return _weighted(table, table.c.marks + BITS * table.c.roles)


def _weighted(table: Table, value: ColumnElement[Any]) -> ColumnElement[Any]:
    return cast(table.c.id % WEIGHTS + 1, BigInteger) * value
