"""Reading the selected folder: every copy's flags, and messages' bytes."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache, partial

from mailrank.mail.marks import OUR_KEYWORD, Marks, Role
from mailrank.mail.message import DOWNLOAD_BYTES, MESSAGE_BYTES
from mailrank.sources.contract import Copy, Delivery
from mailrank.sources.imap.connection import Connection, FolderState
from mailrank.sources.imap.mailboxes import GMAIL
from mailrank.sources.imap.salvaging import fetch_readable, sample_of
from mailrank.sources.imap.wire import Reply

# How many messages' flags one command asks for.
FLAGS_WINDOW = 20_000
# How many UIDs one command spells out, since servers limit the length of a line.
LISTED_UIDS = 500

_FLAG_MARKS = {
    b"\\seen": Marks.READ,
    b"\\answered": Marks.ANSWERED,
    b"\\flagged": Marks.STARRED,
    b"\\deleted": Marks.DELETED,
    b"$forwarded": Marks.FORWARDED,
    OUR_KEYWORD.lower().encode(): Marks.KEYWORD,
}
_MONTHS = {name: number for number, name in enumerate(b"jan feb mar apr may jun jul aug sep oct nov dec".split(), 1)}
_QUOTED = rb'"(?:[^"\\]|\\.)*+"'
_NUMBER = re.compile(rb"\* (\d+) ")
_UID = re.compile(rb"[( ]UID (\d+)", re.IGNORECASE)
_FLAGS = re.compile(rb"[( ]FLAGS \(([^)]*)", re.IGNORECASE)
_TOKEN = re.compile(rb"X-GM-MSGID (\d+)")
_LABELS = re.compile(rb'X-GM-LABELS \(((?:[^")]|' + _QUOTED + rb")*+)\)")
_BODY = re.compile(rb"BODY\[\](?:<0>)? (?:\{|(" + _QUOTED + rb"))", re.IGNORECASE)
_FILE = re.compile(rb"\ncontent-type:\s*(?:application|image|audio|video)/", re.IGNORECASE)
_DATE = re.compile(rb'INTERNALDATE " ?(\d\d?)-(\w{3})-(\d{4}) (\d\d:\d\d:\d\d) ([-+]\d{4})"', re.IGNORECASE)


def key_of(validity: int, uid: int) -> str:
    """Return a copy's key. It holds the UIDVALIDITY, since a UID means nothing once that has changed."""
    return f"{validity}:{uid}"


def uid_in(key: str, validity: int) -> int | None:
    first, _, uid = key.partition(":")
    return int(uid) if first == str(validity) else None


def by_key(validity: int, copies: Mapping[int, Copy]) -> dict[str, Copy]:
    """Return the copies by key, newest first."""
    return {key_of(validity, uid): copies[uid] for uid in sorted(copies, reverse=True)}


def uid_set(uids: Iterable[int]) -> str:
    """Spell numbers as IMAP does.

    >>> uid_set([9, 3, 2, 1])
    '1:3,9'
    """
    runs: list[list[int]] = []
    for uid in sorted(uids):
        if runs and runs[-1][1] == uid - 1:
            runs[-1][1] = uid
        else:
            runs.append([uid, uid])
    return ",".join(f"{first}:{last}" if last > first else str(first) for first, last in runs)


def all_copies(
    connection: Connection, state: FolderState, unflagged: Copy, known: Mapping[str, Copy]
) -> dict[int, Copy]:
    """Return every copy in the selected folder. One whose flags the server cannot read stays as it is `known`.

    Sequence numbers bound each command. No server may renumber during or between these commands.
    """

    def ask(numbers: Collection[int]) -> Reply:
        return connection.ask(f"FETCH {uid_set(numbers)} ({_items(connection)})")

    def numbered(reply: Reply) -> Iterator[tuple[int, tuple[int, Copy]]]:
        for text, _ in reply.responses:
            if (copy := _copy_in(text, unflagged)) and (number := _NUMBER.match(text)):
                yield int(number[1]), copy

    def is_working() -> bool:
        return any(ask([number]).ok for number in sample_of(state.messages))

    window = min(connection.message_limit or FLAGS_WINDOW, FLAGS_WINDOW)
    copies: dict[int, Copy] = {}
    for first in range(1, state.messages + 1, window):
        numbers = range(first, min(first + window, state.messages + 1))
        copies.update(fetch_readable(numbers, ask, numbered, is_working).values())
    if len(copies) < state.messages:
        unanswered = {uid: copy for uid, copy in _by_uid(state.validity, known).items() if uid not in copies}
        copies |= {uid: unanswered[uid] for uid in _still_present(connection, sorted(unanswered)) if uid in unanswered}
    return copies


def newest_copies(connection: Connection, state: FolderState, unflagged: Copy, most: int) -> dict[int, Copy]:
    """Return the last copies in the selected folder, or as many of them as the server answers for."""
    first = max(state.messages - min(connection.message_limit or most, most), 0) + 1
    return dict(copies_in(connection.ask(f"FETCH {first}:{state.messages} ({_items(connection)})"), unflagged))


def changed_copies(
    connection: Connection, state: FolderState, unflagged: Copy, earlier: FolderState
) -> dict[int, Copy] | None:
    """Return the copies that have come or changed, if CONDSTORE can tell."""
    comparable = earlier.validity == state.validity and 0 < earlier.modseq <= state.modseq
    if not (comparable and 0 < state.messages <= (connection.message_limit or state.messages)):
        return None
    reply = connection.ask(f"UID FETCH 1:* ({_items(connection)}) (CHANGEDSINCE {earlier.modseq})")
    return dict(copies_in(reply, unflagged)) if reply.ok else None


def updated_copies(
    connection: Connection, state: FolderState, unflagged: Copy, known: Mapping[str, Copy], earlier: FolderState
) -> dict[int, Copy] | None:
    """`known` brought up to date by CONDSTORE, or None unless the server's list of UIDs bears it out."""
    if not connection.offers("ESEARCH") or (changed := changed_copies(connection, state, unflagged, earlier)) is None:
        return None
    copies = _by_uid(state.validity, known) | changed
    present = list(_present_uids(connection))
    return {uid: copies[uid] for uid in present} if present and all(uid in copies for uid in present) else None


def copies_in(reply: Reply, unflagged: Copy) -> Iterator[tuple[int, Copy]]:
    """Yield each UID in a reply, with the copy that its flags describe."""
    return filter(None, (_copy_in(text, unflagged) for text, _ in reply.responses))


def uids_in(reply: Reply) -> set[int]:
    return {uid for uid, _ in copies_in(reply, Copy(role=0, marks=0))}


def download(
    ask: Callable[[str], Reply], wanted: Mapping[int, str], messages: int, limit: int | None = None
) -> list[Delivery]:
    """Return the messages with these UIDs and keys, in order. Those that the server cannot read are left out.

    `ask` runs a command in the folder, which holds so many `messages`. Without a `limit` of bytes, a large message is
    read only as far as its files, since Gmail rations downloads.
    """

    def fetch(uids: Collection[int], size: int) -> dict[int, tuple[bytes, int | None]]:
        def ask_bodies(uids: Collection[int]) -> Reply:
            return ask(f"UID FETCH {uid_set(uids)} (UID INTERNALDATE BODY.PEEK[]<0.{size}>)")

        return fetch_readable(uids, ask_bodies, partial(bodies_in, limit=size), is_working)

    def is_working() -> bool:
        return any(ask(f"FETCH {number} (BODY.PEEK[]<0.1>)").ok for number in sample_of(messages))

    found = fetch(wanted, limit or DOWNLOAD_BYTES)
    unfinished = [uid for uid, (raw, _) in found.items() if len(raw) == DOWNLOAD_BYTES and not _FILE.search(raw)]
    if unfinished and not limit:
        found |= fetch(unfinished, MESSAGE_BYTES)
    return [Delivery(key, *found[uid]) for uid, key in wanted.items() if uid in found]


def bodies_in(reply: Reply, limit: int = DOWNLOAD_BYTES) -> Iterator[tuple[int, tuple[bytes, int | None]]]:
    """Yield each UID with its bytes and arrival. An empty body is Dovecot's word for a message just expunged."""
    for text, literal in reply.responses:
        if (body := _BODY.search(text)) and (uid := _UID.search(text)):
            raw = re.sub(rb"\\(.)", rb"\1", body[1][1:-1]) if body[1] else literal[:limit]
            if raw:
                yield int(uid[1]), (raw, _arrival(text))


def _copy_in(text: bytes, unflagged: Copy) -> tuple[int, Copy] | None:
    labels = _LABELS.search(text)
    if labels:  # the user names them, so they may look like anything
        text = text[: labels.start()] + text[labels.end() :]
    uid, flags = _UID.search(text), _FLAGS.search(text)
    if not (uid and flags):
        return None
    copy = _copy(unflagged, flags[1], labels[1] if labels else b"")
    if not labels:
        return int(uid[1]), copy
    token = _TOKEN.search(text)
    return (int(uid[1]), Copy(copy.role, copy.marks, token[1].decode())) if token else None


def _by_uid(validity: int, copies: Mapping[str, Copy]) -> dict[int, Copy]:
    return {uid: copy for key, copy in copies.items() if (uid := uid_in(key, validity))}


def _still_present(connection: Connection, uids: list[int]) -> Iterator[int]:
    for start in range(0, len(uids), LISTED_UIDS):
        for text, _ in connection.demand(f"UID SEARCH UID {uid_set(uids[start : start + LISTED_UIDS])}").responses:
            if text.upper().startswith(b"* SEARCH"):
                yield from (int(word) for word in text.split() if word.isdigit())


def _items(connection: Connection) -> str:
    return "UID FLAGS X-GM-MSGID X-GM-LABELS" if connection.offers(GMAIL) else "UID FLAGS"


def _present_uids(connection: Connection) -> Iterator[int]:
    for text, _ in connection.demand("UID SEARCH RETURN (ALL) ALL").responses:
        if found := re.match(rb"\* ESEARCH .* ALL ([\d:,]+)", text):
            for run in found[1].split(b","):
                ends = [int(end) for end in run.split(b":")]
                yield from range(min(ends), max(ends) + 1)


@lru_cache(maxsize=1024)
def _copy(unflagged: Copy, flags: bytes, labels: bytes) -> Copy:
    """Read a copy's flags. Gmail's All Mail holds sent mail and drafts too, which their labels give away."""
    role = unflagged.role
    marks = unflagged.marks | sum({int(_FLAG_MARKS.get(flag, 0)) for flag in flags.lower().split()})
    system = {label.strip(b'"\\') for label in labels.split() if label.lstrip(b'"').startswith(b"\\")}
    if role == Role.ARCHIVE:
        role = int(Role.DRAFTS if b"Draft" in system else Role.SENT if b"Sent" in system else role)
    return Copy(role, marks | (int(Marks.IMPORTANT) if b"Important" in system else 0))


def _arrival(text: bytes) -> int | None:
    if not (date := _DATE.search(text)):
        return None
    day, month, year, clock, zone = date.groups()
    iso = b"%s-%02d-%02dT%s%s" % (year, _MONTHS.get(month.lower(), 0), int(day), clock, zone)
    try:
        return max(0, int(datetime.fromisoformat(iso.decode()).timestamp())) or None
    except ValueError:
        return None
