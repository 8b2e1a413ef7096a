"""Counting a stretch of mail into the tallies, and giving each message the tallies as they stood when it came."""

from collections.abc import Collection, Sequence
from itertools import chain
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from mailrank.mail.message import Cue
from mailrank.model.arrivals import NO_LABEL, Arrivals, domain_of
from mailrank.model.history import History
from mailrank.model.running import Events, RunningTallies, Totals
from mailrank.model.threads import Letter
from mailrank.runtime.durations import DAY

WRITING_HALF_LIFE = 21 * DAY
RATE_FADING = 0.997  # a message: the owner's rate of answering is that of the last few hundred
LABEL_FADING = 0.85  # a label: the latest few on a sender or subject say the most

_LABELLED = ("sender", "domain", "recipients", "pattern", "stem")


class Counts:
    """The events are a message's `arrival`, the owner's `answer` to one, and the owner's `writing` to someone.

    Everything is counted at once, but for the answers to be expected. Those wait until the kinds of mail are known.
    """

    def __init__(self, history: History, mail: Arrivals, letters: Sequence[Letter]) -> None:
        self._mail = mail
        self._tallies = {
            name: RunningTallies(history.tallies[name], **events) for name, events in _events(mail, letters).items()
        }
        self._count_arrivals()
        self._count_labels()
        self._count_writing(letters)

    def at_arrival(self, table: str, field: str) -> Totals:
        """Give one field of each message's tally in a table."""
        return self._tallies[table].before(field, "arrival")

    def from_claimed_senders(self) -> Totals:
        """For each message that failed authentication, say how much had really come from the address in its From."""
        return self._tallies["sender"].before("received", "claim")

    def expect_answers(self, is_answerable: NDArray[np.bool_]) -> None:
        """Count each such message's chance of an answer, from the owner's rate of late and how it is addressed."""
        overall, manner = self._tallies["overall"], self._tallies["manner"]
        # Overall, `expected` counts every message and both counts fade, so their ratio is the rate of late.
        fading = {"arrival": np.where(is_answerable, RATE_FADING, 1.0)}
        overall.add("answered", fading, arrival=self._mail.marked > 0, answer=1)
        overall.add("expected", fading, arrival=is_answerable)
        rate = (self.at_arrival("overall", "answered") + 0.5) / (self.at_arrival("overall", "expected") + 5)
        manner.add("expected", arrival=rate * is_answerable)  # a manner is itself compared with all mail
        chance = rate * (self.at_arrival("manner", "answered") + 1) / (self.at_arrival("manner", "expected") + 1)
        for name in _LABELLED:
            self._tallies[name].add("expected", arrival=chance * is_answerable)

    def store(self) -> None:
        for tallies in self._tallies.values():
            tallies.store()

    def _count_arrivals(self) -> None:
        mail, sender = self._mail, self._tallies["sender"]
        self._tallies["overall"].add("received", arrival=1)
        for name in mail.keys:
            tallies = self._tallies[name]
            tallies.note_times("arrival", mail.times)
            tallies.add("received", arrival=1)
            is_remembered = tallies.before("received", "answer") > 0
            tallies.add("answered", arrival=mail.marked > 0, answer=is_remembered)
        sender.add("unopened", arrival=~(mail.opened | mail.moved | mail.dismissed))
        sender.add("junked", arrival=mail.junked)
        self._tallies["domain"].add("junked", arrival=mail.junked)

    def _count_labels(self) -> None:
        is_labelled = self._mail.labels != NO_LABEL
        for name in ("overall", *_LABELLED):
            fading = {"arrival": np.where(is_labelled, LABEL_FADING, 1.0)} if name in _LABELLED else None
            self._tallies[name].add("labelled", fading, arrival=is_labelled)
            self._tallies[name].add("relevant", fading, arrival=self._mail.labels == 1)

    def _count_writing(self, letters: Sequence[Letter]) -> None:
        overall, sender = self._tallies["overall"], self._tallies["sender"]
        for tallies in (overall, sender, self._tallies["domain"]):
            tallies.add("written", writing=1)
        times = np.fromiter([letter.time for letter in letters], np.int64)
        overall.replace("last_written", writing=times)
        sizes = np.fromiter([len(letter.addressees) for letter in letters], np.int64)
        times, sizes = times.repeat(sizes), sizes.repeat(sizes)
        sender.replace("last_written", writing=times)
        fading = 0.5 ** (np.maximum(times - sender.before("last_written", "writing"), 0) / WRITING_HALF_LIFE)
        sender.add("lately_written", {"writing": fading}, writing=sizes**-0.5)


def _events(mail: Arrivals, letters: Sequence[Letter]) -> dict[str, dict[str, Events]]:
    """Give the events of each table, by their sort."""
    after = np.fromiter([letter.after for letter in letters], np.int64)
    times = np.fromiter([letter.time for letter in letters], np.int64)
    letter_turns = after + np.arange(len(letters))
    turns = np.arange(len(mail)) + np.searchsorted(after, np.arange(len(mail)), side="right")
    answered = [letter.answered for letter in letters if letter.answered]
    answers = np.fromiter([letter.answered is not None for letter in letters], bool)

    def writing(keys: Sequence[Collection[str]]) -> Events:
        sizes = np.fromiter(map(len, keys), np.int64)
        return Events(list(chain.from_iterable(keys)), letter_turns.repeat(sizes), times.repeat(sizes))

    events = {
        name: {
            "arrival": Events(keys, turns, mail.times),
            "answer": Events(list(map(attrgetter(name), answered)), letter_turns[answers], times[answers]),
        }
        for name, keys in mail.keys.items()
    }
    events["overall"] = {sort: one._replace(keys=[""] * len(one.keys)) for sort, one in events["manner"].items()}
    events["overall"]["writing"] = Events([""] * len(letters), letter_turns, times)
    events["sender"]["writing"] = writing([letter.addressees for letter in letters])
    events["domain"]["writing"] = writing([set(map(domain_of, letter.addressees)) for letter in letters])
    forged = np.flatnonzero(mail.has(Cue.FORGED))
    events["sender"]["claim"] = Events([mail.senders[row] for row in forged], turns[forged], mail.times[forged])
    return events
