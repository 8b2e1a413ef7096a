"""Filing mail in a Maildir. Every change is one rename, or a copy that appears whole."""

import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mailrank.mail.marks import OUR_KEYWORD, Role
from mailrank.mail.notes import compose
from mailrank.runtime.errors import SourceError
from mailrank.sources.destinations import ARCHIVE, TRASH, archive_among, are_labels, trash_among
from mailrank.sources.local import dovecot, mirrors
from mailrank.sources.local.discovery import MAILDIR_PARTS, discover, is_maildir
from mailrank.sources.local.disk import read_start, reporting, write_durably
from mailrank.sources.local.maildir import MaildirFolder, arrival_of, split_name
from mailrank.sources.local.source import LocalSource
from mailrank.sources.names import require_top, role_of

HEADER_BYTES = 64 << 10

_MESSAGE_ID = re.compile(rb"(?im)^message-id:.*(?:\n[ \t].*)*")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_GMAILS_RECEIPT = b"by mx.google.com"
_PROBE = """mailrank moves mail into this folder only once it has seen the folder being synced with your server.
This note is there to show that. You can delete it once other mail has arrived here.
"""


def open_local(root: Path, skip: Sequence[str]) -> LocalSource:
    with reporting(root):
        changeable = is_maildir(root) or any(
            isinstance(found, MaildirFolder) for found in discover(root, skip).values()
        )
    return (MaildirSource if changeable else LocalSource)(root, skip)


class MaildirSource(LocalSource):
    """A tree that holds Maildirs. Only they are ever changed."""

    def create(self, name: str) -> str:
        with reporting(self.root, "write"):
            path = self._place_for(name.split("/"))
            for level in (*reversed(path.parents), path, *(path / part for part in MAILDIR_PARTS)):
                if not level.is_dir():
                    level.mkdir(0o700)
            if path.name.startswith("."):
                (path / "maildirfolder").touch(0o600)
            dovecot.subscribe(self.root, name)
        for folder in self.folders():
            if self._folder(folder.name).path == path:
                return folder.name
        raise SourceError(f"The folder {name} is skipped. Add the source again without that --skip pattern.")

    def archive(self) -> str:
        return archive_among(self._account_roles()) or self.create(ARCHIVE)

    def trash(self) -> str | None:
        """Return the Trash. A mirror of Gmail may name its folders anything, so the headers in Top are read too."""
        roles = self._account_roles()
        with reporting(self.root):
            tops = [self._maildir(name) for name, role in roles.items() if role == Role.TOP]
            files = (top.locate(key) for top in tops for key in top.listing().keys if mirrors.mirror_of(top, key))
            if are_labels(roles) or any(file and _GMAILS_RECEIPT in _header_of(file) for file in files):
                return None
        return trash_among(roles) or self.create(TRASH)

    def can_change(self, folder: str) -> bool:
        found = self._folder(folder)
        return isinstance(found, MaildirFolder) and os.access(found.path / "cur", os.W_OK)

    def movable(self, folder: str, keys: list[str]) -> list[str]:
        with reporting(self.root):
            maildir = self._maildir(folder)
            files = ((key, mirrors.mirror_of(maildir, key) and _locate(maildir, key)) for key in keys)
            return [key for key, file in files if not (file and mirrors.is_placeholder(_header_of(file)))]

    def peek(self, folder: str, key: str) -> bytes | None:
        with reporting(self.root):
            file = _locate(self._maildir(folder), key)
            return read_start(file) if file else None

    def peek_message_ids(self, folder: str, keys: list[str]) -> dict[str, bytes]:
        with reporting(self.root):
            maildir = self._maildir(folder)
            files = ((key, _locate(maildir, key)) for key in keys)
            return {key: b"".join(_MESSAGE_ID.findall(_header_of(file))[:1]) for key, file in files if file}

    def set_read(self, folder: str, keys: list[str], *, on: bool) -> list[str]:
        changed = []
        for key in keys:
            with self._changing(folder, key) as (maildir, file):
                if _set_flag(maildir, file, "S", on=on):
                    changed.append(key)
        return changed

    def set_keyword(self, folder: str, key: str, *, on: bool) -> None:
        with self._changing(folder, key) as (maildir, file):
            if on and not (dovecot.serves(maildir.path) or dovecot.serves(self.root)):
                raise SourceError(
                    f"Only Dovecot reads keywords in a Maildir, and it does not serve {self.root}. "
                    "Switch set_keyword off, and use copy_to_top, or notmuch_tags if you use notmuch."
                )
            _set_flag(maildir, file, dovecot.letter_for(maildir, OUR_KEYWORD), on=on)

    def copy(self, folder: str, key: str, target: str) -> None:
        with self._changing(folder, key) as (maildir, file):
            destination = _destination(file, maildir, self._maildir(target))
            draft = self._maildir(target).path / "tmp" / destination.name
            try:
                shutil.copy2(file, draft)
                with draft.open("rb") as written:
                    os.fsync(written.fileno())
                draft.rename(destination)
            finally:
                draft.unlink(missing_ok=True)

    def move(self, folder: str, keys: list[str], target: str) -> None:
        """Move copies. In a mirror of a server, they go only to the inbox or to a folder that is seen to be synced."""
        with reporting(self.root, "change"):
            if role_of(folder) != Role.TOP and role_of(target, any_level=True) != Role.INBOX:
                self._require_synced(self._maildir(folder), keys, target)
        for key in keys:
            with self._changing(folder, key) as (maildir, file):
                file.rename(_destination(file, maildir, self._maildir(target)))

    def deliver(self, folder: str, raw: bytes) -> None:
        with reporting(self.root, "write"):
            if program := mirrors.label_syncer_of(self._maildir(folder)):
                raise SourceError(f"{program} does not upload mail, so none is added to {self.root}.")
            _add(self._maildir(folder), raw, "new", "")

    def discard(self, folder: str, key: str) -> None:
        require_top(folder)
        with reporting(self.root, "change"):
            if file := _locate(self._maildir(folder), key):
                file.unlink()

    @contextmanager
    def _changing(self, folder: str, key: str) -> Iterator[tuple[MaildirFolder, Path]]:
        with reporting(self.root, "change"):
            maildir = self._maildir(folder)
            if not (file := _locate(maildir, key)):
                raise SourceError(f"The message is no longer in {folder}. Sync, then try again.")
            yield maildir, file

    def _maildir(self, name: str) -> MaildirFolder:
        self._shortcuts.suspend()  # the next sync must see our own change, which the watcher reports too late
        folder = self._folder(name)
        if not isinstance(folder, MaildirFolder):
            raise SourceError(f"{name} is not a Maildir, so mailrank leaves it as it is.")
        return folder

    def _require_synced(self, origin: MaildirFolder, keys: list[str], name: str) -> None:
        if program := mirrors.label_syncer_of(origin):
            cause = f"{program} syncs no folder but {origin.path}, so no mail was moved to {name}"
            raise SourceError(f"{cause}. Use notmuch_tags, or add the account over IMAP.")
        if all(key.endswith(mirrors.OUR_SUFFIX) for key in keys):  # files that we have named say nothing of a mirror
            keys = [*keys, *origin.listing().name_of]
        target, key = self._maildir(name), max(keys, key=lambda key: ",U=" in key)
        if (mirror := mirrors.mirror_of(origin, key)) and not mirrors.is_synced(target, mirror, key):
            is_empty = not target.listing().name_of
            if is_empty and not mirrors.shows_in_empty_folders(origin):
                _add(target, compose(f"About the folder {name}", _PROBE), "cur", ":2,S")
            cause = f"{name} is not yet seen to be synced with your server, so no mail was moved there"
            raise SourceError(f"{cause}. {mirror.value}")
        if mirrors.is_left_behind(target, origin):
            cause = f"mbsync has not uploaded the mail in {name}, so no more was moved there"
            raise SourceError(f"{cause}. {mirrors.Mirror.MBSYNC.value}")

    def _account_roles(self) -> dict[str, Role]:
        """Return the role of each Maildir by its name. A tree of several accounts is refused."""
        self._place_for([ARCHIVE])
        return {one.name: one.role for one in self.folders() if isinstance(self._folder(one.name), MaildirFolder)}

    def _place_for(self, levels: list[str]) -> Path:
        """Return the path for a new folder.

        It is beside the inbox, and spelled like its neighbours: ".A.B" (Maildir++), "A.B" (OfflineIMAP) or "A/B".
        """
        folders = [(folder.role, self._folder(folder.name)) for folder in self.folders()]
        paths = {found.path: role for role, found in folders if isinstance(found, MaildirFolder)}
        homes = {path.parent for path, role in paths.items() if role == Role.INBOX}
        if self.root not in paths and len(homes) > 1:
            raise SourceError(f"{self.root} holds several accounts. To file mail, add each as a source of its own.")
        home = self.root if self.root in paths or not homes else homes.pop()
        names = [path.name for path in paths if path.parent == home and path.name != "INBOX"]
        if any(name.startswith(".") for name in names) or (home in paths and len(paths) == 1):
            return home / ".".join(["", *levels])
        if names and all(name.startswith("INBOX.") for name in names):
            return home / ".".join(["INBOX", *levels])
        has_dots = any("." in name for name in names) or any(map(mirrors.is_offlineimaps, paths))
        is_flat = has_dots and all(path.parent == home for path in paths)
        return home / ".".join(levels) if is_flat else home.joinpath(*levels)


def _locate(folder: MaildirFolder, key: str) -> Path | None:
    """Find a copy's file. The usual names are tried first, since listing a large folder is slow."""
    usual = (folder.path / name for name in (f"new/{key}", f"cur/{key}:2,", f"new/{key}:2,", f"cur/{key}:2,S"))
    return next(filter(os.path.exists, usual), None) or folder.locate(key)


def _header_of(file: Path) -> bytes:
    return _BLANK_LINE.split(read_start(file, HEADER_BYTES), maxsplit=1)[0]


def _set_flag(folder: MaildirFolder, file: Path, letter: str, *, on: bool) -> bool:
    """Return whether that changed anything."""
    base, separator, flags = split_name(file.name)
    if differs := (letter in flags) != on:
        file.rename(folder.path / "cur" / f"{base}{separator}{''.join(sorted({*flags} ^ {letter}))}")
    return differs


def _add(folder: MaildirFolder, raw: bytes, part: str, info: str) -> None:
    name = _new_name(int(time.time()))
    write_durably(folder.path / "tmp" / name, raw)
    (folder.path / "tmp" / name).rename(folder.path / part / f"{name}{info}")


def _new_name(arrival: int) -> str:
    return f"{arrival}.R{secrets.token_hex(12)}{mirrors.OUR_SUFFIX}"


def _destination(file: Path, origin: MaildirFolder, target: MaildirFolder) -> Path:
    """Return a file's path in another folder, with its arrival time and flags but without mbsync's UID."""
    key, separator, flags = split_name(file.name)
    keywords = origin.keywords()
    letters = {dovecot.letter_for(target, keywords[flag]) if flag in keywords else flag for flag in flags}
    info = separator + "".join(sorted(letters)) if letters or file.parent.name == "cur" else ""
    return target.path / file.parent.name / (_new_name(arrival_of(key) or 0) + info)
