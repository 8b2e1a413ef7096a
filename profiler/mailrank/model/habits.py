"""What opening and keeping a message say of its worth, given the owner's own habits.

Opening a newsletter means something only if the owner leaves most such mail unopened, and deleting it only if they
keep what they value. So each act is weighed as a likelihood ratio: how often the owner does it to mail that they
want, against how often they do it to mail that they mostly do not. Where the two are alike, it says nothing.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mailrank.mail.kinds import KINDS, URGENT, Kind
from mailrank.model.arrivals import Arrivals
from mailrank.model.history import Habits
from mailrank.model.running import Totals, running

# Each message moves a habit this far. It is quick, so that marking a folder as read soon stops counting as interest.
HABIT_STEP = 0.06
SUREST = 0.96  # nobody opens or keeps anything more reliably than this
LEAST_CONTRAST = 0.15  # rates that are closer than this differ by chance

Flags = NDArray[np.bool_]


class Family(IntEnum):
    """The kinds of mail that an owner has one habit for."""

    CONVERSATION = 0
    DISCUSSION = 1
    URGENT = 2
    BULK = 3


_PERSONAL_FAMILIES = {Kind.CONVERSATION: Family.CONVERSATION, Kind.DISCUSSION: Family.DISCUSSION}
FAMILIES = np.array([_PERSONAL_FAMILIES.get(kind, Family.URGENT if kind in URGENT else Family.BULK) for kind in KINDS])
"""By a kind's place in `KINDS`."""


class Handling(NamedTuple):
    """A row for each message."""

    families: NDArray[np.int64]
    is_telling: Flags  # what mailrank did to a message, or led the owner to miss, is not
    interest: Totals  # the log-likelihood ratio that a message so handled is wanted
    last_opened: Totals  # the arrival of the latest message before it that has been opened


def weigh_handling(habits: Habits, mail: Arrivals, families: NDArray[np.int64]) -> Handling:
    """Weigh how each message was handled against the habits before it, and bring those up to date."""
    is_telling = ~(mail.junked | mail.dismissed | mail.moved & ~mail.opened)
    is_opened = is_telling & mail.opened
    opened = _habit(habits.opened, families, is_telling, mail.opened)
    kept = _habit(habits.kept, families, is_opened, ~mail.deleted)
    last_opened = running(habits.last, ~is_opened, mail.times * is_opened)
    habits.last, habits.opened, habits.kept = int(last_opened[-1]), tuple(opened[-1].tolist()), tuple(kept[-1].tolist())

    def of_wanted(shares: Totals) -> Totals:
        return np.maximum(shares[:-1, Family.CONVERSATION], shares[:-1, Family.URGENT])

    def of_unwanted(shares: Totals) -> Totals:
        return np.where(families == Family.DISCUSSION, shares[:-1, Family.DISCUSSION], shares[:-1, Family.BULK])

    # Many people delete a notice once they have read it, so notices are compared only with notices.
    kept_if_wanted = np.where(families == Family.URGENT, kept[:-1, Family.URGENT], of_wanted(kept))
    opening = _ratio(of_wanted(opened), of_unwanted(opened), mail.opened)
    keeping = _ratio(kept_if_wanted, of_unwanted(kept), ~mail.deleted)
    interest = np.where(is_telling & (families != Family.CONVERSATION), opening + keeping * mail.opened, 0.0)
    return Handling(families, is_telling, interest, last_opened[:-1])


def _habit(start: tuple[float, ...], families: NDArray[np.int64], counts: Flags, done: Flags) -> Totals:
    """Give each family's share before each message, and after the last."""
    steps = HABIT_STEP * (counts[:, None] & (families[:, None] == np.arange(len(Family))))
    return running(start, 1 - steps, steps * done[:, None])


def _ratio(wanted: Totals, unwanted: Totals, done: Flags) -> Totals:
    """Give the log-likelihood ratio of an act or its absence, from how often it is done to either sort of mail."""
    wanted, unwanted = (shares.clip(1 - SUREST, SUREST) for shares in (wanted, unwanted))
    ratio = np.where(done, wanted / unwanted, (1 - wanted) / (1 - unwanted))
    return np.where(wanted - unwanted < LEAST_CONTRAST, 0.0, np.log(ratio))
