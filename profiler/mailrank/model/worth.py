"""What automatic mail is worth: a starting value for each kind, moved by how the owner handles that sender's mail.

The kind is never certain, so the worth is a mixture over what the message may be:

    p(relevant) = p(personal) * a stranger's worth + p(urgent) * that kind's worth + p(bulk) * that kind's worth

The network holds this as three parts that add up to its log-odds: the kind, doubt about the kind, and interest.
"""

import numpy as np
from numpy.typing import NDArray

from mailrank.mail.kinds import KINDS, Kind
from mailrank.model.facts import Facts
from mailrank.model.senders import IS_URGENT
from mailrank_learners.classifier.model import Floats, logit, sigmoid

# The chance that the first such message from a new sender matters. These are judgements: no corpus has such labels.
STARTING_VALUES = {
    Kind.CONVERSATION: 0.2,  # only where it is in doubt; a conversation is ranked by the chance of an answer
    Kind.DISCUSSION: 0.05,
    Kind.CODE: 0.85,
    Kind.SECURITY: 0.75,
    Kind.BILL: 0.7,
    Kind.DELIVERY: 0.5,
    Kind.BOOKING: 0.6,
    Kind.REQUEST: 0.6,
    Kind.NOTICE: 0.5,
    Kind.RECEIPT: 0.07,
    Kind.NOTIFICATION: 0.015,
    Kind.NEWSLETTER: 0.015,
    Kind.PROMOTION: 0.006,
    Kind.OUTREACH: 0.01,
    Kind.SUSPECT: 0.005,
}
ANY_URGENT_VALUE, ANY_BULK_VALUE = 0.55, 0.012  # for the family that the likeliest kind is not in
CROWD = 8  # recipients
FAVOURITE_VALUE = 0.55  # the most that bulk mail comes to by being opened, which is less than a bill
BROADCAST = -1.5  # in log-odds: a notice to a crowd says less than one to the owner

# One sender's messages are not independent trials, so their evidence is discounted, and bounded in log-odds.
BULK_TRUST, BULK_BOUNDS = 0.8, (-2.5, 6.0)
# People learn much from a notice's subject alone, so leaving them unopened never takes a bill below Unsure.
URGENT_TRUST, URGENT_BOUNDS = 0.3, (-2.5, 1.0)

KIND_LOG_ODDS = logit(np.array([STARTING_VALUES[kind] for kind in KINDS]))
"""By the state of the variable `kind`."""


def urgent_chance(facts: Facts) -> Floats:
    """The chance that each message is automatic and of an urgent kind."""
    return np.asarray(sigmoid(-facts.impression.personal) * sigmoid(facts.impression.urgent))


def doubt(facts: Facts) -> Floats:
    """What the chance that it is of another kind adds to the log-odds of its likeliest."""
    return np.asarray(_mixture(facts, 0, 0) - KIND_LOG_ODDS[facts.impression.kind])


def interest(facts: Facts) -> Floats:
    """What the owner's handling of the sender's earlier mail adds to the log-odds."""
    urgent = np.clip(URGENT_TRUST * facts.attention.urgent_evidence, *URGENT_BOUNDS)
    bulk = np.clip(BULK_TRUST * facts.attention.bulk_evidence, *BULK_BOUNDS)
    return np.asarray(_mixture(facts, urgent, bulk) - _mixture(facts, 0, 0))


def is_broadcast(facts: Facts) -> NDArray[np.bool_]:
    """Whether each message goes to a crowd."""
    return np.asarray((facts.mail.to + facts.mail.copies >= CROWD) | facts.mail.is_for_another)


def _mixture(facts: Facts, urgent_shift: Floats | float, bulk_shift: Floats | float) -> Floats:
    kinds = facts.impression.kind
    own, is_urgent = KIND_LOG_ODDS[kinds], IS_URGENT[kinds]
    # For an urgent kind, the variable `broadcast` has this weight.
    urgent_shift = urgent_shift + BROADCAST * (is_broadcast(facts) & ~is_urgent)
    if_urgent = sigmoid(np.where(is_urgent, own, logit(ANY_URGENT_VALUE)) + urgent_shift)
    wanted = logit(np.where(is_urgent, ANY_BULK_VALUE, sigmoid(own)) / FAVOURITE_VALUE)
    if_bulk = FAVOURITE_VALUE * sigmoid(wanted + bulk_shift)
    personal, urgent = sigmoid(facts.impression.personal), urgent_chance(facts)
    return logit(personal * STARTING_VALUES[Kind.CONVERSATION] + urgent * if_urgent + (1 - personal - urgent) * if_bulk)
