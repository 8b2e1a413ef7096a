"""Learning an owner's network in three layers, each the prior of the next: the starter, behaviour, labels."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mailrank.mail.vectors import Vectors
from mailrank.model.label_layer import MOST_LABELLED, TrainingMail, find_neighbourhood, learn_from_labels
from mailrank.model.prior import TYPICAL_FROM, learn_prior
from mailrank.model.ranker import Ranker
from mailrank.model.records import Owner
from mailrank.model.similarity import SimilarMail
from mailrank.model.variables import basis_of, cases_of
from mailrank.model.walk import NO_LABEL, Walk
from mailrank_learners.classifier.basis import Basis
from mailrank_learners.classifier.model import Cases, Model
from mailrank_learners.classifier.pruning import centred, pruned
from mailrank_learners.classifier.split_search import Search

# The latest of each kind. This bounds the time and memory of learning; older mail still counts through the history.
MOST_HANDLED = 12_000
MOST_OTHERS = 2_000  # these only show which terms are rare and which go together
MOST_TERMS = 40_000
LATEST_LABELS = 100

# The most probable weights are a little surer of new mail than the posterior is.
MODERATION = 0.9

# One long thread can pass for a context, so the variables of one mailbox are split timidly.
SEARCH = Search(most_tests=2, most_cases=4000, refusals=1, threshold=6.0, boldness=0.06)

LearnPrior: TypeAlias = Callable[[Walk, Cases, Basis, Search], Model]


def training_rows(walk: Walk) -> NDArray[np.intp]:
    """Choose the rows that `learn` should be given, in order."""
    labelled, handled = walk.labels != NO_LABEL, walk.handling != NO_LABEL
    kinds = ((labelled, MOST_LABELLED), (handled, MOST_HANDLED), (~labelled & ~handled, MOST_OTHERS))
    return np.unique(np.concatenate([np.flatnonzero(kind)[-most:] for kind, most in kinds]))


def learn(
    walk: Walk, vectors: Vectors, owner: Owner, search: Search = SEARCH, prior: LearnPrior = learn_prior
) -> Ranker:
    """Learn a network from the walk's messages, which are also the rows of `vectors`.

    Another search or prior is for comparing models.
    """
    labelled = walk.labels != NO_LABEL
    with ThreadPoolExecutor(1) as thread:
        neighbourhood = thread.submit(find_neighbourhood, walk, vectors) if labelled.any() else None
        terms = _vocabulary(vectors, labelled)
        cases = cases_of(walk.context, vectors, owner.names, terms)
        basis = basis_of(terms, cases)
        # Behaviour is learned from labelled mail too. Labels are often on exceptions, and the rest is no fair sample.
        model = prior(walk.without_labels(), cases, basis, search)
    similar = SimilarMail.none()
    if neighbourhood:
        mail = TrainingMail(walk, vectors, cases, terms)
        model, similar = learn_from_labels(mail, neighbourhood.result(), basis, model, search)

    model = pruned(model.times(MODERATION), MOST_TERMS)
    if len(walk) >= TYPICAL_FROM:
        model = centred(model, cases)
    kept = model.used_terms()
    return Ranker(
        model=model.over_terms(kept),
        terms=terms[kept],
        similar=similar.times(MODERATION),
        names=owner.names,
        labelled=int(labelled.sum()),
        inferred=int((~labelled & (walk.handling != NO_LABEL)).sum()),
    )


def _vocabulary(vectors: Vectors, labelled: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Terms seen twice, and those of the latest labels: the next mail from a sender seen once should move too."""
    counts = vectors.counts
    wanted = np.bincount(counts.indices, minlength=len(vectors.terms)) >= 2
    wanted[counts[np.flatnonzero(labelled)[-LATEST_LABELS:]].indices] = True
    return vectors.terms[wanted]
