"""The recent scored mail, with a column for each condition that can be asked about."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mailrank.mail.packing import unpack_envelope
from mailrank.mail.terms import Field, terms_of
from mailrank.model.network import ScoredMail
from mailrank.model.ranker import Ranker
from mailrank.model.variables import NAMES
from mailrank.scoring.snapshot import load_vectors
from mailrank.state.settled import recent_mail
from mailrank.state.vectors import Ids, blocks_of
from mailrank.views.questions.question import TRAITS, YES_NO
from mailrank.views.search.smart.postings import counts_in
from mailrank_storage import Transaction

Column: TypeAlias = "pd.Categorical[str]"

LEAST_MESSAGES = 20
DOMAIN = "domain"
DOMAINS = 8  # the commonest get a state each
OTHER_DOMAIN = "other"
SAMPLE = 3000  # the latest messages, from which the groups' trees are learned


class Scored(NamedTuple):
    """An entry for each message that has a score, in order of arrival."""

    ids: Ids
    probabilities: NDArray[np.float64]
    context: NDArray[np.uint8]
    senders: Column
    labels: Sequence[bool | None]


def read_scored(transaction: Transaction) -> Scored | None:
    """Read the scores of the recent mail, or give None if there is none."""
    if not (rows := transaction.scores.with_messages(recent_mail(transaction))):
        return None
    ids, probabilities, contexts, envelopes, labels = zip(*rows, strict=True)
    return Scored(
        ids=np.array(ids, np.int64),
        probabilities=np.array(probabilities),
        context=np.frombuffer(b"".join(contexts), np.uint8).reshape(len(rows), -1),
        senders=pd.Categorical([unpack_envelope(envelope).sender for envelope in envelopes]),
        labels=labels,
    )


def with_conditions(
    transaction: Transaction, ranker: Ranker, scored: Scored, columns: Mapping[str, Column]
) -> ScoredMail:
    """Gather what the network is built from. Its conditions are the traits and these further columns."""
    traits = {
        name: _column(np.minimum(scored.context[:, NAMES.index(trait.variable)], len(trait.states) - 1), trait.states)
        for name, trait in TRAITS.items()
    }
    sample = np.arange(len(scored.ids))[-SAMPLE:]
    parts = ranker.group_parts(scored.context[sample], load_vectors(transaction, scored.ids[sample]))
    return ScoredMail(pd.DataFrame({**columns, **traits}), scored.probabilities, sample, ranker.model.bias, parts)


def standing_conditions(transaction: Transaction, ranker: Ranker, scored: Scored) -> ScoredMail:
    """Gather what the network is built from when no question adds to it: the traits and the commonest domains."""
    return with_conditions(transaction, ranker, scored, {DOMAIN: domain_column(scored)})


def domain_column(scored: Scored) -> Column:
    """Tell the commonest domains apart. Each has the domains under it, as in a query."""
    counts: Counter[str] = Counter()
    for sender, count in zip(scored.senders.categories, np.bincount(scored.senders.codes), strict=True):
        counts[sender.rpartition("@")[2]] += int(count)
    common = [domain for domain, _ in counts.most_common(DOMAINS) if domain]
    common = [domain for domain in common if not domain.endswith(tuple(f".{other}" for other in common))]
    codes = np.select([is_from(scored, domain) for domain in common], range(len(common)), len(common)) if common else 0
    return _column(np.broadcast_to(codes, len(scored.ids)), (*map(domain_state, common), OTHER_DOMAIN))


def domain_state(domain: str) -> str:
    """Name a domain in a way that every reader of BIF accepts."""
    return "at_" + re.sub(r"[^a-z0-9.]", lambda found: f"X{ord(found[0]):X}", domain).replace(".", "_")


def is_from(scored: Scored, wanted: str) -> NDArray[np.bool_]:
    """Whether each message is from an address, or from a domain or one under it."""
    endings = (f"@{wanted}", f".{wanted}") if "@" not in wanted else ()
    by_sender = np.array([sender == wanted or sender.endswith(endings) for sender in scored.senders.categories])
    return np.asarray(by_sender[scored.senders.codes])


def has_words(transaction: Transaction, scored: Scored, words: Sequence[str]) -> list[NDArray[np.bool_]]:
    """For each word, whether each message has it in its subject or new text."""
    # A word such as "e-mail" is several terms, and each of them has two spellings.
    terms = [np.array([terms_of(Field.SUBJECT, word), terms_of(Field.TEXT, word)], np.int64).T for word in words]
    holders = [np.zeros(len(scored.ids), bool) for _ in words]
    for rows, block in blocks_of(transaction, scored.ids) if words else ():
        for found, spellings in zip(holders, terms, strict=True):
            if len(spellings):
                found[rows] = counts_in(block, spellings).all(axis=0)
    return holders


def yes_or_no(values: NDArray[np.bool_]) -> Column:
    return _column(values, YES_NO)


def _column(codes: NDArray[np.integer | np.bool_], states: tuple[str, ...]) -> Column:
    return pd.Categorical.from_codes(codes.astype(np.int8), pd.Index(states))
