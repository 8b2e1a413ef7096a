"""The history as it stood long ago in a large mailbox, so that a walk need not start from the first message.

It serves for as long as nothing before that time has changed: not a message, a mark or a label.
"""

from contextlib import suppress

from msgspec import DecodeError, Struct, msgpack

from mailrank.model.records import Owner
from mailrank.runtime.data_versions import MODEL_VERSION
from mailrank.state.journal import Action
from mailrank_storage import Transaction
from mailrank_storage.queries.mail_ranges import MailRange

# Mail is settled up to this many messages from the end, and again once that many more have come.
UNSETTLED_MESSAGES = 20_000
RECENT_MESSAGES = 100_000  # the latest, which every network scores. Older mail that is read may keep an earlier score.

_NAME = "settled"


class Settled(Struct, frozen=True):
    until: int  # it covers the mail that arrived before this time
    owner: Owner
    fingerprint: list[int]  # of that mail, as it was when it was settled
    tallies: dict[str, bytes]  # `History.dump`
    version: int  # `MODEL_VERSION`
    # The `Trail` of those of its messages that may yet be learned from.
    handled: bytes = b""
    context: bytes = b""


def recent_mail(transaction: Transaction) -> MailRange:
    """Give the latest messages, whose stored scores are always those of the network in use."""
    return MailRange(since=transaction.messages.arrival_from_last(RECENT_MESSAGES))


def time_to_settle(transaction: Transaction) -> int | None:
    """Give the time before which mail is to be settled, or None if the mailbox is too small for that."""
    is_large = transaction.messages.arrival_from_last(2 * UNSETTLED_MESSAGES) is not None
    return transaction.messages.arrival_from_last(UNSETTLED_MESSAGES) if is_large else None


def fingerprint(transaction: Transaction, until: int) -> list[int]:
    """Sum up the mail before a time. This must cover everything that `scoring.snapshot.records` reads."""
    return transaction.fingerprints.before(until, (Action.MOVE, Action.DISMISS, Action.ARCHIVE))


def read_settled(transaction: Transaction, owner: Owner) -> Settled | None:
    """Give the settled history, if there is one that still holds and has not fallen too far behind."""
    with suppress(DecodeError):  # there is none, or an earlier version's
        settled = msgpack.decode(transaction.state.get(_NAME) or b"", type=Settled)
        is_near = settled.until > (transaction.messages.arrival_from_last(2 * UNSETTLED_MESSAGES) or 0)
        if is_near and (settled.owner, settled.version) == (owner, MODEL_VERSION):
            return settled if settled.fingerprint == fingerprint(transaction, settled.until) else None
    return None


def write_settled(transaction: Transaction, settled: Settled | None) -> None:
    transaction.state.set(_NAME, msgpack.encode(settled) if settled else b"")
