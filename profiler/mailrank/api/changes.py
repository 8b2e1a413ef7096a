"""Changes to mailboxes. Each is off until it is switched on or asked for, is journalled first, and can be undone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mailrank.api.records import Band, MailrankError, Progress
from mailrank.api.searching import matching_in_store
from mailrank.api.session import Session
from mailrank.api.status import set_setting
from mailrank.runtime.progress import silent
from mailrank.state.journal import LAST_REQUEST

if TYPE_CHECKING:
    from mailrank.api.records import DigestSection, Finished, Preview, Run


def done(
    session: Session,
    messages: str | Sequence[str] = (),
    *,
    threads: bool = False,
    sender: str | None = None,
    band: Band | None = None,
    matching: str | None = None,
    archive: bool = False,
    wait: bool = True,
    progress: Progress = silent,
) -> Finished:
    """Mark mail read on its source, and with `archive` also move it out of the inbox. It teaches nothing.

    It applies to the mail that meets every condition given: the named messages (with `threads`, the unread mail in
    their threads too), and unread mail from a sender, in a band or matching a query. With none, it does nothing.
    The mail leaves the list at once. Without `wait`, a running service is left to change the sources.
    """
    from mailrank.actions.finishing import finish
    from mailrank.state.service_status import read_service_status
    from mailrank.views.selection import select_messages

    if matching is not None and not matching.strip():
        raise MailrankError("The query is blank. Say which mail you are done with.")
    profile, names = session.profile, [messages] if isinstance(messages, str) else messages
    matches = matching_in_store(session, matching, only_unread=True, progress=progress) if matching else None
    chosen = select_messages(profile, names, threads=threads, sender=sender, band=band and Band(band), matches=matches)
    defer = not wait and read_service_status(profile) is not None
    return finish(profile, chosen, archive=archive, defer=defer, progress=progress)


def digest(session: Session) -> list[DigestSection]:
    """What waits in Later, by kind and sender."""
    from mailrank.views.digest import read_digest

    return read_digest(session.profile)


def actions_on(session: Session) -> dict[str, bool]:
    """The setting for each action, and whether it is switched on."""
    from mailrank.actions.steps import SWITCHES

    return {name: getattr(session.settings, name) for name in SWITCHES}


def last_request(session: Session) -> object:
    """A value that is cheap to get, and changes whenever `done` asks for a change."""
    with session.profile.store.read() as transaction:
        return transaction.state.get(LAST_REQUEST)


def apply(session: Session, *, progress: Progress = silent) -> Run:
    """Sync, and make the changes that are switched on, and any that `done` could not make at the time."""
    from mailrank.actions.applying import apply_all

    return apply_all(session.profile, progress=progress)


def preview(session: Session, *, sync: bool = True, progress: Progress = silent) -> Preview:
    """Say what would be changed with every action on. Without `sync`, it goes by the mail as it was last seen."""
    from mailrank.actions.previewing import preview

    return preview(session.profile, sync=sync, progress=progress)


def undo(session: Session, *, run: int | None = None, everything: bool = False, progress: Progress = silent) -> Run:
    """Reverse the latest changes, those of one run, or every change that stands. They are not made again.

    Tags in notmuch go with `everything`, or once no other change is left. That switches `notmuch_tags` off.
    """
    from mailrank.actions.notmuch import remove_tags
    from mailrank.actions.undoing import undo_latest, undo_run

    profile = session.profile
    if run is not None and not everything:
        return undo_run(profile, run, progress=progress)
    undone = undo_run(profile, None, progress=progress) if everything else undo_latest(profile, progress=progress)
    if everything or not (undone.done or undone.failures):
        if session.settings.notmuch_tags:
            set_setting(session, "notmuch_tags", False)
        remove_tags(profile, undone)
    return undone
