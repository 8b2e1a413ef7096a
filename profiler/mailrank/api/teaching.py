"""Labels and rules: what the user says of their mail."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, BinaryIO, TextIO

from mailrank.api.rebuilding import rebuilding_first
from mailrank.api.records import MailrankError
from mailrank.api.session import Session
from mailrank.state import labels
from mailrank.state.lookup import read_names

if TYPE_CHECKING:
    from mailrank.api.records import Item, Labelled, Name, RuleSet

__all__ = ["export_labels", "import_labels", "label", "read_names", "rule", "rules", "triage"]


def label(session: Session, word: str, messages: str | Sequence[str | Name], *, channel: str = "program") -> Labelled:
    """Label messages "relevant" or "nonrelevant", or "clear" their labels. If one id is unknown, none is labelled.

    `read_names` gives the names of the messages in a file. Their labels wait, if need be, until they are synced.
    """
    named = [messages] if isinstance(messages, str) else messages
    return labels.label(session.profile, named, _meaning(word, labels.WORDS), channel)


def import_labels(session: Session, table: BinaryIO, *, title: str = "The table") -> Labelled:
    """Take in a CSV with the columns message_id and label: every row, or none if one is wrong."""
    from mailrank.state.label_csv import TABLE_BYTES, read_table

    return labels.label_each(session.profile, read_table(table.read(TABLE_BYTES + 1), title), "import")


def export_labels(session: Session, out: TextIO) -> None:
    """Write every label as CSV."""
    from mailrank.state.label_csv import write_table

    write_table(labels.all_labels(session.profile), out)


@rebuilding_first
def triage(session: Session, *, limit: int = 20) -> list[Item]:
    """The unread messages whose labels would teach the most."""
    from mailrank.views.inbox.triage import questions

    return questions(session.profile, limit)


def rule(session: Session, word: str, target: str) -> RuleSet:
    """Put mail first "always" or "never", or "clear" its rule.

    The target is one or more addresses or domains, or else list:ID, subject:TEXT or kind:NAME.
    """
    from mailrank.state import rules as stored_rules

    return stored_rules.set_rules(session.profile, target, _meaning(word, stored_rules.WORDS))


def rules(session: Session) -> dict[str, bool]:
    """Each rule's target, with True for always and False for never."""
    from mailrank.state import rules as stored_rules

    return stored_rules.list_rules(session.profile)


def _meaning(word: str, meanings: Mapping[str, bool | None]) -> bool | None:
    if word.lower() not in meanings:
        raise MailrankError(f"{word[:40]!r} is not one of {', '.join(meanings)}.")
    return meanings[word.lower()]
