"""Making the probabilities of a fit on a few chosen cases right: their spread, and their base rate."""

from typing import NamedTuple

import numpy as np

from mailrank_learners.classifier.model import Floats, logit, sigmoid
from mailrank_learners.classifier.solver import Problem, SparseColumns, solve

FOLDS = 5
LEAST_FACTOR = 0.5
EM_STEPS = 30


class Calibrated(NamedTuple):
    weights: Floats
    error: float  # the share of pairs of a positive and a negative case, left out of the fit, that it alone misorders


def cross_calibrate(problem: Problem, weights: Floats, spread: float) -> Calibrated:
    """Scale the weights so that cases that are left out of the fit get the right probabilities (Platt 1999).

    New cases are less like the fitted ones than those are like themselves, so a fit on few is too unsure of them.
    The first weight is the bias. The prior on the factor is centred on one, with this `spread`.
    """
    count, positive = len(problem.outcomes), problem.outcomes > 0.5
    folds, held_out = np.argsort(np.argsort(positive, kind="stable")) % FOLDS, np.zeros(count, np.float32)
    for fold in np.unique(folds):
        others = solve(problem._replace(importance=problem.importance * (folds != fold).astype(np.float32)))
        others[0] = 0
        held_out[folds == fold] = problem.times(others)[folds == fold]
    bias = problem.dense[:, 0]
    offset = problem.offset + bias * weights[0] + held_out
    shift, steeper = solve(
        Problem(np.column_stack([bias, held_out * spread]), SparseColumns(), offset, problem.outcomes)
    )
    scaled = weights * max(1 + steeper * spread, LEAST_FACTOR)
    scaled[0] = weights[0] + shift
    wrong = held_out[positive, None] <= held_out[~positive]
    return Calibrated(scaled, float(wrong.mean()) if wrong.size else 0.5)


def base_rate_shift(fitted: Floats, unlabelled: Floats, guess: float, doubt: float) -> float:
    """Find the log-odds that carry a fit from the balance of its cases to that of all cases.

    `fitted` has the outcomes of those cases, and `unlabelled` the log-odds of the others. This is the EM method of
    Saerens, Latinne and Decaestecker (2002). `doubt` is the weight, from 0 to 1, that a `guess` at the rate of the
    others keeps.
    """
    balance, shift = (fitted.sum() + 1) / (len(fitted) + 2), 0.0
    for _ in range(EM_STEPS):
        expected = (1 - doubt) * sigmoid(unlabelled + shift).sum() + doubt * guess * len(unlabelled)
        rate = (fitted.sum() + 1 + expected) / (len(fitted) + 2 + len(unlabelled))
        shift = float(logit(rate) - logit(balance))
    return shift
