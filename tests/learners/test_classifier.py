import doctest
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from mailrank_learners import ContextualClassifier
from mailrank_learners.classifier import estimator
from mailrank_learners.classifier.solver import Problem, SparseColumns, solve


@parametrize_with_checks([ContextualClassifier()])
def test_it_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_the_example_in_its_docstring_runs():
    assert doctest.testmod(estimator) == (0, 2)


def weather(count, seed=0):
    """Wind matters at sea only. Nothing else matters anywhere."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "place": random.choice(["sea", "land"], count),
            "wind": random.integers(2, size=count),
            "day": random.integers(3, size=count),
        }
    )
    chances = np.where(frame.place == "sea", 0.05 + 0.9 * frame.wind, 0.5)
    return frame, random.random(count) < chances


def test_it_learns_what_no_additive_model_can():
    X = np.random.default_rng(0).integers(2, size=(1200, 8))
    y = X[:, 2] ^ X[:, 5]
    assert ContextualClassifier().fit(X[:600], y[:600]).score(X[600:], y[600:]) == 1
    assert ContextualClassifier(max_contexts=0).fit(X[:600], y[:600]).score(X[600:], y[600:]) < 0.8


def test_noise_grows_no_splits():
    random = np.random.default_rng(0)
    X = random.integers(4, size=(2000, 10))
    assert ContextualClassifier().fit(X, random.random(2000) < 0.2 + 0.15 * X[:, 0]).contexts_ == [[]]


def test_probabilities_are_those_of_each_context():
    model = ContextualClassifier().fit(*weather(6000))
    asked = pd.DataFrame({"place": ["sea", "sea", "land", "land"], "wind": [0, 1, 0, 1], "day": 0})
    assert model.predict_proba(asked)[:, 1] == pytest.approx([0.05, 0.95, 0.5, 0.5], abs=0.05)


def test_the_score_is_the_networks_posterior_for_full_evidence():
    frame, y = weather(3000)
    model, asked = ContextualClassifier().fit(frame, y), frame.drop_duplicates()
    network = model.as_network()
    posteriors = [network.query("class", row).iloc[1] for row in asked.to_dict("records")]
    assert posteriors == pytest.approx(model.predict_proba(asked)[:, 1], abs=1e-6)


@pytest.mark.parametrize(("columns", "kind"), [(4, np.asarray), (10, np.asarray), (8, csr_array)])
def test_summing_out_correlated_evidence_gives_the_mean_probability(columns, kind):
    random = np.random.default_rng(0)
    cause = random.random(4000) < 0.3
    X = (cause[:, None] ^ (random.random((4000, columns)) < 0.08)).astype(int)
    model = ContextualClassifier().fit(kind(X), cause ^ (random.random(4000) < 0.1))
    network, chances = model.as_network(), model.predict_proba(kind(X))[:, 1]
    assert network.query("class").iloc[1] == pytest.approx(chances.mean(), abs=0.02)
    assert network.query("class", {"x0": 1}).iloc[1] == pytest.approx(chances[X[:, 0] == 1].mean(), abs=0.03)
    assert network.query("x1", {"x0": 1}).iloc[-1] == pytest.approx(X[X[:, 0] == 1, 1].mean(), abs=0.03)


def test_a_term_can_be_a_context():
    X = np.random.default_rng(0).random((1500, 60)) < np.r_[0.5, 0.5, np.full(58, 0.1)]
    y = X[:, 0] ^ X[:, 1]
    model = ContextualClassifier().fit(csr_array(X[:1000]), y[:1000])
    assert model.contexts_[0][0] in ("x0 is present", "x1 is present")
    assert model.score(csr_array(X[1000:]), y[1000:]) > 0.97


def test_missing_values_and_new_categories_are_scored():
    frame, y = weather(500)
    frame["wind"] = frame.wind.astype(float).mask(y)
    model = ContextualClassifier().fit(frame, y)
    asked = pd.DataFrame({"place": ["air", None], "wind": [np.nan, 1], "day": [7, -1]})
    assert model.predict(asked).tolist() == [True, False]


def test_sparse_columns_are_terms():
    X = np.random.default_rng(0).random((900, 200)) < 0.05
    X[::2, 7], X[1::2, 7] = True, False
    model = ContextualClassifier().fit(csr_array(X[:600]), X[:600, 7])
    assert model.score(csr_array(X[600:]), X[600:, 7]) > 0.98


def test_the_solver_finds_the_optimum_that_scikit_learn_does():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 30)).astype(np.float32) * (random.random((400, 30)) < 0.4)
    y = X[:, 0] - X[:, 20] + random.logistic(size=400) > 0
    sparse = SparseColumns((csr_array(X[:, 5:8] / 2), 2.0), (csr_array(X[:, 8:]), 1.0))
    weights = solve(Problem(X[:, :5], sparse, np.zeros(400, np.float32), y.astype(np.float32)))
    assert weights == pytest.approx(LogisticRegression(fit_intercept=False, tol=1e-8).fit(X, y).coef_[0], abs=0.02)


def test_learning_and_scoring_load_no_heavy_library():
    code = "import sys, mailrank.model.learning; print({'sklearn', 'pandas', 'scipy.optimize'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
