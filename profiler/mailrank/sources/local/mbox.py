"""One mbox file as a folder. A key is a digest of the message's head, so it outlasts the file being rewritten."""

import os
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from mailrank.mail.marks import Marks
from mailrank.runtime.errors import FormatError, SourceError
from mailrank.sources.batches import already_read, batches
from mailrank.sources.contract import Copy, Delivery, Folder, Parcel
from mailrank.sources.local import takeout
from mailrank.sources.local.compression import DamagedError, expanded_blocks
from mailrank.sources.local.disk import changed_at, reporting, stamp_of, storable
from mailrank.sources.local.splitting import BLOCK_BYTES, Read, Span, is_boundary, message_at, split
from mailrank.sources.local.status import PRESUMED_READ, copy_of, gmail_labels, keeper_of

# Mail shrinks to a tenth at best. A compressed mbox may expand by this factor, or to this size if that is more.
EXPANDED_RATIO = 100
EXPANDED_BYTES = 256 << 20
# A smaller file is scanned whole in a moment. A larger one that has only grown is scanned from its old end.
RESUME_BYTES = 32 << 20
# A rewrite shifts what follows it, so the same bytes before the old end show that there was none...
TAIL_BYTES = 4096
# ...except by the programs that write these headers, which leave room to change marks in place.
IN_PLACE_HEADERS = {b"x-mozilla-status", b"x-imap", b"x-imapbase", b"x-uid", b"x-keywords", b"x-evolution"}
SCAN_ATTEMPTS = 3
NEWEST_BYTES = 64 << 20  # a thousand messages with files, or ten thousand without


class MboxFolder:
    def __init__(self, path: Path, *, zipped: bool = False) -> None:
        self.path = path
        self._zipped = zipped
        self._spans: dict[str, Span] = {}
        self._labels: Counter[bytes] = Counter()  # the X-Gmail-Labels headers that the latest scan met

    def stamp(self) -> str:
        """When the file changed; then its size and the checksum of its tail."""
        with self.path.open("rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            return f"{stamp_of([status])} {status.st_size} {_tail(_reader(file), status.st_size)}"

    def scan(self, folder: Folder, known: Mapping[str, Copy], stamp: str | None) -> dict[str, Copy]:
        for _ in range(SCAN_ATTEMPTS):
            with self._open() as file:
                read, before = _reader(file), os.fstat(file.fileno())
                # Mail appended since `folder` was stamped waits, so that the next scan can resume from there.
                end = self._unmoved_end(read, folder.stamp) or before.st_size
                start, tail = self._resume_at(read, stamp, end), _tail(read, end)
                copies = self._copies(read, start, end, int(folder.role), known if start else {})
                if changed_at(os.fstat(file.fileno())) == changed_at(before) or _tail(read, end) == tail:
                    is_foreign = not start and self._is_foreign_takeout(len(copies))
                    return self._in_unknown_language(copies, known) if is_foreign else copies
        raise SourceError(f"Another program is rewriting {storable(str(self.path))}. Sync again when it has finished.")

    def newest(self, folder: Folder) -> dict[str, Copy] | None:
        """List the end of a large file."""
        if self._zipped or self.path.stat().st_size < 2 * NEWEST_BYTES:
            return None
        with self._open() as file:
            end = os.fstat(file.fileno()).st_size
            copies = self._copies(_reader(file), max(end - NEWEST_BYTES, 0), end, int(folder.role), {})
        return {} if self._is_foreign_takeout(len(copies)) else copies

    def parcels(self, keys: Sequence[str]) -> Iterator[Parcel]:
        with self._open() as file:
            read = _reader(file)
            if not all(key in self._spans for key in keys):
                self._copies(read, 0, os.fstat(file.fileno()).st_size, 0, {})
            spans = self._spans
            for batch in batches((key, spans[key].end - spans[key].start) for key in keys if key in spans):
                places = [(key, spans[key]) for key in batch]
                if self._zipped:
                    yield partial(already_read, _deliveries(read, places))
                else:
                    yield partial(_read, self.path, places)

    def read_whole(self, key: str, limit: int) -> bytes | None:
        with self._open() as file:
            read = _reader(file)
            if key not in self._spans:
                self._copies(read, 0, os.fstat(file.fileno()).st_size, 0, {})
            digest, raw = message_at(read, self._spans[key], limit) if key in self._spans else (None, b"")
            return raw if digest == key else None

    def _copies(self, read: Read, start: int, end: int, role: int, earlier: Mapping[str, Copy]) -> dict[str, Copy]:
        copies = dict(reversed(list(earlier.items())))
        self._spans, self._labels, keeper = {}, Counter(), keeper_of(self.path)
        for span, head in split(read, start, end):
            if labels := gmail_labels(head.status):
                self._labels[labels] += 1
            if copy := copy_of(head.status, role, keeper):
                key = head.digest
                copies[key] = _merged(copies[key], copy) if key in copies else copy
                self._spans[key] = span
        return dict(reversed(copies.items()))

    def _is_foreign_takeout(self, copies: int) -> bool:
        """Whether the copies just listed are from a Google Takeout whose labels say nothing to us."""
        return self._labels.total() > copies / 2 and not takeout.is_understood(self._labels)

    def _in_unknown_language(self, copies: dict[str, Copy], known: Mapping[str, Copy]) -> dict[str, Copy]:
        """Refuse a Takeout whose labels say nothing to us. One that is stored already stays, but without its marks."""
        if known:
            return {key: Copy(copy.role, PRESUMED_READ) for key, copy in copies.items()}
        raise FormatError(
            f"{storable(str(self.path))} is a Google Takeout in a language that mailrank does not know, so it cannot "
            "tell which mail is unread, sent or spam. Export it again from takeout.google.com/settings/takeout?hl=en, "
            "or add the account by IMAP."
        )

    def _unmoved_end(self, read: Read, stamp: str | None) -> int:
        """Where the file ended at `stamp`, if the same bytes still lie there. Otherwise 0."""
        if self._zipped or not stamp or stamp.count(" ") != 2:
            return 0
        size, tail = map(int, stamp.split()[1:])
        return size if _tail(read, size) == tail else 0

    def _resume_at(self, read: Read, stamp: str | None, end: int) -> int:
        old_end = self._unmoved_end(read, stamp)
        if not (RESUME_BYTES <= old_end < end and is_boundary(read, old_end)):
            return 0
        heads = (head for _, head in split(read, 0, BLOCK_BYTES))
        return old_end if all(IN_PLACE_HEADERS.isdisjoint(head.status) for head in heads) else 0

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        with tempfile.TemporaryFile() if self._zipped else self.path.open("rb", buffering=0) as file:
            if self._zipped:
                _expand(self.path, file)
            yield file


def _reader(file: IO[bytes]) -> Read:
    return partial(os.pread, file.fileno())


def _tail(read: Read, end: int) -> int:
    return zlib.crc32(read(min(end, TAIL_BYTES), max(0, end - TAIL_BYTES)))


def _merged(first: Copy, second: Copy) -> Copy:
    """A message stored twice has the marks of both, but is deleted only if both are."""
    disputed = (first.marks ^ second.marks) & Marks.DELETED.value
    return Copy(min(first.role, second.role), (first.marks | second.marks) & ~disputed)


def _expand(path: Path, target: IO[bytes]) -> None:
    """Expand a compressed mbox, which cannot be read newest first, into a private file that has no name."""
    limit, name = max(EXPANDED_BYTES, EXPANDED_RATIO * path.stat().st_size), storable(str(path))
    try:
        for block in expanded_blocks(path):
            if target.tell() + len(block) > limit:
                raise FormatError(f"{name} expands past {limit >> 20} MB. If it is really mail, unpack it first.")
            target.write(block)
    except DamagedError as error:
        raise FormatError(f"{name} is a damaged compressed file ({error}). Fetch or export it again.") from error
    target.flush()


def _deliveries(read: Read, places: list[tuple[str, Span]]) -> list[Delivery]:
    """What has moved since the scan is left out. The file's new stamp brings the next sync back for it."""
    deliveries = []
    for key, span in places:
        digest, raw = message_at(read, span)
        if digest == key and is_boundary(read, span.end):
            deliveries.append(Delivery(key, raw, None))
    return deliveries


def _read(path: Path, places: list[tuple[str, Span]]) -> list[Delivery]:
    with reporting(path):
        try:
            with path.open("rb", buffering=0) as file:
                return _deliveries(_reader(file), places)
        except FileNotFoundError:
            return []
