"""Directions in which the weights of many terms move together, found without labels.

With them a label reaches cases that share no rare term with it. Each case is linked to its nearest neighbours, and the
prior over the cases' log-odds is their similarity, smoothed along those links. The leading directions of that prior are
carried back to the terms, so scoring a new case needs no search for its neighbours.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, diags_array

from mailrank_learners.classifier.model import Floats, Sparse

MOST_TOPICS = 120
NEIGHBOURS = 15
CASES_A_NEIGHBOUR = 10  # in a small set, a case has fewer neighbours that are really like it
FROM_NEIGHBOURS = 0.8  # the share of a case's value that is the mean of its neighbours'
SMOOTHING_STEPS = 8
RIDGE = 0.5  # in carrying directions back to terms
COMMON = 0.03  # terms in this share of the cases are multiplied faster as a dense matrix


def find_topics(values: Sparse) -> Floats:
    """Find the directions, as terms by topics, scaled so that the cases' coordinates have a total variance of one.

    The rows of `values` have a length of about one. Time grows as their number cubed.
    """
    count = values.shape[0]
    if count < 2 or not values.nnz:
        return np.zeros((values.shape[1], 0), np.float32)
    from scipy.linalg import cho_factor, cho_solve  # numpy's solver makes copies in double precision

    products = _centred_products(values)
    links = _links(products)
    backwards = csr_array(links.T)

    def prior_times(vectors: Floats) -> Floats:
        return _smoothed(links, products @ _smoothed(backwards, vectors))

    variances, functions = _leading(prior_times, count, min(MOST_TOPICS, count))
    functions *= np.sqrt(np.maximum(variances, 0))
    mixtures = cho_solve(cho_factor(products + RIDGE * np.eye(count, dtype=np.float32)), functions)
    mixtures -= mixtures.mean(axis=0)
    spread = float(np.sqrt((products @ mixtures).var(axis=0).sum()))
    return np.asarray(values.T @ (mixtures / max(spread, 1e-3)), np.float32)


def _centred_products(values: Sparse) -> Floats:
    """Multiply each row with each, after taking away the mean row."""
    common = np.bincount(values.indices, minlength=values.shape[1]) > COMMON * values.shape[0]
    dense, rare = values[:, np.flatnonzero(common)].toarray(), values[:, np.flatnonzero(~common)]
    products = dense @ dense.T + (rare @ rare.T).toarray()
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    return np.asarray(products)


def _links(products: Floats) -> Sparse:
    """Link each case with its nearest and with those whose nearest it is. Each row sums to one."""
    count = len(products)
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-3))
    cosines = products / lengths / lengths[:, None]
    np.fill_diagonal(cosines, 0)
    each = min(NEIGHBOURS, 1 + count // CASES_A_NEIGHBOUR)
    rows, columns = np.arange(count).repeat(each), np.argpartition(cosines, -each, axis=1)[:, -each:].ravel()
    links = csr_array((np.maximum(cosines[rows, columns], 1e-3) ** 2, (rows, columns)), (count, count))
    links = links.maximum(links.T)
    return csr_array(diags_array(1 / links.sum(axis=1)) @ links)


def _smoothed(links: Sparse, values: Floats) -> Floats:
    smoothed = values
    for _ in range(SMOOTHING_STEPS):
        smoothed = FROM_NEIGHBOURS * (links @ smoothed) + (1 - FROM_NEIGHBOURS) * values
    return smoothed


def _leading(times: Callable[[Floats], Floats], size: int, count: int) -> tuple[Floats, Floats]:
    """Find the greatest eigenvalues of a symmetric operator and their vectors, by subspace iteration."""
    vectors: Floats = np.random.default_rng(0).standard_normal((size, count), np.float32)
    for _ in range(2):
        vectors = np.linalg.qr(times(vectors))[0]
    values, rotation = np.linalg.eigh(vectors.T @ times(vectors))
    return values, vectors @ rotation
