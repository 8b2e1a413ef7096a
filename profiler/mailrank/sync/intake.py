"""Indexing a parcel of mail into rows ready to store. It needs no database, so other processes can do it."""

from typing import NamedTuple

from msgspec.structs import replace

from mailrank.mail import notes
from mailrank.mail.parsing import parse_all
from mailrank.sources.contract import Parcel
from mailrank.state.indexing import Indexed, index
from mailrank.sync.changes import arrival
from mailrank.sync.forgotten import digest_of, is_theirs
from mailrank.sync.redaction import redact


class Intake(NamedTuple):
    locations: list[str]  # the key in its folder of each indexed message
    indexed: Indexed
    forgotten: list[str]  # and of each that is not to be kept
    forgotten_ids: set[bytes]  # the digests of their Message-IDs
    time: int  # when it was taken in

    def dated(self) -> Indexed:
        """Return the messages with an arrival each. One that shows no time takes its neighbour's, or else ours."""
        last = next((message.arrival for message in self.indexed.messages if message.arrival), self.time)
        messages = []
        for message in self.indexed.messages:
            last = message.arrival or last
            messages.append(message if message.arrival else replace(message, arrival=last))
        return self.indexed._replace(messages=messages)


def take_in(parcel: Parcel, *, sent: bool, forgotten: frozenset[bytes], now: int) -> Intake:
    locations, dropped, messages, arrivals = [], [], [], []
    deliveries = list(parcel())
    parsed = parse_all(delivery.raw for delivery in deliveries)
    envelopes = (message.envelope for message in parsed if forgotten)
    their_ids = {digest_of(one.message_id) for one in envelopes if one.message_id and is_theirs(one, forgotten)}
    forgotten |= their_ids
    for delivery, whole in zip(deliveries, parsed, strict=True):
        message = redact(whole, forgotten) if forgotten else whole
        if message is None or message.envelope.sender == notes.SENDER:
            dropped.append(delivery.key)
            continue
        locations.append(delivery.key)
        messages.append(message)
        arrivals.append(arrival(delivery.arrival, message.received, message.envelope.date, sent=sent, now=now))
    return Intake(
        locations=locations, indexed=index(messages, arrivals), forgotten=dropped, forgotten_ids=their_ids, time=now
    )
