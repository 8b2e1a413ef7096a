"""The ledger. Explicit labels are only ever appended; inferences follow the user's behaviour."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from mailrank_storage.queries.base import Queries
from mailrank_storage.queries.mail_ranges import EVERYTHING, MailRange
from mailrank_storage.queries.queue import Queue
from mailrank_storage.schema import inferences, labels, messages, queue, scores, waiting


class Label(NamedTuple):
    message: int
    key: str
    relevant: bool | None  # None clears
    channel: str
    time: int


class Waiting(NamedTuple):
    """A label for mail not yet seen. One of its two names may be empty."""

    short_id: str
    message_id: str
    relevant: bool
    channel: str
    time: int


class Judged(NamedTuple):
    """A received message, with what the network and the user have made of it."""

    envelope: bytes
    probability: float
    label: bool | None
    behaviour: int | None
    is_listed: bool


class Labels(Queries):
    def record(self, given: Sequence[Label]) -> None:
        """Append to the ledger, and show it on the messages and in the list."""
        self._insert(labels, (label[1:] for label in given), ["key", "relevant", "channel", "time"])
        self._update(messages, ["label"], ((label.message, label.relevant) for label in given))
        Queue(self._connection).rerank(label.message for label in given)

    def last_id(self) -> int:
        return self._connection.scalar(select(func.max(labels.c.id))) or 0

    def history(self, key: str) -> list[tuple[bool | None, str, int]]:
        """What was said of a message, through what and when; oldest first."""
        query = select(*labels.c["relevant", "channel", "time"]).where(labels.c.key == key).order_by(labels.c.id)
        return [tuple(row) for row in self._rows(query)]

    def current(self) -> Sequence[tuple[str, str, bool]]:
        """The key, Message-ID and label of each labelled message, in order of arrival."""
        query = select(*messages.c["key", "message_id", "label"]).where(messages.c.label.is_not(None))
        return self._rows(query.order_by(messages.c.arrival, messages.c.key))

    def latest(self, relevant: bool | None, limit: int) -> list[int]:
        """Return the messages that have this label, or either for None, the last labelled first."""
        labelled = messages.c.label.is_not(None) if relevant is None else messages.c.label == relevant
        query = select(messages.c.id).join_from(labels, messages, labels.c.key == messages.c.key).where(labelled)
        return self._values(query.group_by(messages.c.id).order_by(func.max(labels.c.id).desc()).limit(limit))

    def latest_received(self, limit: int) -> list[Judged]:
        """Return the scored messages that came last, with a label or without, newest first."""
        columns = messages.c.envelope, scores.c.probability, messages.c.label, inferences.c.behaviour
        query = (
            select(*columns, queue.c.rank.is_not(None))
            .join_from(messages, scores, scores.c.message == messages.c.id)
            .outerjoin(inferences, inferences.c.message == messages.c.id)
            .outerjoin(queue, queue.c.message == messages.c.id)
        )
        newest = query.order_by(messages.c.arrival.desc(), messages.c.key.desc()).limit(limit)
        return list(map(Judged._make, self._rows(newest)))

    def counts(self) -> dict[bool, int]:
        query = select(messages.c.label, func.count()).where(messages.c.label.is_not(None)).group_by(messages.c.label)
        return {True: 0, False: 0} | dict(self._rows(query))

    def waiting(self) -> list[Waiting]:
        return [Waiting(*row) for row in self._rows(select(waiting).order_by(*waiting.c["time", "message_id"]))]

    def wait(self, rows: Sequence[Waiting]) -> None:
        self._insert(waiting, rows)

    def stop_waiting(self, names: Sequence[tuple[str, str]]) -> None:
        named = waiting.delete().where(waiting.c.short_id == bindparam("a"), waiting.c.message_id == bindparam("b"))
        if names:
            self._connection.execute(named, [{"a": short_id, "b": message_id} for short_id, message_id in names])

    def inferred(self, mail_range: MailRange = EVERYTHING) -> dict[int, int]:
        query = select(inferences.c.message, inferences.c.behaviour).where(
            *mail_range.conditions_on_id(inferences.c.message)
        )
        return dict(self._rows(query))

    def inferred_among(self, ids: Iterable[int]) -> dict[int, int]:
        return dict(self._among(select(inferences.c.message, inferences.c.behaviour), inferences.c.message, ids))

    def inferred_of(self, message: int) -> int | None:
        return self.inferred_among([message]).get(message)

    def count_inferred(self) -> int:
        return self._count(inferences)

    def infer(self, withdrawn: Iterable[int], drawn: Iterable[tuple[int, int]], time: int) -> None:
        self._change_among(inferences.delete(), inferences.c.message, withdrawn)
        self._insert(inferences, ((message, behaviour, time) for message, behaviour in drawn), replacing=True)
