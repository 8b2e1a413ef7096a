"""Many people's mailboxes in one PostgreSQL database. Only `mailrank host` loads this module."""

import hashlib
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from typing import NamedTuple, Self

import msgspec

from mailrank.api import Mailrank
from mailrank.api.records import MailrankError, Progress, Run, Settings
from mailrank.runtime.data_versions import INDEX_VERSION, MODEL_VERSION, PARSER_VERSION
from mailrank.runtime.progress import silent
from mailrank.sources.registry import canonical_address, open_source
from mailrank.state.hosted_profile import HostedProfile
from mailrank.state.settings import checked_settings, setting_named
from mailrank.sync.registrations import LIST_BYTES, Registration, read_list, refuse_doubles, registration_for
from mailrank_storage.hosting.database import HostDatabase
from mailrank_storage.hosting.registry import MailboxRow

__all__ = [
    "LIST_BYTES",
    "SETTINGS",
    "Host",
    "MailboxRow",
    "MailboxStatus",
    "Registration",
    "read_list",
    "registration_for",
]

# The other settings concern one person's own machine.
SETTINGS = ("threshold", "refine_hours", "poll_seconds", "set_keyword", "copy_to_top", "move_to_later")
_TURN = "turn"  # the lock of whoever works on a mailbox


class MailboxStatus(NamedTuple):
    mailbox: str  # its IMAP URL
    state: str  # "importing", "ok" or "failing"
    lag: int  # mail that came more than this many seconds ago has been dealt with; at first, the time since `add`
    failures: int  # in a row
    error: str | None  # the last one, even if it has worked since
    error_time: int | None


class Host:
    """It is safe to share between threads, and any number of machines may have the database open."""

    def __init__(self, url: str) -> None:
        self.url = checked_settings({"database": url}).database
        self._database = HostDatabase(self.url)

    # For the administrator. A mailbox is named by its IMAP URL, or by its user's name.

    def add(self, registrations: Iterable[Registration]) -> None:
        """Register all these mailboxes or none. One that is known gets the new options, and keeps its data."""
        rows = [(one.address, one.username, msgspec.to_builtins(one)) for one in registrations]
        users = {user.casefold() for _, user, _ in rows}
        with self.exclusively(), self._database.registry() as registry:
            namesakes = (address for address, user in registry.names() if user.casefold() in users)
            refuse_doubles(namesakes, (address for address, _, _ in rows))
            registry.put(rows, time.time())

    def find(self, name: str) -> MailboxRow:
        with self._database.registry() as registry:
            found = registry.named(canonical_address(name) if "://" in name else name.strip())
        if not found:
            raise MailrankError(f"There is no mailbox {name}. `mailrank host status` shows them.")
        if len(found) > 1:
            raise MailrankError(f"{name} has several mailboxes. Name one: {', '.join(row.address for row in found)}.")
        return found[0]

    def remove(self, name: str) -> str:
        """Erase all that is stored of a mailbox, once any job on it has ended, and return its URL."""
        row = self.find(name)
        with self._database.lock(row.id, _TURN, wait=True):
            self._database.erase(row.id)
        return row.address

    def undo(self, name: str, *, progress: Progress = silent) -> Run:
        """Reverse every change to a mailbox that stands. They are not made again."""
        row = self.find(name)
        with self._database.lock(row.id, _TURN, wait=True):
            return self.open(row).undo(everything=True, progress=progress)

    def retry(self, name: str, *, accept_empty: bool = False) -> None:
        """Have a mailbox checked now. With `accept_empty`, first believe that it has lost all its mail."""
        row = self.find(name)
        if accept_empty:
            with self._database.lock(row.id, _TURN, wait=True):
                for synced in self.open(row).sync(accept_empty=True):
                    if synced.failure:
                        raise synced.failure
        self.note(row.id, due=0)

    def set(self, name: str, value: object, *, mailbox: str | None = None) -> None:
        """Change a setting for one mailbox, or for all that have no value of their own. None takes the value away."""
        if (name := setting_named(name)) not in SETTINGS:
            raise MailrankError(f"A hosted mailbox has no setting {name}. It has {', '.join(SETTINGS)}.")
        checked = None if value is None else getattr(checked_settings({name: value}), name)
        only = None if mailbox is None else self.find(mailbox).id
        with self._database.registry() as registry:
            registry.set(name, checked, only)

    def settings(self, row: MailboxRow | None = None) -> Settings:
        """The settings in force for a mailbox, or for any that has none of its own."""
        with self._database.registry() as registry:
            return checked_settings(registry.shared_settings() | (row.settings if row else {}))

    def status(self, name: str | None = None) -> list[MailboxStatus]:
        """How each mailbox is doing, or one, in the order that they were added."""
        if name is not None:
            return [_status(self.find(name))]
        with self._database.registry() as registry:
            return [_status(row) for row in registry.all()]

    def open(self, row: MailboxRow) -> Mailrank:
        """Open a mailbox's profile. Operations that need a folder, such as search and backup, are refused."""
        return Mailrank(HostedProfile(self._database, row, self.settings(row)))

    # For the workers.

    def get(self, mailbox: int) -> MailboxRow | None:
        """The mailbox with this number, unless it has been removed."""
        with self._database.registry() as registry:
            return registry.get(mailbox)

    def note(self, mailbox: int, **values: object) -> None:
        """Record how far the work on a mailbox has got, in the named fields of its row."""
        with self._database.registry() as registry:
            registry.update(mailbox, **values)

    @contextmanager
    def taking_due(self, *, again: float, limit: int) -> Iterator[list[MailboxRow]]:
        """Yield the mailboxes that have been due longest. No two callers get the same.

        Once the block has ended well they are next due `again`. If it fails or is killed, they stay due.
        """
        with self._database.registry() as registry:
            yield registry.take_due(time.time(), again=again, limit=limit)

    @contextmanager
    def turn(self, mailbox: int) -> Iterator[MailboxRow | None]:
        """Be the only one to work on a mailbox while the block runs. It yields None if it is busy or removed."""
        with self._database.lock(mailbox, _TURN, wait=False) as is_held:
            yield self.get(mailbox) if is_held else None

    def exclusively(self) -> AbstractContextManager[object]:
        """Take turns with the other workers and commands, as in setting up the queue."""
        return self._database.lock(0, _TURN, wait=True)

    def stamp(self, row: MailboxRow, settings: Settings) -> str | None:
        """Ask the server for each folder's status, and return a value that changes whenever there may be work to do.

        It is None if the server cannot tell. It does not open the mailbox's profile.
        """
        with closing(open_source(msgspec.convert(row.registration, Registration).account)) as source:
            folders = source.folders()
        if not all(folder.stamp for folder in folders):
            return None
        state = folders, row.registration, settings, PARSER_VERSION, INDEX_VERSION, MODEL_VERSION
        return hashlib.sha256(msgspec.json.encode(state)).hexdigest()

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


def _status(row: MailboxRow) -> MailboxStatus:
    return MailboxStatus(
        mailbox=row.address,
        state="failing" if row.failures else "ok" if row.up_to_date else "importing",
        lag=max(0, round(time.time() - (row.up_to_date or row.added))),
        failures=row.failures,
        error=row.error,
        error_time=None if row.error_time is None else int(row.error_time),
    )
