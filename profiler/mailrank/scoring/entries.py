"""Putting scored messages in the list, with their reasons, kinds, lapses and rules."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from mailrank.mail.kinds import KINDS, Kind
from mailrank.mail.packing import pack_envelope, unpack_envelope
from mailrank.mail.vectors import join
from mailrank.model.bands import later_below
from mailrank.model.kind_variables import KIND
from mailrank.model.ranker import Ranker
from mailrank.model.variables import VARIABLES
from mailrank.scoring.reason_text import spell_out
from mailrank.state.lapses import apply_lapses
from mailrank.state.rules import apply_rules
from mailrank.state.vectors import Ids, blocks_of
from mailrank_storage import Transaction
from mailrank_storage.queries.scores import Score


class Scored(NamedTuple):
    """Some messages, by column."""

    ids: Ids
    probabilities: NDArray[np.float64]
    threads: NDArray[np.int64]
    context: NDArray[np.uint8]

    @classmethod
    def of(cls, scores: Iterable[Score]) -> Self:
        ids, probabilities, threads, contexts = list(zip(*scores, strict=True)) or [()] * len(cls._fields)
        context = np.frombuffer(b"".join(contexts), np.uint8).reshape(len(ids), len(VARIABLES))
        return cls(np.array(ids, np.int64), np.array(probabilities), np.array(threads, np.int64), context)

    def take(self, rows: NDArray[np.bool_ | np.intp]) -> "Scored":
        return Scored(self.ids[rows], self.probabilities[rows], self.threads[rows], self.context[rows])

    def among(self, ids: Sequence[int]) -> "Scored":
        return self.take(np.isin(self.ids, ids))

    def then(self, other: "Scored") -> "Scored":
        return Scored._make(np.concatenate([own, others]) for own, others in zip(self, other, strict=True))


class Entry(NamedTuple):
    """An unread message as the list will have it."""

    message: int
    probability: float
    thread: int
    reason: str
    kind: Kind


def entries_of(transaction: Transaction, scored: Scored, ranker: Ranker, threshold: float) -> list[Entry]:
    """Give each message the main reason for the band that it falls in. This only reads."""
    reasons = np.empty(len(scored.ids), object)
    for rows, block in blocks_of(transaction, scored.ids):
        found = ranker.main_reasons(scored.context[rows], join([block]), later_below(threshold))
        reasons[rows] = spell_out(transaction, scored.ids[rows].tolist(), found)
    kinds = map(KINDS.__getitem__, scored.context[:, KIND].tolist())
    return list(map(Entry, scored.ids.tolist(), scored.probabilities.tolist(), scored.threads.tolist(), reasons, kinds))


def enter(transaction: Transaction, entries: list[Entry]) -> None:
    """Put the entries in the list. Where the history says that a message is of another kind, it is shown as that."""
    rows = transaction.messages.get(entry.message for entry in entries)
    for entry in entries:
        if (row := rows.get(entry.message)) and (envelope := unpack_envelope(row.envelope)).kind is not entry.kind:
            rows[row.id] = row._replace(envelope=pack_envelope(replace(envelope, kind=entry.kind)))
            transaction.messages.set_envelope(row.id, rows[row.id].envelope)
    transaction.queue.score((entry.message, entry.probability, entry.thread, entry.reason) for entry in entries)
    apply_lapses(transaction, rows.values())
    apply_rules(transaction, list(rows))
