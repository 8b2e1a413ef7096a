"""Recognising a forgotten sender, when only digests of their address and Message-IDs are left."""

from hashlib import blake2b

from mailrank.mail.message import Envelope


def digest_of(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=16, person=b"forgotten").digest()


def is_forgotten(address: str, forgotten: frozenset[bytes]) -> bool:
    """With or without a `+tag`."""
    address = address.lower()
    if "+" in address:
        mailbox, _, domain = address.rpartition("@")
        if digest_of(f"{mailbox.partition('+')[0]}@{domain}") in forgotten:
            return True
    return digest_of(address) in forgotten


def is_theirs(envelope: Envelope, forgotten: frozenset[bytes]) -> bool:
    """Whether a forgotten sender wrote the message, directly or through a list."""
    writers = (envelope.sender, envelope.author_address)
    return any(is_forgotten(writer, forgotten) for writer in writers if writer)
