"""Bytes as text, in the charset that the sender declared, or else the one that Thunderbird's detector finds."""

import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from functools import lru_cache

from chardetng_py import detect
from fast_mail_parser import parse_email

DETECTION_BYTES = 4000  # the detector reads a few megabytes a second

_EXTEND_ASCII = ("us-ascii", "utf-8", "iso-8859-", "windows-125")
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")
_ENCODED_WORDS = re.compile(r"(?:=\?[^?\s]+\?[bq]\?[!->@-~ ]*\?=(?:\s+(?==\?))?)+", re.IGNORECASE)


def decode_text(data: bytes, label: str = "") -> str:
    if label.startswith(_EXTEND_ASCII) and data.isascii():  # by far the commonest case
        return data.decode()
    if label == "utf-8" or not is_charset(label):
        with suppress(UnicodeDecodeError):
            return data.decode().removeprefix("\ufeff")
    if not is_charset(label):
        start = next(_BEYOND_ASCII.finditer(data)).start()
        label = detect(data[max(0, start - 100) : start + DETECTION_BYTES], allow_utf8=True)
    # The MIME parser has the web's decoders. Python's own lack much that mail uses, such as ① in ISO-2022-JP.
    return parse_email(_as_part(data, label)).text_plain[0]


@lru_cache(maxsize=100)
def is_charset(label: str) -> bool:
    """Whether a label says how to read bytes beyond ASCII."""
    return label not in ("", "us-ascii", "ascii") and not parse_email(_as_part(b"", label)).warnings


def decode_words(value: str) -> str:
    """Decode the encoded words (RFC 2047) in a header's text. A malformed one stays as it is."""
    return _ENCODED_WORDS.sub(_decode_run, value) if "=?" in value else value


def _decode_run(run: re.Match[str]) -> str:
    try:
        words = decode_header(run[0])
    except HeaderParseError:
        return run[0]
    # ISO-2022-JP allows no escape straight after another, as where two words meet.
    return "".join(
        word if isinstance(word, str) else decode_text(word.replace(b"\x1b(B\x1b", b"\x1b"), label or "")
        for word, label in words
    )


def _as_part(data: bytes, label: str) -> bytes:
    return b"Content-Type: text/plain; charset=%s\n\n%s" % (label.encode(), data)
