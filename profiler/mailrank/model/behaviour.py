"""What the owner did with a message, as far as a mailbox shows it."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mailrank.mail.marks import Marks
from mailrank.runtime.durations import WEEK

SKIPPED_AFTER = WEEK
TELLING = 0.7  # in log-odds: handling that doubles or halves the odds of being wanted


class Behaviour(IntEnum):
    """The numbers are stored, so they never change."""

    NONE = 0
    ANSWERED = 1
    FORWARDED = 2
    STARRED = 3
    JUNKED = 4
    UNANSWERED = 5  # read, and nothing more
    SKIPPED = 6  # left unread while mail a week newer was read
    KEPT = 7  # automatic mail that was opened or kept, by an owner who is choosy about that
    DISCARDED = 8  # automatic mail that was deleted, by an owner who keeps what they want


TAKEN_UP = (Behaviour.ANSWERED, Behaviour.FORWARDED, Behaviour.STARRED)
WANTED = (*TAKEN_UP, Behaviour.KEPT)


def marked(marks: NDArray[np.int64]) -> NDArray[np.int8]:
    """Give the interest that each message's flags show."""
    flags = (Marks.ANSWERED, Marks.FORWARDED, Marks.STARRED)
    return np.select([marks & flag > 0 for flag in flags], TAKEN_UP, Behaviour.NONE).astype(np.int8)


def infer(rows: Any, is_automatic: NDArray[np.bool_]) -> NDArray[np.int8]:
    """Give each message's behaviour, from a record array of `walk.HANDLED`.

    Nobody answers automatic mail, so silence says nothing of it. Only handling that stands out from habit does.
    """
    read = rows.opened | (rows.taken_up > 0)
    passed_over = (rows.arrival + SKIPPED_AFTER <= rows.arrival[read].max(initial=0)) & ~read & ~rows.moved
    unwanted = is_automatic & (rows.interest <= -TELLING)
    choices: list[tuple[Any, Any]] = [
        (rows.junked, Behaviour.JUNKED),
        (rows.taken_up > 0, rows.taken_up),
        (rows.dismissed, Behaviour.NONE),
        (is_automatic & (rows.interest >= TELLING), Behaviour.KEPT),
        (unwanted & rows.deleted, Behaviour.DISCARDED),
        (unwanted & passed_over, Behaviour.SKIPPED),
        (is_automatic, Behaviour.NONE),
        (read, Behaviour.UNANSWERED),
        (passed_over & ~rows.deleted, Behaviour.SKIPPED),
    ]
    return np.asarray(np.select([when for when, _ in choices], [shown for _, shown in choices]), np.int8)
