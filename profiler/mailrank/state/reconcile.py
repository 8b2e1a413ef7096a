"""What follows when the locations of a message change: its place in the list, a label, or its removal."""

import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from mailrank.mail.marks import Marks, Role
from mailrank.mail.standing import WRITTEN, Standing, standing
from mailrank.state.bookmark import mark_history_stale
from mailrank.state.journal import done_only_here
from mailrank_storage import Transaction
from mailrank_storage.queries.base import chunks
from mailrank_storage.queries.labels import Label
from mailrank_storage.queries.messages import MessageRow

_FEEDBACK = {int(Role.RELEVANT): True, int(Role.NONRELEVANT): False}
_FEEDBACK_ROLES = sum(_FEEDBACK)
_READ, _TRASH, _DRAFTS = int(Marks.READ), int(Role.TRASH), int(Role.DRAFTS)
_OWN, _SENT = int(Marks.OWN), int(Role.SENT)
_LASTING = WRITTEN | int(Role.JUNK)


class Shift(NamedTuple):
    message: int
    key: str
    label: bool | None
    roles_before: int
    now: Standing


def reconcile(
    transaction: Transaction, ids: Collection[int], *, importing: bool = False, deleted_by_user: bool = True
) -> int:
    """Bring these messages into line with their locations, and return how many are removed for having none.

    Of those that the user has deleted, a record stays for learning.
    """
    removed = 0
    for chunk in chunks(sorted(ids)):
        if homeless := _update_standing(transaction, chunk, importing=importing):
            _remove(transaction, homeless, keep=deleted_by_user)
            removed += len(homeless)
    return removed


def _update_standing(transaction: Transaction, ids: list[int], *, importing: bool) -> list[MessageRow]:
    """Return the messages that have neither a location nor a label, which are left as they were."""
    copies = defaultdict(list)
    for location in transaction.locations.of(ids):
        copies[location.message].append((location.role, location.marks))
    shifts, homeless = [], []
    for stored in transaction.messages.get(ids).values():
        before = Standing(marks=stored.marks, roles=stored.roles)
        if stored.id not in copies and stored.label is None:
            homeless.append(stored)
        elif (now := _despite_deletion(before, _still_own(before, standing(copies.get(stored.id, ()))))) != before:
            shifts.append(
                Shift(message=stored.id, key=stored.key, label=stored.label, roles_before=stored.roles, now=now)
            )
    transaction.messages.set_standing((shift.message, shift.now.marks, shift.now.roles) for shift in shifts)
    transaction.queue.leave(shift.message for shift in shifts if not shift.now.unread)
    follow(transaction, shifts, importing=importing)
    if any((shift.roles_before ^ shift.now.roles) & WRITTEN for shift in shifts):
        mark_history_stale(transaction)
    return homeless


def _still_own(before: Standing, now: Standing) -> Standing:
    """Keep what was recognised as the owner's own mail so, for as long as it is read."""
    if before.marks & _OWN and now.marks & _READ and now.roles & ~_TRASH and not now.roles & WRITTEN:
        return Standing(marks=now.marks | _OWN, roles=now.roles | _SENT)
    return now


def _despite_deletion(before: Standing, now: Standing) -> Standing:
    """A reply is still the owner's own once it is deleted, and junk is still junk."""
    if now.roles & ~_TRASH:
        return now
    was_read = before.marks & _READ if before.roles & WRITTEN else 0
    return Standing(
        marks=now.marks | was_read if now.roles else before.marks, roles=now.roles | before.roles & _LASTING
    )


def _remove(transaction: Transaction, rows: list[MessageRow], *, keep: bool) -> None:
    from mailrank.state.gone import keep_records  # most syncs have no need of numpy
    from mailrank.state.vectors import drop_vectors

    if keep and (telling := [row for row in rows if not is_draft(row.roles)]):
        keep_records(transaction, telling)
    ids = [row.id for row in rows]
    drop_vectors(transaction, ids)
    transaction.messages.remove(ids)


def is_draft(roles: int) -> bool:
    return roles & WRITTEN == _DRAFTS


@cache
def has_consequences(marks: int, roles: int) -> bool:
    """Whether `follow` can have anything to do for a message that stands so."""
    return Standing(marks, roles).unread or bool(roles & _FEEDBACK_ROLES)


def follow(transaction: Transaction, shifts: Sequence[Shift], *, importing: bool) -> None:
    """List what is unread, and label what has come into a feedback folder.

    What a first import finds in such a folder was put there who knows when, so it overrules no label.
    """
    unread = {shift.key: shift.message for shift in shifts if shift.now.unread}
    finished = done_only_here(transaction, unread)
    transaction.queue.enter([message for key, message in unread.items() if key not in finished])
    labels = []
    for message, key, label, roles_before, now in shifts:
        said = _FEEDBACK.get(now.roles & ~roles_before & _FEEDBACK_ROLES)
        if said is not None and said != label and (label is None or not importing):
            labels.append(Label(message, key, said, "folder", int(time.time())))
    transaction.labels.record(labels)
