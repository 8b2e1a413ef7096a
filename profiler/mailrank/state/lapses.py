"""Lowering unread mail in the list when its time has passed, without waiting for a refinement."""

import time
from collections.abc import Iterable

import msgspec

from mailrank.mail.packing import unpack_envelope
from mailrank.model.lapses import SUPERSEDED, Lapse, lapse_of, patch_version
from mailrank.state.profile import Profile
from mailrank_storage import Transaction
from mailrank_storage.queries.messages import MessageRow

_AWAITED = "awaited lapses"  # the few listed messages that are yet to lapse, each with its time


def find_lapse(transaction: Transaction, row: MessageRow, thread: int) -> Lapse | None:
    """Say when a message lapses or has lapsed, if it ever does."""
    envelope = unpack_envelope(row.envelope)
    if 0 < patch_version(envelope) < _newest_version(transaction, thread):
        return SUPERSEDED
    return lapse_of(envelope, row.arrival)


def apply_lapses(transaction: Transaction, rows: Iterable[MessageRow]) -> None:
    """Lower those of these listed messages that have lapsed, and note when the others will. It can be repeated."""
    by_id, now = {row.id: row for row in rows}, time.time()
    before, lapsed = _awaited(transaction), []
    awaited = {message: when for message, when in before.items() if message not in by_id}
    for score in transaction.scores.get(by_id).values():
        lapse = find_lapse(transaction, by_id[score.message], score.thread)
        if lapse and lapse.time > now:
            awaited[score.message] = lapse.time
        elif lapse:
            lapsed.append((score.message, score.probability * lapse.share, score.thread, lapse.reason))
    transaction.queue.score(lapsed)
    transaction.queue.rerank(message for message, *_ in lapsed)
    if awaited != before:
        _await(transaction, awaited)


def lower_lapsed(profile: Profile) -> None:
    """Bring the list into line with the clock. Unless something has just lapsed, this is one small read."""
    with profile.store.read() as transaction:
        if not _due(transaction):
            return
    with profile.store.write() as transaction:
        due = _due(transaction)
        _await(transaction, {message: when for message, when in _awaited(transaction).items() if message not in due})
        apply_lapses(transaction, transaction.messages.get(transaction.queue.get(due)).values())


def next_lapse(profile: Profile) -> int | None:
    """When the next listed message lapses, if one is to."""
    with profile.store.read() as transaction:
        return min(_awaited(transaction).values(), default=None)


def _due(transaction: Transaction) -> list[int]:
    """The messages that have lapsed since they were last looked at."""
    return [message for message, when in _awaited(transaction).items() if when <= time.time()]


def _newest_version(transaction: Transaction, thread: int) -> int:
    """The latest version that has come of the patches in a thread, or 0 if none has."""
    from mailrank.model.history import History  # reading the list seldom comes here
    from mailrank.model.records import Owner

    return History(Owner.of([]), transaction.tallies.get).newer_versions[str(thread)].version


def _awaited(transaction: Transaction) -> dict[int, int]:
    return msgspec.json.decode(transaction.state.get(_AWAITED) or b"{}", type=dict[int, int])


def _await(transaction: Transaction, times: dict[int, int]) -> None:
    transaction.state.set(_AWAITED, msgspec.json.encode(times))
