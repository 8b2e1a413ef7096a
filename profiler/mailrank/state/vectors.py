"""The stored term vectors. Each message is in exactly one block, and a block holds no other rows."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from mailrank.mail.blocks import BLOCK_MESSAGES, Block
from mailrank_storage import Transaction
from mailrank_storage.queries.blocks import BlockRow

Ids = NDArray[np.int64]


def add_block(transaction: Transaction, ids: Sequence[int], block: Block) -> int:
    """Store the vectors of these messages, in the last block if they fit. Returns the block's id."""
    members = np.array(ids, "<i8").tobytes()
    last = transaction.blocks.last()
    if last is None or len(_ids(last.members)) + len(ids) > BLOCK_MESSAGES:
        return transaction.blocks.add(members, block.to_bytes())
    merged = Block.from_bytes(last.vectors).then(block)
    transaction.blocks.replace(BlockRow(last.id, last.members + members, merged.to_bytes()))
    return last.id


def drop_vectors(transaction: Transaction, ids: Collection[int]) -> None:
    dropped = np.array(list(ids), np.int64)
    for stored in transaction.blocks.get(transaction.messages.blocks_of(ids)):
        members = _ids(stored.members)
        kept = np.flatnonzero(~np.isin(members, dropped))
        if kept.size:
            vectors = Block.from_bytes(stored.vectors).take(kept).to_bytes()
            transaction.blocks.replace(BlockRow(stored.id, members[kept].tobytes(), vectors))
        else:
            transaction.blocks.remove(stored.id)


def all_blocks(transaction: Transaction) -> Iterator[tuple[Ids, Block]]:
    for stored in transaction.blocks.get([number for number, _ in transaction.blocks.members()]):
        yield _ids(stored.members), Block.from_bytes(stored.vectors)


def blocks_of(transaction: Transaction, ids: Ids) -> Iterator[tuple[NDArray[np.intp], Block]]:
    """The vectors of these distinct messages, a block at a time, each with its rows' places in `ids`."""
    if not len(ids):
        return
    order = np.argsort(ids)
    ascending = ids[order]
    few = len(ids) <= BLOCK_MESSAGES
    for number, packed in transaction.blocks.members(transaction.messages.blocks_of(ids.tolist()) if few else None):
        members = _ids(packed)
        places = np.minimum(np.searchsorted(ascending, members), len(ids) - 1)
        rows = np.flatnonzero(ascending[places] == members)
        if not rows.size:
            continue
        for stored in transaction.blocks.get([number]):
            block = Block.from_bytes(stored.vectors)
            yield order[places[rows]], block if rows.size == block.size else block.take(rows)


def _ids(members: bytes) -> Ids:
    return np.frombuffer(members, "<i8")
