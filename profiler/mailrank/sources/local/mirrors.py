"""Telling whether a Maildir folder is kept in step with a server, by the traces that the mirroring program leaves.

Such a program takes a file that has left a folder for deleted, and deletes the server's copy. If it does not upload
the folder that the file went to, the message is left on this disk alone.
"""

import os
import re
from enum import Enum
from pathlib import Path

from mailrank.sources.local.maildir import MaildirFolder

MBSYNC_STATE = ".mbsyncstate"  # in each folder that it syncs, under "SyncState *"
MBSYNC_UIDS = ".uidvalidity"  # in each folder that it has looked at, even one that the server lacks
MBSYNC_UID_MAP = ".isyncuidmap.db"  # the same, under "AltMap yes"
OUR_SUFFIX = ".mailrank"  # ends the key of a file that we have named, until a mirroring program renames it
UPLOAD_SECONDS = 3600
# These keep an account's mail in one Maildir, and its labels in notmuch. Each has such a file in or beside it.
_LABEL_SYNCERS = {".gmailieer.json": "lieer", "mujmap.toml": "mujmap"}
_FOLDER_HASH = re.compile(r",FMD5=(\w+)")  # OfflineIMAP names each file that it has synced after its folder


class Mirror(Enum):
    """A program that mirrors folders, with what makes it sync a new one."""

    MBSYNC = (
        "In mbsync's settings, let Patterns include it, and either use Create Both or make the folder on the server. "
        "Then run mbsync."
    )
    OFFLINEIMAP = "In OfflineIMAP's settings, let folderfilter and nametrans pass it. Then run offlineimap."


def label_syncer_of(folder: MaildirFolder) -> str | None:
    """Return the name of the program that mirrors this Maildir, if it is one that syncs no other folder."""
    places = (folder.path, folder.path.parent)
    return next((name for file, name in _LABEL_SYNCERS.items() if any((at / file).exists() for at in places)), None)


def mirror_of(folder: MaildirFolder, key: str) -> Mirror | None:
    """Return the program that mirrors the folder in which a copy has this key."""
    if _FOLDER_HASH.search(key):
        return Mirror.OFFLINEIMAP
    is_mbsyncs = any((folder.path / file).exists() for file in (MBSYNC_STATE, MBSYNC_UIDS, MBSYNC_UID_MAP))
    return Mirror.MBSYNC if is_mbsyncs or ",U=" in key else None


def is_offlineimaps(folder: Path) -> bool:
    """Whether OfflineIMAP has named the first file in a Maildir. By default it sees no folder inside another."""
    first = next((file for part in ("cur", "new") for file in folder.glob(f"{part}/*")), None)
    return bool(first and _FOLDER_HASH.search(first.name))


def is_synced(target: MaildirFolder, mirror: Mirror, foreign_key: str) -> bool:
    """Whether the program is seen to sync a folder. `foreign_key` is that of a copy in another folder."""
    if mirror is Mirror.OFFLINEIMAP:
        foreign = _FOLDER_HASH.findall(foreign_key)
        hashes = (_FOLDER_HASH.findall(key) for key in target.listing().keys)
        return any(found and found != foreign for found in hashes)
    return (target.path / MBSYNC_STATE).exists() or _has_given_uids(target.path)


def is_left_behind(target: MaildirFolder, origin: MaildirFolder) -> bool:
    """Whether mbsync has long gone on syncing the origin without taking up the mail that we moved to the target.

    Its traces outlast a change of its settings, so this is what shows that it has stopped syncing a folder.
    """
    state = origin.path / MBSYNC_STATE
    if not state.exists() or (target.path / MBSYNC_UID_MAP).exists():
        return False
    listing, long_before = target.listing(), state.stat().st_mtime - UPLOAD_SECONDS
    untaken = (listing.file_of(key) for key in listing.name_of if key.endswith(OUR_SUFFIX))
    return any(os.stat(file).st_ctime < long_before for file in untaken)


def shows_in_empty_folders(origin: MaildirFolder) -> bool:
    """Whether the program that mirrors this folder leaves a trace even in one that holds no mail."""
    return (origin.path / MBSYNC_STATE).exists()


def is_placeholder(header: bytes) -> bool:
    """Whether this is mbsync's stand-in for a message over its MaxSize. Moving it would delete the real one."""
    return bool(re.search(rb"(?im)^subject:\s*\[placeholder\]", header))


def _has_given_uids(folder: Path) -> bool:
    """mbsync numbers a folder's mail only once it has opened the server's folder too. The last UID is on line two."""
    file = folder / MBSYNC_UIDS
    return file.exists() and file.read_bytes().split()[1:] not in ([], [b"0"])
