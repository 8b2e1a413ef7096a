"""Finding the messages in an mbox, a block at a time: mboxo, mboxrd and Content-Length, with LF or CRLF."""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct

from mailrank.sources.contract import MESSAGE_BYTES
from mailrank.sources.local.status import DIGEST_BODY_BYTES, Stored, take_apart

# Takes a length and an offset, as `os.pread` does.
Read = Callable[[int, int], bytes]

BLOCK_BYTES = 1 << 20
# More than the longest text that SEPARATOR looks at.
SEPARATOR_BYTES = 1024
# Nearly every message's headers fit in this.
HEAD_BYTES = 16 << 10

# Prose starts with "From " too. A separator has a sender and a time (Thunderbird may leave out both),
# and a header follows it.
SEPARATOR = (
    rb"From (?:(?=[^\n]{0,300}?\d:\d\d)(?=[^\n]{0,300}?\d{4}|[^\n]{0,300}? [A-Z][a-z]{2} [ \d]?\d )[^\n]{1,400}+"
    rb"|-? ?\r?)\n(?=[!-9;-~]{1,100}+:|>From )"
)
_SEPARATOR = re.compile(rb"\n" + SEPARATOR)
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]{0,64}+From [^\n]{0,400}+\n(?=[!-9;-~]{1,100}+:|>From )")
_BOUNDARY = re.compile(rb"[\r\n]{0,8}+(?:\Z|" + SEPARATOR + rb")")
_QUOTED_FROM = re.compile(rb"\n>(?=>*+From )")


class Span(Struct, frozen=True, gc=False):
    """Where a message lies, from its first header to the next separator."""

    start: int
    end: int


def opening_length(start: bytes) -> int:
    """How long the From line is that a file opens with, or 0. Nothing else can be there, so any will do."""
    opening = _OPENING.match(start)
    return opening.end() if opening else 0


def is_boundary(read: Read, offset: int) -> bool:
    """Whether only blank lines lie between here and the next separator or the end of the file."""
    return bool(_BOUNDARY.match(read(SEPARATOR_BYTES, offset)))


def split(read: Read, start: int, end: int) -> Iterator[tuple[Span, Stored]]:
    """Each message's place and head. What precedes the first separator is left out."""
    separators = _separators(read, start, end)
    following = next(separators, None)
    while following:
        first = following.end
        following = next(separators, None)
        head, length = _head(read, Span(first, following.start if following else end))
        if following and following.start < first + length <= end and is_boundary(read, first + length):
            while following and following.start < first + length:
                following = next(separators, None)
            head, _ = _head(read, Span(first, following.start if following else end))
        yield Span(first, following.start if following else end), head


def message_at(read: Read, span: Span, limit: int = MESSAGE_BYTES) -> tuple[str, bytes]:
    """Its digest, and its bytes without the mbox's quoting, status headers and closing blank line."""
    data = read(min(span.end - span.start, limit), span.start)
    stored = take_apart(data)
    raw = _QUOTED_FROM.sub(b"\n", stored.raw)
    if raw.startswith(b">From "):  # an earlier mbox's separator
        raw = raw.partition(b"\n")[2]
    if raw.endswith((b"\n\n", b"\n\r\n")):
        raw = raw[:-1].removesuffix(b"\r")
    return stored.digest, raw


def _separators(read: Read, start: int, end: int) -> Iterator[Span]:
    if length := opening_length(read(min(SEPARATOR_BYTES, end - start), start)):
        yield Span(start, start + length)
        start += length
    for offset in range(start, end, BLOCK_BYTES):
        for found in _SEPARATOR.finditer(read(min(BLOCK_BYTES + SEPARATOR_BYTES, end - offset), offset)):
            if found.start() < BLOCK_BYTES:
                yield Span(offset + found.start() + 1, offset + found.end())


def _head(read: Read, span: Span) -> tuple[Stored, int]:
    """Enough of a message for its digest, and its whole length by its Content-Length, or else 0."""
    for limit in (HEAD_BYTES, MESSAGE_BYTES):
        data = read(min(span.end - span.start, limit), span.start)
        head = take_apart(data)
        if len(data) < limit or len(head.rest) >= DIGEST_BODY_BYTES:
            break
    claimed = head.status.get(b"content-length", b"")
    if not (claimed.isdigit() and len(claimed) < 16):
        return head, 0
    blank_line = 3 if head.rest.startswith(b"\n\r") else 2
    return head, len(data) - len(head.rest) + blank_line + int(claimed)
