"""What a message's headers and structure say of its kind.

The examples that the words are fitted on have no headers, so these weights are judgements, in log-odds.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from mailrank.mail.headers import CACHED
from mailrank.mail.kinds import Kind
from mailrank.mail.message import Cue, Message

CERTAIN = 12.0  # no wording outweighs it
LONG_CHARACTERS = 2500  # a notice is short
CURT_CHARACTERS = 20  # but only a person writes as little as this
FOOTER_CHARACTERS = 1500


class Evidence(NamedTuple):
    personal: float = 0.0  # that a person wrote it
    urgent: float = 0.0  # that its kind is urgent, if nobody did
    kind: Kind | None = None  # which it would be, if the words leave it in this kind's family


# Any sender can claim a hint, so those that raise a message still leave the words a say.
_BY_HINT = {
    "bounce": Evidence(-CERTAIN, 4, Kind.NOTICE),
    "receipt": Evidence(-CERTAIN, -CERTAIN, Kind.NOTIFICATION),
    "auto-reply": Evidence(-CERTAIN, -CERTAIN, Kind.NOTIFICATION),
    "calendar:reply": Evidence(-CERTAIN, -CERTAIN, Kind.NOTIFICATION),
    "calendar:request": Evidence(-CERTAIN, 4, Kind.BOOKING),
    "calendar:cancel": Evidence(-CERTAIN, 4, Kind.BOOKING),
    "one-time-code": Evidence(-CERTAIN, 4, Kind.CODE),
    "campaign": Evidence(-6, -2),
    "forge:review_requested": Evidence(-CERTAIN, 6, Kind.REQUEST),
    "forge:approval_requested": Evidence(-CERTAIN, 6, Kind.REQUEST),
    "forge:assign": Evidence(-CERTAIN, 6, Kind.REQUEST),
    "forge:mention": Evidence(-CERTAIN, 6, Kind.REQUEST),
    "forge:security_alert": Evidence(-CERTAIN, 6, Kind.SECURITY),
    "forge:ci_activity": Evidence(-CERTAIN, 0, Kind.NOTICE),
    "forge:your_activity": Evidence(-CERTAIN, -CERTAIN, Kind.NOTIFICATION),
    # People talking in a forge: to the owner, or where the owner only listens.
    "forge:author": Evidence(CERTAIN, 0, Kind.CONVERSATION),
    "forge:comment": Evidence(CERTAIN, 0, Kind.CONVERSATION),
    "forge:subscribed": Evidence(CERTAIN, 0, Kind.DISCUSSION),
    "list:post": Evidence(CERTAIN, 0, Kind.DISCUSSION),
    "schema:invoice": Evidence(-6, 3, Kind.BILL),
    "schema:parceldelivery": Evidence(-6, 3, Kind.DELIVERY),
    "schema:order": Evidence(-6, 0, Kind.RECEIPT),
    "schema:discountoffer": Evidence(-6, -3, Kind.PROMOTION),
    "schema:promotioncard": Evidence(-6, -3, Kind.PROMOTION),
}
_RESERVATION = Evidence(-6, 3, Kind.BOOKING)

_BULK, _AUTOMATIC, _HTML, _LINK = map(int, (Cue.BULK, Cue.AUTOMATIC, Cue.HTML, Cue.LINK))
_FORWARD, _ENCRYPTED = int(Cue.FORWARD), int(Cue.ENCRYPTED)
_NO_REPLY = re.compile(r"no.?reply|not.?reply|notif|mailer|daemon|bounce|alert|newsletter|automat|system")
# Looking for each in turn is three times as quick as one pattern for all.
_WAYS_OUT = (
    *("unsubscribe", "opt out", "opt-out", "opt_out", "abmelden", "abbestellen", "désabonn", "désinscri", "de baja"),
    *("disiscriv", "descadastr", "afmelden", "uitschrijv", "отписат", "配信停止", "退订", "수신거부"),
)


def structure_of(message: Message) -> Evidence:
    """All that headers and structure say, summed."""
    envelope, text = message.envelope, message.new_text
    cues, hinted = envelope.cues, _hinted(envelope.hints)
    if hinted.personal == CERTAIN:
        return hinted
    is_bulk = bool(cues & _BULK)
    offers_way_out = is_bulk or any(map(text[-FOOTER_CHARACTERS:].lower().__contains__, _WAYS_OUT))
    personal = (
        -6 * is_bulk
        - 2.5 * (offers_way_out and not is_bulk)
        - 6 * bool(cues & _AUTOMATIC)
        - 5 * _takes_no_replies(envelope.sender)
        - 1 * bool(cues & _HTML and cues & _LINK)
        + (3 if envelope.length < CURT_CHARACTERS else 1) * (not cues & (_HTML | _LINK))
        + 2 * bool(envelope.references)
        + 3 * bool(envelope.quoted_length)
        + 2 * bool(cues & _FORWARD)
        + 1 * (len(envelope.to) + len(envelope.cc) > 1)
        + 6 * (envelope.subject.startswith(("[PATCH", "[RFC")) or bool(cues & _ENCRYPTED))
    )
    urgent = (-1.8 if offers_way_out else 0) - (envelope.length > LONG_CHARACTERS)
    return Evidence(personal + hinted.personal, urgent + hinted.urgent, hinted.kind)


@lru_cache(CACHED)
def _takes_no_replies(sender: str) -> bool:
    return bool(_NO_REPLY.search(sender.partition("@")[0]))


@lru_cache(CACHED)
def _hinted(hints: str) -> Evidence:
    """What the first hint that says anything says."""
    for hint in hints.split():
        if evidence := _RESERVATION if hint.endswith("reservation") else _BY_HINT.get(hint):
            return evidence
    return _NOTHING


_NOTHING = Evidence()
