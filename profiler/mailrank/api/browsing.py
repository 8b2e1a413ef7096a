"""Rows for messages outside the list."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from mailrank.api.session import Session

if TYPE_CHECKING:
    from mailrank.api.records import Item, LabelledMail


def labelled(session: Session, *, relevant: bool | None = None, limit: int = 20) -> LabelledMail:
    """The messages that have one label or either, the last labelled first."""
    from mailrank.views.inbox.chosen import list_labelled

    return list_labelled(session.profile, relevant, limit)


def items(session: Session, ids: Iterable[str]) -> list[Item]:
    """The rows for some short ids, in the order given. An id whose message has gone is left out."""
    from mailrank.views.inbox.chosen import list_named

    return list_named(session.profile, ids)
