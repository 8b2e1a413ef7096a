"""The fitted network, held as the weights that its posterior adds up.

There are two kinds of evidence: *variables*, with a few states each, and *terms*, which are many and mostly absent.
A *test* divides cases in two by one variable or term. Each case is in context 0, and for each test `i` in context
`1 + 2 * i + passed`. Its log-odds are the bias plus, in each of its contexts, the weights of its states and terms.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Sparse: TypeAlias = "csr_array[Any]"

CASES_AT_ONCE = 2000  # scoring takes some forty bytes for each term that a case has


class Cases(NamedTuple):
    states: NDArray[np.uint8]  # a column for each variable
    terms: Sparse  # a column for each term; any stored entry means present

    def take(self, rows: Indices | slice) -> "Cases":
        return Cases(self.states[rows], self.terms[rows])


class Test(NamedTuple):
    """Passed by the cases whose variable has a state from `first` to `last`, and that pass `within` if it is given.

    A test on a `term` is passed by the cases that have it. Its variable is the one that gives the term's scale.
    """

    variable: int
    first: int
    last: int
    within: "Test | None" = None
    term: int | None = None

    def passed_by(self, cases: Cases) -> NDArray[np.bool_]:
        column = cases.states[:, self.variable]
        passing = (column >= self.first) & (column <= self.last)
        if self.term is not None:
            passing &= np.diff(cases.terms[:, [self.term]].indptr) > 0
        return np.asarray(passing & self.within.passed_by(cases) if self.within else passing)


@dataclass(frozen=True)
class Layout:
    """The variables and terms. Where states stand in one row, those of each variable follow the one before."""

    sizes: Indices  # states of each variable
    lengths: Indices  # for each term, the variable whose state says how much the term counts
    scales: Floats  # for each state of such a variable, how much

    @cached_property
    def starts(self) -> Indices:
        return np.cumsum(self.sizes) - self.sizes

    def span(self, variable: int) -> slice:
        return slice(self.starts[variable], self.starts[variable] + self.sizes[variable])

    def values(self, cases: Cases) -> Sparse:
        """What each present term's weight is multiplied by."""
        terms, (count, width) = cases.terms, cases.states.shape
        scales = self.scales.astype(np.float32)[cases.states + self.starts]
        places = np.repeat(np.arange(count, dtype=np.int32) * width, np.diff(terms.indptr))
        places += self.lengths.take(terms.indices)
        return csr_array((scales.take(places), terms.indices, terms.indptr), terms.shape)


def no_terms(rows: int, columns: int = 0) -> Sparse:
    return csr_array((np.empty(0, np.float32), np.empty(0, np.int32), np.zeros(rows + 1, np.int32)), (rows, columns))


def passed(tests: Sequence[Test], cases: Cases) -> NDArray[np.bool_]:
    """A row for each case, a column for each test."""
    terms = sorted({test.term for test in tests if test.term is not None})
    if len(terms) > 1:  # one pass over all the terms serves every test
        cases = cases._replace(terms=cases.terms[:, terms])
        tests = [test if test.term is None else test._replace(term=terms.index(test.term)) for test in tests]
    return np.array([test.passed_by(cases) for test in tests], bool).reshape(len(tests), len(cases.states)).T


def contexts_of(tests: Sequence[Test], cases: Cases) -> Indices:
    """For each case, the numbers of the contexts that it is in."""
    everywhere = np.zeros(len(cases.states), np.intp)
    return np.column_stack([everywhere, 1 + 2 * np.arange(len(tests)) + passed(tests, cases)])


def sigmoid(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * log_odds))


def logit(chances: Floats | float) -> Floats:
    return np.asarray(np.log(chances) - np.log1p(-chances))


@dataclass(frozen=True)
class Model:
    layout: Layout
    tests: tuple[Test, ...]
    bias: float
    state_weights: Floats  # contexts by states
    term_weights: Sparse  # contexts by terms
    state_frequencies: Floats
    term_frequencies: Floats

    def log_odds(self, cases: Cases) -> Floats:
        if len(cases.states) > CASES_AT_ONCE:
            starts = range(0, len(cases.states), CASES_AT_ONCE)
            return np.concatenate([self.log_odds(cases.take(slice(start, start + CASES_AT_ONCE))) for start in starts])
        terms = self.term_parts(cases) @ np.ones(cases.terms.shape[1])
        return np.asarray(self.bias + self.state_parts(cases).sum(axis=1) + terms)

    def state_parts(self, cases: Cases) -> Floats:
        """What each variable adds to each case's log-odds."""
        contexts = contexts_of(self.tests, cases)
        # Few combinations of contexts occur, so each one's weights are added up once.
        _, examples, combination = np.unique(
            contexts[:, 1:] % 2 @ 2 ** np.arange(len(self.tests)), return_index=True, return_inverse=True
        )
        leaves = self.state_weights[contexts[examples]].sum(axis=1)
        return np.asarray(leaves[combination[:, None], cases.states + self.layout.starts])

    def term_parts(self, cases: Cases) -> Sparse:
        """What each present term adds to each case's log-odds."""
        values = self.layout.values(cases)
        weights = np.zeros(values.nnz)
        for context in np.flatnonzero(np.diff(self.term_weights.indptr)).tolist():
            there = self.term_weights[context : context + 1].toarray()[0].take(values.indices)
            if context:
                test, side = divmod(context - 1, 2)
                there *= np.repeat(self.tests[test].passed_by(cases) == side, np.diff(values.indptr))
            weights += there
        weights *= values.data
        return csr_array((weights, values.indices, values.indptr), values.shape)

    def times(self, factor: float) -> "Model":
        """The model whose log-odds are these times the factor."""
        states, terms = self.state_weights * factor, self.term_weights * factor
        return replace(self, bias=self.bias * factor, state_weights=states, term_weights=terms)

    def with_tests(self, tests: Sequence[Test]) -> "Model":
        """The same model, with these tests after its own. No tree uses them yet."""
        states = np.pad(self.state_weights, [(0, 2 * len(tests)), (0, 0)])
        terms = vstack([self.term_weights, no_terms(2 * len(tests), self.term_weights.shape[1])], format="csr")
        return replace(self, tests=(*self.tests, *tests), state_weights=states, term_weights=terms)

    def used_terms(self) -> Indices:
        """The terms that have a weight or are tested, ascending."""
        tested = np.array([test.term for test in self.tests if test.term is not None], np.intp)
        return np.union1d(self.term_weights.indices, tested)

    def over_terms(self, kept: Indices) -> "Model":
        """The model of these terms only. They are ascending, and include all that are tested."""
        tests = tuple(
            test if test.term is None else test._replace(term=int(np.searchsorted(kept, test.term)))
            for test in self.tests
        )
        layout = replace(self.layout, lengths=self.layout.lengths[kept])
        weights, frequencies = self.term_weights[:, kept], self.term_frequencies[kept]
        return replace(self, layout=layout, tests=tests, term_weights=weights, term_frequencies=frequencies)
