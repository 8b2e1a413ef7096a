"""Bringing mailboxes into line with the list."""

import os
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from functools import partial

from mailrank.actions.performing import Performer, Refusals, batches
from mailrank.actions.planning import plan
from mailrank.actions.steps import SWITCHES, Run, Step, Verb, switched_on
from mailrank.mail.marks import Role
from mailrank.runtime.errors import SourceError
from mailrank.runtime.progress import Progress, silent
from mailrank.scoring.pending import bring_up_to_date
from mailrank.sources.contract import Changeable
from mailrank.sources.registry import open_source
from mailrank.state.journal import UNFINISHED, Action
from mailrank.state.profile import Profile
from mailrank.sync.accounts import account_of
from mailrank.sync.source_sync import source_lock, sync_source
from mailrank_storage.queries.sources import SourceRow

# A plan is followed for this long. Then the mailbox is looked at again, for new mail and for new stars.
PLAN_SECONDS = 5
FEEDBACK_ROLES = (Role.RELEVANT, Role.NONRELEVANT)

# Syncs the source, and returns the actions to take now. It raises if any folder could not be read.
Look = Callable[[], Collection[Action]]
Work = Callable[[SourceRow, Changeable], None]


def apply_all(profile: Profile, *, progress: Progress = silent) -> Run:
    """Sync every source that can be changed, and make the changes that are switched on or were asked for."""

    def look(row: SourceRow, source: Changeable) -> Collection[Action]:
        sync_and_score(profile, row, source, progress)
        return switched_on(profile.settings)

    def work(row: SourceRow, source: Changeable) -> None:
        apply_to(profile, row, source, run, {}, partial(look, row, source), progress)

    run = Run()
    each_mailbox(profile, run, work)
    if profile.settings.notmuch_tags:
        from mailrank.actions.notmuch import update_tags

        try:
            update_tags(profile, run)
        except SourceError as error:
            run.failures.append(error)
    if run.done[Verb.TEACH] and switched_on(profile.settings):
        each_mailbox(profile, run, work)
    return run


def has_work(profile: Profile, row: SourceRow) -> bool:
    """Whether some action is switched on, or a change to this source is still to be made."""
    if any(getattr(profile.settings, name) for name in SWITCHES):
        return True
    with profile.store.read() as transaction:
        return bool(transaction.journal.find(row.id, list(Action), UNFINISHED))


def apply_to(
    profile: Profile, row: SourceRow, source: Changeable, run: Run, refusals: Refusals, look: Look, progress: Progress
) -> Performer:
    """Make every change that one source needs, and deliver its digest if that is due."""
    performer = Performer(profile.store, source, run, refusals)
    carry_out(profile, row, performer, look, progress)
    if profile.settings.daily_digest:
        from mailrank.actions.daily_digest import deliver_digest  # `done` has no need of the parser that this loads

        performer.try_to(Verb.DELIVER, partial(deliver_digest, profile, row, source, run))
    return performer


def carry_out(profile: Profile, row: SourceRow, performer: Performer, look: Look, progress: Progress) -> None:
    """Look and act in turn, until a look finds nothing to do. So a plan never rests on a view older than a change."""
    with profile.lock(f"actions-{row.id}"):
        while True:
            actions = look()
            with source_lock(profile, row.id):
                with profile.store.read() as transaction:
                    planned = plan(transaction, row.id, actions, profile.settings.threshold)
                    present = {folder.role for folder in transaction.sources.folders(row.id)}
                for role in FEEDBACK_ROLES:
                    if actions and present and role not in present:  # a source that has been removed has no folders
                        performer.provide(role)
                if not (steps := list(filter(performer.may_take, planned))):
                    return
                follow(performer, steps, progress, deadline=time.monotonic() + PLAN_SECONDS)


def follow(performer: Performer, steps: list[Step], progress: Progress, *, deadline: float) -> None:
    """Take the steps, until the monotonic clock passes the deadline."""
    done = 0
    for batch in batches(steps):
        progress("Filing", done, len(steps))
        done += len(batch)
        if allowed := list(filter(performer.may_take, batch)):
            performer.take(allowed)
        if time.monotonic() > deadline:
            return


def each_mailbox(profile: Profile, run: Run, work: Work, only: Iterable[int] | None = None) -> None:
    """Do some work in each source that can be changed, or in those with these ids. A failure stops only its own."""
    with profile.store.read() as transaction:
        rows = transaction.sources.all()
    wanted = {row.id for row in rows} if only is None else set(only)
    for row in rows:
        if row.id not in wanted:
            continue
        try:
            with closing(open_source(account_of(row))) as source:
                if isinstance(source, Changeable):
                    work(row, source)
        except SourceError as error:
            run.failures.append(error)


def sync_and_score(profile: Profile, row: SourceRow, source: Changeable, progress: Progress) -> None:
    if failure := sync_source(profile, row, source, progress=progress).failure:
        raise failure
    bring_up_to_date(profile, progress=progress)


def is_local(row: SourceRow) -> bool:
    """Whether a source is a path, which is quick to open."""
    return os.path.isabs(row.address)
