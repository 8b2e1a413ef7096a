"""Labelled cases as a regression, and the regression's weights as a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mailrank_learners.classifier.basis import Basis, scaled
from mailrank_learners.classifier.model import Cases, Floats, Indices, Layout, Model, Sparse, Test, no_terms, passed
from mailrank_learners.classifier.solver import Problem, SparseColumns

Outcomes: TypeAlias = NDArray[np.bool_] | Floats  # an outcome that is not known is given as its chance

PERIOD = 100  # cases that share a base rate
DRIFT = 0.35  # the spread of a period's own base rate, as a share of that of the bias
LEAST_SPREAD = 0.2  # of a term's presence, for its bearing to count: about one case in 25
MEMORY = 400  # cases, over which an older one's importance falls most of the way to `Prior.lasting`


class Prior(NamedTuple):
    """What is believed before the labels. A spread is a standard deviation, in log-odds."""

    trust: float  # the factor on the earlier model's weights
    trust_spread: float
    state_spread: float
    term_spread: float
    topic_spread: float
    bias_spread: float = 2.0
    added_spread: float = 0.0  # of the weights of `Design.added_terms`
    lasting: float = 1.0  # how much the oldest cases count, against the newest

    @property
    def spreads(self) -> tuple[float, ...]:
        return self[1:-1]


class ColumnSplit(NamedTuple):
    """Some columns whose weights differ between the two sides of a test."""

    test: int
    share: float  # of the cases that pass it
    steps: Indices
    terms: Indices
    term_means: Floats
    spreads: Floats  # of the difference, for each step and then each term

    @property
    def shared_spreads(self) -> Floats:
        """A split term is also freer over all cases, or it could not be strong on one side and nothing on the other."""
        return self.spreads[len(self.steps) :] / 2

    @property
    def width(self) -> int:
        return len(self.spreads) + len(self.terms)


@dataclass(frozen=True)
class Design:
    """A row for each labelled case, oldest first."""

    outcomes: Floats
    earlier: Floats  # the earlier model's log-odds, less its bias
    steps: Floats
    topics: Floats  # those of the basis, and then any that the caller adds
    terms: Sparse
    added_terms: Sparse  # the caller's own columns, which no tree splits and the model does not keep
    periods: Sparse
    tests: tuple[Test, ...]  # those of the earlier model, and then any on terms
    passed: Floats
    known: Floats  # log-odds from evidence that these cases have and new ones will lack
    bias: float

    @classmethod
    def of(
        cls, basis: Basis, earlier: Model, cases: Cases, outcomes: Outcomes, periods: Indices, term_tests: int = 0
    ) -> Self:
        """Lay the cases out as columns. `term_tests` is how many terms are offered to the search as tests."""
        tests = (*earlier.tests, *_tests_on_terms(basis.layout, cases, outcomes, term_tests))
        values, count = basis.layout.values(cases), len(outcomes)
        in_period = csr_array(
            (np.ones(count, np.float32), periods.astype(np.int32), np.arange(count + 1, dtype=np.int32))
        )
        return cls(
            outcomes=outcomes.astype(np.float32),
            earlier=(earlier.log_odds(cases) - earlier.bias).astype(np.float32),
            steps=basis.step_columns(cases),
            topics=values @ basis.topics,
            terms=scaled(values, basis.rarity),
            added_terms=no_terms(count),
            periods=in_period,
            tests=tests,
            passed=passed(tests, cases).astype(np.float32),
            known=np.zeros(count, np.float32),
            bias=earlier.bias,
        )

    def __len__(self) -> int:
        return len(self.outcomes)

    def take(self, rows: slice) -> Self:
        columns = {name: column for name, column in vars(self).items() if name not in ("tests", "bias")}
        return replace(self, **{name: column[rows] for name, column in columns.items()})

    def problem(self, prior: Prior, splits: Sequence[ColumnSplit] = ()) -> Problem:
        """Set up the regression. Its dense columns are the bias, the trust, the steps, the topics and the splits."""
        dense = [
            np.full(len(self), prior.bias_spread, np.float32),
            self.earlier * prior.trust_spread,
            self.steps * prior.state_spread,
            self.topics * prior.topic_spread,
            *map(self._split_columns, splits),
        ]
        sparse = SparseColumns(
            (self.terms, prior.term_spread),
            (self.added_terms, prior.added_spread),
            (self.periods, DRIFT * prior.bias_spread),
        )
        fading = np.exp(np.arange(1 - len(self), 1, dtype=np.float32) / MEMORY)
        importance = prior.lasting + (1 - prior.lasting) * fading
        return Problem(np.column_stack(dense), sparse, self.offset(prior), self.outcomes, importance)

    def offset(self, prior: Prior) -> Floats:
        """The log-odds of each case before anything is fitted."""
        return prior.trust * (self.bias + self.earlier) + self.known

    def _split_columns(self, split: ColumnSplit) -> Floats:
        terms = self.terms[:, split.terms].toarray() - split.term_means
        side = self.passed[:, split.test, None] - split.share
        differences = np.hstack([self.steps[:, split.steps], terms]) * side * split.spreads
        return np.hstack([differences, terms * split.shared_spreads]).astype(np.float32)


def _tests_on_terms(layout: Layout, cases: Cases, outcomes: Outcomes, count: int) -> list[Test]:
    """Choose terms that might be contexts: those that bear most on the outcome, or divide the cases evenly."""
    if not count:
        return []
    present = cases.terms.astype(bool).astype(np.float32)
    shares = present.sum(axis=0) / len(outcomes)
    spreads = np.sqrt(shares * (1 - shares))
    bearings = (
        np.abs((outcomes - np.mean(outcomes)) @ present) * (spreads > LEAST_SPREAD) / np.maximum(spreads, LEAST_SPREAD)
    )
    chosen = np.unique([np.argsort(-merit, kind="stable")[: count // 2] for merit in (bearings, spreads)])
    hosts = layout.lengths[chosen].tolist()
    return [
        Test(host, 0, int(layout.sizes[host]) - 1, term=term) for host, term in zip(hosts, chosen.tolist(), strict=True)
    ]


def periods_of(count: int) -> Indices:
    """Number the periods of this many cases, so that the last period is a whole one."""
    return (np.arange(count) + -count % PERIOD) // PERIOD


def blank(basis: Basis, tests: Sequence[Test]) -> Model:
    """Build the model that knows nothing."""
    contexts = 1 + 2 * len(tests)
    states, terms = np.zeros((contexts, len(basis.steps))), no_terms(contexts, len(basis.rarity))
    return Model(basis.layout, tuple(tests), 0.0, states, terms, basis.state_frequencies, basis.term_frequencies)


class Fitted(NamedTuple):
    model: Model
    added_topics: Floats  # the weights of the columns that the caller added to the design
    added_terms: Floats
    error: float | None = None  # the ranking error in cross-validation, if there was any


def model_of(
    weights: Floats, design: Design, basis: Basis, earlier: Model, prior: Prior, splits: Sequence[ColumnSplit]
) -> Fitted:
    """Build a model from the earlier one, as far as it is trusted, and the weights of `Design.problem`."""
    own = len(earlier.tests)
    earlier = earlier.with_tests([design.tests[split.test] for split in splits if split.test >= own])
    widths = [1, 1, basis.steps.shape[1], design.topics.shape[1], *(split.width for split in splits)]
    bias, trusted, steps, topics, *differences, singles, added_terms, periods = np.split(
        weights, np.cumsum([*widths, len(basis.rarity), design.added_terms.shape[1]])
    )
    topics, added_topics = np.split(prior.topic_spread * topics, [basis.topics.shape[1]])
    trust = prior.trust + prior.trust_spread * float(trusted[0])
    states, terms = trust * earlier.state_weights, trust * earlier.term_weights.toarray()
    states[0] += prior.state_spread * basis.steps @ steps
    terms[0] += prior.term_spread * basis.rarity * singles + basis.topics @ topics
    level = prior.trust * earlier.bias + prior.bias_spread * float(bias[0] + DRIFT * periods[-1])
    for split, fitted in zip(splits, differences, strict=True):
        spreads = np.concatenate([split.spreads, split.shared_spreads])
        of_steps, of_terms, shared = np.split(fitted * spreads, [len(split.steps), len(split.spreads)])
        test = earlier.tests.index(design.tests[split.test])
        sides, contexts = np.array([-split.share, 1 - split.share]), slice(1 + 2 * test, 3 + 2 * test)
        states[contexts] += np.outer(sides, basis.steps[:, split.steps] @ of_steps)
        terms[contexts, split.terms] += np.outer(sides, basis.rarity[split.terms] * of_terms)
        terms[0, split.terms] += basis.rarity[split.terms] * shared
        # The terms' means were taken off their columns. That falls to the bias and to the tested variable.
        level -= float(split.term_means @ shared)
        tested = basis.layout.span(earlier.tests[test].variable)
        states[contexts, tested] -= (split.term_means @ of_terms) * sides[:, None]
    model = replace(blank(basis, earlier.tests), bias=level, state_weights=states, term_weights=csr_array(terms))
    return Fitted(model, added_topics, prior.added_spread * added_terms)
