"""Sparse term vectors: how often each term occurs in each of some messages."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csc_array, csr_array, vstack

from mailrank.mail.blocks import BLOCK_MESSAGES, Block, index_block
from mailrank.mail.message import Message


class Vectors(NamedTuple):
    terms: NDArray[np.int64]  # ascending
    counts: "csr_array[np.uint8]"  # a row for each message, a column for each term

    def take(self, rows: ArrayLike) -> "Vectors":
        return Vectors(self.terms, self.counts[np.asarray(rows, dtype=np.intp)])


def vectorise(messages: Sequence[Message]) -> Vectors:
    starts = range(0, len(messages), BLOCK_MESSAGES)
    return join([index_block(messages[start : start + BLOCK_MESSAGES]) for start in starts])


def join(blocks: Sequence[Block]) -> Vectors:
    """The messages of the blocks, in order, over one vocabulary."""
    if not blocks:
        return Vectors(np.empty(0, np.int64), csr_array(np.empty((0, 0), np.uint8)))
    if len(blocks) == 1:
        return Vectors(blocks[0].terms, _rows_of(blocks[0]))
    terms = np.sort(np.concatenate([block.terms for block in blocks]))
    terms = terms[np.diff(terms, prepend=-1) > 0]
    return Vectors(terms, vstack([_over(terms, block) for block in blocks], format="csr"))


def _rows_of(block: Block) -> "csr_array[np.uint8]":
    postings = block.counts, block.rows.astype(np.int32), block.bounds()
    return csc_array(postings, (block.size, len(block.terms))).tocsr()


def _over(terms: NDArray[np.int64], block: Block) -> "csr_array[np.uint8]":
    rows, columns = _rows_of(block), np.searchsorted(terms, block.terms).astype(np.int32)
    return csr_array((rows.data, columns.take(rows.indices), rows.indptr), (block.size, len(terms)))
