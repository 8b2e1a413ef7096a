"""Search. Each operation that reads the index catches it up first, and tells `progress` if that takes a while."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mailrank.api.rebuilding import rebuilding_first
from mailrank.api.records import Progress
from mailrank.api.session import Session
from mailrank.runtime.progress import silent

if TYPE_CHECKING:
    from mailrank.api.records import Order, Result, SearchPage, Span


def search(
    session: Session,
    query: str,
    *,
    limit: int | None = None,
    skip: int = 0,
    order: Order | str = "best",
    progress: Progress = silent,
) -> list[Result]:
    """Find mail. `search_page` also counts it."""
    return search_page(session, query, limit=limit, skip=skip, order=order, progress=progress).results


@rebuilding_first
def search_page(
    session: Session,
    query: str,
    *,
    limit: int | None = None,
    skip: int = 0,
    order: Order | str = "best",
    snapshot: str | None = None,
    progress: Progress = silent,
) -> SearchPage:
    """Find mail a page at a time, with a count.

    Pass the `snapshot` of one page when asking for another. Then no result is skipped or repeated, whatever has been
    labelled, read or delivered meanwhile. A session remembers its last 32; one that it has forgotten starts afresh.
    """
    from mailrank.views.search.result import Order

    return session.searcher.page(query, Order(order), limit, skip, snapshot, progress)


def matching(session: Session, query: str, *, only_unread: bool = False, progress: Progress = silent) -> list[str]:
    """Return the ids of all the messages that meet every word and filter of a query, oldest first.

    These are whole ids, which start with the short ones and are taken wherever those are.
    """
    ids = matching_in_store(session, query, only_unread=only_unread, progress=progress)
    with session.profile.store.read() as transaction:
        return transaction.standings.keys(ids)


@rebuilding_first
def matching_in_store(session: Session, query: str, *, only_unread: bool, progress: Progress = silent) -> set[int]:
    """Return the same messages by the store's own numbers, for other operations."""
    from mailrank.views.search.searcher import matching_messages

    return matching_messages(session.profile, query, progress, only_unread=only_unread)


def match_spans(_session: Session, query: str, text: str) -> list[Span]:
    """Return where a query's words start and stop in any text, in order and without overlaps."""
    from mailrank.views.search.searcher import match_spans

    return match_spans(query, text)


def search_backlog(session: Session) -> int:
    """Return about how many messages wait to be indexed for search."""
    from mailrank.state.search_index import upkeep

    return upkeep.count_backlog(session.profile)


def update_search_index(session: Session, *, wait: bool = True, progress: Progress = silent) -> None:
    """Index them now. Without `wait`, it raises BusyError if another process is at that."""
    from mailrank.state.search_index import upkeep

    upkeep.update_index(session.profile, progress, wait=wait)


def update_search_index_soon(session: Session) -> None:
    """Index them now if they are few. If they are very many, start a process for it that may outlive this one."""
    from mailrank.state.search_index import upkeep

    upkeep.update_index_soon(session.profile)
