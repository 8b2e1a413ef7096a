"""Choosing messages by when they were stored, or by when they arrived."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Table, select

from mailrank_storage.queries.base import Query
from mailrank_storage.schema import messages


class MailRange(NamedTuple):
    """The messages that were stored after an id, or else those that arrived from one time and before another."""

    after: int = 0
    since: int | None = None
    until: int | None = None

    def conditions(self, table: Table) -> list[ColumnElement[bool]]:
        found = [table.c.id > self.after] if self.after else []
        found += [] if self.since is None else [table.c.arrival >= self.since]
        return found + ([] if self.until is None else [table.c.arrival < self.until])

    def in_order(self, query: Query, table: Table) -> Query:
        # The sum keeps the planner from walking the whole arrival index for a few new rows.
        arrival = table.c.arrival + 0 if self.after else table.c.arrival
        return query.where(*self.conditions(table)).order_by(arrival, table.c.key)

    def conditions_on_id(self, message: ColumnElement[int]) -> list[ColumnElement[bool]]:
        """Give the conditions for a column of another table to name one of these messages."""
        conditions = self.conditions(messages)
        return [message.in_(select(messages.c.id).where(*conditions))] if conditions else []


EVERYTHING = MailRange()
