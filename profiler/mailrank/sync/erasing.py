"""Taking forgotten senders out of the mail that is stored, and out of the records of deleted mail."""

from collections.abc import Sequence

import numpy as np

from mailrank.mail.blocks import BLOCK_MESSAGES, index_block
from mailrank.mail.message import Body, Message
from mailrank.mail.packing import pack_envelope, unpack_envelope
from mailrank.mail.terms import Field, terms_of
from mailrank.runtime.progress import Progress, silent
from mailrank.state.content import replace_content
from mailrank.state.gone import POSTING, pack_terms
from mailrank.state.indexing import index
from mailrank.state.messages import unpack_messages
from mailrank.state.vectors import drop_vectors
from mailrank.sync.forgotten import digest_of
from mailrank.sync.redaction import redact
from mailrank_storage import Transaction
from mailrank_storage.queries.base import chunks

_NO_BODY = Body(text="", attachments=(), traits="")


def erase(transaction: Transaction, ids: Sequence[int]) -> None:
    """Remove messages, stored or gone, with their labels and journal. Their locations must be gone already."""
    drop_vectors(transaction, ids)
    transaction.messages.erase(ids)


def redact_stored(transaction: Transaction, ids: Sequence[int], progress: Progress = silent) -> int:
    """Erase or redact those of the messages that have traces of a forgotten sender, and return how many are erased."""
    forgotten, erased = transaction.messages.forgotten(), 0
    for start in range(0, len(ids), BLOCK_MESSAGES):
        progress("Erasing", start, len(ids))
        rows = list(transaction.messages.get(ids[start : start + BLOCK_MESSAGES]).values())
        theirs, changed, redacted = [], [], []
        for row, message in zip(
            rows, unpack_messages(rows, transaction.messages.bodies(row.id for row in rows)), strict=True
        ):
            if (left := redact(message, forgotten)) is None:
                theirs.append(row.id)
            elif left is not message:
                changed.append(row)
                redacted.append(left)
        if changed:
            indexed = index(redacted, [row.arrival for row in changed])
            replace_content(transaction, indexed, {row.id: place for place, row in enumerate(changed)})
        places = transaction.locations.take_out(theirs)
        transaction.locations.ignore((folder, digest_of(key)) for folder, key in places)
        erase(transaction, theirs)
        erased += len(theirs)
    return erased


def redact_gone(transaction: Transaction, address: str) -> None:
    """Erase the records of a forgotten sender's deleted mail. Records that name them keep only their headers' terms."""
    forgotten = transaction.messages.forgotten()
    spellings = [set(terms_of(field, address)) for field in (Field.TEXT, Field.QUOTE, Field.ATTACHMENT)]
    for rows in chunks(list(transaction.gone.in_order())):
        packed, theirs = transaction.gone.terms(row.id for row in rows), []
        for row in rows:
            envelope = unpack_envelope(row.envelope)
            record = Message(key=row.key, received=None, envelope=envelope, body=_NO_BODY, new_text="", quoted_text="")
            terms = set(np.frombuffer(packed[row.id], POSTING)["term"].tolist())
            if (left := redact(record, forgotten)) is None:
                theirs.append(row.id)
            elif left is not record or any(spelling and spelling <= terms for spelling in spellings):
                (header_terms,) = pack_terms(index_block([left]))
                transaction.gone.replace(row.id, pack_envelope(left.envelope), header_terms)
        erase(transaction, theirs)
