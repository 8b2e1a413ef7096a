"""Each received message's context and probability, and the tallies that the next context comes from."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, exists, select

from mailrank_storage.queries.base import Queries
from mailrank_storage.queries.mail_ranges import MailRange
from mailrank_storage.schema import inferences, messages, scores, tallies


class Score(NamedTuple):
    message: int
    probability: float
    thread: int
    context: bytes


class Scores(Queries):
    def get(self, ids: Iterable[int]) -> dict[int, Score]:
        return {row[0]: Score(*row) for row in self._among(select(scores), scores.c.message, ids)}

    def within(self, mail_range: MailRange) -> Sequence[Score]:
        return self._rows(select(scores).where(*mail_range.conditions_on_id(scores.c.message)))

    def with_messages(self, mail_range: MailRange) -> Sequence[tuple[int, float, bytes, bytes, bool | None]]:
        """The id, probability, context, envelope and label of each scored message, in order of arrival."""
        columns = scores.c.message, scores.c.probability, scores.c.context, messages.c.envelope, messages.c.label
        query = select(*columns).join_from(messages, scores, messages.c.id == scores.c.message)
        return self._rows(mail_range.in_order(query, messages))

    def put(self, rows: Iterable[tuple[int, float, int, bytes]]) -> None:
        self._insert(scores, rows, replacing=True)

    def clear(self, since: int | None) -> None:
        """Remove the scores of the mail that arrived from a time on, or all."""
        self._connection.execute(scores.delete().where(*MailRange(since=since).conditions_on_id(scores.c.message)))

    def drop_orphans(self, ids: Collection[int]) -> None:
        """Remove the scores and inferences of those of the messages that are no longer stored."""
        for table in (scores, inferences):
            orphans = table.delete().where(~exists().where(messages.c.id == table.c.message))
            self._change_among(orphans, table.c.message, ids)


class Tallies(Queries):
    _one = select(tallies.c.value).where(tallies.c.key == bindparam("key"))

    def get(self, key: str) -> bytes | None:
        value: bytes | None = self._connection.scalar(self._one, {"key": key.encode()})
        return value

    def put(self, values: Mapping[str, bytes]) -> None:
        self._insert(tallies, ((key.encode(), values[key]) for key in sorted(values)), replacing=True)

    def replace_all(self, values: Mapping[str, bytes]) -> None:
        self._connection.execute(tallies.delete())
        self.put(values)
