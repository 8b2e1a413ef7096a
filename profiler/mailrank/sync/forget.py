"""Erasing a sender or a source: from the database, its log, its backups and every network."""

from itertools import chain

from zstandard import ZstdDecompressor

from mailrank.mail.addresses import first_mailbox
from mailrank.mail.packing import unpack_envelope
from mailrank.runtime.errors import MailrankError
from mailrank.runtime.progress import Progress, silent
from mailrank.scoring import refiner
from mailrank.scoring.owner import find_owner
from mailrank.sources.registry import canonical_address
from mailrank.state.bookmark import drop_bookmark
from mailrank.state.journal import Action, Stage
from mailrank.state.kept_insights import drop_kept_insights
from mailrank.state.lookup import spellings
from mailrank.state.profile import DATABASE_FILE, Profile
from mailrank.state.reconcile import reconcile
from mailrank.state.settled import write_settled
from mailrank.sync.accounts import detach, drop_secrets, find_source
from mailrank.sync.erasing import erase, redact_gone, redact_stored
from mailrank.sync.exclusion import alone
from mailrank.sync.forgotten import digest_of, is_theirs
from mailrank_storage import Transaction
from mailrank_storage.queries.journal import Entry
from mailrank_storage.versions import backups

_FILING = (Action.COPY, Action.KEYWORD, Action.MOVE, Action.DIGEST)
_MADE = (Stage.DOING, Stage.DONE, Stage.UNDOING)


def forget(profile: Profile, text: str, *, progress: Progress = silent) -> int:
    """Erase a source, present or removed, or else a sender. Returns how many messages go. It can be repeated."""
    row = find_source(profile, text)
    address = row.address if row else canonical_address(text)
    with alone(profile) as transaction:
        if row or transaction.sources.once_held(address):
            erased = _erase_source(transaction, address, detach(transaction, row) if row else set())
        else:
            erased = _erase_sender(transaction, _sender_address(transaction, text), progress)
        _unlearn(transaction)
    for backup in backups(profile.home / DATABASE_FILE):
        backup.unlink()
    with profile.store.scrubbing():
        refiner.refine(profile, progress=progress)
    if row:
        drop_secrets(row)
    return erased


def filing_at_stake(profile: Profile, text: str) -> list[Entry]:
    """Return the changes that mailrank has made of its own accord, and could not undo after forgetting this."""
    row = find_source(profile, text)
    with profile.store.read() as transaction:
        entries = [entry for entry in transaction.journal.in_run(None, _MADE) if entry.action in _FILING]
        stored = transaction.messages.with_keys(entry.key for entry in entries)
        if row:
            keys = stored.keys() | {entry.key for entry in entries if entry.action == Action.DIGEST}
            return [entry for entry in entries if entry.source == row.id and entry.key in keys]
        if not entries or transaction.sources.once_held(canonical_address(text)):
            return []
        forgotten = frozenset([digest_of(_sender_address(transaction, text))])
    keys = {key for key, message in stored.items() if is_theirs(unpack_envelope(message.envelope), forgotten)}
    return [entry for entry in entries if entry.source > 0 and entry.key in keys]


def _erase_source(transaction: Transaction, address: str, held: set[int]) -> int:
    """Erase the mail that no other source holds, labels and all."""
    once_held = transaction.sources.once_held(address)
    held |= transaction.messages.get(once_held).keys()
    elsewhere = {location.message for location in transaction.locations.of(held)}
    reconcile(transaction, elsewhere)
    erase(transaction, sorted(held - elsewhere | transaction.gone.get(once_held).keys()))
    transaction.sources.erase_traces(address)
    return len(held - elsewhere)


def _sender_address(transaction: Transaction, text: str) -> str:
    address = first_mailbox(text).address
    if not all(address.partition("@")) or "/" in address:
        raise MailrankError(f"{text} is neither one of your sources nor a sender's address.")
    if find_owner(transaction).owns(address):
        raise MailrankError(f"{address} is your own address. To forget a source, name it as `mailrank sources` does.")
    return address


def _erase_sender(transaction: Transaction, address: str, progress: Progress) -> int:
    """Erase their mail and their traces in other mail. Both stay out from now on."""
    their_ids = _message_ids(transaction, address)
    transaction.messages.forget(set(map(digest_of, {address} | their_ids)))
    transaction.rules.set(address, None)
    waiting = [row for row in transaction.labels.waiting() if spellings(row.message_id)[0] in their_ids]
    transaction.labels.stop_waiting([(row.short_id, row.message_id) for row in waiting])
    redact_gone(transaction, address)
    return redact_stored(transaction, _suspects(transaction, address, their_ids), progress)


def _message_ids(transaction: Transaction, address: str) -> set[str]:
    """Return the Message-IDs of a sender's mail, stored or gone."""
    forgotten, mailbox = frozenset([digest_of(address)]), address.encode().rpartition(b"@")[0]
    packed = chain(
        (row.envelope for row in transaction.envelopes.holding([mailbox])),
        (row.envelope for row in transaction.gone.in_order() if mailbox in row.envelope),
    )
    envelopes = map(unpack_envelope, packed)
    return {envelope.message_id for envelope in envelopes if is_theirs(envelope, forgotten)} - {""}


def _suspects(transaction: Transaction, address: str, their_ids: set[str]) -> list[int]:
    """Return the messages that may have a trace of the sender. This is many times quicker than redacting them all."""
    parts = [part.encode() for part in address.split("@") if part.isascii()]  # bytes fold no other letters
    decompress, found = ZstdDecompressor().decompress, []
    for message, envelope, body in transaction.messages.contents():
        content = (envelope + decompress(body)).lower()
        cites = bool(their_ids) and not their_ids.isdisjoint(unpack_envelope(envelope).references)
        if cites or all(part in content for part in parts):
            found.append(message)
    return found


def _unlearn(transaction: Transaction) -> None:
    """Drop everything that was derived from all the mail. A sync rebuilds it, should we be killed before we do."""
    transaction.networks.remove([network.id for network in transaction.networks.all()])
    transaction.tallies.replace_all({})
    transaction.queue.unscore()
    drop_bookmark(transaction)
    write_settled(transaction, None)
    drop_kept_insights(transaction)
