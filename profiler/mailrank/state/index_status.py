"""Which stored messages were indexed by another version of mailrank."""

import msgspec

from mailrank.runtime.data_versions import INDEX_VERSION
from mailrank_storage import Transaction
from mailrank_storage.queries.mail_ranges import MailRange

_NAME = "index"


class _Status(msgspec.Struct, frozen=True):
    version: int
    through: int | None  # the id up to which messages have this version, or None if all have


def is_index_outdated(transaction: Transaction) -> bool:
    return _read(transaction).through is not None


def outdated_ids(transaction: Transaction) -> list[int]:
    """Return the messages that are still to be indexed again, in ascending order."""
    through = _read(transaction).through
    return [] if through is None else transaction.messages.ids(MailRange(after=through))


def note_reindexed(transaction: Transaction, *, through: int | None) -> None:
    """Record that the messages up to an id, or all of them, have today's version."""
    transaction.state.set(_NAME, msgspec.json.encode(_Status(version=INDEX_VERSION, through=through)))


def _read(transaction: Transaction) -> _Status:
    stored = transaction.state.get(_NAME)
    status = msgspec.json.decode(stored, type=_Status) if stored else None
    return status if status and status.version == INDEX_VERSION else _Status(version=INDEX_VERSION, through=0)
