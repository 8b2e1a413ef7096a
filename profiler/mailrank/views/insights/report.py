"""Working out all the insights from one snapshot. It takes a few refinements' time, so the service does it apart."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from mailrank.mail.terms import Field
from mailrank.model.truth import Truth, find_truth
from mailrank.model.walk import NO_LABEL
from mailrank.runtime.progress import Progress, silent
from mailrank.scoring.drift import latest_drift, measure_drift
from mailrank.scoring.snapshot import take_snapshot, training_mail
from mailrank.state.profile import Profile
from mailrank.state.settled import recent_mail
from mailrank.state.vectors import blocks_of
from mailrank.views.insights.keeping import keep_insights, read_basis
from mailrank.views.insights.quality import measure_quality
from mailrank.views.insights.records import Change, Insights
from mailrank.views.insights.top_terms import most_informative
from mailrank.views.insights.trees import describe_network
from mailrank.views.insights.vocabulary import measure_vocabulary


def study(profile: Profile, *, progress: Progress = silent) -> Insights:
    """Work the insights out, and keep them."""
    with ThreadPoolExecutor(1) as thread:
        with profile.store.read() as transaction:
            basis = read_basis(transaction)
            progress("Going through your mail", 0, 2)
            snapshot = take_snapshot(transaction)
            walked, vectors = training_mail(transaction, snapshot)
            owner = snapshot.bookmark.owner
            truth = find_truth(walked, vectors, owner)
            progress("Replaying it", 1, 2)
            replay = thread.submit(measure_quality, walked, vectors, owner, truth) if isinstance(truth, Truth) else None
            drift = measure_drift(transaction) or latest_drift(transaction)
            recent = np.array(transaction.messages.ids(recent_mail(transaction)), np.int64)
            vocabulary = measure_vocabulary(block for _, block in blocks_of(transaction, recent))
            network = describe_network(transaction, walked.context, vectors)
            # Labels that cannot measure a ranking still show which people and terms go with them.
            judged = truth.rows if isinstance(truth, Truth) else np.flatnonzero(walked.labels != NO_LABEL)
            known = vectors.take(judged), walked.relevance[judged] == 1
            people = most_informative(transaction, *known, [Field.SENDER])
            terms = most_informative(transaction, *known, [Field.SUBJECT, Field.TEXT])
        quality = replay.result() if replay else None
    said = truth.grounds.meaning if isinstance(truth, Truth) else truth.reason
    change = Change(drift.messages, drift.divergence, drift.baseline, drift.drifted) if drift else None
    insights = Insights(network, said, people, terms, quality, change, vocabulary)
    keep_insights(profile, basis, insights)
    return insights
