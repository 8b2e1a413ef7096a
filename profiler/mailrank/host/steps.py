"""The steps that bring one hosted mailbox up to date. Each returns the one to take next, and any can be repeated.

check -> sync -> refine or rescore, if needed -> apply, if an action is on
"""

import time
from collections.abc import Callable
from contextlib import closing
from enum import StrEnum
from functools import cached_property

import msgspec

from mailrank.api import Mailrank
from mailrank.api.followed_source import FollowedSource
from mailrank.api.hosting import Host, MailboxRow, Registration
from mailrank.api.records import Need, Progress
from mailrank.runtime.durations import HOUR

# A changed past moves scores only a little, so a mailbox spends at most one part in this many of its time on that.
RESCORE_REST = 20


class Step(StrEnum):
    CHECK = "check"
    SYNC = "sync"
    REFINE = "refine"
    RESCORE = "rescore"
    APPLY = "apply"


class Sighting(msgspec.Struct, frozen=True):
    """What a check saw. Once the steps that follow it have all worked, the mailbox is up to date as of then."""

    time: float
    stamp: str | None


class Steps:
    """They are for whoever has the mailbox's turn."""

    def __init__(self, host: Host, row: MailboxRow, sighting: Sighting | None, progress: Progress) -> None:
        self._host, self._row, self._progress = host, row, progress
        self._settings = host.settings(row)
        self.sighting = sighting

    def take(self, step: Step) -> Step | None:
        steps: dict[Step, Callable[[], Step | None]] = {
            Step.CHECK: self._check,
            Step.SYNC: self._sync if self._row.imported == self._row.registration else self._import,
            Step.REFINE: self._refine,
            Step.RESCORE: self._rescore,
            Step.APPLY: self._apply,
        }
        return steps[step]()

    def _check(self) -> Step | None:
        """This is all that an idle mailbox costs."""
        row, now = self._row, time.time()
        self.sighting = Sighting(time=now, stamp=self._host.stamp(row, self._settings))
        is_revisit_due = row.revisit is not None and row.revisit <= now
        if row.failures or is_revisit_due or row.stamp is None or row.stamp != self.sighting.stamp:
            return Step.SYNC
        self._note(up_to_date=now, due=now + self._settings.poll_seconds)
        return None

    def _import(self) -> Step | None:
        """Take in a mailbox that is new or has new options. A folder that can never be read does not put that off."""
        registration = msgspec.convert(self._row.registration, Registration)
        synced = self._mail.add(
            registration.address,
            me=registration.me or [""],  # an empty option clears what an earlier registration gave
            skip=registration.skip or [""],
            password_command=registration.password_command,
            ca_file=registration.ca_file,
            master_user=registration.master_user,
            first_list=False,
            progress=self._progress,
        ).synced
        if not (synced.failure and synced.new):
            self._note(imported=self._row.registration, unrefined=False)
        if synced.failure:
            raise synced.failure
        return self._after_ranking()

    def _sync(self) -> Step | None:
        with self._source() as source:
            self._take_in(source)
            if source.reread(progress=self._progress):  # after an upgrade, a batch at a time
                self._note(unrefined=True)
                return Step.SYNC
        self._mail.lower_lapsed()
        pending, now = self._mail.pending_work(), time.time()
        if (
            pending.urgent is Need.REFINE
            or pending.has_new_labels
            or (self._row.unrefined and self._refine_due() <= now)
        ):
            return Step.REFINE
        if pending.urgent is Need.RESCORE or (pending.eventual is Need.RESCORE and self._row.rested <= now):
            return Step.RESCORE
        return self._after_ranking()

    def _refine(self) -> Step | None:
        began = time.time()
        self._mail.refine_unless_pinned()
        self._note(unrefined=False, rested=_rested(began))
        return self._after_ranking()

    def _rescore(self) -> Step | None:
        began = time.time()
        self._mail.rescore()
        self._note(rested=_rested(began))
        return self._after_ranking()

    def _apply(self) -> Step | None:
        def look() -> bool:
            self._take_in(source)
            return True

        with self._source() as source:
            source.apply(look, progress=self._progress)
            if refusal := source.refusal:
                raise refusal
        self._finish()
        return None

    def _after_ranking(self) -> Step | None:
        if any(self._mail.actions_on().values()):
            return Step.APPLY
        self._finish()
        return None

    def _take_in(self, source: FollowedSource) -> None:
        synced = source.sync(progress=self._progress)
        if synced.new or synced.changed or synced.removed:
            self._note(unrefined=True)
        if synced.failure:
            raise synced.failure

    def _finish(self) -> None:
        assert self.sighting
        seen, due = self.sighting.time, self.sighting.time + self._settings.poll_seconds
        self._note(stamp=self.sighting.stamp, up_to_date=seen, due=due, revisit=self._revisit(), failures=0)

    def _revisit(self) -> float | None:
        """When the clock alone will give this mailbox work to do."""
        times = [
            self._mail.next_lapse(),
            self._refine_due() if self._row.unrefined else None,
            self._row.rested if self._mail.pending_work().eventual is Need.RESCORE else None,
        ]
        return min((when for when in times if when is not None), default=None)

    def _refine_due(self) -> float:
        return max((network.time for network in self._mail.models()), default=0) + self._settings.refine_hours * HOUR

    @cached_property
    def _mail(self) -> Mailrank:
        return self._host.open(self._row)

    def _source(self) -> "closing[FollowedSource]":
        (source,) = self._mail.follow()
        return closing(source)

    def _note(self, **values: object) -> None:
        self._host.note(self._row.id, **values)
        self._row = self._row._replace(**values)  # type: ignore[arg-type]


def _rested(began: float) -> float:
    now = time.time()
    return now + RESCORE_REST * (now - began)
