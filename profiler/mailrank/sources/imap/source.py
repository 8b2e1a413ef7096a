"""An IMAP account as a source, on one connection. It is for one thread at a time."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from mailrank.runtime.errors import SourceError
from mailrank.sources.batches import already_read
from mailrank.sources.contract import PARCEL_BYTES, PARCEL_MESSAGES, Account, Copy, Delivery, Folder, News, Parcel
from mailrank.sources.destinations import ARCHIVE, TRASH, archive_among, are_labels, trash_among
from mailrank.sources.imap import fetching, filing
from mailrank.sources.imap.address import Address
from mailrank.sources.imap.connection import Connection, FolderState, Selection
from mailrank.sources.imap.credentials import secret_for
from mailrank.sources.imap.mailboxes import (
    GMAIL,
    INBOX,
    Mailbox,
    ask_stamp,
    list_mailboxes,
    make_mailbox,
    namespace_of,
    stamp_of,
    state_in,
)
from mailrank.sources.imap.pauses import raise_if_paused
from mailrank.sources.imap.wire import HungUp, Reply, Stopped
from mailrank.sources.names import Skipping, in_reading_order, require_top
from mailrank.sources.remarks import Remark

# Routers forget a quiet connection after five minutes or so. Renewing is also how a dead one is noticed.
IDLE_SECONDS = 240
# Sizes are not asked for, since a server may read every file to give them. This many bound a request's memory.
REQUEST_MESSAGES = 200
# A folder this small is quick to scan. It may also be cut to size by Gmail, which then lets old mail in unannounced.
SCANNED_MESSAGES = 10_000
NEWEST_MESSAGES = 3000


class ImapSource:
    def __init__(self, account: Account) -> None:
        self._account, self._skipping = account, Skipping(account.skip)
        self._connection = self._connect()
        self._mailboxes: dict[str, Mailbox] = {}
        self._inbox_seen: FolderState | None = None
        with self._talking() as connection:
            self._namespace = namespace_of(connection)

    def folders(self) -> list[Folder]:
        with self._talking() as connection:
            # STATUS can be stale for the selected folder. So the inbox is selected, and needs no STATUS.
            self._inbox_seen = connection.select(INBOX).state
            self._list(connection)
            return in_reading_order(
                Folder(name, box.role, stamp_of(self._inbox_seen) if name == INBOX else ask_stamp(connection, box))
                for name, box in self._mailboxes.items()
            )

    def remarks(self) -> list[Remark]:
        return self._skipping.remarks()

    def scan(self, folder: Folder, known: Mapping[str, Copy], stamp: str | None) -> dict[str, Copy]:
        with self._talking(folder.name) as connection:
            mailbox = self._mailbox(folder.name)
            state = connection.select(mailbox.path).state
            earlier = state_in(stamp)
            copies = fetching.updated_copies(connection, state, mailbox.unflagged, known, earlier) if earlier else None
            if copies is None:
                if earlier:  # the attempt may have renumbered the messages
                    state = connection.select(mailbox.path).state
                copies = fetching.all_copies(connection, state, mailbox.unflagged, known)
        return fetching.by_key(state.validity, copies)

    def newest(self, folder: Folder) -> dict[str, Copy] | None:
        with self._talking(folder.name) as connection:
            mailbox = self._mailbox(folder.name)
            state = connection.select(mailbox.path).state
            if state.messages <= SCANNED_MESSAGES:
                return None
            copies = fetching.newest_copies(connection, state, mailbox.unflagged, NEWEST_MESSAGES)
        return fetching.by_key(state.validity, copies)

    def news(self, folder: Folder, stamp: str | None) -> News | None:
        if not (earlier := state_in(stamp)) or earlier.messages <= SCANNED_MESSAGES:
            return None
        with self._talking(folder.name) as connection:
            state = connection.select(self._path(folder.name)).state
            copies = fetching.changed_copies(connection, state, self._mailbox(folder.name).unflagged, earlier)
        return None if copies is None else News(fetching.by_key(state.validity, copies), state.messages)

    def parcels(self, folder: Folder, keys: Sequence[str]) -> Iterator[Parcel]:
        step = min(self._connection.message_limit or REQUEST_MESSAGES, REQUEST_MESSAGES)
        held: list[Delivery] = []
        for start in range(0, len(keys), step):
            held += self._download(folder.name, keys[start : start + step])
            is_full = len(held) + step > PARCEL_MESSAGES or sum(len(one.raw) for one in held) >= PARCEL_BYTES
            if is_full or start + step >= len(keys):
                yield partial(already_read, held)
                held = []

    def read_whole(self, folder: str, key: str, limit: int) -> bytes | None:
        return next((delivery.raw for delivery in self._download(folder, [key], limit)), None)

    def numbering(self, key: str) -> str:
        """Return the key's UIDVALIDITY."""
        return key.partition(":")[0]

    def wait(self, seconds: float, wake: threading.Event, *, ignored: Path | None = None) -> bool:
        """Return True once the inbox differs from what `folders` last saw, or False after `seconds` or on `wake`."""
        deadline = time.monotonic() + seconds
        with suppress(Stopped):
            while not wake.is_set():
                with self._talking() as connection:
                    if connection.select(INBOX).state != self._inbox_seen:
                        return True
                    spell = min(deadline - time.monotonic(), IDLE_SECONDS)
                    if spell <= 0:
                        break
                    if not connection.offers("IDLE"):
                        wake.wait(spell)
                    elif connection.wire.idle(spell, wake):
                        return True
        return False

    def close(self) -> None:
        self._connection.close()

    def create(self, name: str) -> str:
        with self._talking() as connection:
            path = make_mailbox(connection, self._namespace, name)
            self._list(connection)
        for listed, mailbox in self._mailboxes.items():
            if mailbox.path.lower() == path.lower():
                return listed
        raise SourceError(f"The folder {name} is skipped. Add the source again without that --skip pattern.")

    def archive(self) -> str:
        with self._talking() as connection:
            paths = filing.paths_flagged(connection, b"\\All" if connection.offers(GMAIL) else b"\\Archive")
            self._list(connection)
        flagged = [name for name, mailbox in self._mailboxes.items() if mailbox.path in paths]
        if paths and not flagged:
            raise SourceError(f"The folder {paths[0]} is skipped. Add the source again without that --skip pattern.")
        return flagged[0] if flagged else archive_among(self._mailboxes) or self.create(ARCHIVE)

    def trash(self) -> str | None:
        with self._talking() as connection:
            self._list(connection)
            if connection.offers(GMAIL) or self._namespace.is_proton or are_labels(self._mailboxes):
                return None
        return trash_among({name: box.role for name, box in self._mailboxes.items()}) or self.create(TRASH)

    def can_change(self, folder: str) -> bool:
        """Only trying tells."""
        return True

    def movable(self, folder: str, keys: list[str]) -> list[str]:
        return keys

    def peek(self, folder: str, key: str) -> bytes | None:
        with self._talking(folder) as connection:
            connection.select(self._path(folder))  # afresh, since a session goes on showing expunged mail
        return next((delivery.raw for delivery in self._download(folder, [key])), None)

    def peek_message_ids(self, folder: str, keys: list[str]) -> dict[str, bytes]:
        with self._talking(folder) as connection:
            validity = connection.select(self._path(folder)).state.validity
            wanted = {uid: key for key in keys if (uid := fetching.uid_in(key, validity))}
            found = filing.message_ids(connection, list(wanted)) if wanted else {}
        return {key: found[uid] for uid, key in wanted.items() if uid in found}

    def set_read(self, folder: str, keys: list[str], *, on: bool) -> list[str]:
        with self._changing(folder, keys) as (connection, selection, uids):
            changed = filing.set_read(connection, selection, uids, on=on)
        return [fetching.key_of(selection.state.validity, uid) for uid in changed]

    def set_keyword(self, folder: str, key: str, *, on: bool) -> None:
        with self._changing(folder, [key]) as (connection, selection, (uid,)):
            filing.set_keyword(connection, selection, uid, on=on)

    def copy(self, folder: str, key: str, target: str) -> None:
        with self._changing(folder, [key]) as (connection, _, uids):
            filing.copy(connection, uids, self._path(target))

    def move(self, folder: str, keys: list[str], target: str) -> None:
        with self._changing(folder, keys) as (connection, selection, uids):
            filing.move(connection, selection, uids, self._path(target))

    def deliver(self, folder: str, raw: bytes) -> None:
        with self._talking() as connection:
            connection.client.append(self._path(folder), raw)

    def discard(self, folder: str, key: str) -> None:
        require_top(folder)
        with self._talking() as connection:
            selection = filing.select_for_change(connection, self._path(folder))
            if uid := fetching.uid_in(key, selection.state.validity):
                filing.remove(connection, selection, [uid])

    def _connect(self) -> Connection:
        raise_if_paused(Address.parse(self._account.address))
        return Connection(self._account, secret_for(self._account))

    @contextmanager
    def _talking(self, folder: str | None = None) -> Iterator[Connection]:
        """Yield the connection, signing in again if it has broken."""
        if not self._connection.is_open:
            self._connection = self._connect()
        with self._connection.reporting(folder):
            yield self._connection

    @contextmanager
    def _changing(self, folder: str, keys: list[str]) -> Iterator[tuple[Connection, Selection, list[int]]]:
        """Open a folder for a change, and confirm that the copies are there. A server answers OK even if not."""
        with self._talking() as connection:
            selection = filing.select_for_change(connection, self._path(folder))
            uids = [uid for key in keys if (uid := fetching.uid_in(key, selection.state.validity))]
            request = f"UID FETCH {fetching.uid_set(uids)} (UID FLAGS)"
            if len(uids) < len(keys) or set(uids) - fetching.uids_in(connection.demand(request)):
                raise SourceError(f"The message is no longer in {folder}. Sync, then try again.")
            yield connection, selection, uids

    def _download(self, folder: str, keys: Sequence[str], limit: int | None = None) -> list[Delivery]:
        with self._talking(folder) as connection:
            path = self._path(folder)
            state = connection.examined(path).state

        def ask(command: str) -> Reply:
            with self._talking(folder) as connection:
                if connection.examined(path).state.validity != state.validity:
                    raise SourceError(f"The server has just renumbered {folder}. Sync again.")
                try:
                    return connection.ask(command)
                except HungUp as goodbye:  # which is what Dovecot does at a message that it cannot read
                    connection.drop()
                    return Reply(ok=False, text=str(goodbye), responses=goodbye.responses)

        wanted = {uid: key for key in keys if (uid := fetching.uid_in(key, state.validity))}
        return fetching.download(ask, wanted, state.messages, limit)

    def _list(self, connection: Connection) -> None:
        self._mailboxes = list_mailboxes(connection, self._namespace, self._skipping)

    def _path(self, name: str) -> str:
        return self._mailbox(name).path

    def _mailbox(self, name: str) -> Mailbox:
        if name not in self._mailboxes:
            self._list(self._connection)
        if name not in self._mailboxes:
            raise SourceError(f"{self._account.address} has no folder {name}. Sync, then try again.")
        return self._mailboxes[name]
