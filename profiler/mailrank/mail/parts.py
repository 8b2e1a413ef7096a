"""A message as the MIME parser gives it: a tree of parts, each with its headers and bytes."""

import re
import sys
from base64 import b64decode
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from fast_mail_parser import ParseError, PyLazyMimePart, parse_email_tree

from mailrank.mail.charsets import decode_text, is_charset
from mailrank.mail.headers import CACHED, Headers

META_BYTES = 2000  # how far into a page its charset is looked for

Part = PyLazyMimePart

_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:>?From (?!\s*:)[^\n]*\n)?")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_BULKY = re.compile(
    rb"(\n(?:Received|DKIM-|ARC-[MA]|X-(?:Google|Gm-|Microsoft|MS-|Spam|Received))[\w-]*+:).*+(?:\n[ \t].*+)*+"
)
_STRUCTURED = re.compile(
    rb"\n(from|to|cc|reply-to|x-original-from|authentication-results)[ \t]*:(.*+(?:\n[ \t].*+)*+)", re.IGNORECASE
)
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]{1,40})""", re.IGNORECASE | re.ASCII)
_FLOWED = re.compile(r"""format\s*=\s*["']?flowed""", re.IGNORECASE)
_DELETES_SPACE = re.compile(r"""delsp\s*=\s*["']?yes""", re.IGNORECASE)
_BASE64_HEADER = re.compile(rb"^content-transfer-encoding:[ \t]*base64", re.IGNORECASE | re.MULTILINE)
_BASE64_LINES = re.compile(rb"\s*+(?:[A-Za-z0-9+/]++(?:[ \t]*+(?:\r?\n|\Z)|(?==)))*+")
_DECODE_HERE = "x-mailrank-encoding"


class _Parameters(NamedTuple):
    """Of a text's Content-Type."""

    charset: str
    is_flowed: bool
    deletes_space: bool


def split_message(raw: bytes) -> tuple[bytes, bytes]:
    """Give a message's head, and the rest from the blank line on."""
    preamble = _PREAMBLE.match(raw)
    start = preamble.end() if preamble else 0
    blank = _BLANK_LINE.search(raw, start)
    stop = blank.start() if blank else len(raw)
    return raw[start:stop], raw[stop:]


def without_bulk(head: bytes) -> bytes:
    """Empty the signatures and relay notes below the newest Received: most of the parser's work on modern mail."""
    start = head.find(b"\nReceived:") + 1
    return b"".join([head[:start], *_BULKY.split(head[start:])]) if start else head


def head_as_utf8(head: bytes, label: str) -> bytes:
    """Recode the lines that are not UTF-8. The parser takes them for Latin-1; senders mean their text's charset."""
    label = "windows-1252" if label.startswith(("utf", "iso-2022")) or not is_charset(label) else label

    def recode(line: bytes) -> bytes:
        with suppress(UnicodeDecodeError):
            return line.decode().encode()
        return decode_text(line, label).encode()

    return b"\n".join(map(recode, head.split(b"\n")))


def with_lenient_base64(raw: bytes) -> bytes:
    """Leave base64 to `bytes_of`. The parser refuses a whole part for a list's footer after it, or for a cut."""
    return _BASE64_HEADER.sub(_DECODE_HERE.encode() + b": base64", raw)


def parse_tree(raw: bytes) -> Part:
    """Give the root part, or raise `ParseError`."""
    return parse_email_tree(raw, mode="lazy")


def headers_of(part: Part) -> Headers:
    """Give a part's headers, with their encoded words decoded."""
    written = part.headers
    names = _lower_case(tuple(written))
    headers = dict(zip(names, written.values(), strict=False))
    if len(headers) != len(written):  # a name is spelled in two ways
        headers = {}
        for name, values in zip(names, written.values(), strict=True):
            headers.setdefault(name, []).extend(values)
    return headers


@lru_cache(CACHED)
def _lower_case(names: tuple[str, ...]) -> list[str]:
    return [sys.intern(name.rstrip().lower()) for name in names]


def structured_headers(head: bytes) -> Headers:
    """Give the headers whose syntax says who a message is from and to, as they were written."""
    headers: Headers = {}
    for name, value in _STRUCTURED.findall(b"\n" + head):
        headers.setdefault(name.decode().lower(), []).append(" ".join(value.decode(errors="replace").split()))
    return headers


def bytes_of(part: Part, headers: Headers) -> bytes:
    """Give a part's content, or raise `ParseError` if its transfer encoding is broken."""
    data = part.content or b""
    if _DECODE_HERE in headers and (lines := _BASE64_LINES.match(data)):
        letters = b"".join(lines[0].split())
        return b64decode(letters[: len(letters) - (len(letters) % 4 == 1)] + b"==")
    return data


def charset_of(headers: Headers, page: bytes = b"") -> str:
    """Give the charset that a part's headers name, or else the one that its HTML does, or nothing."""
    label = _parameters(headers.get("content-type", [""])[0]).charset
    if page and not is_charset(label) and (meta := _CHARSET.search(page[:META_BYTES].decode("latin-1"))):
        return meta[1].lower().replace("utf-16", "utf-8")  # a page whose tags read as ASCII is not in UTF-16
    return label


def unwrap(text: str, headers: Headers) -> str:
    """Join the lines that the sender's program broke softly (RFC 3676)."""
    parameters = _parameters(headers.get("content-type", [""])[0])
    if not parameters.is_flowed:
        return text
    import formatflowed

    lines = text.replace("\r", "").replace("\n", "\r\n").encode()
    paragraphs = formatflowed.decode(lines, character_set="utf-8", delete_space=parameters.deletes_space)
    return "\n".join(f"{'>' * kind['quotedepth']} {line}" if kind["quotedepth"] else line for kind, line in paragraphs)


@lru_cache(CACHED)
def _parameters(content_type: str) -> _Parameters:
    declared = _CHARSET.search(content_type)
    is_flowed, deletes_space = bool(_FLOWED.search(content_type)), bool(_DELETES_SPACE.search(content_type))
    return _Parameters(declared[1].lower() if declared else "", is_flowed, deletes_space)


def headers_alone(head: bytes) -> Headers:
    """Give the headers of a message whose structure is broken, as far as they are whole."""
    try:
        return headers_of(parse_tree(b"Content-Type: text/plain\n" + head.lstrip()))
    except ParseError:
        return {}
