"""The variables for the kind of a message, and for the owner's interest in its sender's automatic mail."""

import numpy as np
from numpy.typing import NDArray

from mailrank.mail.kinds import KINDS, PERSONAL, Kind
from mailrank.model import worth
from mailrank.model.context import Against, For, Group, Variable, grouped
from mailrank.model.facts import Facts
from mailrank.model.senders import IS_URGENT

KIND = 0  # the column of the variable `kind`
FIRST_AUTOMATIC = len(PERSONAL)  # and the first of its states that is not a person's mail

# The states of a measure that is itself in log-odds. They are fine enough to keep its order.
LOG_ODDS_STEP = 0.25
LOG_ODDS = [LOG_ODDS_STEP * step for step in range(-14, 23)]
_LOG_ODDS_EDGES = [value - LOG_ODDS_STEP / 2 for value in LOG_ODDS[1:]]

# `{due}` stands for a date, if the message gives one.
_KIND_PHRASES = {
    Kind.CONVERSATION: For("written by a person"),
    Kind.DISCUSSION: Against("a discussion on a mailing list"),
    Kind.CODE: For("a code or link that you may be waiting for"),
    Kind.SECURITY: For("a security alert about your account"),
    Kind.BILL: For("a bill{due}"),
    Kind.DELIVERY: For("news of a delivery"),
    Kind.BOOKING: For("about a booking or an appointment"),
    Kind.REQUEST: For("something is waiting for you to act"),
    Kind.NOTICE: For("a notice that you may need to know of"),
    Kind.RECEIPT: Against("a receipt, with nothing to do"),
    Kind.NOTIFICATION: Against("a routine notification"),
    Kind.NEWSLETTER: Against("a newsletter"),
    Kind.PROMOTION: Against("an offer or an appeal"),
    Kind.OUTREACH: Against("a stranger's sales pitch"),
    Kind.SUSPECT: Against("worded as urgent, by a sender that is forged or that you junk"),
}


def _if_automatic(facts: Facts, values: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.where(facts.impression.kind >= FIRST_AUTOMATIC, values, 0)


def _if_personal(facts: Facts, values: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.where(facts.impression.kind < FIRST_AUTOMATIC, values, 0)


def _routine(facts: Facts) -> NDArray[np.float64]:
    """How many notices the sender has sent in the last few weeks. A code or an alarm is wanted however many."""
    kinds = facts.impression.kind
    always_wanted = np.isin(kinds, [KINDS.index(Kind.CODE), KINDS.index(Kind.SECURITY)])
    return np.where(IS_URGENT[kinds] & ~always_wanted, facts.attention.recent, 0)


def _is_broadcast_notice(facts: Facts) -> NDArray[np.bool_]:
    return np.asarray(worth.is_broadcast(facts) & IS_URGENT[facts.impression.kind])


# fmt: off
KIND_VARIABLES = (
    *grouped(
        Group.KIND,
        Variable("kind", lambda facts: facts.impression.kind, range(1, len(KINDS)),
                 dict(enumerate(map(_KIND_PHRASES.__getitem__, KINDS))), is_ordered=False,
                 label_freedom=[1 if kind in PERSONAL else 30 for kind in KINDS]),
        Variable("doubt", lambda facts: _if_automatic(facts, worth.doubt(facts)), _LOG_ODDS_EDGES,
                 {-9: Against("may be less urgent than it looks"), -0.7: "how clearly it is of that kind",
                  0.7: For("its kind is in doubt, and it may matter")}, is_learned=False),
        Variable("personal wording", lambda facts: facts.impression.personal, [-4, -2, 0, 1, 2, 3, 5, 8],
                 {0: Against("reads much like an automatic message"), 2: "reads like a person's message"},
                 label_freedom=4),
        Variable("urgent wording", lambda facts: _if_personal(facts, worth.urgent_chance(facts)),
                 [0.03, 0.08, 0.16, 0.3], {0: "does not read like a notice", 0.16: For("may be a notice")},
                 label_freedom=4),
        Variable("broadcast", _is_broadcast_notice, [1],
                 {0: "meant for you", 1: Against("not sent to you in person")}, is_learned=False),
    ),
    *grouped(
        Group.INTEREST,
        Variable("interest", lambda facts: _if_automatic(facts, worth.interest(facts)), _LOG_ODDS_EDGES,
                 {-9: Against("you mostly delete or skip such mail from this sender"),
                  -0.2: "you treat such mail from this sender like any other",
                  0.2: For("you open and keep such mail from this sender")}, is_learned=False),
        Variable("streak", lambda facts: facts.attention.streak, [-29, -19, -9, -4, -2, 3, 5, 10, 20],
                 {-99: Against("you have opened none of the last 30 from this sender"),
                  -29: Against("you have opened none of the last 20 from this sender"),
                  -19: Against("you have opened none of the last 10 from this sender"),
                  -9: Against("you have opened none of the last 5 from this sender"),
                  -4: Against("you have opened none of the last 3 from this sender"),
                  -2: "you open some of this sender's mail",
                  3: For("you opened all of the last 3 from this sender"),
                  5: For("you opened all of the last 5 from this sender"),
                  10: For("you opened all of the last 10 from this sender"),
                  20: For("you opened all of the last 20 from this sender")},
                 is_learned=False, told_with="interest"),
        Variable("routine", _routine, [4, 6, 9, 14, 20, 30],
                 {0: "this sender sends few notices", 4: Against("one of many such notices from this sender lately")},
                 is_learned=False),
    ),
)
# fmt: on
