"""What is remembered of earlier mail: small tallies, so that one more message costs the same in any mailbox."""

from collections.abc import Callable, Collection, Iterator
from hashlib import blake2b
from itertools import chain, repeat
from struct import Struct as Packer
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeAlias, TypeVar

from msgspec import Struct, msgpack

from mailrank.model.records import Owner
from mailrank.runtime.durations import DAY

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Most threads, subjects and sets of recipients never come up again. Forgetting them keeps the history bounded.
FORGET_AFTER = 60 * DAY
SWEEP_EVERY = 30 * DAY

Load: TypeAlias = Callable[[str], bytes | None]


class Tally(NamedTuple):
    """How the owner has treated one kind of mail, such as a sender's."""

    last: float = 0  # the latest arrival
    received: float = 0
    unopened: float = 0
    junked: float = 0
    answered: float = 0  # or forwarded, or starred
    expected: float = 0  # answers, had it been treated like other mail addressed in the same way
    labelled: float = 0
    relevant: float = 0
    written: float = 0  # the owner's own messages
    lately_written: float = 0  # the same with fading, as of `last_written`
    last_written: float = 0


class Received(Struct, gc=False, array_like=True):
    """A message that may yet be answered, with the keys of the tallies that would then change."""

    id: int
    message_id: str
    arrival: int
    behaviour: int
    manner: str
    sender: str
    domain: str
    recipients: str
    pattern: str
    stem: str


class Subject(Struct, gc=False, array_like=True):
    last: int = 0
    thread: str = ""
    latest: tuple[Received, ...] = ()


class Thread(Struct, gc=False, array_like=True):
    last: int = 0
    number: int = 0  # by which the list knows it
    messages: int = 0
    own_messages: int = 0
    own_ids: tuple[int, ...] = ()  # checksums of the Message-IDs of the latest of those
    owner_started: bool = False
    last_sender: str = ""  # empty for the owner
    last_addressed: int = -1
    last_stem: str = ""


class Patch(Struct, gc=False, array_like=True):
    """The newest version of a patch, or of the patches that a thread began with."""

    last: int = 0
    version: int = 0
    thread: int = 0


class Habits(Struct, gc=False, array_like=True):
    """For each `habits.Family`, the share of recent mail that was opened, and the share of that which was kept.

    They start alike, so nothing is evidence until the owner has shown a difference.
    """

    last: int = 0  # the arrival of the latest message that has been opened
    opened: tuple[float, ...] = (0.85,) * 4
    kept: tuple[float, ...] = (0.7,) * 4


class Attention(Struct, gc=False, array_like=True):
    """How the owner has handled one sender's automatic mail of one family."""

    last: int = 0
    received: int = 0
    recent: float = 0.0  # messages, with fading, as of `last`
    evidence: float = 0.0  # the fading sum of log-likelihood ratios
    streak: int = 0  # how many of the latest were all opened, or if negative, all not
    # Mail that is merely unread as yet says nothing. It waits here until the owner is seen to have passed it over.
    waiting: int = 0
    waiting_evidence: float = 0.0
    waiting_since: int = 0


Entry = TypeVar("Entry", Subject, Thread, Patch, Habits, Attention)
Time = TypeVar("Time", int, "NDArray[np.int64]")

_PACKED_TALLY, _PACKED_LAST = Packer(f"<{len(Tally._fields)}d"), Packer("<d")
_NEW_TALLY = _PACKED_TALLY.pack(*Tally())
_encode = msgpack.Encoder().encode


def horizon_at(now: Time) -> Time:
    """Give the time before which quiet entries are forgotten. It moves on fixed dates, wherever a walk resumes."""
    return now - now % SWEEP_EVERY - FORGET_AFTER


class Table(dict[str, Entry], Generic[Entry]):
    """Entries of one kind, loaded or made when first asked for."""

    def __init__(self, name: str, kind: type[Entry], load: Load | None) -> None:
        self._name, self._load, self._horizon = name, load, 0
        self._kind: type[Entry] = kind

    def __missing__(self, key: str) -> Entry:
        stored = self._load and self._load(_stored_key(self._name, key))
        entry = msgpack.decode(stored, type=self._kind) if stored else None
        self[key] = entry = entry if entry and entry.last >= self._horizon else self._kind()
        return entry

    def forget_before(self, horizon: int) -> None:
        self._horizon = horizon
        for key in [key for key, entry in self.items() if entry.last < horizon]:
            del self[key]

    def dump(self) -> Iterator[tuple[str, bytes]]:
        return ((_stored_key(self._name, key), _encode(entry)) for key, entry in self.items())


class TallyTable:
    """Tallies of one kind. Each is kept packed, so that thousands become an array in one step."""

    def __init__(self, name: str, load: Load | None, *, forgets: bool = False) -> None:
        self.forgets = forgets
        self._name, self._load = name, load
        self._packed: dict[str, bytes] = {}

    def read(self, keys: Collection[str]) -> bytes:
        if load := self._load:
            self._packed |= {
                key: load(_stored_key(self._name, key)) or _NEW_TALLY for key in keys if key not in self._packed
            }
        return b"".join(map(self._packed.get, keys, repeat(_NEW_TALLY)))

    def write(self, keys: Collection[str], packed: list[bytes]) -> None:
        self._packed.update(zip(keys, packed, strict=True))

    def forget_before(self, horizon: int) -> None:
        last_of = _PACKED_LAST.unpack_from
        self._packed = {key: packed for key, packed in self._packed.items() if last_of(packed)[0] >= horizon}

    def dump(self) -> Iterator[tuple[str, bytes]]:
        return ((_stored_key(self._name, key), packed) for key, packed in self._packed.items())


class History:
    """All that is remembered. `load` gives back what `dump` gave, or None for a key that it never gave."""

    def __init__(self, owner: Owner, load: Load | None = None) -> None:
        self.owner = owner
        self.tallies = {
            "overall": TallyTable("overall", load),  # there is one, under the empty key
            "manner": TallyTable("manner", load),  # of addressing the owner
            "sender": TallyTable("sender", load),
            "domain": TallyTable("domain", load),
            "recipients": TallyTable("recipients", load, forgets=True),
            "pattern": TallyTable("pattern", load, forgets=True),  # how subjects start
            "stem": TallyTable("stem", load, forgets=True),
        }
        self.subjects = Table("subject", Subject, load)
        self.threads = Table("thread", Thread, load)
        self.habits = Table("habits", Habits, load)  # there is one, under the empty key
        self.urgent_attention = Table("urgent attention", Attention, load)  # by sender
        self.bulk_attention = Table("bulk attention", Attention, load)
        self.patches = Table("patch", Patch, load)  # by sender and subject
        self.newer_versions = Table("newer version", Patch, load)  # by the number of an older version's thread
        self.superseded: set[int] = set()  # the threads that have got one in this walk

    def forget_threads(self, now: int) -> None:
        for table in (self.subjects, self.threads, self.patches):
            table.forget_before(horizon_at(now))

    def forget_tallies(self, now: int) -> None:
        for table in self.tallies.values():
            if table.forgets:
                table.forget_before(horizon_at(now))

    def dump(self) -> dict[str, bytes]:
        """Give every entry that has been touched and not forgotten."""
        tables: list[Table[Any] | TallyTable] = [*self.tallies.values(), self.subjects, self.threads, self.patches]
        tables += [self.newer_versions, self.habits, self.urgent_attention, self.bulk_attention]
        return dict(chain.from_iterable(table.dump() for table in tables))


def _stored_key(table: str, key: str) -> str:
    """Short and plain, whatever a sender wrote."""
    return blake2b(f"{table} {key}".encode(errors="replace"), digest_size=10).hexdigest()
