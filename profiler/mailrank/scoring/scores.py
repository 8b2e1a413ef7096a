"""Scoring stored mail with a network, and storing the result."""

import time
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from mailrank.mail.blocks import Block
from mailrank.mail.vectors import join
from mailrank.model.behaviour import Behaviour
from mailrank.model.history import History
from mailrank.model.ranker import Ranker
from mailrank.model.walk import Walk, walk
from mailrank.runtime.workers import in_threads
from mailrank.scoring.entries import Entry, Scored, enter, entries_of
from mailrank.scoring.own_mail import OwnMail, store_own_mail
from mailrank.scoring.snapshot import Snapshot, records
from mailrank.state.bookmark import is_history_stale, mark_history_stale, read_bookmark, write_bookmark
from mailrank.state.lapses import apply_lapses
from mailrank.state.settled import fingerprint, recent_mail, write_settled
from mailrank.state.vectors import blocks_of
from mailrank_storage import Transaction
from mailrank_storage.queries.mail_ranges import MailRange
from mailrank_storage.queries.queue import ALL_RANKS


class Ranking(NamedTuple):
    """The slow half of re-ranking, which only reads: the recent and the unread mail, scored by one network."""

    ranker: Ranker
    snapshot: Snapshot | None  # None if the stored contexts were used
    scored: Scored
    entries: list[Entry]
    # How far the store had got at the time.
    last_scored: int
    last_revision: int


def probability_of(log_odds: NDArray[np.floating]) -> NDArray[np.float64]:
    probabilities: NDArray[np.float64] = np.exp(-np.logaddexp(0.0, -log_odds.astype(np.float64)))
    return probabilities


def ranker_in_use(transaction: Transaction) -> Ranker | None:
    network = transaction.networks.in_use()
    return Ranker.from_bytes(transaction.networks.parameters(network.id)) if network else None


def rank(transaction: Transaction, snapshot: Snapshot | None, ranker: Ranker, threshold: float) -> Ranking:
    """Score the mail that a snapshot has gone through, and by their stored contexts any other recent or unread mail."""
    mail = _unscored(snapshot.walk, snapshot.since) if snapshot else Scored.of([])
    if not snapshot or snapshot.since is not None:
        unwalked = recent_mail(transaction)._replace(until=snapshot.since if snapshot else None)
        mail = mail.then(Scored.of(transaction.scores.within(unwalked)))
    unread = transaction.queue.unread()
    mail = mail.then(Scored.of(transaction.scores.get(np.setdiff1d(unread, mail.ids).tolist()).values()))
    scored = _score(transaction, mail, ranker)
    entries = entries_of(transaction, scored.among(unread), ranker, threshold)
    bookmark = read_bookmark(transaction)
    return Ranking(ranker, snapshot, scored, entries, bookmark.last_id if bookmark else 0, transaction.revisions.last())


def install(transaction: Transaction, ranking: Ranking, threshold: float) -> None:
    """Put a ranking in use, together with whatever has changed since it was worked out."""
    if ranking.snapshot:
        _store_history(transaction, ranking.snapshot)
        _record_inferences(transaction, ranking.snapshot, ranking.scored)
    else:
        newer = transaction.scores.within(MailRange(after=ranking.last_scored))
        _store(transaction, _score(transaction, Scored.of(newer), ranking.ranker))
    transaction.queue.unscore()
    store_ranking(transaction, ranking)
    catch_up(transaction, ranking.ranker, threshold)


def store_ranking(transaction: Transaction, ranking: Ranking) -> None:
    """Store the scores and the list, but for mail that has gone in the meantime."""
    if ranking.snapshot:
        transaction.scores.clear(since=ranking.snapshot.since)
    _store(transaction, ranking.scored)
    transaction.scores.drop_orphans(transaction.revisions.since(ranking.last_revision))
    enter(transaction, ranking.entries)


def catch_up(transaction: Transaction, ranker: Ranker, threshold: float) -> list[int]:
    """Score the mail stored since the bookmark, at a cost that does not grow with the mailbox. Returns its ids."""
    new = _score_new(transaction, ranker)
    # Old mail that has been marked unread may have its score from an earlier network.
    revived = transaction.scores.get(set(unscored := transaction.queue.unscored()) - set(new))
    _store(transaction, _score(transaction, Scored.of(revived.values()), ranker))
    if scores := transaction.scores.get(unscored):
        enter(transaction, entries_of(transaction, Scored.of(scores.values()), ranker, threshold))
    return new


def _store_history(transaction: Transaction, snapshot: Snapshot) -> None:
    transaction.tallies.replace_all(snapshot.tallies)
    write_bookmark(transaction, snapshot.bookmark)
    settled = snapshot.settled
    # Marking the owner's own mail changes the fingerprint, though the walk has allowed for it already.
    # So the fingerprint is taken again, unless something else has changed it since the snapshot.
    must_renew = settled and snapshot.own_mail and settled.fingerprint == fingerprint(transaction, settled.until)
    store_own_mail(transaction, snapshot.own_mail)
    if settled and must_renew:
        settled = replace(settled, fingerprint=fingerprint(transaction, settled.until))
    if snapshot.since is None:
        write_settled(transaction, settled)


def _record_inferences(transaction: Transaction, snapshot: Snapshot, scored: Scored) -> None:
    """Store what the owner did with each message in the walk. Later mail can change that for a settled one too."""
    walked = snapshot.walk
    is_stored = np.isin(walked.ids, scored.ids)
    is_told = is_stored & (walked.behaviour != Behaviour.NONE)
    now = dict(zip(walked.ids[is_told].tolist(), walked.behaviour[is_told].tolist(), strict=True)).items()
    settled = [] if snapshot.since is None else walked.ids[is_stored & (walked.arrivals < snapshot.since)].tolist()
    labels = transaction.labels
    before = (labels.inferred(MailRange(since=snapshot.since)) | labels.inferred_among(settled)).items()
    labels.infer((message for message, _ in before - now), sorted(now - before), int(time.time()))


def _score_new(transaction: Transaction, ranker: Ranker) -> list[int]:
    bookmark = read_bookmark(transaction)
    places = transaction.messages.places(after=bookmark.last_id) if bookmark else None
    if not (bookmark and places):
        return []
    if is_history_stale(transaction, bookmark):
        # Mail that comes out of order is scored at once, and put right by the next rescoring.
        mark_history_stale(transaction)
    history, own_mail = History(bookmark.owner, transaction.tallies.get), OwnMail(bookmark.owner)
    walked = walk(own_mail.recognise(records(transaction, MailRange(after=bookmark.last_id))), history)
    store_own_mail(transaction, own_mail.changes)
    transaction.tallies.put(history.dump())
    superseded = [place.message for place in transaction.queue.members(ALL_RANKS, history.superseded)]
    apply_lapses(transaction, transaction.messages.get(superseded).values())
    _store(transaction, _score(transaction, _unscored(walked), ranker))
    place = max(bookmark.place, places[1])
    write_bookmark(transaction, replace(bookmark, last_id=transaction.messages.last_id(), place=place))
    new: list[int] = walked.ids.tolist()
    return new


def _unscored(walked: Walk, since: int | None = None) -> Scored:
    mail = Scored(walked.ids, np.zeros(len(walked)), walked.threads, walked.context)
    return mail if since is None else mail.take(walked.arrivals >= since)


def _score(transaction: Transaction, mail: Scored, ranker: Ranker) -> Scored:
    """Give the messages their probabilities, and leave out those that are gone."""

    def log_odds_of(rows: NDArray[np.intp], block: Block) -> NDArray[np.floating]:
        return ranker.log_odds(mail.context[rows], join([block]))

    log_odds, is_stored = np.zeros(len(mail.ids)), np.zeros(len(mail.ids), bool)
    jobs = ((rows, partial(log_odds_of, rows, block)) for rows, block in blocks_of(transaction, mail.ids))
    for rows, result in in_threads(jobs):
        log_odds[rows], is_stored[rows] = result(), True
    return mail._replace(probabilities=probability_of(log_odds)).take(is_stored)


def _store(transaction: Transaction, scored: Scored) -> None:
    transaction.scores.put(_score_rows(scored.take(np.argsort(scored.ids))))


def _score_rows(scored: Scored) -> Iterator[tuple[int, float, int, bytes]]:
    contexts = scored.context.view(f"V{scored.context.shape[1]}")[:, 0]
    return zip(
        *(column.tolist() for column in (scored.ids, scored.probabilities, scored.threads, contexts)), strict=True
    )
