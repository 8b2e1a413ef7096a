"""Adding sources of mail, syncing them, and taking them away."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mailrank.api.records import MailrankError, Progress
from mailrank.api.session import Session
from mailrank.runtime.progress import silent

if TYPE_CHECKING:
    from mailrank.api.records import Added, Dialogue, Removed, SourceHealth, SourceStatus, Synced


def add(
    session: Session,
    source: str | os.PathLike[str],
    *,
    me: Sequence[str] = (),
    skip: Sequence[str] | None = None,
    password_command: str | None = None,
    ca_file: str | None = None,
    oauth: str | None = None,
    client_id: str | None = None,
    master_user: str | None = None,
    dialogue: Dialogue | None = None,
    first_list: bool = True,
    on_first_list: Callable[[], None] | None = None,
    progress: Progress = silent,
) -> Added:
    """Add a path, an email address or an IMAP URL, take in its mail and learn from it.

    For a source that is known already, an option that is left out stays as it was, and an empty one is cleared.
    Without a `dialogue`, nobody is asked for a password. A long import ranks the newest unread mail within a few
    seconds, and then calls `on_first_list`; turn `first_list` off if nobody is waiting.
    A `master_user` signs in on the user's behalf, with their own secret.
    """
    from mailrank.sources.registry import driver_for
    from mailrank.sync import accounts
    from mailrank.sync.first_look import FirstLook
    from mailrank.sync.results import Added

    profile = session.profile
    account = accounts.account_for(
        profile,
        os.fspath(source),
        dialogue,
        skip=tuple(filter(None, _several(skip))) if skip else None,
        password_command=password_command,
        ca_file=ca_file and os.path.abspath(os.path.expanduser(ca_file)),
        oauth=oauth,
        client_id=client_id,
        master_user=master_user,
    )
    driver_for(account.address).sign_in(account, dialogue)

    def rank_first() -> None:
        from mailrank.scoring.first_ranking import rank_so_far

        rank_so_far(profile)
        if on_first_list:
            on_first_list()

    synced, remarks = accounts.add_source(
        profile, account, _several(me), progress=progress, first_look=FirstLook(rank_first) if first_list else None
    )
    from mailrank.scoring.refiner import refine  # not sooner, or the import would wait for the arithmetic to load

    refined = refine(profile, guarded=False, progress=progress)
    return Added(account.address, synced, refined, accounts.describe_owner(profile, account.address), remarks)


def sync(session: Session, *, accept_empty: bool = False, progress: Progress = silent) -> list[Synced]:
    """Take in what has changed in each source, and score new mail. A source that fails says why in its result."""
    from mailrank.scoring.pending import bring_up_to_date
    from mailrank.sync.accounts import reread_sources, sync_all

    results = sync_all(session.profile, accept_empty=accept_empty, progress=progress)
    bring_up_to_date(session.profile, progress=progress)
    if reread_sources(session.profile, progress=progress):
        from mailrank.scoring.refiner import refine_unless_pinned

        refine_unless_pinned(session.profile, guarded=False, progress=progress)
        bring_up_to_date(session.profile, progress=progress)
    return results


def remove(session: Session, source: str | os.PathLike[str], *, progress: Progress = silent) -> Removed:
    """Stop following a source. Its mail is not touched, and labels stay."""
    from mailrank.scoring.pending import bring_up_to_date
    from mailrank.sync.accounts import remove_source, source_named
    from mailrank.sync.results import Removed

    row = source_named(session.profile, os.fspath(source))
    if row is None:
        raise MailrankError(f"{source} is not one of your sources. `mailrank sources` shows them.")
    messages = remove_source(session.profile, row)
    bring_up_to_date(session.profile, progress=progress)
    return Removed(row.address, messages)


def forget(session: Session, sender_or_source: str, *, progress: Progress = silent) -> int:
    """Erase all that is stored of a sender or a source, labels included, and return how many messages went.

    Mail that mailrank has filed is put back first, since that cannot be done afterwards.
    """
    from mailrank.actions.undoing import undo_entries
    from mailrank.sync.forget import filing_at_stake, forget

    filing = filing_at_stake(session.profile, sender_or_source)
    if filing and (failures := undo_entries(session.profile, filing, progress=progress).failures):
        raise MailrankError(
            f"Nothing was erased, since mail that mailrank has filed could not be put back first. {failures[0]} "
            "To leave that mail where it is, `mailrank remove` its source and repeat this."
        )
    return forget(session.profile, sender_or_source, progress=progress)


def sources(session: Session) -> list[SourceStatus]:
    """Each source, with how much mail it holds and how its last sync went."""
    from mailrank.views import status

    with session.profile.store.read() as transaction:
        return status.read_sources(transaction)


def source_health(session: Session) -> list[SourceHealth]:
    """How each source's last sync went. Unlike `sources`, this takes no longer in a large mailbox."""
    from mailrank.views.status import SourceHealth

    with session.profile.store.read() as transaction:
        return [SourceHealth(row.address, row.synced, row.error) for row in transaction.sources.all()]


def _several(values: Sequence[str]) -> Sequence[str]:
    """A lone string is one value, not one for each letter."""
    return [values] if isinstance(values, str) else values
