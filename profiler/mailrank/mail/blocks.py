"""Term vectors as they are stored: a small inverted index for each batch of messages."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

from mailrank.mail.message import Message
from mailrank.mail.terms import HASH_BITS, Field, words_in

BLOCK_MESSAGES = 1000  # a block is written whole, so this bounds the cost of changing one
ROW_BITS = 16
ZSTD_LEVEL = 1


class Block(NamedTuple):
    size: int  # messages
    terms: NDArray[np.int64]  # ascending
    frequencies: NDArray[np.uint16]  # for each term, how many postings follow
    rows: NDArray[np.uint16]  # for each posting, its message
    counts: NDArray[np.uint8]  # and how often the term occurs there, up to 255

    def bounds(self) -> NDArray[np.int32]:
        """Where each term's postings start, and then where the last term's end."""
        bounds = np.zeros(len(self.terms) + 1, np.int32)
        np.cumsum(self.frequencies, dtype=np.int32, out=bounds[1:])
        return bounds

    def take(self, rows: NDArray[np.intp]) -> "Block":
        """The block of these distinct rows, in this order."""
        renumbered = np.full(self.size, -1, np.int32)
        renumbered[rows] = np.arange(len(rows))
        new_rows = renumbered.take(self.rows)
        kept = new_rows >= 0
        frequencies = np.add.reduceat(kept, self.bounds()[:-1], dtype=np.uint16)
        used, kept_rows = frequencies > 0, new_rows[kept].astype(np.uint16)
        return Block(len(rows), self.terms[used], frequencies[used], kept_rows, self.counts[kept])

    def then(self, other: "Block") -> "Block":
        terms = np.concatenate([np.repeat(block.terms, block.frequencies) for block in (self, other)])
        order = np.argsort(terms, kind="stable")
        rows = np.concatenate([self.rows, other.rows + self.size])
        counts = np.concatenate([self.counts, other.counts])
        return _block(self.size + other.size, terms[order], rows[order], counts[order])

    def to_bytes(self) -> bytes:
        head = np.array([self.size, len(self.terms), len(self.rows)], "<i8")
        parts = (head, self.terms, self.frequencies, self.rows, self.counts)
        return zstandard.compress(b"".join(part.tobytes() for part in parts), ZSTD_LEVEL)

    @staticmethod
    def from_bytes(packed: bytes) -> "Block":
        data = zstandard.decompress(packed)
        size, terms, postings = np.frombuffer(data, "<i8", 3).tolist()
        return Block(
            size,
            np.frombuffer(data, "<i8", terms, offset=24),
            np.frombuffer(data, "<u2", terms, offset=24 + 8 * terms),
            np.frombuffer(data, "<u2", postings, offset=24 + 10 * terms),
            np.frombuffer(data, "u1", postings, offset=24 + 10 * terms + 2 * postings),
        )


def index_block(messages: Sequence[Message]) -> Block:
    occurrences = []
    for field in Field:
        words = words_in(field, messages)
        occurrences.append(np.sort((words.hashes | field << HASH_BITS) << ROW_BITS | words.texts))
    postings, counts = _runs(np.concatenate(occurrences))
    return _block(len(messages), postings >> ROW_BITS, postings.astype(np.uint16), np.minimum(counts, 255))


def _block(size: int, terms: NDArray[np.int64], rows: NDArray[np.integer], counts: NDArray[np.integer]) -> Block:
    distinct, frequencies = _runs(terms)
    return Block(size, distinct, frequencies.astype(np.uint16), rows.astype(np.uint16), counts.astype(np.uint8))


def _runs(ascending: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """Each distinct value, and how often it occurs."""
    first = np.ones(len(ascending), bool)
    first[1:] = ascending[1:] != ascending[:-1]
    starts = np.flatnonzero(first)
    return ascending[starts], np.diff(starts, append=len(ascending))
