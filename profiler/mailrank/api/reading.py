"""The list, single messages and reasons. A message is named by its short id or its Message-ID."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mailrank.api.rebuilding import rebuilding_first
from mailrank.api.records import Band, Progress
from mailrank.api.searching import matching_in_store
from mailrank.api.session import Session
from mailrank.runtime.progress import silent
from mailrank.state import lookup
from mailrank.state.lapses import lower_lapsed

if TYPE_CHECKING:
    from mailrank.api.records import Explanation, Item, Reading, Thread


def list_unread(session: Session, *, query: str = "", band: Band | None = None, limit: int | None = None) -> list[Item]:
    """Unread mail, most relevant first. A query keeps the messages that meet all its words and filters."""
    from mailrank.views.inbox import listing

    lower_lapsed(session.profile)
    return listing.list_unread(session.profile, limit, band, _unread_matching(session, query))


def threads(
    session: Session,
    *,
    query: str = "",
    band: Band | None = None,
    limit: int | None = None,
    skip: int = 0,
    with_lower: bool = False,
) -> list[Thread]:
    """The list with threads folded. Each stands where its most relevant unread message does.

    Given a band, a thread has only its messages in that band or, `with_lower`, those in lower bands too.
    """
    from mailrank.views.inbox.threads import list_threads

    lower_lapsed(session.profile)
    return list_threads(session.profile, limit, skip, band, _unread_matching(session, query), with_lower=with_lower)


def bands(session: Session, *, query: str = "", progress: Progress = silent) -> dict[Band, int]:
    """How many unread messages each band holds, or how many that meet a query."""
    from mailrank.views.inbox import listing

    lower_lapsed(session.profile)
    return listing.count_bands(session.profile, _unread_matching(session, query, progress))


def _unread_matching(session: Session, query: str, progress: Progress = silent) -> set[int] | None:
    return matching_in_store(session, query, only_unread=True, progress=progress) if query.strip() else None


def count_unscored(session: Session) -> int:
    """How many unread messages are missing from the list until the next sync."""
    with session.profile.store.read() as transaction:
        return len(transaction.queue.unscored())


def list_version(session: Session) -> str:
    """A value that is cheap to get, and changes whenever the list does."""
    with session.profile.store.read() as transaction:
        return f"{transaction.queue.fingerprint()}:{session.settings.threshold}"


def identify(session: Session, text: str) -> str:
    """The id of the message in a file, or on standard input for "-". Any other text is taken to be an id already."""
    return lookup.id_of(session.profile, text)


def show(session: Session, message: str) -> Reading:
    """A message's headers and text. It stays unread."""
    from mailrank.views.inbox.reading import read_message

    return read_message(session.profile, message)


@rebuilding_first
def why(session: Session, message: str) -> Explanation:
    """The evidence for a message's score."""
    from mailrank.views.inbox.explain import explain

    lower_lapsed(session.profile)
    return explain(session.profile, message)
