"""The network in use as a `Network`: answering a question from it, and exporting it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mailrank.model.behaviour import WANTED
from mailrank.model.network import RELEVANCE, build_network
from mailrank.model.ranker import Ranker
from mailrank.runtime.errors import MailrankError
from mailrank.scoring.scores import ranker_in_use
from mailrank.state.profile import Profile
from mailrank.state.settled import recent_mail
from mailrank.views.questions.conditions import (
    DOMAIN,
    LEAST_MESSAGES,
    Column,
    Scored,
    domain_column,
    domain_state,
    has_words,
    is_from,
    read_scored,
    standing_conditions,
    with_conditions,
    yes_or_no,
)
from mailrank.views.questions.question import Question
from mailrank_learners import format_bif
from mailrank_storage import Transaction


class Answer(NamedTuple):
    probability: float
    usual: float  # of any message
    matching: int  # messages that meet every condition
    relevant: int  # and how many of those the owner labelled relevant or, giving no label, took up


def answer(profile: Profile, question: Question) -> Answer:
    """Infer the chance of relevance from the question's conditions, with all other evidence summed out."""
    with profile.store.read() as transaction:
        ranker, scored = _enough_mail(transaction)
        columns, evidence = _asked(transaction, scored, question)
        mail = with_conditions(transaction, ranker, scored, columns)
        behaviour = transaction.labels.inferred(recent_mail(transaction))
    evidence |= dict(question.traits)
    posterior = build_network(mail).query(RELEVANCE.name, evidence)
    rows = np.flatnonzero(mail.conditions[list(evidence)].eq(pd.Series(evidence, dtype=object)).all(axis=1))
    said = ((scored.labels[row], behaviour.get(int(scored.ids[row]))) for row in rows.tolist())
    relevant = sum(done in WANTED if label is None else label for label, done in said)
    return Answer(float(posterior["relevant"]), float(scored.probabilities.mean()), len(rows), relevant)


def export_bif(profile: Profile) -> str:
    with profile.store.read() as transaction:
        return format_bif(build_network(standing_conditions(transaction, *_enough_mail(transaction))))


def _enough_mail(transaction: Transaction) -> tuple[Ranker, Scored]:
    ranker, scored = ranker_in_use(transaction), read_scored(transaction)
    if ranker is None or scored is None or len(scored.ids) < LEAST_MESSAGES:
        count = len(scored.ids) if scored else 0
        raise MailrankError(f"That takes {LEAST_MESSAGES} ranked messages, and there are {count}.")
    return ranker, scored


def _asked(transaction: Transaction, scored: Scored, question: Question) -> tuple[dict[str, Column], dict[str, str]]:
    """Give the columns for a question's sender and words, and the states that it asks for.

    Any sender or word can be asked about, so one that is not a standing condition takes the place of the domain.
    """
    domains, state = domain_column(scored), domain_state(question.sender)
    if not question.words and (not question.sender or state in domains.categories):
        return {DOMAIN: domains}, {DOMAIN: state} if question.sender else {}
    words = zip(question.words, has_words(transaction, scored, question.words), strict=True)
    asked = {f"word={word}": holders for word, holders in words}
    if question.sender:
        asked[f"from={question.sender}"] = is_from(scored, question.sender)
    for condition, holders in asked.items():
        if not holders.any():
            raise MailrankError(f"None of your mail matches {condition}, so there is nothing to go by.")
    return {condition: yes_or_no(holders) for condition, holders in asked.items()}, dict.fromkeys(asked, "yes")
