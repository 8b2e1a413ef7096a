"""Storing indexed mail. One message is kept for all its copies."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from mailrank.mail.standing import Standing, standing
from mailrank.runtime.data_versions import PARSER_VERSION
from mailrank.sources.contract import Copy
from mailrank.state.bookmark import mark_history_stale
from mailrank.state.content import add_vectors, replace_content
from mailrank.state.families import Member
from mailrank.state.indexing import Indexed
from mailrank.state.labels import claim_waiting
from mailrank.state.reconcile import Shift, follow, has_consequences, reconcile
from mailrank.sync.forgotten import digest_of
from mailrank.sync.intake import Intake
from mailrank.sync.matching import Matching
from mailrank_storage import Transaction
from mailrank_storage.queries.messages import MessageRow, Parsed
from mailrank_storage.queries.rereads import Reread

_standing = lru_cache(standing)


def write_intake(
    transaction: Transaction, folder: int, copies: Mapping[str, Copy], intake: Intake, *, importing: bool
) -> int:
    """Store a parcel's copies, new or read again, and return how many messages are new to the store."""
    earlier = {reread.key: reread for reread in transaction.rereads.at(folder, intake.locations + intake.forgotten)}
    rereads = {place: earlier[key] for place, key in enumerate(intake.locations) if key in earlier}
    matching = Matching(transaction, intake.indexed.messages, rereads)
    indexed, found = intake.dated(), [copies[key] for key in intake.locations]

    known = {member.id for member in matching.members.values() if member.id}
    _replace_messages(transaction, indexed, matching)
    rows = _add_messages(transaction, indexed, matching, found)
    ids = [matching.members[place].id or 0 for place in range(len(found))]

    transaction.locations.remove(folder, earlier)
    transaction.locations.add(
        (folder, key, message, copy.role, copy.marks, copy.token)
        for key, message, copy in zip(intake.locations, ids, found, strict=True)
    )
    transaction.locations.ignore((folder, digest_of(key)) for key in intake.forgotten)
    if earlier or matching.renewed:
        _update_rereads(transaction, folder, intake.locations, matching)
        _follow_tokens(transaction, {place: rereads[place] for place in rereads.keys() - matching.unjudged}, ids)

    shifts = [
        Shift(message=row.id, key=row.key, label=None, roles_before=0, now=Standing(marks=row.marks, roles=row.roles))
        for row in rows
        if has_consequences(row.marks, row.roles)
    ]
    follow(transaction, shifts, importing=importing)
    claim_waiting(transaction, ((row.id, row.key, row.message_id) for row in rows))
    touched = known | {reread.message for reread in earlier.values()} | {ids[place] for place in rereads}
    reconcile(transaction, touched, importing=importing, deleted_by_user=False)
    return len(rows)


def _replace_messages(transaction: Transaction, indexed: Indexed, matching: Matching) -> None:
    changed = {member.id: place for member, place in matching.content_from.items() if member.id}
    replace_content(transaction, indexed, changed)
    transaction.messages.set_parsed(
        Parsed(id=member.id, parser=PARSER_VERSION, family=_family(member)) for member in matching.renewed if member.id
    )


def _add_messages(
    transaction: Transaction, indexed: Indexed, matching: Matching, found: list[Copy]
) -> list[MessageRow]:
    """Store the new members, and give them their ids."""
    fresh = {place: member for member, place in matching.content_from.items() if member.id is None}
    if not fresh:
        return []
    if matching.returned:
        transaction.gone.remove(matching.returned)
        mark_history_stale(transaction)
    copies_of: dict[Member, tuple[tuple[int, int], ...]] = defaultdict(tuple)
    for place, member in matching.members.items():
        copies_of[member] += ((found[place].role, found[place].marks),)
    places, ids = sorted(fresh), list(transaction.messages.reserve_ids(len(fresh)))
    block = add_vectors(transaction, indexed, ids, places)
    rows, bodies = [], []
    for message, place in zip(ids, places, strict=True):
        member, content = fresh[place], indexed.messages[place]
        member.id, now = message, _standing(copies_of[member])
        rows.append(
            MessageRow(
                id=message,
                key=member.key,
                message_id=content.message_id,
                arrival=content.arrival or 0,
                digest=content.digest,
                marks=now.marks,
                roles=now.roles,
                label=None,
                damaged=content.damaged,
                block=block,
                envelope=content.envelope,
                received=content.received,
                parser=PARSER_VERSION,
                family=_family(member),
            )
        )
        bodies.append((message, content.body))
    transaction.messages.add(rows, bodies)
    return rows


def _update_rereads(transaction: Transaction, folder: int, keys: list[str], matching: Matching) -> None:
    """Queue the copies of renewed messages that have not been compared with the new content."""
    transaction.rereads.add_of(member.id for member in matching.renewed if member.id)
    transaction.rereads.remove(folder, [key for place, key in enumerate(keys) if place not in matching.unjudged])


def _follow_tokens(transaction: Transaction, rereads: dict[int, Reread], ids: list[int]) -> None:
    """Let a copy that has been read again speak for the others that the server gives the same token."""
    now = {(reread.message, reread.token): ids[place] for place, reread in rereads.items() if reread.token}
    for other in transaction.rereads.of({message for message, _ in now}):
        if other.token and (message := now.get((other.message, other.token))):
            transaction.locations.assign(other.folder, other.key, message)
            transaction.rereads.remove(other.folder, [other.key])


def _family(member: Member) -> str | None:
    return None if member.content.key == member.key else member.content.key
