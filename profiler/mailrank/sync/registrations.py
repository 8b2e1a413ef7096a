"""How a hosted mailbox is reached, and reading a list of mailboxes."""

import os
import re
from collections.abc import Iterable, Sequence

import webencodings
from msgspec import Struct
from msgspec.structs import replace

from mailrank.runtime.errors import MailrankError
from mailrank.sources.contract import Account
from mailrank.sources.imap.address import PORTS, Address
from mailrank.sync.accounts import owner_addresses

LIST_BYTES = 50 << 20  # a million mailboxes
_WORD = re.compile(r'[^\s,;"]+')
_IGNORED = ("#", "sep=", "```")  # lines that start so: a comment, Excel's note of its separator, a pasted fence
_COLUMN_NAME = re.compile(r"(?:e-?mail|mail|box|user|login|account|owner|address|alias|name|e?s|[-_:])+", re.IGNORECASE)


class Registration(Struct, frozen=True, omit_defaults=True):
    """It is stored, so it holds no secret."""

    address: str  # an IMAP URL
    me: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    password_command: str = ""
    ca_file: str = ""
    master_user: str = ""

    @property
    def username(self) -> str:
        return Address.parse(self.address).user

    @property
    def account(self) -> Account:
        return Account(
            self.address,
            skip=self.skip,
            password_command=self.password_command,
            ca_file=self.ca_file,
            master_user=self.master_user,
        )


def registration_for(name: str, me: Sequence[str], server: str | None, options: Registration) -> Registration:
    """Check a mailbox's name, which is an IMAP URL or a user of the server, and give it the options."""
    if not options.master_user.isprintable():
        raise MailrankError("The master user's name holds a control character.")
    return replace(
        options,
        address=str(_address(name, server)),
        me=tuple(address for text in me for address in owner_addresses(text)),
        ca_file=options.ca_file and os.path.abspath(os.path.expanduser(options.ca_file)),
    )


def read_list(data: bytes, title: str, server: str | None, options: Registration) -> list[Registration]:
    """Read one mailbox from each line: its name, then any addresses of its owner. An error names the first bad line."""
    if len(data) > LIST_BYTES:
        raise MailrankError(f"{title} is over {LIST_BYTES >> 20} MB, which is too large for a list of mailboxes.")
    lines = enumerate(map(_WORD.findall, webencodings.decode(data, "utf-8")[0].splitlines()), 1)
    rows = {number: words for number, words in lines if words and not words[0].startswith(_IGNORED)}
    found: dict[str, Registration] = {}
    for place, (number, words) in enumerate(rows.items()):
        try:
            if "\N{REPLACEMENT CHARACTER}" in "".join(words):
                raise MailrankError("It is not UTF-8 text. Save the list as UTF-8.")
            if place == 0 and _is_header(words, list(rows.values())[1:]):
                continue
            registration = _from_words(words, server, options)
            if found.setdefault(registration.address, registration) != registration:
                raise MailrankError("An earlier line gives this mailbox other addresses. Keep one.")
        except MailrankError as error:
            raise MailrankError(f"{title}, line {number}: {error}") from None
    if not found:
        raise MailrankError(f"{title} names no mailbox. Write one on each line.")
    return list(found.values())


def refuse_doubles(known: Iterable[str], added: Iterable[str]) -> None:
    """Refuse a second URL for one mailbox. Each would file its mail, and take the other's changes for the user's."""

    def mailbox_at(url: str) -> tuple[str, str, int | None]:
        address = Address.parse(url)  # nearly every server ignores the case of a user's name
        return address.user.casefold(), address.host, None if address.port in PORTS.values() else address.port

    urls = {mailbox_at(url): url for url in known}
    for url in added:
        if (other := urls.setdefault(mailbox_at(url), url)) != url:
            raise MailrankError(f"{url} is the same mailbox as {other}. Write it that way, or remove that one first.")


def _is_header(words: list[str], later_lines: list[list[str]]) -> bool:
    """Whether a list's first line names its columns. One that may as well be a user or a title is refused."""
    if any("@" in word for word in words):
        return False
    names_columns = all(map(_COLUMN_NAME.fullmatch, words))
    stands_out = bool(later_lines) and all("@" in name for name, *_ in later_lines)
    if names_columns and (stands_out or len(words) > 1):
        return True
    if len(words) > 1 or names_columns or (stands_out and words[0].istitle()):
        raise MailrankError(
            "This may be a title or a header. If so, put # before it. "
            "If not, write it as imaps://user@host:port, followed by nothing but the owner's addresses."
        )
    return False


def _from_words(words: list[str], server: str | None, options: Registration) -> Registration:
    """No error repeats a word, since a list that was made for another purpose may hold passwords."""
    name, *me = words
    try:
        for text in me:
            owner_addresses(text)
    except MailrankError:
        raise MailrankError("Only the owner's email addresses may follow the mailbox's name.") from None
    return registration_for(name, me, server, options)


def _address(name: str, server: str | None) -> Address:
    if "://" in name:
        return Address.parse(name)
    if ":" in name:
        raise MailrankError("A user's name holds no colon. Leave out any password.")
    if not server:
        raise MailrankError("Give --server too, or write the mailbox as imaps://user@host:port.")
    scheme, _, place = server.strip().rpartition("://")
    if "@" in place:
        raise MailrankError("Write --server without a user, as imaps://host:port.")
    found = Address.parse(f"{scheme or 'imaps'}://user@{place}")
    return Address.parse(str(replace(found, user=name.strip())))
