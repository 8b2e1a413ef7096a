"""A replay of the owner's own mail, in order, through the network and through simpler rankings."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mailrank.mail.vectors import Vectors
from mailrank.model.learning import learn
from mailrank.model.records import Owner
from mailrank.model.truth import NoTruth, Truth, find_truth
from mailrank.model.walk import Walk
from mailrank.runtime.errors import MailrankError
from mailrank_learners.classifier.model import Floats, Indices

if TYPE_CHECKING:
    import pandas as pd
    from sklearn.pipeline import Pipeline

BATCHES = 5
LEARNING_AT_ONCE = 2  # each takes some 150 MB
TOP_SHARE = 0.2


class Batch(NamedTuple):
    """Some of the mail that can be judged, scored by a network that was learned from the mail before it."""

    earlier: Indices  # the rows that could be judged before it
    rows: Indices
    log_odds: Floats


def replay(walk: Walk, vectors: Vectors, owner: Owner, truth: Truth) -> list[Batch]:
    """Score the newer half of the mail that can be judged, in batches."""

    def batch_of(start: int, stop: int) -> Batch:
        rows, before = truth.rows[start:stop], np.arange(truth.rows[start])
        ranker = learn(walk.take(before), vectors.take(before), owner)
        return Batch(truth.rows[:start], rows, ranker.log_odds(walk.context[rows], vectors.take(rows)))

    edges = np.linspace(len(truth.rows) // 2, len(truth.rows), BATCHES + 1, dtype=int).tolist()
    with ThreadPoolExecutor(LEARNING_AT_ONCE) as threads:
        longest_first = threads.map(batch_of, edges[-2::-1], edges[:0:-1])  # so that the threads end together
        return list(longest_first)[::-1]


def evaluate(walk: Walk, vectors: Vectors, important: NDArray[np.bool_] | None, owner: Owner) -> "pd.DataFrame":
    """Replay the mail, and give a row of figures for the network and for each simpler ranking.

    `error` is the share of relevant and nonrelevant pairs within a batch that are in the wrong order, so 0.5 is chance.
    The name of the columns says what stood for relevance, and `attrs["truth"]` says it in full.
    """
    import pandas as pd
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    truth = find_truth(walk, vectors, owner)
    if isinstance(truth, NoTruth):
        raise MailrankError(f"Too little to go by. {truth.reason}")
    logistic = make_pipeline(TfidfTransformer(sublinear_tf=True), LogisticRegression(C=10, solver="liblinear"))
    systems: dict[str, Callable[[Batch], Floats]] = {
        "mailrank": lambda batch: batch.log_odds,
        "logistic regression": lambda batch: _by_terms(logistic, vectors, truth.relevant, batch),
        "naive Bayes": lambda batch: _by_terms(make_pipeline(MultinomialNB()), vectors, truth.relevant, batch),
        "newest first": lambda batch: walk.arrivals[batch.rows].astype(float),
    }
    if important is not None:
        systems["Gmail's Important"] = lambda batch: important[batch.rows].astype(float)

    batches = replay(walk, vectors, owner, truth)
    figures = {
        name: measure([(truth.relevant[batch.rows], system(batch)) for batch in batches])
        for name, system in systems.items()
    }
    title = f"on {sum(len(batch.rows) for batch in batches):,} messages, by {truth.grounds.title}"
    report = pd.DataFrame.from_dict(figures, orient="index").rename_axis(columns=title)
    report.attrs["truth"] = truth.grounds.meaning
    return report


def ranking_error(batches: list[tuple[NDArray[np.bool_], Floats]]) -> float | None:
    """The share of relevant and nonrelevant pairs within a batch that are in the wrong order, if there are any pairs.

    Each batch is its truth and its scores. A pair with equal scores is half wrong.
    """
    pairs = wrong = 0.0
    for relevant, scores in batches:
        ascending = np.sort(scores[relevant])
        pairs += len(ascending) * (~relevant).sum()
        wrong += sum(np.searchsorted(ascending, scores[~relevant], side).sum() for side in ("left", "right")) / 2
    return float(wrong / pairs) if pairs else None


def measure(batches: list[tuple[NDArray[np.bool_], Floats]]) -> dict[str, float]:
    """Give the ranking error, and the share of the relevant messages that are in the top fifth of their batch."""
    found = 0.0
    for truth, scores in batches:
        top = max(1, round(len(truth) * TOP_SHARE))
        last = np.sort(scores)[-top]
        found += truth[scores > last].sum() + truth[scores == last].mean() * (top - (scores > last).sum())
    relevant, error = sum(int(truth.sum()) for truth, _ in batches), ranking_error(batches)
    return {"error": np.nan if error is None else error, "relevant in top fifth": found / relevant}


def _by_terms(peer: "Pipeline", vectors: Vectors, relevant: NDArray[np.bool_], batch: Batch) -> Floats:
    known = vectors.counts[batch.earlier]
    seen = np.unique(known.indices)
    if len(set(relevant[batch.earlier])) < 2 or not len(seen):
        return np.zeros(len(batch.rows))
    peer.fit(known[:, seen].astype(float), relevant[batch.earlier])
    logs = peer.predict_log_proba(vectors.counts[batch.rows][:, seen].astype(float))
    return np.asarray(logs[:, 1] - logs[:, 0])
