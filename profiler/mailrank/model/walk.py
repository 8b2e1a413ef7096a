"""One pass over a mailbox in arrival order, giving each received message its context as it stood at arrival."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mailrank.mail.marks import Role
from mailrank.model.addressing import Addressing
from mailrank.model.arrivals import NO_LABEL as NO_LABEL
from mailrank.model.arrivals import Arrivals
from mailrank.model.behaviour import TAKEN_UP, WANTED, Behaviour, infer
from mailrank.model.facts import Facts, gather_facts
from mailrank.model.history import History
from mailrank.model.kind_variables import FIRST_AUTOMATIC, KIND
from mailrank.model.records import Record
from mailrank.model.threads import ThreadFollower
from mailrank.model.variables import VARIABLES, context_of

STRETCH = 8192  # messages whose facts are held at once

# What is kept of a received message besides its context.
HANDLED = np.dtype(
    [
        *((name, "<i8") for name in ("id", "arrival", "thread")),
        *((name, "i1") for name in ("label", "taken_up")),
        *((name, "?") for name in ("opened", "deleted", "junked", "moved", "dismissed")),
        ("interest", "<f8"),
    ]
)

_SENT = int(Role.SENT)


@dataclass(frozen=True)
class Walk:
    """The received messages, oldest first."""

    ids: NDArray[np.int64]
    arrivals: NDArray[np.int64]
    context: NDArray[np.uint8]  # a column for each of `variables.VARIABLES`
    threads: NDArray[np.int64]
    labels: NDArray[np.int8]  # 1, 0 or NO_LABEL
    behaviour: NDArray[np.int8]
    interest: NDArray[np.float64]  # the log-likelihood ratio of how each was opened and kept

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def is_automatic(self) -> NDArray[np.bool_]:
        return np.asarray(self.context[:, KIND] >= FIRST_AUTOMATIC)

    @property
    def taken_up(self) -> NDArray[np.bool_]:
        return np.isin(self.behaviour, TAKEN_UP)

    @property
    def inferred(self) -> NDArray[np.bool_]:
        """The messages that have no label, and that the owner has done something with."""
        return np.asarray((self.labels == NO_LABEL) & (self.behaviour != Behaviour.NONE))

    @property
    def relevance(self) -> NDArray[np.int8]:
        """1, 0, or -1 where nothing says: the label, or failing that what behaviour implies."""
        return np.where(self.labels == NO_LABEL, self.handling, self.labels)

    @property
    def handling(self) -> NDArray[np.int8]:
        """1, 0, or -1 where nothing says: whether what the owner did shows interest, whatever the labels say."""
        silent = self.behaviour == Behaviour.NONE
        if not self.taken_up[~self.is_automatic].any():  # then there is no Sent folder to go by
            silent |= ~self.is_automatic & (self.behaviour != Behaviour.JUNKED)
        return np.where(silent, NO_LABEL, np.isin(self.behaviour, WANTED)).astype(np.int8)

    def without_labels(self) -> "Walk":
        return replace(self, labels=np.full_like(self.labels, NO_LABEL))

    def take(self, rows: ArrayLike) -> "Walk":
        index = np.asarray(rows)
        index = index if index.dtype == bool else index.astype(np.intp)
        return Walk(*(getattr(self, field.name)[index] for field in fields(self)))


class Trail(NamedTuple):
    """Received messages as the walk found them. What their handling means is left open: later mail has a say."""

    handled: NDArray[np.void]  # of `HANDLED`
    context: NDArray[np.uint8]

    @classmethod
    def from_bytes(cls, handled: bytes = b"", context: bytes = b"") -> "Trail":
        return cls(np.frombuffer(handled, HANDLED), np.frombuffer(context, np.uint8).reshape(-1, len(VARIABLES)))


class Walker:
    """Takes in records, which are in arrival order and later than all that the history holds."""

    def __init__(self, history: History, earlier: Trail | None = None) -> None:
        """`earlier` has any of the messages in the history that are wanted in the result."""
        self._history, self._addressing, self._threads = history, Addressing(history.owner), ThreadFollower(history)
        self._trails = [earlier or Trail.from_bytes()]
        self._answers: dict[int, int] = {}  # by message, how the owner's own mail has taken it up

    def take_in(self, records: Iterable[Record]) -> None:
        stream = iter(records)
        while stretch := list(islice(stream, STRETCH)):
            mail = Arrivals([record for record in stretch if not record.roles & _SENT], self._addressing)
            threaded = self._threads.follow(stretch, mail)
            facts = gather_facts(self._history, mail, threaded)
            self._history.forget_tallies(stretch[-1].arrival)
            self._trails.append(Trail(_handled(facts), context_of(facts)))
            answered = filter(None, (letter.answered for letter in threaded.letters))
            self._answers |= {message.id: message.behaviour for message in answered}

    def trail(self) -> Trail:
        """Give all the received messages so far, with the owner's answers. Taking in more does not change it."""
        handled, context = map(np.concatenate, zip(*self._trails, strict=True))
        answered = np.flatnonzero(np.isin(handled["id"], list(self._answers)))
        handled["taken_up"][answered] = [self._answers[message] for message in handled["id"][answered].tolist()]
        self._trails, self._answers = [Trail(handled, context)], {}
        return self._trails[0]


def walk(records: Iterable[Record], history: History) -> Walk:
    """Take in records, which are in arrival order and later than all that the history holds."""
    walker = Walker(history)
    walker.take_in(records)
    return walk_of(walker.trail())


def walk_of(trail: Trail) -> Walk:
    rows = trail.handled.view(np.recarray)
    behaviour = infer(rows, trail.context[:, KIND] >= FIRST_AUTOMATIC)
    return Walk(
        ids=np.array(rows.id),
        arrivals=np.array(rows.arrival),
        context=trail.context,
        threads=np.array(rows.thread),
        labels=np.array(rows.label),
        behaviour=behaviour,
        interest=np.where((behaviour != Behaviour.NONE) | rows.opened, rows.interest, 0.0),
    )


def _handled(facts: Facts) -> NDArray[np.void]:
    mail = facts.mail
    rows: Any = np.recarray(len(mail), HANDLED)
    rows.id, rows.arrival, rows.thread = mail.ids, mail.times, facts.thread.number
    rows.label, rows.taken_up, rows.interest = mail.labels, mail.marked, facts.interest
    rows.opened, rows.deleted, rows.junked = mail.opened, mail.deleted, mail.junked
    rows.moved, rows.dismissed = mail.moved, mail.dismissed
    return np.asarray(rows).view(HANDLED)
