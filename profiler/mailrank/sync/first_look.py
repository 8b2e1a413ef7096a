"""Which mail a long import reads first, and when it stops to rank that, so that there is soon a list to read."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from mailrank.mail.marks import Marks, Role
from mailrank.sources.contract import Copy, Folder, Glimpsing, Source

# The newest of each. Sent and read mail show whom the owner answers.
MOST_UNREAD, MOST_SENT, MOST_READ = 1500, 500, 500
SLICE = 250  # copies fetched together, which a slow server hands over in a second or two
SHOW_AFTER_SECONDS = 2.5  # whatever has come by then is ranked
WORTH_WAITING_SECONDS = 2.0  # an import that will end sooner than this is not interrupted

_READ, _INBOX, _SENT = int(Marks.READ), int(Role.INBOX), int(Role.SENT)


class Awaited(NamedTuple):
    """The copies of a folder that are yet to be stored."""

    folder_id: int
    folder: Folder
    copies: dict[str, Copy]  # each is taken out once it is stored


Portion = tuple[Awaited, list[str]]  # some keys of a folder


def glimpse(source: Source) -> dict[Folder, dict[str, Copy]]:
    """List the newest mail of the inbox and Sent, if one is so large that listing it all would hold up the list."""
    if not isinstance(source, Glimpsing):
        return {}
    newest = {folder: source.newest(folder) for folder in source.folders() if folder.role in (Role.INBOX, Role.SENT)}
    if all(copies is None for copies in newest.values()):
        return {}
    return {folder: source.scan(folder, {}, None) if copies is None else copies for folder, copies in newest.items()}


def first_portions(folders: Sequence[Awaited]) -> list[Portion]:
    """The newest unread, sent and read mail, in turns of a slice each."""
    streams = (
        _newest(folders, MOST_UNREAD, lambda copy: copy.role == _INBOX and not copy.marks & _READ),
        _newest(folders, MOST_SENT, lambda copy: copy.role == _SENT),
        _newest(folders, MOST_READ, lambda copy: copy.role == _INBOX and bool(copy.marks & _READ)),
    )
    return list(filter(None, chain.from_iterable(zip_longest(*streams))))


class FirstLook:
    """Says when to rank what is stored: once the first portions are in, and before that if they are slow to come."""

    def __init__(self, rank: Callable[[], None]) -> None:
        self.rank = rank
        self._began = time.monotonic()
        self._has_ranked = self._is_over = False

    def is_due(self, done: int, first: int, total: float) -> bool:
        """Given how many copies are done, in the first portions, and in all. It answers yes at most twice."""
        elapsed = time.monotonic() - self._began
        if self._is_over or not done or (done < first and (self._has_ranked or elapsed < SHOW_AFTER_SECONDS)):
            return False
        self._has_ranked, self._is_over = True, done >= first
        return total - done > max(done, WORTH_WAITING_SECONDS * done / elapsed)


def _newest(folders: Sequence[Awaited], most: int, is_wanted: Callable[[Copy], bool]) -> Iterator[Portion]:
    for awaited in folders:
        keys = list(islice((key for key, copy in awaited.copies.items() if is_wanted(copy)), most))
        most -= len(keys)
        yield from ((awaited, keys[start : start + SLICE]) for start in range(0, len(keys), SLICE))
