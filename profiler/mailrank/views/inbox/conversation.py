"""A message's whole thread, with the owner's own messages, in order of time."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from msgspec import msgpack

from mailrank.mail.marks import Role
from mailrank.mail.message import Cue, Envelope
from mailrank.mail.packing import unpack_envelope
from mailrank.runtime.durations import DAY
from mailrank.state.lookup import find
from mailrank.state.profile import Profile
from mailrank.views.inbox.reading import Reading, readings_of
from mailrank_storage import Transaction
from mailrank_storage.queries.messages import MessageRow

MOST_MESSAGES = 200  # a robot can pile thousands into one thread, so only those nearest in time are given
SAME_SUBJECT_SECONDS = 14 * DAY  # after this, a shared subject alone does not tie two messages together
LOOK_BACK_SECONDS = 90 * DAY  # before the oldest message that is cited

_FOLLOWS = int(Cue.REPLY | Cue.FORWARD)
_DISCARDED = int(Role.DRAFTS | Role.TRASH | Role.JUNK)


def read_conversation(profile: Profile, name: str) -> list[Reading]:
    """Give the thread of a message, oldest first. Other mail that is only in Drafts, Trash or Junk is left out."""
    with profile.store.read() as transaction:
        opened = find(transaction, name)
        thread = _connected(opened, _candidates(transaction, opened))
        others = [row for row in thread if row.id != opened.id and (row.roles & ~_DISCARDED or not row.roles)]
        others.sort(key=lambda row: abs(row.arrival - opened.arrival))
        return readings_of(profile, transaction, _in_order([opened, *others[: MOST_MESSAGES - 1]]))


def _candidates(transaction: Transaction, opened: MessageRow) -> list[MessageRow]:
    """Find the message's ancestors, and whatever cites it or their root, or has its subject."""
    found = {opened.id: opened}
    envelope = oldest = unpack_envelope(opened.envelope)
    while len(found) < MOST_MESSAGES:
        cited = _in_order(
            row for row in transaction.messages.with_message_ids(oldest.references) if row.id not in found
        )
        if not cited:
            break
        found |= {row.id: row for row in cited}
        oldest = unpack_envelope(cited[0].envelope)
    if clues := {envelope.message_id, envelope.stem, oldest.message_id, *oldest.references[:1]} - {""}:
        since = min(row.arrival for row in found.values()) - LOOK_BACK_SECONDS
        found |= {row.id: row for row in transaction.envelopes.holding(map(msgpack.encode, clues), since)}
    return _in_order(found.values())


def _connected(opened: MessageRow, rows: list[MessageRow]) -> list[MessageRow]:
    """Keep the messages that a chain of ties leads to. The rows are in order of time."""
    envelopes = {row.id: unpack_envelope(row.envelope) for row in rows}
    ties: dict[int | str, set[int | str]] = defaultdict(set)  # between messages' numbers, and Message-IDs

    def tie(one: int | str, other: int | str) -> None:
        ties[one].add(other)
        ties[other].add(one)

    cited = {message_id for envelope in envelopes.values() for message_id in envelope.references}
    for number, envelope in envelopes.items():
        for message_id in cited.intersection([envelope.message_id, *envelope.references]):
            tie(number, message_id)
    stem = envelopes[opened.id].stem
    for earlier, later in pairwise(row for row in rows if stem and envelopes[row.id].stem == stem):
        if _follows_blindly(envelopes[later.id]) and later.arrival - earlier.arrival <= SAME_SUBJECT_SECONDS:
            tie(earlier.id, later.id)
    reached: set[int | str] = {opened.id}
    edge = reached
    while edge := set().union(*map(ties.__getitem__, edge)) - reached:
        reached |= edge
    return [row for row in rows if row.id in reached]


def _follows_blindly(envelope: Envelope) -> bool:
    """Whether it is an answer or a forward that does not say of what."""
    return bool(envelope.cues & _FOLLOWS) and not envelope.references


def _in_order(rows: Iterable[MessageRow]) -> list[MessageRow]:
    return sorted(rows, key=lambda row: (row.arrival, row.id))
