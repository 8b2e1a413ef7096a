"""A stretch of received mail as columns: all that can be said of each message without the history."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mailrank.mail.marks import Marks, Role
from mailrank.mail.message import Cue, Envelope
from mailrank.model.addressing import ALONE, CACHED, NOT, Addressing, is_robot
from mailrank.model.behaviour import marked
from mailrank.model.records import Record

NO_LABEL = -1
PATTERN_LETTERS = 14

_NOT_LETTERS = re.compile(r"[\d\W]+")
_LABELS = {None: NO_LABEL, False: 0, True: 1}
_MANNERS = np.array([[f"{addressed} new", f"{addressed} reply"] for addressed in range(ALONE + 1)], object)


class Arrivals:
    def __init__(self, records: Sequence[Record], addressing: Addressing) -> None:
        self.addressing = addressing
        self.envelopes = [record.envelope for record in records]
        self.ids, self.times, marks, roles = (
            np.fromiter(map(attrgetter(name), records), np.int64) for name in ("id", "arrival", "marks", "roles")
        )
        self.labels = np.fromiter([_LABELS[record.label] for record in records], np.int8)
        self.moved, self.dismissed, gone = (
            np.fromiter(map(attrgetter(name), records), bool) for name in ("moved", "dismissed", "gone")
        )
        is_kept = roles & (Role.INBOX | Role.ARCHIVE) > 0
        self.opened = (marks & Marks.READ > 0) & ~self.dismissed
        self.deleted = gone | (roles & Role.TRASH > 0) & ~is_kept
        self.junked = (roles & Role.JUNK > 0) & ~is_kept
        self.marked = marked(marks)

        self.cues = self.each(attrgetter("cues"), np.int64)
        self.addressed = self.each(addressing.addressed, np.int64)
        self.to, self.copies = (np.fromiter(map(len, self._values(name)), np.int64) for name in ("to", "cc"))
        self.senders = self._values("sender")
        self.is_robot = np.fromiter(map(is_robot, self.senders), bool)
        self.is_colleague = np.fromiter(map(addressing.is_colleague, self.senders), bool)
        self.keys = self._tally_keys()

    def __len__(self) -> int:
        return len(self.ids)

    def each(self, measure: Callable[[Envelope], Any], dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """Make a column of any measure of the envelopes."""
        return np.fromiter(map(measure, self.envelopes), dtype)

    def has(self, cue: Cue) -> NDArray[np.bool_]:
        return np.asarray(self.cues & cue > 0)

    @cached_property
    def is_for_another(self) -> NDArray[np.bool_]:
        """Whether the owner is not named under any address. That cannot be told until one of theirs is known."""
        is_unnamed = np.asarray((self.addressed == NOT) & self.addressing.knows_owner)
        for row in np.flatnonzero(is_unnamed & (self.to == 1)).tolist():
            is_unnamed[row] = not self.addressing.may_be_alias(self.envelopes[row].to[0])
        return is_unnamed

    def _values(self, field: str) -> list[Any]:
        return list(map(attrgetter(field), self.envelopes))

    def _tally_keys(self) -> dict[str, list[str]]:
        """Say which tally of each table the messages count towards."""
        senders = [one.author or one.sender for one in self.envelopes]
        for row in np.flatnonzero(self.has(Cue.FORGED)).tolist():
            senders[row] += f" forged by {self.envelopes[row].signer}"  # so it is kept apart from the real sender's
        stems = self._values("stem")
        return {
            "manner": _MANNERS[self.addressed, self.has(Cue.REPLY).astype(np.intp)].tolist(),
            "sender": senders,
            "domain": list(map(domain_of, senders)),
            "recipients": [one.list_id or _recipients(one.to + one.cc) for one in self.envelopes],
            "pattern": [_pattern(stem[: 2 * PATTERN_LETTERS]) for stem in stems],
            "stem": stems,
        }


@lru_cache(CACHED)
def domain_of(address: str) -> str:
    return address.rpartition("@")[2]


def _recipients(addresses: tuple[str, ...]) -> str:
    return addresses[0] if len(addresses) == 1 else str(crc32(" ".join(sorted(addresses)).encode()))


@lru_cache(CACHED)
def _pattern(stem: str) -> str:
    return _NOT_LETTERS.sub(" ", stem)[:PATTERN_LETTERS]
