"""What every source does: list its folders, list a folder's copies, and hand over their bytes.

Nothing in `Source` changes a flag, a file name or a byte. A failure is a `SourceError`.
"""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from msgspec import Struct

from mailrank.mail.marks import Role
from mailrank.mail.message import MESSAGE_BYTES as MESSAGE_BYTES
from mailrank.runtime.errors import SourceError

# A parcel is one unit of work for an indexing process.
PARCEL_MESSAGES = 1000
PARCEL_BYTES = 16 << 20


class SignInError(SourceError):
    """The secret is missing or was rejected. Trying again soon will not help, and may lock the account."""


class Account(Struct, frozen=True, omit_defaults=True):
    """How to reach a source. It is stored, so it holds no secret."""

    address: str  # an absolute path, or imaps://user@host:port, or imap://... for STARTTLS
    skip: tuple[str, ...] = ()  # folders to leave out: shell patterns, any letter case
    password_command: str | None = None
    ca_file: str | None = None
    oauth: str | None = None  # "gmail", "microsoft", or the URL of a token endpoint
    client_id: str | None = None
    email: str | None = None  # the email address that its server was found from
    master_user: str | None = None  # who signs in on the user's behalf; the secret is then theirs


class Folder(Struct, frozen=True):
    """`stamp` is cheap to get, and differs whenever the folder may have changed. None promises nothing."""

    name: str  # unique in the source, with "/" between levels
    role: Role
    stamp: str | None


class Copy(Struct, frozen=True, gc=False):
    """One message as a folder holds it. Roles and marks are plain ints, since enums are slow in bulk."""

    role: int  # the folder's, unless the message says otherwise, as in a Takeout export
    marks: int
    token: str | None = None  # the server's word that two copies are one message (X-GM-MSGID)


class Delivery(Struct, frozen=True, gc=False):
    key: str
    raw: bytes  # RFC 5322, free of its container's framing, cut at MESSAGE_BYTES
    arrival: int | None  # the receiving server's time, where the source knows it


class News(Struct, frozen=True):
    copies: dict[str, Copy]  # that have come or changed, newest first
    total: int | None  # how many the folder holds; None if the source will ask for a scan once some have gone


# Can be pickled and called in another process. A copy that has vanished meanwhile is left out.
Parcel = Callable[[], list[Delivery]]


class Dialogue(Struct, frozen=True):
    """How to talk to the user while signing in."""

    ask_secret: Callable[[str], str] | None  # None if nobody can answer
    tell: Callable[[str], None]


class Driver(Protocol):
    """One kind of source, as a module. `registry` finds it by an address."""

    def canonical_address(self, text: str) -> str:
        """The one spelling under which the source is stored. The source need not exist."""

    def open_source(self, account: Account) -> "Source": ...

    def sign_in(self, account: Account, dialogue: Dialogue | None) -> None:
        """Get and keep whatever secret opening the source will take. Without a dialogue, nobody can be asked."""

    def sign_out(self, account: Account) -> None:
        """Erase the secrets that `sign_in` kept."""


class Source(Protocol):
    def folders(self) -> list[Folder]:
        """Every folder that is not skipped: the inbox and Sent first."""

    def scan(self, folder: Folder, known: Mapping[str, Copy], stamp: str | None) -> dict[str, Copy]:
        """Every copy now in the folder, newest first, by a key that outlasts a change of marks.

        `known` is what the scan at `stamp` gave. A source may use the two to do less work.
        """

    def parcels(self, folder: Folder, keys: Sequence[str]) -> Iterator[Parcel]:
        """The copies with these keys from the folder's latest scan, in order."""

    def read_whole(self, folder: str, key: str, limit: int) -> bytes | None:
        """Return up to so many bytes of one copy, files and all, or None if it is gone. It needs no scan first."""

    def numbering(self, key: str) -> str:
        """Which numbering of its folder a key belongs to. A folder that is restored from a backup may get a new one."""

    def wait(self, seconds: float, wake: threading.Event, *, ignored: Path | None = None) -> bool:
        """Wait until the source may have changed, `wake` is set, or the time is up. True means that it may have.

        Changes to files in the `ignored` folder do not count. Every call is given the same `wake`.
        """

    def close(self) -> None: ...


@runtime_checkable
class Reporting(Source, Protocol):
    """A source that can say what has changed, though not what has gone, without going through a folder."""

    def news(self, folder: Folder, stamp: str | None) -> News | None:
        """Since the stamp. None if it takes a scan to tell."""


@runtime_checkable
class Glimpsing(Source, Protocol):
    """A source that can list the newest mail of a large folder long before it could list all."""

    def newest(self, folder: Folder) -> dict[str, Copy] | None:
        """Do as `scan` does, for the last few thousand copies. None if the whole scan is not much slower."""


@runtime_checkable
class Changeable(Source, Protocol):
    """A source that mailrank can file mail in: IMAP and Maildir. Only journalled actions call these."""

    def create(self, name: str) -> str:
        """Make sure of a folder such as "Mailrank/Top", and return the name that `folders` gives it."""

    def archive(self) -> str:
        """Return the name of the folder that archived mail goes to. It is made if there is none."""

    def trash(self) -> str | None:
        """Return the name of the folder that a copy from Mailrank/Top is thrown into. It is made if there is none.

        None where folders are labels, since throwing the copy away would take the message with it.
        """

    def can_change(self, folder: str) -> bool:
        """False for a folder that is known to be for reading only, such as an mbox beside a Maildir."""

    def movable(self, folder: str, keys: list[str]) -> list[str]:
        """Return the keys without those of copies that only stand in for a message, which a move would lose."""

    def peek(self, folder: str, key: str) -> bytes | None:
        """The copy's bytes as `parcels` gives them, to confirm its identity. None if it is gone."""

    def peek_message_ids(self, folder: str, keys: list[str]) -> dict[str, bytes]:
        """Return the Message-ID header, which may be empty, of each of the copies that is still there."""

    def set_read(self, folder: str, keys: list[str], *, on: bool) -> list[str]:
        """Mark copies read or unread, and return the keys of those that were not so already."""

    def set_keyword(self, folder: str, key: str, *, on: bool) -> None: ...

    def copy(self, folder: str, key: str, target: str) -> None: ...

    def move(self, folder: str, keys: list[str], target: str) -> None: ...

    def deliver(self, folder: str, raw: bytes) -> None:
        """Add a message that mailrank has written, unread."""

    def discard(self, folder: str, key: str) -> None:
        """Remove one copy from Mailrank/Top and touch no other. Any other folder is refused."""
