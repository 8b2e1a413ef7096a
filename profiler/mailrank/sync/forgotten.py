"""Recognising a forgotten sender, when only digests of their address and Message-IDs are left."""

from hashlib import blake2b

from mailrank.mail.message import Envelope
from mailrank.model.records import untagged


def digest_of(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=16, person=b"forgotten").digest()


def is_forgotten(address: str, forgotten: frozenset[bytes]) -> bool:
    """With or without a `+tag`."""
    address = address.lower()
    return not forgotten.isdisjoint(map(digest_of, {address, untagged(address)}))


def is_theirs(envelope: Envelope, forgotten: frozenset[bytes]) -> bool:
    """Whether a forgotten sender wrote the message, directly or through a list."""
    writers = (envelope.sender, envelope.author_address)
    return any(is_forgotten(writer, forgotten) for writer in writers if writer)
