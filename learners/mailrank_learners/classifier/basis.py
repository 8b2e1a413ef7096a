"""The directions in which weights may vary. They are set by all the cases, labelled or not, and act as the prior."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mailrank_learners.classifier.model import Cases, Floats, Indices, Layout, Sparse
from mailrank_learners.classifier.topics import find_topics

RARITY_POWER = 1.3  # of the inverse document frequency: a rare term may weigh more
TOPIC_CASES = 2000  # the latest
STEP_POWER = 0.25  # of the number of steps: a finely cut variable takes smaller ones


@dataclass(frozen=True)
class Basis:
    layout: Layout
    state_frequencies: Floats
    term_frequencies: Floats
    steps: Floats
    """States by columns. A column is one step of an ordered variable, so neighbouring states get like weights."""
    owners: Indices  # the variable of each column of `steps`
    rarity: Floats  # how much each term's weight may vary
    topics: Floats
    """Terms by columns. Terms that occur together move together, so a label reaches terms that it has not seen."""

    @classmethod
    def of(
        cls, layout: Layout, cases: Cases, ordered: Sequence[bool], emphasis: Floats | float = 1.0, topics: bool = True
    ) -> Self:
        count = len(cases.states)
        seen = np.bincount((cases.states + layout.starts).ravel(), minlength=int(layout.sizes.sum()))
        state_frequencies = (seen + np.repeat(1 / layout.sizes, layout.sizes)) / (count + 1)
        occurrences = np.bincount(cases.terms.indices, minlength=cases.terms.shape[1])
        rarity = emphasis * (1 + np.log((count + 1) / (occurrences + 1))) ** RARITY_POWER
        rarity *= (1 - occurrences / (count + 1)) ** 0.5  # a term that every case has tells none apart
        latest = scaled(layout.values(cases.take(slice(-TOPIC_CASES, None))), rarity)
        length = float(np.sqrt(np.square(latest.data).sum() / max(latest.shape[0], 1))) or 1.0
        rarity = (rarity / length).astype(np.float32)
        steps, owners = _steps(layout, seen, ordered)
        directions = find_topics(latest[: None if topics else 0] * (1 / length)) * rarity[:, None]
        return cls(layout, state_frequencies, (occurrences + 0.5) / (count + 1), steps, owners, rarity, directions)

    def step_columns(self, cases: Cases) -> Floats:
        places = (cases.states + self.layout.starts).astype(np.int32)
        ends = np.arange(len(places) + 1, dtype=np.int32) * places.shape[1]
        present = csr_array((np.ones(places.size, np.float32), places.ravel(), ends), (len(places), len(self.steps)))
        return np.asarray(present @ self.steps)


def scaled(matrix: Sparse, factors: Floats | NDArray[np.bool_]) -> Sparse:
    """Multiply each column by its factor."""
    data = matrix.data * factors.astype(np.float32).take(matrix.indices)
    return csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


def _steps(layout: Layout, seen: Indices, ordered: Sequence[bool]) -> tuple[Floats, Indices]:
    blocks, owners = [np.zeros((len(seen), 0))], []
    for variable, size in enumerate(layout.sizes):
        counts = seen[layout.span(variable)]
        occurring, states = np.flatnonzero(counts), np.arange(size)[:, None]
        if len(occurring) > 1:
            columns = states >= occurring[1:] if ordered[variable] else states == occurring
            blocks.append(np.zeros((len(seen), columns.shape[1])))
            blocks[-1][layout.span(variable)] = (columns - counts @ columns / counts.sum()) / columns.shape[
                1
            ] ** STEP_POWER
            owners += [variable] * columns.shape[1]
    return np.hstack(blocks).astype(np.float32), np.array(owners, np.intp)
