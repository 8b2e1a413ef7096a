"""Fitting one layer of labels on top of an earlier model: choose the prior, search for splits, fit."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from mailrank_learners.classifier.basis import Basis
from mailrank_learners.classifier.calibration import cross_calibrate
from mailrank_learners.classifier.design import ColumnSplit, Design, Fitted, Outcomes, Prior, model_of
from mailrank_learners.classifier.marginal_likelihood import log_evidences
from mailrank_learners.classifier.model import Cases, Indices, Model
from mailrank_learners.classifier.solver import solve
from mailrank_learners.classifier.split_search import Search, find_splits
from mailrank_learners.classifier.validation import Validation

VALIDATE_FROM = 400  # cases; fewer are too few to hold some out


class FitPlan(NamedTuple):
    prior: Prior
    splits: list[ColumnSplit]


def fit(
    basis: Basis,
    earlier: Model,
    cases: Cases,
    outcomes: Outcomes,
    priors: Mapping[Prior, float],
    search: Search,
    periods: Indices | None = None,
) -> Model:
    """Fit for conditional likelihood.

    Cases are oldest first. `earlier` also gives the tests that trees may use, and `priors` the chance of each prior.
    Each of the `periods`, numbered from 0, has its own base rate, and the model takes that of the last.
    """
    periods = np.zeros(len(outcomes), int) if periods is None else periods
    design = Design.of(basis, earlier, cases, outcomes, periods, search.term_tests)
    return fit_weights(basis, earlier, design, plan_fit(design, priors, search)).model


def plan_fit(design: Design, priors: Mapping[Prior, float], search: Search) -> FitPlan:
    """Weigh the priors and search for splits. This is the first half of `fit`."""
    prior = _weighed(design, priors, search.most_cases)
    return FitPlan(prior, find_splits(design, prior, search))


def fit_weights(basis: Basis, earlier: Model, design: Design, plan: FitPlan, sharpening: float = 0.0) -> Fitted:
    """Find the most probable weights. This is the second half of `fit`.

    With few cases, `sharpening` above 0 lets cross-validation scale the weights: see `cross_calibrate`.
    """
    problem = design.problem(plan.prior, plan.splits)
    weights, error = solve(problem), None
    if sharpening and len(design) < VALIDATE_FROM:
        weights, error = cross_calibrate(problem, weights, sharpening)
    return model_of(weights, design, basis, earlier, plan.prior, plan.splits)._replace(error=error)


def _weighed(design: Design, priors: Mapping[Prior, float], most_cases: int) -> Prior:
    """Take the mean of the priors, each weighed by its chance and by how well it predicts the labels.

    In validation, the first has the benefit of the doubt.
    """
    scores = np.log(list(priors.values()))
    if len(priors) > 1 and len(design) >= VALIDATE_FROM:
        with ThreadPoolExecutor(len(priors)) as threads:
            trials = list(threads.map(Validation.of(design, most_cases).trial, priors))
        scores += [trial.gain_over(trials[0]) for trial in trials]
    elif len(priors) > 1:
        scores += log_evidences(design, priors)
    return Prior(*np.average(list(priors), axis=0, weights=np.exp(scores - scores.max())).tolist())
