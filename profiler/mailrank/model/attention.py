"""The attention that the owner has paid to each sender's automatic mail: the urgent kinds, and the rest."""

from typing import Any

import numpy as np

from mailrank.model.arrivals import Arrivals
from mailrank.model.habits import Family, Handling
from mailrank.model.history import Attention, History
from mailrank.runtime.durations import DAY

EVIDENCE_FADING = 0.9  # a message: a sender's latest ten say the most
RECENT_HALF_LIFE = 14 * DAY
PASSED_OVER_AFTER = 2 * DAY

# What was known of a sender when their message came. It is all 0 for a person's message.
PAID = np.dtype(
    [
        ("urgent_received", np.int64),
        ("bulk_received", np.int64),
        ("urgent_evidence", np.float64),
        ("bulk_evidence", np.float64),
        ("recent", np.float64),  # urgent messages
        ("streak", np.int64),  # in the message's own family
    ]
)


def follow_attention(history: History, mail: Arrivals, handling: Handling) -> Any:
    """Give a record array of `PAID`, and count each message's handling towards its sender."""
    rows, senders = np.flatnonzero(handling.families >= Family.URGENT), mail.keys["sender"]
    columns = [mail.times, handling.last_opened, handling.families == Family.URGENT, handling.is_telling]
    columns += [mail.opened, mail.deleted, handling.interest]
    found = []
    for row, now, last_opened, is_urgent, is_telling, opened, deleted, interest in zip(
        rows.tolist(), *(values[rows].tolist() for values in columns), strict=True
    ):
        urgent, bulk = history.urgent_attention[senders[row]], history.bulk_attention[senders[row]]
        _bring_to(urgent, now, last_opened)
        _bring_to(bulk, now, last_opened)
        own = urgent if is_urgent else bulk
        found.append((urgent.received, bulk.received, urgent.evidence, bulk.evidence, urgent.recent, own.streak))
        own.received += 1
        own.recent += 1
        if is_telling and (opened or deleted):
            own.evidence = own.evidence * EVIDENCE_FADING + interest
            own.streak = max(own.streak, 0) * (not own.waiting) + 1 if opened else min(own.streak, 0) - 1
        elif is_telling:
            own.waiting_since = own.waiting_since if own.waiting else now
            own.waiting += 1
            own.waiting_evidence = own.waiting_evidence * EVIDENCE_FADING + interest
    paid = np.zeros(len(mail), PAID)
    paid[rows] = np.array(found, PAID)
    return paid.view(np.recarray)


def _bring_to(attention: Attention, now: int, last_opened: float) -> None:
    """Count the waiting mail as unopened, if it is old and the owner has opened mail that came after it."""
    if attention.waiting and last_opened > attention.waiting_since + PASSED_OVER_AFTER:
        attention.evidence = attention.evidence * EVIDENCE_FADING**attention.waiting + attention.waiting_evidence
        attention.streak = min(attention.streak, 0) - attention.waiting
        attention.waiting, attention.waiting_evidence = 0, 0.0
    if attention.recent and now > attention.last:
        attention.recent *= 0.5 ** ((now - attention.last) / RECENT_HALF_LIFE)
    attention.last = now
