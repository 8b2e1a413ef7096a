"""What was true as each message of a stretch of mail arrived, as columns, from which its context is worked out."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mailrank.model.arrivals import Arrivals
from mailrank.model.attention import follow_attention
from mailrank.model.counting import Counts
from mailrank.model.habits import FAMILIES, weigh_handling
from mailrank.model.history import History
from mailrank.model.running import Totals
from mailrank.model.senders import (
    IS_PERSONAL,
    Authenticity,
    Impression,
    judge_authenticity,
    read_kinds,
    with_usual_kinds,
)
from mailrank.model.threads import Threaded


class Facts(NamedTuple):
    mail: Arrivals
    thread: Any  # a record array of `threads.POSITION`
    counts: Counts
    authenticity: NDArray[np.int64]
    impression: Impression
    attention: Any  # a record array of `attention.PAID`
    interest: Totals  # by how the owner has handled the message itself, which is no part of its context

    def tally(self, table: str, field: str) -> Totals:
        return self.counts.at_arrival(table, field)


def gather_facts(history: History, mail: Arrivals, threaded: Threaded) -> Facts:
    """Work out the facts, and count the mail into the history."""
    thread, counts = threaded.positions, Counts(history, mail, threaded.letters)
    authenticity = judge_authenticity(mail, counts)
    thread.answers_owner &= authenticity != Authenticity.FORGED
    thread.owner_started &= authenticity != Authenticity.FORGED
    impression = read_kinds(mail, counts, authenticity == Authenticity.SOUND, thread.answers_owner)
    # Mail that is still unread has not been left unanswered, and automatic mail is not there to be answered.
    counts.expect_answers(mail.opened & IS_PERSONAL[impression.kind])
    counts.store()
    handling = weigh_handling(history.habits[""], mail, FAMILIES[impression.kind])
    attention = follow_attention(history, mail, handling)
    impression = with_usual_kinds(impression, attention)
    return Facts(mail, thread, counts, authenticity, impression, attention, handling.interest)
