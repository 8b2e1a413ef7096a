"""The steps of keeping a profile current, for a program that runs them on its own schedule, as the service does."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from mailrank.api.records import Progress
from mailrank.api.session import Session
from mailrank.runtime.progress import silent
from mailrank.state import lapses

if TYPE_CHECKING:
    from mailrank.api.followed_source import FollowedSource
    from mailrank.api.records import NewsFeed, PendingWork, Refined, ServiceStatus
    from mailrank.scoring.drift import Drift


def follow(session: Session) -> list[FollowedSource]:
    """Each source, to be synced and waited on. None is connected to until it is used."""
    from mailrank.api.followed_source import FollowedSource

    with session.profile.store.read() as transaction:
        return [FollowedSource(session.profile, row) for row in transaction.sources.all()]


def pending_work(session: Session) -> PendingWork:
    """What it would take to bring the ranking up to date."""
    from mailrank.scoring import pending

    return pending.pending_work(session.profile)


def rebuild_if_outdated(session: Session, *, progress: Progress = silent) -> None:
    """Index the stored text and learn again, if another version of mailrank did it last.

    The operations that need this do it themselves. Calling it first lets a program show its progress.
    """
    from mailrank.scoring import pending

    pending.rebuild_if_outdated(session.profile, progress=progress)


def lower_lapsed(session: Session) -> None:
    """Lower the mail whose time has passed, such as an old sign-in code. Reading the list does this too."""
    lapses.lower_lapsed(session.profile)


def next_lapse(session: Session) -> int | None:
    """When `lower_lapsed` will next have something to do, going by the mail that is listed now."""
    return lapses.next_lapse(session.profile)


def score_new(session: Session) -> None:
    """Score the mail that has been stored since the last scoring."""
    from mailrank.scoring import pending

    pending.score_new(session.profile)


def rescore(session: Session) -> None:
    """Work out every message's context again, and score it with the network in use."""
    from mailrank.scoring.refiner import rescore

    rescore(session.profile)


def refine_unless_pinned(session: Session, *, guarded: bool = True) -> Refined | None:
    """Refine, unless the user has rolled back since their last label. `guarded` refuses a clearly worse network."""
    from mailrank.scoring.refiner import refine_unless_pinned

    return refine_unless_pinned(session.profile, guarded=guarded)


def drift(session: Session) -> Drift | None:
    """How far recent mail differs from what the network learned from. None if there is too little to tell."""
    from mailrank.scoring.drift import measure_drift
    from mailrank.scoring.versions import is_outdated

    with session.profile.store.read() as transaction:
        return None if is_outdated(transaction) else measure_drift(transaction)


def ranking_version(session: Session) -> object:
    """A value that changes with the network, a label or a rule: whatever re-ranks mail without touching a mailbox."""
    with session.profile.store.read() as transaction:
        return transaction.networks.in_use(), transaction.labels.last_id(), transaction.rules.all()


def news(session: Session) -> NewsFeed:
    """A feed of the highly relevant mail that arrives from now on."""
    from mailrank.views.news import NewsFeed

    return NewsFeed(session.profile)


def as_service(session: Session) -> AbstractContextManager[None]:
    """Be the profile's one service while the block runs. It raises BusyError if there is another."""
    from mailrank.state import service_status

    return service_status.sole_service(session.profile)


def report_service(session: Session, status: ServiceStatus) -> None:
    """Say what `status` is to show of the service."""
    from mailrank.state import service_status

    service_status.write_service_status(session.profile, status)


def release_connections(session: Session) -> None:
    """Close idle database connections, with their page caches. The next operation opens another."""
    session.profile.store.close()
