"""What a reading pane shows: a whole message, and its thread. A message is named by its short id or its Message-ID."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mailrank.api.session import Session

if TYPE_CHECKING:
    from mailrank.api.records import Reading, WholeMessage


def fetch(session: Session, message: str) -> WholeMessage:
    """Fetch a message from its source, up to 64 MB: its text, its cleaned HTML and its files. It stays unread.

    If no source can give it, the result is the stored text, and its `notes` say why.
    """
    return session.fetcher.fetch(message)


def conversation(session: Session, message: str) -> list[Reading]:
    """Give a message's thread as it is stored, sent mail included, oldest first: at most the nearest 200."""
    from mailrank.views.inbox.conversation import read_conversation

    return read_conversation(session.profile, message)
