"""Reading the store into what ranking takes: a walk through the mail, and its vectors."""

from collections.abc import Collection, Iterator
from heapq import merge
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from mailrank.mail.packing import unpack_envelope
from mailrank.mail.vectors import Vectors, join
from mailrank.model.history import History
from mailrank.model.learning import training_rows
from mailrank.model.records import Record
from mailrank.model.walk import Trail, Walk, Walker, walk_of
from mailrank.runtime.data_versions import MODEL_VERSION
from mailrank.scoring.own_mail import OwnMail
from mailrank.scoring.owner import find_owner
from mailrank.state.bookmark import Bookmark, disturbances
from mailrank.state.gone import blocks_of_gone
from mailrank.state.journal import STANDING, Action, Stage
from mailrank.state.reconcile import is_draft
from mailrank.state.settled import Settled, fingerprint, read_settled, time_to_settle
from mailrank.state.vectors import Ids, blocks_of
from mailrank_storage import Transaction
from mailrank_storage.queries.mail_ranges import EVERYTHING, MailRange


class Snapshot(NamedTuple):
    """All the mail, gone through from the start, or from where it is settled."""

    walk: Walk
    since: int | None  # of the mail before this time, the walk has only what may be learned from
    tallies: dict[str, bytes]
    settled: Settled | None  # if this walk has settled any
    bookmark: Bookmark
    own_mail: dict[int, bool]  # `OwnMail.changes`


def take_snapshot(transaction: Transaction) -> Snapshot:
    """Walk on from the settled history if it still holds. Otherwise walk from the start, and settle the old mail."""
    owner = find_owner(transaction)
    own_mail = OwnMail(owner)

    def take_in(mail_range: MailRange) -> None:
        walker.take_in(own_mail.recognise(records(transaction, mail_range)))

    settled, newly_settled, settled_trail = read_settled(transaction, owner), None, Trail.from_bytes()
    history = History(owner, settled.tallies.get if settled else None)
    walker = Walker(history, Trail.from_bytes(settled.handled, settled.context) if settled else None)
    until = settled.until if settled else time_to_settle(transaction)
    if until is not None and not settled:
        take_in(MailRange(until=until))
        newly_settled = Settled(until, owner, fingerprint(transaction, until), history.dump(), MODEL_VERSION)
        settled_trail = walker.trail()  # before later mail has answered any of it, since those answers may go again
    take_in(MailRange(since=until))
    walked = walk_of(walker.trail())

    _, latest = transaction.messages.places() or (None, (0, ""))
    return Snapshot(
        walk=walked,
        since=settled.until if settled else None,
        tallies=(settled.tallies if settled else {}) | history.dump(),
        settled=newly_settled and _with_training_mail(newly_settled, settled_trail, walked),
        bookmark=Bookmark(owner, transaction.messages.last_id(), latest, disturbances(transaction)),
        own_mail=own_mail.changes,
    )


def _with_training_mail(settled: Settled, trail: Trail, walked: Walk) -> Settled:
    """Keep the settled messages that are learned from now, and those that would be if the later ones went.

    The trail is of the settled messages, and the walk begins with the same ones.
    """
    older = np.arange(len(trail.handled))
    rows = np.union1d(training_rows(walked.take(older)), np.intersect1d(training_rows(walked), older))
    return replace(settled, handled=trail.handled[rows].tobytes(), context=trail.context[rows].tobytes())


def records(transaction: Transaction, mail_range: MailRange = EVERYTHING) -> Iterator[Record]:
    """Give some of the messages, in order of arrival: the deleted ones too, but no drafts.

    Whatever is read here must also be in `settled.fingerprint`, or a change to it in old mail goes unnoticed.
    """

    def journalled(action: Action, stages: Collection[Stage] | None = None) -> set[int]:
        after = mail_range.after
        return transaction.journal.messages(action, after, stages) | transaction.gone.journalled(action, after, stages)

    moved = journalled(Action.MOVE)
    dismissed = journalled(Action.DISMISS, STANDING) | journalled(Action.ARCHIVE, STANDING)
    stored = (
        Record(id, arrival, unpack_envelope(envelope), marks, roles, label, id in moved, id in dismissed, not roles)
        for id, arrival, envelope, marks, roles, label in transaction.messages.in_order(mail_range)
        if not is_draft(roles)
    )
    deleted = (
        Record(id, arrival, unpack_envelope(envelope), marks, roles, None, id in moved, id in dismissed, gone=True)
        for id, _, _, arrival, _, marks, roles, envelope in transaction.gone.in_order(mail_range)
    )
    return merge(stored, deleted, key=attrgetter("arrival"))


def training_mail(transaction: Transaction, snapshot: Snapshot) -> tuple[Walk, Vectors]:
    """Return the messages that a network is learned from, and their vectors."""
    walked = snapshot.walk.take(training_rows(snapshot.walk))
    return walked, load_vectors(transaction, walked.ids)


def load_vectors(transaction: Transaction, ids: Ids) -> Vectors:
    """Return a row for each of these distinct messages, stored or gone, in this order."""
    found = [*blocks_of(transaction, ids), *blocks_of_gone(transaction, ids)]
    places = np.concatenate([np.empty(0, np.intp), *(places for places, _ in found)])
    vectors = join([block for _, block in found])
    del found
    return vectors.take(np.argsort(places))
