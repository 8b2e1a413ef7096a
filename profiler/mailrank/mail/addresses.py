"""The names and addresses in a header such as From or To (RFC 5322).

Values come as they were written, with their encoded words undecoded: decoded, a name could pass for an address.
"""

import re
from email import utils
from functools import lru_cache
from typing import Any, NamedTuple

from fast_mail_parser import parse_email

from mailrank.mail.charsets import decode_words
from mailrank.mail.headers import CACHED, HEADER_CHARACTERS, one_line

_ADDRESS = r'(?:[^\s\0<>(),;:@"]{1,128}+|"[^\s\0"]{0,128}+(?: [^\s\0"]{1,64}+){0,9}")@[^\s\0<>(),;:@"]{1,255}+'
_ADDRESSES = re.compile(rf"{_ADDRESS}(?:\n{_ADDRESS})*+")
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"?')
# Newer Pythons give up a whole list for one malformed address, unless told otherwise.
_LENIENT: dict[str, Any] = {"strict": False} if hasattr(utils, "supports_strict_parsing") else {}


class Mailbox(NamedTuple):
    address: str  # in lower case
    name: str


class Recipients(NamedTuple):
    addresses: tuple[str, ...]  # distinct
    names: str  # as one text. A name that is itself an address is left out.


NOBODY = Recipients((), "")


def addresses(values: list[str]) -> tuple[str, ...]:
    """Give the distinct addresses in the values of a header."""
    return recipients_in(",".join(values)).addresses


@lru_cache(CACHED)
def recipients_in(value: str) -> Recipients:
    """Read a header such as To. An address that is malformed does not spoil the others."""
    found = _parse(value)
    names = [decode_words(name) for name, _ in found if name]
    distinct = tuple(dict.fromkeys([address.lower() for _, address in found]))
    return Recipients(distinct, ", ".join([name for name in names if "@" not in name]) if names else "")


@lru_cache(CACHED)
def mailboxes(value: str) -> tuple[Mailbox, ...]:
    """Give the mailboxes in a header such as From. A name can imitate an address, so those in brackets come first."""
    found = _parse(value)
    if len(found) > 1:
        found.sort(key=lambda pair: f"<{pair[1]}>" not in value)
    elif found and not value.startswith('"') and value.endswith(ending := f"<{found[0][1]}>"):
        found = [(value.removesuffix(ending), found[0][1])]  # parsers drop what should have been quoted
    return tuple(Mailbox(address.lower(), _readable(name)) for name, address in found)


@lru_cache(CACHED)
def first_mailbox(value: str) -> Mailbox:
    """Give the mailbox that a header names. If it has no address, all of it is the name."""
    found = mailboxes(value)
    return found[0] if found else Mailbox("", _readable(value.replace("<>", "")))


def _parse(value: str) -> list[tuple[str, str]]:
    """Give each name and address. The MIME parser takes 1 µs an address, and the standard library 11 µs."""
    value = value[:HEADER_CHARACTERS].replace("\r", " ").replace("\n", " ")
    if "@" not in value:
        return []
    # The MIME parser knows no nested comments, and drops a name that stands in one.
    if "(" not in value or "(" not in _QUOTED.sub("", value):
        listed = parse_email(b"To: %s\n\n" % value.encode(errors="replace"), mode="metadata").to
        found = [(mailbox.display_name or "", mailbox.address) for mailbox in listed]
        if _ADDRESSES.fullmatch("\n".join([address for _, address in found])):
            return found
    try:
        found = utils.getaddresses([value], **_LENIENT)
    except RecursionError:  # comments or groups, nested by the hundred
        return []
    return [(name, address) for name, address in found if _ADDRESSES.fullmatch(address)]


def _readable(name: str) -> str:
    return one_line(decode_words(name)).strip(" \"'")
