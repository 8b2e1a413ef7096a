"""A path as a source."""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mailrank.mail.marks import Role
from mailrank.runtime.errors import SourceError
from mailrank.sources.contract import Copy, Folder, News, Parcel
from mailrank.sources.local.discovery import ROOT_NAME, LocalFolder, discover, is_one_account, level_name, survey
from mailrank.sources.local.disk import reporting, storable
from mailrank.sources.local.maildir import MaildirFolder
from mailrank.sources.local.mbox import MboxFolder
from mailrank.sources.local.shortcuts import Shortcuts
from mailrank.sources.local.status import Keeper, keeper_of
from mailrank.sources.names import in_reading_order, role_of
from mailrank.sources.remarks import Remark

if TYPE_CHECKING:
    from mailrank.sources.local.watching import Watcher

_ACCOUNT = re.compile(r"[^/]*@[^/]*")
_NUMBERED = re.compile(r"-\d(?=/|$)")
_STALE_MARKS = (
    "Thunderbird does not record in ImapMail which mail is unread, so that mail can be searched but is not listed. "
    "Add the account by IMAP to have it listed."
)


class LocalSource:
    def __init__(self, root: Path, skip: Sequence[str]) -> None:
        self.root = root
        self._skip = skip
        self._folders: dict[str, LocalFolder] = {}
        self._scanned: dict[str, LocalFolder] = {}  # each knows where its latest scan found the mail
        self._watcher: Watcher | None = None
        self._shortcuts = Shortcuts()

    def folders(self) -> list[Folder]:
        with reporting(self.root):
            changed_files = self._watcher.take_files() if self._watcher else ()
            self._folders = discover(self.root, self._skip)
            stamps, one_account = self._shortcuts.stamps(self._folders, changed_files), is_one_account(self.root)
            return in_reading_order(Folder(name, self._role(name, one_account), stamps[name]) for name in stamps)

    def remarks(self) -> list[Remark]:
        with reporting(self.root):
            found = survey(self.root, self._skip)
            folders = found.folders.values()
            remarks = [Remark(text, is_refusal=True) for text in found.refusals]
            is_blank = all(isinstance(folder, MboxFolder) and not folder.path.stat().st_size for folder in folders)
        if found.stranger and is_blank and not remarks:
            text = f"{self.root} holds no mail that mailrank can read. {storable(found.stranger.name)} is not mail."
            remarks.append(Remark(f"{text} Give a Maildir, an mbox or a folder of them.", is_refusal=True))
        if any(keeper_of(folder.path) is Keeper.THUNDERBIRD_CACHE for folder in folders):
            remarks.append(Remark(_STALE_MARKS))
        return remarks + found.skipping.remarks()

    def news(self, folder: Folder, stamp: str | None) -> News | None:
        found, changed = self._folder(folder.name), self._shortcuts.changed_since(folder.name, stamp)
        if not (changed and isinstance(found, MaildirFolder)):
            return None
        self._scanned[folder.name] = found
        with reporting(found.path):
            return News(found.copies_in(changed, folder), total=None)

    def scan(self, folder: Folder, known: Mapping[str, Copy], stamp: str | None) -> dict[str, Copy]:
        found = self._scanned[folder.name] = self._folder(folder.name)
        with reporting(found.path):
            return found.scan(folder, known, stamp)

    def newest(self, folder: Folder) -> dict[str, Copy] | None:
        found = self._scanned[folder.name] = self._folder(folder.name)
        with reporting(found.path):
            return found.newest(folder) if isinstance(found, MboxFolder) else None

    def parcels(self, folder: Folder, keys: Sequence[str]) -> Iterator[Parcel]:
        found = self._scanned[folder.name]
        with reporting(found.path):
            yield from found.parcels(keys) if keys else ()

    def read_whole(self, folder: str, key: str, limit: int) -> bytes | None:
        found = self._folder(folder)
        with reporting(found.path):
            return found.read_whole(key, limit)

    def numbering(self, key: str) -> str:
        """Files are not numbered."""
        return ""

    def wait(self, seconds: float, wake: threading.Event, *, ignored: Path | None = None) -> bool:
        from mailrank.sources.local.watching import Watcher  # only the service waits

        self._folders, self._scanned = {}, {}  # these listings are as large as the mailbox
        self._watcher = self._watcher or Watcher(self.root, ignored, wake)
        self._shortcuts.resume(poll_seconds=seconds)
        return wake.wait(seconds)

    def close(self) -> None:
        self._folders, self._scanned = {}, {}
        self._shortcuts = Shortcuts()
        if self._watcher:
            self._watcher.close()
            self._watcher = None

    def _role(self, name: str, one_account: bool) -> Role:
        """Mail at the root is an inbox, unless the root is called Sent or the like."""
        path = self._folders[name].path
        if name != ROOT_NAME or path not in (self.root, self.root / "mbox"):
            return role_of(name) if one_account else role_of(_telling(name, path), any_level=True)
        name = level_name(self.root.parent.name if self.root.name == "mbox" else self.root.name)
        role = role_of(_telling(name, path))
        return Role.INBOX if role == Role.ARCHIVE else role

    def _folder(self, name: str) -> LocalFolder:
        if name not in self._folders:
            with reporting(self.root):
                self._folders = discover(self.root, self._skip) | self._folders
        if name not in self._folders:
            raise SourceError(f"{self.root} has no folder {name}. Sync, then try again.")
        return self._folders[name]


def _telling(name: str, path: Path) -> str:
    """The account bin.li@example.org is no bin. Thunderbird stores an IMAP folder as Sent-1 if Sent.msf is taken."""
    name = _ACCOUNT.sub("account", name)
    return _NUMBERED.sub("", name) if "ImapMail" in path.parts else name
