"""Always and never rules, which decide in the network's place. `rule_targets` says what they can be about."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mailrank.mail.message import Cue, Envelope
from mailrank.mail.packing import unpack_envelope
from mailrank.runtime.errors import MailrankError
from mailrank.state.profile import Profile
from mailrank.state.relays import Relays
from mailrank.state.rule_targets import Targets, in_ascii, mail_of, read_targets, trace_of
from mailrank_storage import Transaction
from mailrank_storage.queries.mail_ranges import MailRange
from mailrank_storage.queries.messages import MessageRow
from mailrank_storage.queries.queue import Ruling

WORDS = {"always": True, "never": False, "clear": None}


class RuleSet(NamedTuple):
    target: str  # as it is stored; several are set apart by commas
    description: str | None  # None if the rule was cleared
    unread: int  # messages in the list that it decides
    passed_over: int  # and that it does not, because they may not be from whom they claim
    unmet: tuple[str, ...]  # the targets that meet no stored mail, read or unread, and so may be mistyped


def list_rules(profile: Profile) -> dict[str, bool]:
    with profile.store.read() as transaction:
        return transaction.rules.all()


def set_rules(profile: Profile, text: str, always: bool | None) -> RuleSet:
    """Set a rule for each target in the text, or clear it with None, and show that in the list."""
    targets = read_targets(text)
    with profile.store.read() as transaction:  # which takes a while, and so must not keep others from writing
        met = {target: _meeting(transaction, target) for target in targets}
        last = transaction.messages.last_id()
    with profile.store.write() as transaction:
        for target in targets:
            _replace(transaction, target, always)
        affected = set(transaction.messages.ids(MailRange(after=last))).union(*met.values())
        apply_rules(transaction, sorted(affected.intersection(transaction.queue.unread())))
        return RuleSet(
            target=", ".join(targets),
            description=None if always is None else describe(*targets, always=always),
            unread=sum(map(transaction.queue.count_ruled, targets)),
            passed_over=sum(map(transaction.queue.count_passed_over, targets)),
            unmet=tuple(target for target in targets if not met[target]),
        )


def describe(*targets: str, always: bool) -> str:
    return f"your rule: {'always' if always else 'never'} put {' and '.join(map(mail_of, targets))} first"


def describe_passing_over(target: str, envelope: Envelope) -> str:
    """Say why an always rule does not decide a message that it meets."""
    if not envelope.cues & Cue.FORGED:
        doubt = f"only {envelope.sender} says who wrote it"
    elif envelope.signer:
        doubt = f"it failed authentication and came by {envelope.signer}"
    else:
        doubt = "it failed authentication"
    return f"always rule passed over ({target.removeprefix('@')}): {doubt}"


def apply_rules(transaction: Transaction, ids: Sequence[int]) -> None:
    """Note for each of these unread messages which rule decides it, if any, and rank it."""
    rules = transaction.rules.all()
    if not rules:
        transaction.queue.rule([Ruling(message) for message in ids])
        return
    targets, relays = Targets(rules), Relays(transaction)
    transaction.queue.rule([_ruling(row, rules, targets, relays) for row in transaction.messages.get(ids).values()])


def _ruling(row: MessageRow, rules: Mapping[str, bool], targets: Targets, relays: Relays) -> Ruling:
    """Find the narrowest rule that applies. Mail of doubtful origin earns no always, except by its list."""
    envelope = unpack_envelope(row.envelope)
    passed_over = None
    for target, by_author in targets.meeting(envelope):
        is_doubtful = (by_author or envelope.cues & Cue.FORGED) and not target.startswith("list:")
        if not (rules[target] and is_doubtful) or relays.is_genuine(envelope):
            return Ruling(row.id, target, None if rules[target] else passed_over)
        passed_over = passed_over or target
    return Ruling(row.id, None, passed_over)


def _replace(transaction: Transaction, target: str, always: bool | None) -> None:
    earlier = [stored for stored in transaction.rules.all() if in_ascii(stored) == in_ascii(target)]
    if always is None and not earlier:
        raise MailrankError(f"There is no rule for {target}. `mailrank rules` shows them.")
    for stored in earlier:
        transaction.rules.set(stored, None)
    transaction.rules.set(target, always)


def _meeting(transaction: Transaction, target: str) -> set[int]:
    """Find the stored messages that a target meets."""
    targets = Targets([target])
    rows = transaction.envelopes.holding([trace_of(target)])
    return {row.id for row in rows if any(targets.meeting(unpack_envelope(row.envelope)))}
