"""Reading one Maildir folder. A file's name holds its key, its marks and its arrival time."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from itertools import chain, repeat
from operator import methodcaller
from pathlib import Path

from mailrank.mail.marks import OUR_KEYWORD, Marks, Role
from mailrank.runtime.errors import FormatError
from mailrank.sources.contract import Copy, Delivery, Folder, Parcel
from mailrank.sources.local.disk import (
    changed_at,
    file_batches,
    read_each,
    read_start,
    require_unsealed,
    stamp_of,
    storable,
)
from mailrank.sources.local.foreign import EVOLUTION_CACHE

KEYWORDS_FILE = "dovecot-keywords"
KEYWORD_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_FLAGS = {"S": Marks.READ, "R": Marks.ANSWERED, "F": Marks.STARRED, "P": Marks.FORWARDED, "T": Marks.DELETED}
_DRAFT = "D"
_KEYWORDS = {OUR_KEYWORD.lower(): Marks.KEYWORD, "$forwarded": Marks.FORWARDED}
# Before the flags. Where colons are forbidden, one of the others stands in.
_SEPARATORS = (":2,", ";2,", "!2,")
_TIME = re.compile(r"[1-9]\d{8,9}(?=\.)", re.ASCII)


class Listing:
    """A folder's file names at one moment, newest first. Of two with one key, the later counts."""

    def __init__(self, path: Path, names: list[str], new: set[str]) -> None:
        self._cur, self._new, self._names, self._new_names = f"{path}/cur/", f"{path}/new/", names, new
        self.keys, self.flags = _keys_and_flags(names)

    def file_of(self, key: str) -> str:
        name = self.name_of[key]
        return (self._new if name in self._new_names else self._cur) + name

    @cached_property
    def name_of(self) -> dict[str, str]:
        return dict(zip(self.keys, self._names, strict=True))


class MaildirFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._latest = Listing(path, [], set())

    def stamp(self) -> str:
        return stamp_of(self._statuses())

    def scan(self, folder: Folder, known: Mapping[str, Copy], stamp: str | None) -> dict[str, Copy]:
        return self.copies_in(self.listing(), folder)

    def copies_in(self, listing: Listing, folder: Folder) -> dict[str, Copy]:
        """Return the copies that a listing names. `parcels` then gives their bytes."""
        self._latest = listing
        marks = _FLAGS | {letter: _KEYWORDS.get(word.lower(), Marks(0)) for letter, word in self.keywords().items()}

        @cache
        def copy_with(flags: str) -> Copy:
            is_draft = _DRAFT in flags and folder.role in (Role.INBOX, Role.ARCHIVE)
            return Copy(
                int(Role.DRAFTS if is_draft else folder.role), sum({int(marks.get(letter, 0)) for letter in flags})
            )

        return dict(zip(listing.keys, map(copy_with, listing.flags), strict=True))

    def parcels(self, keys: Sequence[str]) -> Iterator[Parcel]:
        present = [key for key in keys if key in self._latest.name_of]
        yield from (partial(_read, files) for files in file_batches(present, self._latest.file_of))
        # A server seals all mail from some day on, or up to one. The parcels leave such files out, and this says why.
        for file in map(self._latest.file_of, present[:1] + present[-1:]):
            if os.path.isdir(file) and len(os.path.basename(file)) == 2:  # it spreads cur over such directories
                raise FormatError(EVOLUTION_CACHE.refusal(storable(str(self.path))))
            with suppress(OSError):
                require_unsealed(file)

    def read_whole(self, key: str, limit: int) -> bytes | None:
        file = self.locate(key)
        return read_start(file, limit) if file else None

    def listing(self) -> Listing:
        before = list(map(changed_at, self._statuses()))
        new, cur = self._names_in("new"), self._names_in("cur")
        names = _newest_first(new + cur)
        if before != list(map(changed_at, self._statuses())):
            # A directory's listing can miss a file that is renamed during it.
            new_again, cur = self._names_in("new"), self._names_in("cur")
            names += _newest_first(new_again + cur)
            new += new_again
        self._latest = Listing(self.path, names, set(new).difference(cur) if new else set())
        return self._latest

    def listing_of(self, files: Collection[tuple[str, str]]) -> Listing | None:
        """List only some files, each given as "cur" or "new" and a name. None if a copy has none of its names left."""
        present = [(part, name) for part, name in files if os.path.exists(f"{self.path}/{part}/{name}")]
        new, cur = ([name for part, name in present if part == wanted] for wanted in ("new", "cur"))
        listing = Listing(self.path, _newest_first(new + cur), set(new).difference(cur))
        return listing if all(split_name(storable(name))[0] in listing.name_of for _, name in files) else None

    def locate(self, key: str) -> Path | None:
        """Where a copy is now."""
        if key not in self._latest.name_of or not os.path.exists(self._latest.file_of(key)):
            self.listing()
        return Path(self._latest.file_of(key)) if key in self._latest.name_of else None

    def keywords(self) -> dict[str, str]:
        """The keyword that each lower-case flag stands for in this folder."""
        try:
            text = (self.path / KEYWORDS_FILE).read_text("utf-8", "surrogateescape")
        except FileNotFoundError:
            return {}
        numbered = dict(re.findall(r"(?m)^(\d+) (\S+)", text))
        return {letter: numbered[str(n)] for n, letter in enumerate(KEYWORD_LETTERS) if str(n) in numbered}

    def _statuses(self) -> list[os.stat_result]:
        return [part.stat() for part in (self.path / "new", self.path / "cur") if part.exists()]

    def _names_in(self, part: str) -> list[str]:
        try:
            return [name for name in os.listdir(self.path / part) if name[0] != "."]
        except FileNotFoundError:
            self.path.stat()  # archives drop empty directories, but the folder itself must be there
            return []


def split_name(name: str) -> tuple[str, str, str]:
    """The key, the separator and the flags."""
    for separator in _SEPARATORS:
        if separator in name:
            return name.partition(separator)
    return name, _SEPARATORS[0], ""


def _keys_and_flags(names: list[str]) -> tuple[list[str], list[str]]:
    """Split many names. Nearly every folder has only names that need no care."""
    text = "/".join(names)
    is_plain = text.isascii() and not any(separator[0] in text for separator in _SEPARATORS[1:])
    parts = map(str.partition, names, repeat(_SEPARATORS[0])) if is_plain else map(split_name, map(storable, names))
    flat = list(chain.from_iterable(parts))
    return flat[::3], flat[2::3]


def arrival_of(key: str) -> int | None:
    """mbsync and OfflineIMAP, whose names hold a UID, write the time of the download instead."""
    time = _TIME.match(key)
    return int(time[0]) if time and ",U=" not in key else None


def _newest_first(names: list[str]) -> list[str]:
    names.sort(reverse=True)
    names.sort(key=methodcaller("find", "."), reverse=True)  # times had nine digits until 2001
    return names


def _read(files: list[tuple[str, str]]) -> list[Delivery]:
    return [Delivery(key, raw, arrival_of(key)) for key, raw in read_each(files)]
