"""Logistic regression with a standard normal prior on each weight, by Newton's method and conjugate gradients.

scipy's L-BFGS takes up to 1.7 times as long on 12,000 cases of behaviour, stops further off, and is slow to import.
"""

from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from mailrank_learners.classifier.model import Floats, Sparse, sigmoid

NEWTON_STEPS = 30
GRADIENT_STEPS = 25
STEP_PRECISION = 0.03  # of the squared residual; a rough direction is enough while far from the optimum
CONVERGED = 2e-3  # the share of the cost that a step still promises to remove
CURVATURE_CASES = 1500  # enough to precondition a few hundred dense columns


class SparseColumns:
    """Sparse matrices side by side, each times a factor. They are large, and this spares copying them into one."""

    def __init__(self, *blocks: tuple[Sparse, float]) -> None:
        self._blocks = blocks
        ends = list(accumulate((matrix.shape[1] for matrix, _ in blocks), initial=0))
        self.width = ends[-1]
        self._used = [
            (matrix, matrix.T, np.float32(factor), slice(start, stop))
            for (matrix, factor), (start, stop) in zip(blocks, pairwise(ends), strict=True)
            if factor and matrix.nnz
        ]

    def times(self, weights: Floats) -> Floats | float:
        return sum(matrix @ (factor * weights[span]) for matrix, _, factor, span in self._used)

    def transposed_times(self, residuals: Floats) -> Floats:
        product = np.zeros(self.width, np.float32)
        for _, transposed, factor, span in self._used:
            product[span] = transposed @ (factor * residuals)
        return product

    @cached_property
    def squared(self) -> "SparseColumns":
        return SparseColumns(
            *((csr_array((one.data**2, one.indices, one.indptr), one.shape), factor**2) for one, factor in self._blocks)
        )


class Problem(NamedTuple):
    """The log-odds are `offset + dense @ w[:d] + sparse @ w[d:]`. All is in single precision."""

    dense: Floats
    sparse: SparseColumns
    offset: Floats
    outcomes: Floats
    importance: Floats | float = 1.0  # how much each case counts

    def log_odds(self, weights: Floats) -> Floats:
        return self.offset + self.times(weights)

    def times(self, weights: Floats) -> Floats:
        width = self.dense.shape[1]
        return np.asarray(self.dense @ weights[:width] + self.sparse.times(weights[width:]))

    def transposed_times(self, residuals: Floats) -> Floats:
        return np.concatenate([residuals @ self.dense, self.sparse.transposed_times(residuals)])


def losses(log_odds: Floats, outcomes: Floats) -> Floats:
    """The negative log-likelihood of each case."""
    return np.asarray(np.logaddexp(0, log_odds) - outcomes * log_odds)


def solve(problem: Problem, start: Floats | None = None) -> Floats:
    """Find the most probable weights."""
    width = problem.dense.shape[1] + problem.sparse.width
    weights = np.zeros(width, np.float32) if start is None else start.astype(np.float32)
    log_odds = problem.log_odds(weights)

    def cost(scores: Floats, at: Floats) -> float:
        return float((problem.importance * losses(scores, problem.outcomes)).sum(dtype=np.float64) + at @ at / 2)

    for _ in range(NEWTON_STEPS):
        chances = sigmoid(log_odds)
        descent = problem.transposed_times(problem.importance * (problem.outcomes - chances)) - weights
        step, change = _newton_step(problem, problem.importance * chances * (1 - chances), descent)
        before, promised, share = cost(log_odds, weights), float(descent @ step), 1.0
        while share > 1e-3 and cost(log_odds + share * change, weights + share * step) > before - share * promised / 4:
            share /= 2
        weights, log_odds = weights + share * step, log_odds + share * change
        if promised / 2 < CONVERGED * before:
            break
    return weights


def _newton_step(problem: Problem, curvature: Floats, descent: Floats) -> tuple[Floats, Floats]:
    """The step, and its change to the log-odds. The dense columns are strongly correlated, so they are solved whole."""
    width, stride = problem.dense.shape[1], 1 + len(curvature) // max(CURVATURE_CASES, 5 * problem.dense.shape[1])
    sample = problem.dense[::stride] * np.sqrt(stride * curvature[::stride, None])
    inverse = np.linalg.inv((sample.T @ sample).astype(np.float64) + np.eye(width)).astype(np.float32)
    diagonal = 1 + problem.sparse.squared.transposed_times(curvature)

    def preconditioned(vector: Floats) -> Floats:
        return np.concatenate([inverse @ vector[:width], vector[width:] / diagonal])

    step, change, residual = np.zeros_like(descent), np.zeros_like(curvature), descent.copy()
    direction = preconditioned(residual)
    left = at_first = residual @ direction
    for _ in range(GRADIENT_STEPS):
        if left <= STEP_PRECISION * at_first:
            break
        moved = problem.times(direction)
        bent = problem.transposed_times(curvature * moved) + direction
        length = left / (direction @ bent)
        step += length * direction
        change += length * moved
        residual -= length * bent
        guess = preconditioned(residual)
        left, before = residual @ guess, left
        direction = guess + left / before * direction
    return step, change
