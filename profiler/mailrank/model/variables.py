"""Messages as the learner sees them: the states of all context variables, and the terms that are present."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mailrank.mail.terms import Field, fields_of
from mailrank.mail.vectors import Vectors
from mailrank.model.context import Variable, states_of
from mailrank.model.facts import Facts
from mailrank.model.kind_variables import FIRST_AUTOMATIC, KIND, KIND_VARIABLES
from mailrank.model.message_variables import MESSAGE_VARIABLES
from mailrank.model.text_variables import LENGTHS, PARTS, WORDING, Wording
from mailrank_learners.classifier.basis import Basis
from mailrank_learners.classifier.model import Cases, Layout, Test

VARIABLES = (*KIND_VARIABLES, *MESSAGE_VARIABLES)  # those of a stored context; the rest are read off the terms
ALL_VARIABLES = (*VARIABLES, *WORDING)
NAMES = [variable.name for variable in ALL_VARIABLES]
FROM_PEOPLE = Test(KIND, 0, FIRST_AUTOMATIC - 1)  # the first test of every tree that behaviour teaches
TESTS = {FROM_PEOPLE: ("automatic mail", "mail from people")} | {
    Test(number, list(variable.edges).index(edge) + 1, len(variable.edges)): sides
    for number, variable in sorted(enumerate(ALL_VARIABLES), key=lambda pair: len(pair[1].edges))
    for edge, sides in variable.contexts.items()
}
"""The tests that trees may use, plainest first, with words for the mail that fails and that passes each."""

# Added to a part's length, so that the few terms of a short one do not count for everything.
PADDING = 6
EMPHASIS = {Field.TEXT: 1.4}  # the sender's own words may weigh more than other parts


def sides_of(test: Test) -> tuple[str, str]:
    """Words for the mail that fails a test, and for the mail that passes it. A term's word is left as `{}`."""
    if test.term is not None:
        return "mail without '{}'", "mail with '{}'"
    failing, passing = TESTS[test._replace(within=None)]
    return ("other mail", f"{passing}, if a person wrote it") if test.within else (failing, passing)


def context_of(facts: Facts) -> NDArray[np.uint8]:
    return states_of(VARIABLES, facts)


def learning_only(basis: Basis, wanted: Callable[[Variable], bool]) -> Basis:
    """The basis in which, of the variables, only the wanted ones can change their weights."""
    kept = np.array([variable.is_learned and wanted(variable) for variable in ALL_VARIABLES])[basis.owners]
    return replace(basis, steps=basis.steps[:, kept], owners=basis.owners[kept])


def for_labels(basis: Basis, trust: float) -> Basis:
    """The basis in which each variable has its `label_freedom`, as far as the judgements to be undone are trusted."""
    by_state = np.concatenate([np.broadcast_to(each.label_freedom, len(each.states)) for each in ALL_VARIABLES])
    freedom = (by_state ** min(trust, 1.0)).astype(np.float32)
    # Steps are centred. What is added to them is not, or lowering one kind would raise all the others.
    own_states = (basis.steps > 0) * np.ptp(basis.steps, axis=0)
    return replace(basis, steps=basis.steps + (freedom[basis.steps.argmax(axis=0)] - 1) * own_states)


def basis_of(terms: NDArray[np.int64], cases: Cases) -> Basis:
    """The directions in which weights may vary, as these messages set them."""
    emphasis = np.array([EMPHASIS.get(field, 1.0) for field in Field])[fields_of(terms)]
    ordered = [variable.is_ordered for variable in ALL_VARIABLES]
    return learning_only(Basis.of(layout_of(terms), cases, ordered, emphasis, topics=False), lambda _: True)


def layout_of(terms: NDArray[np.int64]) -> Layout:
    by_field = {field: NAMES.index(name) for name, fields in PARTS.items() for field in fields}
    scales = (np.array([0, *LENGTHS]) * 1.2 + PADDING) ** -0.5
    return Layout(
        np.array([len(variable.edges) + 1 for variable in ALL_VARIABLES]),
        np.array([by_field[field] for field in Field], np.int32)[fields_of(terms)],
        np.concatenate([scales if each.name in PARTS else np.ones(len(each.edges) + 1) for each in ALL_VARIABLES]),
    )


def cases_of(context: NDArray[np.uint8], vectors: Vectors, names: frozenset[str], terms: NDArray[np.int64]) -> Cases:
    """The messages over this vocabulary, which is in ascending order."""
    states = np.hstack([context, states_of(WORDING, Wording(vectors, names))])
    places = np.searchsorted(terms, vectors.terms).astype(np.int32)
    columns = np.flatnonzero(np.append(terms, -1)[places] == vectors.terms)
    known = vectors.counts[:, columns]
    return Cases(
        states, csr_array((known.data, places[columns].take(known.indices), known.indptr), (len(states), len(terms)))
    )
