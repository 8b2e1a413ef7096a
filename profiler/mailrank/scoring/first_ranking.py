"""A list from the little that an import has stored so far. The refinement at its end replaces it."""

from mailrank.model.learning import SEARCH, learn
from mailrank.scoring.pending import score_new
from mailrank.scoring.scores import rank, store_ranking
from mailrank.scoring.snapshot import take_snapshot, training_mail
from mailrank.state.bookmark import read_bookmark
from mailrank.state.profile import Profile


def rank_so_far(profile: Profile) -> None:
    """Score with the network in use. If there is none, learn one and do not keep it, as it knows too little."""
    with profile.store.read() as transaction:
        ranking = None
        if read_bookmark(transaction) is None:
            snapshot = take_snapshot(transaction)
            walked, vectors = training_mail(transaction, snapshot)  # an import that was stopped may have left much
            ranker = learn(walked, vectors, snapshot.bookmark.owner, SEARCH._replace(most_tests=0))
            ranking = rank(transaction, snapshot, ranker, profile.settings.threshold)
    if ranking is None:
        score_new(profile)
        return
    with profile.store.write() as transaction:
        if read_bookmark(transaction) is None:  # or the service has done better meanwhile
            store_ranking(transaction, ranking)
