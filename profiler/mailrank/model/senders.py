"""What is known of a message's sender says whether it is really theirs, and what kind of message it is."""

from enum import IntEnum
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mailrank.mail.kinds import KINDS, PERSONAL, URGENT, Kind
from mailrank.mail.message import Cue
from mailrank.model.arrivals import Arrivals
from mailrank.model.counting import Counts
from mailrank.model.running import Totals

CORRESPONDENT, COLLEAGUE = 4.0, 1.5  # log-odds
PLAINLY_URGENT = 3.0
# A sender's usual mail is a prior for the kind of the next. It is weak: a shop sends many offers, and then a bill.
USUAL_KIND_TRUST, USUAL_KIND_BOUNDS = 0.5, (-1.5, 0.7)
RELAYED_MESSAGES = 3
NEVER = -20.0  # log-odds

# These go by a kind's place in `KINDS`.
IS_PERSONAL = np.array([kind in PERSONAL for kind in KINDS])
IS_URGENT = np.array([kind in URGENT for kind in KINDS])

_PLACES = {kind: place for place, kind in enumerate(KINDS)}


class Authenticity(IntEnum):
    SOUND = 0
    DOUBTFUL = 1  # it failed, as honest mail does through a list or a relay, and imitates no known sender
    FORGED = 2


class Impression(NamedTuple):
    """What each message is taken to be."""

    kind: NDArray[np.int64]  # its place in `KINDS`
    personal: Totals  # as in the envelope, and moved by what is known of the sender
    urgent: Totals


def judge_authenticity(mail: Arrivals, counts: Counts) -> NDArray[np.int64]:
    """Judge the mail that failed authentication. A sender who always arrives by one signed relay is that sender."""
    rows = np.flatnonzero(mail.has(Cue.FORGED))
    received, unopened, junked, answered, relevant = (
        counts.at_arrival("sender", field)[rows] for field in ("received", "unopened", "junked", "answered", "relevant")
    )
    envelopes = [mail.envelopes[row] for row in rows]
    is_signed = np.fromiter([bool(one.signer) for one in envelopes], bool)
    is_discussion = np.fromiter([one.apparent_kind is Kind.DISCUSSION for one in envelopes], bool)
    imitates = counts.from_claimed_senders() > 0
    is_usual = ~imitates & (junked == 0) & (received - unopened >= RELAYED_MESSAGES)
    is_sound = is_signed & (is_usual | (answered > 0) | (relevant > 0))
    is_excusable = (is_signed | is_discussion) & ~imitates
    judged = np.full(len(mail), Authenticity.SOUND, np.int64)
    judged[rows] = np.select([is_sound, is_excusable], [Authenticity.SOUND, Authenticity.DOUBTFUL], Authenticity.FORGED)
    return judged


def read_kinds(
    mail: Arrivals, counts: Counts, is_sound: NDArray[np.bool_], answers_owner: NDArray[np.bool_]
) -> Impression:
    """A known sender's message may be personal after all. Urgent words buy a forged or junked sender nothing."""
    apparent = np.fromiter([_PLACES[one.apparent_kind] for one in mail.envelopes], np.int64)
    personal, urgent = mail.each(attrgetter("personal")), mail.each(attrgetter("urgent"))
    written, received = counts.at_arrival("sender", "written"), counts.at_arrival("sender", "received")
    is_firm = mail.is_robot | (urgent > PLAINLY_URGENT)  # one letter to a firm does not unmake its bills
    familiarity = np.select(
        [answers_owner, is_firm, 20 * written > received],
        [CORRESPONDENT, CORRESPONDENT / 2 * (2 * written > received), CORRESPONDENT],
        COLLEAGUE * (mail.is_colleague & is_sound),
    )
    is_personal = IS_PERSONAL[apparent] | (personal + familiarity > 0)
    is_distrusted = ~is_personal & (~is_sound | _is_mostly_junked(counts))
    kinds = np.select(
        [is_personal & ~IS_PERSONAL[apparent], is_distrusted & IS_URGENT[apparent]],
        [_PLACES[Kind.CONVERSATION], _PLACES[Kind.SUSPECT]],
        apparent,
    )
    personal += familiarity * is_personal
    return Impression(kinds, np.where(is_distrusted, NEVER, personal), np.where(is_distrusted, NEVER, urgent))


def with_usual_kinds(impression: Impression, paid: Any) -> Impression:
    """Move the odds that automatic mail is urgent towards what its sender usually sends."""
    usual = (USUAL_KIND_TRUST * np.log((paid.urgent_received + 1) / (paid.bulk_received + 1))).clip(*USUAL_KIND_BOUNDS)
    return impression._replace(urgent=np.where(impression.urgent > NEVER, impression.urgent + usual, NEVER))


def _is_mostly_junked(counts: Counts) -> NDArray[np.bool_]:
    junked, received = counts.at_arrival("sender", "junked"), counts.at_arrival("sender", "received")
    by_sender = (received > 0) & (received <= 2 * junked)
    junked, received = counts.at_arrival("domain", "junked"), counts.at_arrival("domain", "received")
    return np.asarray(by_sender | (junked > 1) & (junked > 0.8 * received))
