"""The last layer of learning: what the labels add to the starter and to behaviour."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mailrank.mail.terms import Field, fields_of
from mailrank.mail.vectors import Vectors
from mailrank.model.agreement import Agreement, Labels, weigh_agreement
from mailrank.model.similarity import Examples, SimilarMail, WordSpace
from mailrank.model.variables import for_labels
from mailrank.model.walk import NO_LABEL, Walk
from mailrank_learners.classifier.basis import Basis, scaled
from mailrank_learners.classifier.calibration import base_rate_shift
from mailrank_learners.classifier.design import Design, Prior, periods_of
from mailrank_learners.classifier.fitting import fit_weights, plan_fit
from mailrank_learners.classifier.model import Cases, Floats, Indices, Model, Sparse
from mailrank_learners.classifier.split_search import Search
from mailrank_learners.classifier.topics import find_topics

MOST_LABELLED = 6000  # the latest; older labels still count through the history
NEIGHBOURHOOD = 2000  # the latest messages, labelled or not, among which neighbours are found
SURROUNDING = 30  # messages beside the labelled ones that the owner could have labelled too
EXAMPLES = 400  # the latest labelled messages, which join them

# How much the labels have to add, each with its chance. The first prior is for labels that repeat what is known.
# A few labels reach other mail through neighbours.
FROM_FEW = {
    Prior(1.0, 0.0, state_spread=0.02, term_spread=0.3, topic_spread=0.1, added_spread=0.2): 0.5,
    Prior(1.0, 0.0, state_spread=0.1, term_spread=1.2, topic_spread=0.5, added_spread=0.7): 0.2,
    Prior(1.0, 0.0, state_spread=0.02, term_spread=0.5, topic_spread=2.0, added_spread=1.5): 0.1,
    Prior(1.0, 0.5, state_spread=0.05, term_spread=1.0, topic_spread=5.0, added_spread=3.0): 0.1,
    Prior(1.0, 0.5, state_spread=0.1, term_spread=4.0, topic_spread=7.0, added_spread=4.0): 0.1,
}
# Many can speak for single words, and show whether the owner's interests move on.
FROM_MANY = {
    Prior(1.0, 0.15, state_spread=0.1, term_spread=0.6, topic_spread=0.1, added_spread=0.2, lasting=0.1): 0.4,
    Prior(1.0, 0.5, state_spread=0.2, term_spread=2.0, topic_spread=2.0, added_spread=5.0, lasting=0.1): 0.4,
    Prior(1.0, 0.5, state_spread=0.35, term_spread=7.0, topic_spread=3.0, added_spread=8.0): 0.2,
}
MANY_LABELS = 300
CORRECTIONS_DISCOUNT = 0.6
SUFFICIENT_ERROR = 0.15  # of the labels' own part of the score, in cross-validation
TERM_TESTS = 40  # words that the labels may show to be contexts
# Labels of one kind cannot tell what their mail is worth from what all mail is worth, so they leave the base rate be.
BIAS_SPREADS = (0.5, 2.0)  # with labels of one kind, and with plenty of both
FEW_OF_A_KIND = 3
# Unlabelled mail shows the base rate as far as the fit tells the two kinds apart. The rest is a guess.
GUESSED_RATE = 0.2
DOUBT_PER_ERROR = 3.0
USUAL_ERROR = 0.05  # of a fit on too many labels to cross-validate
MOST_DOUBT = 0.8
CONTEMPORARIES = 1500  # the most messages from which the base rate is estimated


class LabelLayer(NamedTuple):
    model: Model
    similar: SimilarMail


class TrainingMail(NamedTuple):
    """The messages to learn from, three ways. Each has a row for every message."""

    walk: Walk
    vectors: Vectors
    cases: Cases
    terms: NDArray[np.int64]  # the columns of the cases


class Neighbourhood(NamedTuple):
    """The labelled mail as words, and the ways in which the words of the latest mail go together."""

    space: WordSpace
    labelled: Sparse
    topics: Floats
    typical: Floats  # the mean message


def find_neighbourhood(walk: Walk, vectors: Vectors) -> Neighbourhood:
    rows = _labelled_rows(walk)
    nearby = vectors.take(np.union1d(rows[-EXAMPLES:], np.arange(len(walk))[-NEIGHBOURHOOD:]))
    space = WordSpace.of(nearby)
    neighbours = space.embed(nearby)
    typical = neighbours.sum(axis=0) / neighbours.shape[0]
    return Neighbourhood(space, space.embed(vectors.take(rows)), find_topics(neighbours), typical)


def learn_from_labels(
    mail: TrainingMail, neighbourhood: Neighbourhood, basis: Basis, earlier: Model, search: Search
) -> LabelLayer:
    """Fit the labels, with the `earlier` layers as their prior."""
    walk, vectors = mail.walk, mail.vectors
    rows = _labelled_rows(walk)
    relevant, examples = walk.labels[rows] == 1, rows[-EXAMPLES:]
    agreement = agreement_of(walk, vectors, earlier.log_odds(mail.cases))
    trusted = replace(earlier.times(agreement.trust), bias=agreement.level + agreement.trust * earlier.bias)
    basis = for_labels(basis, agreement.trust)

    space, labelled, topics, typical = neighbourhood

    def with_words(design: Design, words: Sparse) -> Design:
        return replace(design, topics=words @ topics - typical @ topics, added_terms=words)

    design = Design.of(basis, trusted, mail.cases.take(rows), relevant, periods_of(len(rows)), TERM_TESTS)
    design = with_words(replace(design, known=agreement.known[-MOST_LABELLED:].astype(np.float32)), labelled)
    both_kinds = float(-np.expm1(-min(relevant.sum(), (~relevant).sum()) / FEW_OF_A_KIND))
    plan = plan_fit(design, _priors(len(rows), both_kinds, agreement), search)
    if split_terms := [term for split in plan.splits for term in mail.terms[split.terms]]:
        # A word whose meaning depends on the context speaks through its own tree alone.
        unsplit = ~space.holds(np.array(split_terms))
        topics = topics * unsplit[:, None]
        design = with_words(design, scaled(labelled, unsplit))
    sharpening = both_kinds * (1 - agreement.correcting)
    fitted = fit_weights(basis, trusted, design, plan, sharpening)
    if fitted.error is not None and fitted.error < SUFFICIENT_ERROR:
        # Where a fair sample of labels sorts the mail by itself, the earlier layers can add little but noise.
        kept = 1 - agreement.coverage * (1 - (fitted.error / SUFFICIENT_ERROR) ** 2)
        trusted = replace(trusted.times(kept), bias=trusted.bias)
        fitted = fit_weights(basis, trusted, replace(design, earlier=design.earlier * kept), plan, sharpening)

    weights = (topics @ fitted.added_topics + fitted.added_terms).astype(np.float32)
    pointed_to = Examples.of(walk.ids[examples], relevant[-EXAMPLES:], labelled[-EXAMPLES:])
    similar = SimilarMail(space, weights, float(typical @ weights), pointed_to)
    layer = LabelLayer(replace(fitted.model, bias=fitted.model.bias + float(typical @ fitted.added_terms)), similar)

    # The fit's level suits the labelled mail, which the owner chose. The mail that came in the same time has its own.
    period = np.arange(examples[0], examples[-1] + 1)
    level = _level_of(layer, mail, period, USUAL_ERROR if fitted.error is None else fitted.error)
    say = both_kinds * max(agreement.level_is_open, len(examples) / len(period))
    return LabelLayer(replace(layer.model, bias=trusted.bias + say * (level - trusted.bias)), similar)


def agreement_of(walk: Walk, vectors: Vectors, log_odds: Floats) -> Agreement:
    """Weigh the labels against the log-odds that the earlier layers give each message."""
    rows = np.flatnonzero(walk.labels != NO_LABEL)
    labels = Labels(walk.labels[rows] == 1, walk.handling[rows], log_odds[rows], sender_numbers(vectors.take(rows)))
    examples = rows[-EXAMPLES:]
    return weigh_agreement(labels, log_odds, choice=1 - len(examples) / (examples[-1] - examples[0] + SURROUNDING))


def sender_numbers(vectors: Vectors) -> Indices:
    """Give each message a number that is the same for one sender."""
    columns = np.flatnonzero(fields_of(vectors.terms) == Field.SENDER)
    return np.asarray(vectors.counts[:, columns].sign() @ vectors.terms[columns])


def _labelled_rows(walk: Walk) -> Indices:
    return np.flatnonzero(walk.labels != NO_LABEL)[-MOST_LABELLED:]


def _priors(labels: int, both_kinds: float, agreement: Agreement) -> dict[Prior, float]:
    """Choose the priors.

    Corrections would teach the context variables the reverse of what the order rests on, and words a part of that.
    """
    freedom = 1 - CORRECTIONS_DISCOUNT * agreement.correcting
    return {
        prior._replace(
            bias_spread=float(np.interp(both_kinds, (0, 1), BIAS_SPREADS)),
            trust_spread=prior.trust_spread * both_kinds * (1 - agreement.correcting),
            state_spread=prior.state_spread * (1 - agreement.correcting),
            term_spread=prior.term_spread * freedom,
            topic_spread=prior.topic_spread * freedom,
            added_spread=prior.added_spread * freedom,
        ): chance
        for prior, chance in (FROM_MANY if labels >= MANY_LABELS else FROM_FEW).items()
    }


def _level_of(layer: LabelLayer, mail: TrainingMail, rows: Indices, error: float) -> float:
    """Estimate the bias that gives these messages their base rate. `error` is the layer's ranking error."""
    labels = mail.walk.labels[rows]
    others = rows[labels == NO_LABEL]
    sample = others[:: 1 + len(others) // CONTEMPORARIES]
    log_odds = layer.model.log_odds(mail.cases.take(sample)) + layer.similar.log_odds(mail.vectors.take(sample))
    doubt = min(DOUBT_PER_ERROR * error, MOST_DOUBT)
    return layer.model.bias + base_rate_shift(labels[labels != NO_LABEL].astype(float), log_odds, GUESSED_RATE, doubt)
