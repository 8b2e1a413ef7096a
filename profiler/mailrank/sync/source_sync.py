"""One sync of one source: look at every folder, take in what is new, then apply what changed or went.

New copies come first, and nothing is removed while some could not be read, so a message that moved is never taken
for deleted. Stamps come last, so a sync that is killed looks again.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec

from mailrank.runtime.data_versions import PARSER_VERSION
from mailrank.runtime.errors import SourceError
from mailrank.runtime.progress import Progress, silent
from mailrank.sources.contract import Account, Copy, Folder, Reporting, Source
from mailrank.sources.names import is_skipped
from mailrank.state.parser_status import notice_new_parser
from mailrank.state.profile import Profile
from mailrank.state.reconcile import reconcile
from mailrank.sync.changes import Changes, compare
from mailrank.sync.first_look import Awaited, FirstLook, glimpse
from mailrank.sync.forgotten import digest_of
from mailrank.sync.results import Synced
from mailrank.sync.returned_mail import delivered_again, notice_returns
from mailrank_storage import Store, Transaction
from mailrank_storage.queries.sources import FolderRow, SourceRow

if TYPE_CHECKING:
    from mailrank.sync.importing import Importer

MUCH_MAIL = 50  # copies; nobody loses this many from every folder at once, Sent and Trash included
STRAY_SHARE = 10  # fewer new copies than one for this many lost do not make up for them
PATIENCE_SECONDS = 3600  # a folder that has failed for this long no longer holds up removals from the others


@dataclass
class _Look:
    """A folder that has changed, and how."""

    row: FolderRow
    folder: Folder | None  # None if it is gone
    changes: Changes
    awaited: dict[str, Copy] = field(default_factory=dict)


def source_lock(profile: Profile, source: int) -> AbstractContextManager[None]:
    """Held by whoever changes a source's locations."""
    return profile.lock(f"source-{source}")


def sync_source(
    profile: Profile,
    row: SourceRow,
    source: Source,
    *,
    accept_empty: bool = False,
    progress: Progress = silent,
    first_look: FirstLook | None = None,
) -> Synced:
    """Bring the store into line with a source, without scoring. A failure is recorded for `status`, and returned."""
    notice_new_parser(profile.store)
    with source_lock(profile, row.id):
        with profile.store.read() as transaction:
            current = transaction.sources.find(row.address)
        if current is None or current.id != row.id:
            return Synced(failure=SourceError(f"{row.address} has been removed."))
        sync = _Sync(profile, current, source, progress, first_look)
        try:
            sync.run(accept_empty=accept_empty)
            repeated = delivered_again(profile.store, current, source)
        except SourceError as error:
            sync.result.failure = sync.result.failure or error
        if sync.result.failure:
            record_failure(profile, row, sync.result.failure)
        else:
            with profile.store.write() as transaction:
                transaction.sources.succeeded(row.id, int(time.time()))
                if not sync.is_withholding:
                    notice_returns(transaction, current, source.numbering, repeated)
        return sync.result


def record_failure(profile: Profile, row: SourceRow, failure: SourceError) -> None:
    with profile.store.write() as transaction:
        transaction.sources.failed(row.id, str(failure).encode(errors="replace").decode())


def known_copies(store: Store, folder: FolderRow, keys: Iterable[str] | None = None) -> dict[str, Copy]:
    """Return a folder's copies as the last sync left them: all, or those with these keys."""
    with store.read() as transaction:
        copies = transaction.locations.in_folder(folder.id, keys)
        return {key: Copy(role=role, marks=marks, token=token) for key, role, marks, token in copies}


class _Sync:
    def __init__(
        self, profile: Profile, row: SourceRow, source: Source, progress: Progress, first_look: FirstLook | None
    ) -> None:
        self._first_look = first_look
        self.store, self.row, self.source, self.progress = profile.store, row, source, progress
        self.importing = row.synced is None
        self.result = Synced()
        self.is_withholding = False  # whether removals wait for a sync that can read everything
        self._folders: dict[int, FolderRow] = {}
        self._failed: set[int] = set()  # the folders that could not be read
        self._glimpsed: set[int] = set()  # those whose newest mail was taken in before they were scanned

    def run(self, *, accept_empty: bool) -> None:
        if self._first_look and self.importing:
            with suppress(SourceError):  # the rest of the sync will meet it again
                self._take_in_newest()
        looks = list(self._look())
        if not accept_empty:
            self._refuse_if_emptied(looks)
        for look in looks:
            look.awaited = self._not_forgotten(look)
        if awaited := _awaited(looks):
            with self._importer() as importer:
                importer.take_in(awaited)
        if looks or self._failed:
            with self.store.write() as transaction:
                self.is_withholding = self._note_failing(transaction, {look.row.id for look in looks if look.awaited})
                self._apply(transaction, looks)

    def _take_in_newest(self) -> None:
        """Store and rank the newest mail of vast folders before they are scanned. This removes and stamps nothing."""
        rows, looks = self._folder_rows(), []
        for folder, copies in glimpse(self.source).items():
            row = rows.get(folder.name) or self._add_folder(folder)
            looks.append(look := _Look(row, folder, compare(known_copies(self.store, row, copies), copies)))
            look.awaited = self._not_forgotten(look)
            self._glimpsed.add(row.id)
        if awaited := _awaited(looks):
            with self._importer() as importer:
                importer.take_in_first(awaited)

    @contextmanager
    def _importer(self) -> Iterator["Importer"]:
        from mailrank.sync.importing import Importer  # most syncs have no need of the indexer

        importer = Importer(
            self.store,
            self.row,
            self.source,
            self._going_on,
            self.progress,
            importing=self.importing,
            first_look=self._first_look,
        )
        try:
            yield importer
        finally:
            self.result.new += importer.new

    def _look(self) -> Iterator[_Look]:
        rows, folders = self._folder_rows(), self.source.folders()
        for done, folder in enumerate(folders):
            row = rows.pop(folder.name, None) or self._add_folder(folder)
            self._folders[row.id] = row
            stamp = row.stamp if row.role == folder.role else None
            if stamp is None or stamp != folder.stamp:
                self.progress("Looking at folders", done, len(folders))
                with self._going_on(row.id):
                    changes = self._reported(row, folder, stamp) or self._scanned(row, folder, stamp)
                    yield _Look(row=row, folder=folder, changes=changes)
        for row in rows.values():
            yield _Look(row=row, folder=None, changes=compare(known_copies(self.store, row), {}))

    def _reported(self, row: FolderRow, folder: Folder, stamp: str | None) -> Changes | None:
        """The changes at a cost that does not grow with the folder, if the counts show that nothing has gone."""
        if not (isinstance(self.source, Reporting) and (news := self.source.news(folder, stamp))):
            return None
        changes = compare(known_copies(self.store, row, news.copies), news.copies)
        if news.total is None:
            return changes
        with self.store.read() as transaction:
            held = transaction.locations.count(row.id)
        return changes if held + len(changes.added) == news.total else None

    def _scanned(self, row: FolderRow, folder: Folder, stamp: str | None) -> Changes:
        known = known_copies(self.store, row)
        return compare(known, self.source.scan(folder, known, stamp))

    @contextmanager
    def _going_on(self, folder: int) -> Iterator[None]:
        """One unreadable folder does not hold up the others. A source that is lost altogether ends the sync."""
        try:
            yield
        except SourceError as error:
            self.result.failure = self.result.failure or error
            self._failed.add(folder)
            self.source.folders()

    def _folder_rows(self) -> dict[str, FolderRow]:
        with self.store.read() as transaction:
            return {row.name: row for row in transaction.sources.folders(self.row.id)}

    def _add_folder(self, folder: Folder) -> FolderRow:
        with self.store.write() as transaction:
            return transaction.sources.add_folder(self.row.id, folder.name, int(folder.role))

    def _refuse_if_emptied(self, looks: list[_Look]) -> None:
        gone = sum(len(look.changes.gone) for look in looks)
        # Delivery goes on while a disk is away, and makes a new Maildir in its place.
        replaced = sum(len(look.changes.added) for look in looks) * STRAY_SHARE >= gone
        # A lone mbox is a spool, which fills and empties. On an unmounted disk it would be missing instead.
        if replaced or os.path.isfile(self.row.address) or (gone < MUCH_MAIL and any(look.folder for look in looks)):
            return
        with self.store.read() as transaction:
            emptied = gone == transaction.sources.copies(self.row.id)
        if emptied:
            raise SourceError(
                f"{self.row.address} has lost all the mail that it held. "
                "Mount its disk, or run `mailrank sync --accept-empty` if that is right."
            )

    def _not_forgotten(self, look: _Look) -> dict[str, Copy]:
        with self.store.read() as transaction:
            ignored = transaction.locations.ignored(look.row.id)
        added = look.changes.added
        return {key: copy for key, copy in added.items() if digest_of(key) not in ignored} if ignored else dict(added)

    def _note_failing(self, transaction: Transaction, incomplete: set[int]) -> bool:
        """Record since when each folder has failed, and return whether missing mail may have moved to one of them.

        A folder is `incomplete` if a copy was not handed over. One that has moved on is found by the very next sync.
        """
        now, is_recent = int(time.time()), False
        for folder in self._folders.values():
            since = min(folder.failing_since or now, now) if folder.id in self._failed | incomplete else None
            if since != folder.failing_since:
                transaction.sources.set_failing(folder.id, since)
            if since is not None:
                is_recent |= now - since < PATIENCE_SECONDS if folder.id in self._failed else not folder.failing_since
        return is_recent

    def _apply(self, transaction: Transaction, looks: list[_Look]) -> None:
        touched: set[int] = set()
        dropped: set[int] = set()  # if these go, it is not because the user deleted them
        account = msgspec.json.decode(self.row.account, type=Account)
        for look in looks:
            held = self._apply_look(transaction, look)
            is_left_out = look.folder is None and is_skipped(look.row.name, account.skip)
            # A glimpse may begin inside a message, and take mail that is quoted there for more messages.
            (dropped if is_left_out or look.row.id in self._glimpsed else touched).update(held)
        touched -= dropped
        removed = reconcile(transaction, touched, importing=self.importing)
        removed += reconcile(transaction, dropped, importing=self.importing, deleted_by_user=False)
        touched |= dropped
        transaction.sources.note_lasting(self.row.address, touched)
        transaction.rereads.add_of_outdated(touched, PARSER_VERSION)
        self.result.removed, self.result.changed = removed, len(touched) - removed

    def _apply_look(self, transaction: Transaction, look: _Look) -> set[int]:
        """Change and remove a folder's locations, and return their messages."""
        folder, changed = look.row.id, look.changes.changed
        gone = [] if self.is_withholding else look.changes.gone
        held = transaction.locations.messages_at(folder, [*changed, *gone])
        transaction.locations.change((folder, key, copy.role, copy.marks) for key, copy in changed.items())
        transaction.locations.remove(folder, gone)
        is_finished = not look.awaited and gone == look.changes.gone
        if look.folder:
            transaction.sources.stamp_folder(folder, int(look.folder.role), look.folder.stamp if is_finished else None)
        elif is_finished:
            transaction.sources.remove_folder(folder)
        return held


def _awaited(looks: list[_Look]) -> list[Awaited]:
    return [Awaited(look.row.id, look.folder, look.awaited) for look in looks if look.folder and look.awaited]
