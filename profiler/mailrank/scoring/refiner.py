"""Learning a network from everything stored, and putting one in use.

The slow work is done on a snapshot. One short transaction then changes the network and every score together,
so the last good ranking stays until the next is whole.
"""

import time
from contextlib import suppress
from typing import NamedTuple

import msgspec

from mailrank.model.behaviour import Behaviour
from mailrank.model.learning import learn
from mailrank.model.ranker import Ranker
from mailrank.runtime.errors import MailrankError, OutdatedNetworkError
from mailrank.runtime.progress import Progress, silent
from mailrank.scoring.guard import try_out
from mailrank.scoring.pending import Need, need
from mailrank.scoring.scores import install, rank, ranker_in_use
from mailrank.scoring.snapshot import Snapshot, take_snapshot, training_mail
from mailrank.scoring.versions import (
    REFINE_LOCK,
    Refined,
    Training,
    has_new_labels,
    is_outdated,
    is_pinned,
    prune,
    todays_version,
    training_of,
)
from mailrank.state.index_status import is_index_outdated
from mailrank.state.profile import Profile
from mailrank.state.reindexing import reindex
from mailrank_storage import Transaction


class _Candidate(NamedTuple):
    ranker: Ranker
    training: Training
    refusal: str | None


def refine(profile: Profile, *, guarded: bool = True, progress: Progress = silent) -> Refined:
    """Learn again and re-rank. A network that has new labels to learn from is never refused."""
    with profile.lock(REFINE_LOCK):
        return _refine(profile, guarded, progress)


def refine_unless_pinned(profile: Profile, *, guarded: bool, progress: Progress = silent) -> Refined | None:
    """For a refinement that the user did not ask for. A rollback may come at any time until the lock is held."""
    with profile.lock(REFINE_LOCK):
        with profile.store.read() as transaction:
            pinned = is_pinned(transaction)
        return None if pinned else _refine(profile, guarded, progress)


def rebuild(profile: Profile, *, progress: Progress = silent) -> None:
    """Replace outdated terms and networks, unless another process has done so by the time that it is our turn."""
    with profile.lock(REFINE_LOCK):
        with profile.store.read() as transaction:
            outdated = is_outdated(transaction)
        if outdated:
            _refine(profile, False, progress)


def rescore(profile: Profile, *, progress: Progress = silent) -> None:
    """Work out every context again, and score it with the network in use."""
    with profile.lock(REFINE_LOCK):
        with profile.store.read() as transaction:
            network = transaction.networks.in_use()
        try:
            if network:
                _use(profile, network.id, network.training, progress, walking=True)
        except OutdatedNetworkError:
            _refine(profile, False, progress)


def roll_back(profile: Profile, network: int | None = None, *, progress: Progress = silent) -> int:
    """Put an earlier network in use: the one named, or the one before. It stays until a new label or `refine`."""
    with profile.lock(REFINE_LOCK):
        with profile.store.read() as transaction:
            in_use = transaction.networks.in_use()
            kept = [row for row in transaction.networks.all() if not row.refusal]
            ledger = transaction.labels.last_id()
            are_contexts_current = need(transaction) in (Need.NOTHING, Need.CATCH_UP)
        if network is None:
            wanted = [row for row in kept if in_use and row.id < in_use.id]
        else:
            wanted = [row for row in kept if row.id == network]
        if not wanted:
            missing = "There is no earlier network" if network is None else f"Network {network} is not kept"
            raise MailrankError(f"{missing}. `mailrank models` shows those that are.")
        if training_of(wanted[0]).is_outdated:
            raise MailrankError(f"Network {wanted[0].id} is from another version of mailrank, and cannot be used.")
        pinned = msgspec.structs.replace(training_of(wanted[0]), pinned=ledger)
        _use(profile, wanted[0].id, msgspec.json.encode(pinned), progress, walking=not are_contexts_current)
    return wanted[0].id


def _refine(profile: Profile, guarded: bool, progress: Progress) -> Refined:
    with profile.store.read() as transaction:
        guarded, must_reindex = guarded and not is_outdated(transaction), is_index_outdated(transaction)
    if must_reindex:
        reindex(profile.store, progress)
    with profile.store.read() as transaction:
        progress("Going through your mail", 0, 3)
        snapshot = take_snapshot(transaction)
        progress("Learning", 1, 3)
        candidate = _learn(transaction, snapshot, guarded=guarded and not has_new_labels(transaction))
        ranker = (candidate.refusal and ranker_in_use(transaction)) or candidate.ranker
        progress("Ranking", 2, 3)
        ranking = rank(transaction, snapshot, ranker, profile.settings.threshold)
    with profile.store.write() as transaction:
        network = _keep(transaction, candidate)
        install(transaction, ranking, profile.settings.threshold)
    return Refined(network, ranker.summary(), candidate.training, candidate.refusal)


def _use(profile: Profile, network: int, training: bytes, progress: Progress, *, walking: bool) -> None:
    """Re-rank with a kept network. Without `walking`, the stored contexts are used."""
    with profile.store.read() as transaction:
        snapshot = None
        if walking:
            progress("Going through your mail", 0, 2)
            snapshot = take_snapshot(transaction)
        progress("Ranking", 1, 2)
        ranker = Ranker.from_bytes(transaction.networks.parameters(network))
        ranking = rank(transaction, snapshot, ranker, profile.settings.threshold)
    with profile.store.write() as transaction:
        transaction.networks.use(network)
        transaction.networks.set_training(network, training)
        install(transaction, ranking, profile.settings.threshold)


def _learn(transaction: Transaction, snapshot: Snapshot, *, guarded: bool) -> _Candidate:
    walked, vectors = training_mail(transaction, snapshot)
    owner = snapshot.bookmark.owner
    training = Training(
        horizon=snapshot.bookmark.place[0],
        ledger=transaction.labels.last_id(),
        labels=int((walked.labels >= 0).sum()),
        inferences=int((walked.behaviour != Behaviour.NONE).sum()),
        version=todays_version(),
    )
    trial = None
    if guarded and (network := transaction.networks.in_use()):
        with suppress(OutdatedNetworkError):  # any network is better than one that cannot be read
            in_use = Ranker.from_bytes(transaction.networks.parameters(network.id))
            trial = try_out(walked, vectors, owner, in_use, training_of(network).horizon)
    return _Candidate(learn(walked, vectors, owner), training, trial.refusal if trial else None)


def _keep(transaction: Transaction, candidate: _Candidate) -> int:
    """Record the candidate, and return the network that is in use afterwards."""
    networks, in_use = transaction.networks, transaction.networks.in_use()
    training, summary = msgspec.json.encode(candidate.training), candidate.ranker.summary()
    parameters = candidate.ranker.to_bytes()
    if in_use and candidate.refusal:
        networks.add(int(time.time()), summary, training, None, candidate.refusal)
        chosen = in_use.id
    elif in_use and parameters == networks.parameters(in_use.id):
        networks.set_training(in_use.id, training)
        chosen = in_use.id
    else:
        chosen = networks.add(int(time.time()), summary, training, parameters, None)
    networks.use(chosen)
    prune(transaction)
    return chosen
