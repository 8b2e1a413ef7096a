"""Fetching the copies that a sync has found new, indexing them on every core, and storing them in batches."""

import time
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, closing
from functools import partial
from math import inf

from mailrank.mail.marks import Role
from mailrank.runtime.data_versions import PARSER_VERSION
from mailrank.runtime.progress import Progress
from mailrank.runtime.workers import in_parallel
from mailrank.sources.contract import PARCEL_MESSAGES, Source
from mailrank.state.indexing import PARALLEL_MESSAGES
from mailrank.state.reconcile import reconcile
from mailrank.sync.erasing import redact_stored
from mailrank.sync.first_look import Awaited, FirstLook, Portion, first_portions
from mailrank.sync.intake import Intake, take_in
from mailrank.sync.writing import write_intake
from mailrank_storage import Store
from mailrank_storage.queries.mail_ranges import MailRange
from mailrank_storage.queries.sources import SourceRow

# A commit rewrites pages all over the indexes. Batches grow with the store, which keeps the cost of a message level.
STORE_OVER_BATCH = 6
BATCH_MESSAGES = 40_000  # at most: they wait in memory, and other writers wait for their commit
BATCH_SECONDS = 10  # a slow download is stored this often, so a kill loses little


class Importer:
    def __init__(
        self,
        store: Store,
        row: SourceRow,
        source: Source,
        going_on: Callable[[int], AbstractContextManager[None]],
        progress: Progress,
        *,
        importing: bool,
        first_look: FirstLook | None = None,
    ) -> None:
        """`going_on` catches the failure of one folder, given its id. `importing` is for a first sync."""
        self._store, self._row, self._source, self._going_on, self._progress = store, row, source, going_on, progress
        self._importing, self._first_look, self._first_copies = importing, first_look, 0
        self.done = self._total = 0
        self.new = 0
        self._has_met_forgotten = False
        with store.read() as transaction:
            self._forgotten, self._stored = transaction.messages.forgotten(), transaction.messages.last_id()

    def take_in(self, folders: list[Awaited]) -> None:
        """Store the copies, fetching only those that the source does not show to be stored already."""
        self._total = sum(len(folder.copies) for folder in folders)
        first = first_portions(folders) if self._first_look else []
        self._first_copies = sum(len(keys) for _, keys in first)
        if not any(copy.token for folder in folders for copy in folder.copies.values()):
            taken = {(awaited.folder_id, key) for awaited, keys in first for key in keys}
            rest = [(one, [key for key in one.copies if (one.folder_id, key) not in taken]) for one in folders]
            self._fetch(first + rest)
            return
        self._fetch(first)
        for folder in folders:  # one by one, so that each can find the mail of those before
            self._link_by_token(folder)
            self.fetch([folder])

    def take_in_first(self, folders: list[Awaited]) -> None:
        """Store and rank the first portions of a source that has much more to come."""
        first = first_portions(folders)
        self._first_copies = self._total = sum(len(keys) for _, keys in first)
        self._fetch(first, unlisted=inf)

    def _link_by_token(self, folder: Awaited) -> None:
        """A copy that the server says we have already is not fetched again."""
        tokens = [copy.token for copy in folder.copies.values() if copy.token]
        with self._store.write() as transaction:
            stored = transaction.locations.messages_by_token(self._row.id, tokens)
            linked = {key: stored[copy.token] for key, copy in folder.copies.items() if copy.token in stored}
            copies = [(key, message, folder.copies.pop(key)) for key, message in linked.items()]
            transaction.locations.add(
                (folder.folder_id, key, message, copy.role, copy.marks, copy.token) for key, message, copy in copies
            )
            transaction.rereads.add_of_outdated(set(linked.values()), PARSER_VERSION)
            reconcile(transaction, set(linked.values()), importing=self._importing)
        self.done += len(linked)

    def fetch(self, folders: list[Awaited]) -> None:
        """Fetch, index and store the copies."""
        self._fetch([(awaited, list(awaited.copies)) for awaited in folders])

    def _fetch(self, portions: list[Portion], unlisted: float = 0) -> None:
        """Store the portions in batches. `unlisted` is how many copies are to come that no scan has listed yet."""
        jobs, is_large = self._jobs(portions), sum(len(keys) for _, keys in portions) > PARALLEL_MESSAGES
        batch: list[tuple[Awaited, Intake]] = []
        done_before, began = self.done, time.monotonic()
        with closing(in_parallel(jobs) if is_large else jobs) as results:
            for folder, result in results:
                with self._going_on(folder.folder_id):
                    batch.append((folder, intake := result()))
                    self.done += len(intake.locations) + len(intake.forgotten)
                # The last batch is kept small, since the other cores have nothing to do while it is stored.
                left = max(self._total - self.done, PARCEL_MESSAGES)
                enough = min((self._stored + self.new) / STORE_OVER_BATCH, BATCH_MESSAGES, 2 * left)
                look = self._first_look
                is_due = look is not None and look.is_due(self.done, self._first_copies, self._total + unlisted)
                if is_due or self.done - done_before >= enough or time.monotonic() > began + BATCH_SECONDS:
                    self._write(batch)
                    batch, done_before, began = [], self.done, time.monotonic()
                if look and is_due:
                    look.rank()
                self._progress("Indexing", self.done, self._total)
        self._write(batch)

    def _jobs(self, portions: list[Portion]) -> Generator[tuple[Awaited, Callable[[], Intake]], None, None]:
        for awaited, keys in portions:
            is_sent = awaited.folder.role == Role.SENT
            with self._going_on(awaited.folder_id):
                for parcel in self._source.parcels(awaited.folder, keys):
                    yield (
                        awaited,
                        partial(take_in, parcel, sent=is_sent, forgotten=self._forgotten, now=int(time.time())),
                    )

    def _write(self, batch: list[tuple[Awaited, Intake]]) -> None:
        with self._store.write() as transaction:
            before = transaction.messages.last_id()
            new = sum(
                write_intake(transaction, folder.folder_id, folder.copies, intake, importing=self._importing)
                for folder, intake in batch
            )
            if their_ids := {digest for _, intake in batch for digest in intake.forgotten_ids} - self._forgotten:
                transaction.messages.forget(their_ids)
                self._forgotten |= their_ids
                self._has_met_forgotten = True
            if self._has_met_forgotten:  # replies to it may have been indexed by another process, or stored before it
                redact_stored(
                    transaction, transaction.messages.ids(MailRange(after=self._stored if their_ids else before))
                )
        self.new += new
        for folder, intake in batch:
            for key in intake.locations + intake.forgotten:
                del folder.copies[key]
