"""Whether mail that came by way of somebody else is really from the person whom it names.

Anybody can sign a message, or name another as its author. So a relay counts only by what the stored mail shows of it.
"""

from functools import cache
from typing import NamedTuple

from msgspec import msgpack

from mailrank.mail.marks import Marks, Role
from mailrank.mail.message import Cue, Envelope
from mailrank.mail.packing import unpack_envelope
from mailrank.mail.standing import WRITTEN
from mailrank.runtime.durations import DAY
from mailrank.state.rule_targets import person_of
from mailrank_storage import Transaction

ONLY_ROUTE_MESSAGES = 3  # before "all of their mail comes this way" says anything of mail that fails authentication
USUAL_ROUTE_SECONDS = 14 * DAY  # long enough for the owner to have noticed a forger


class _Seen(NamedTuple):
    envelope: Envelope
    arrival: int
    is_own: bool
    is_accepted: bool  # answered, or labelled relevant
    is_junk: bool


class Relays:
    """Judges messages by the mail that is stored. Each address that it is asked about costs one pass over the store."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._naming = cache(self._find_naming)
        self._verdicts: dict[tuple[str, str, str | None], bool] = {}

    def is_genuine(self, envelope: Envelope) -> bool:
        """Whether a message that failed authentication, or names an author, came as this person's mail does."""
        if envelope.cues & Cue.FORGED and not envelope.signer:
            return False
        route = _route(envelope)
        if route not in self._verdicts:
            self._verdicts[route] = self._is_usual(envelope) or self._is_known_list(envelope)
        return self._verdicts[route]

    def _is_usual(self, envelope: Envelope) -> bool:
        person, route = person_of(envelope), _route(envelope)
        theirs = [seen for seen in self._naming(person) if person_of(seen.envelope) == person and not seen.is_own]
        this_way = [seen for seen in theirs if _route(seen.envelope) == route]
        if any(seen.is_accepted for seen in this_way):
            return True
        if not this_way or any(seen.is_junk for seen in this_way):
            return False
        if len(this_way) == len(theirs):
            return len(this_way) >= ONLY_ROUTE_MESSAGES or not envelope.cues & Cue.FORGED
        arrivals = [seen.arrival for seen in this_way]
        return 2 * len(this_way) >= len(theirs) and max(arrivals) - min(arrivals) >= USUAL_ROUTE_SECONDS

    def _is_known_list(self, envelope: Envelope) -> bool:
        """Whether the owner has written to the list that names the author, or has accepted other mail from it."""
        if envelope.cues & Cue.FORGED or not envelope.list_id:
            return False
        address = envelope.sender
        return any(
            address in seen.envelope.to + seen.envelope.cc
            if seen.is_own
            else seen.is_accepted and (seen.envelope.sender, seen.envelope.list_id) == (address, envelope.list_id)
            for seen in self._naming(address)
        )

    def _find_naming(self, address: str) -> list[_Seen]:
        return [
            _Seen(
                envelope=unpack_envelope(row.envelope),
                arrival=row.arrival,
                is_own=bool(row.roles & WRITTEN),
                is_accepted=bool(row.label or row.marks & Marks.ANSWERED),
                is_junk=bool(row.roles & Role.JUNK),
            )
            for row in self._transaction.envelopes.holding([msgpack.encode(address), f"{address} via ".encode()])
        ]


def _route(envelope: Envelope) -> tuple[str, str, str | None]:
    return person_of(envelope), envelope.sender, envelope.signer if envelope.cues & Cue.FORGED else None
