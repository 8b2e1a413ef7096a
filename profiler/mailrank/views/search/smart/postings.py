"""Reading a block by word. It is stored by field, and search counts a word wherever in a message it stands."""

from collections.abc import Sequence

import numpy as np

from mailrank.mail.blocks import ROW_BITS, Block
from mailrank.mail.terms import HASH_BITS, Field
from mailrank.views.search.smart.weighting import Numbers

SEARCHED = (Field.SUBJECT, Field.TEXT, Field.QUOTE, Field.NAME, Field.ATTACHMENT)

_COUNT_BITS = 8


def counts_in(block: Block, terms: Numbers) -> Numbers:
    """`terms` has a row for each word. The result has too, with the word's count in each message."""
    counts = np.zeros((len(terms), block.size), np.uint16)
    starts, stops = np.searchsorted(block.terms, terms), np.searchsorted(block.terms, terms, "right")
    if (stops > starts).any():
        bounds = block.bounds()
        for word, field in np.argwhere(stops > starts).tolist():
            term = starts[word, field]
            postings = slice(bounds[term], bounds[term + 1])
            counts[word, block.rows[postings]] += block.counts[postings]
    return counts


def terms_for(hashes: Sequence[int] | Numbers) -> Numbers:
    """A row for each word, with its term in each searched field."""
    return np.array(hashes, np.int64)[:, None] | np.array(SEARCHED, np.int64) << HASH_BITS


def entries(block: Block) -> tuple[Numbers, Numbers, Numbers]:
    """Each word of each message once: its hash, its message's row and its count. The hashes ascend."""
    searched = np.isin(block.terms >> HASH_BITS, SEARCHED)
    packed = np.repeat((block.terms & (1 << HASH_BITS) - 1) << ROW_BITS + _COUNT_BITS, block.frequencies)
    packed |= block.rows.astype(np.uint32) << _COUNT_BITS | block.counts
    packed = packed[np.repeat(searched, block.frequencies)]
    packed.sort()
    running = np.cumsum(packed.astype(np.uint8), dtype=np.int32)
    packed >>= _COUNT_BITS
    lasts = np.flatnonzero(np.diff(packed, append=-1) != 0)
    packed = packed[lasts]
    return packed >> ROW_BITS, packed & (1 << ROW_BITS) - 1, np.diff(running[lasts], prepend=np.int32(0))
