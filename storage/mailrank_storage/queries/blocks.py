"""Blocks of term vectors."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import bindparam, select

from mailrank_storage.queries.base import Queries
from mailrank_storage.schema import blocks


class BlockRow(NamedTuple):
    id: int
    members: bytes
    vectors: bytes


class Blocks(Queries):
    def members(self, ids: Iterable[int] | None = None) -> list[tuple[int, bytes]]:
        """The id and members of every block, or of some, in order."""
        query = select(blocks.c.id, blocks.c.members)
        return sorted(map(tuple, self._rows(query) if ids is None else self._among(query, blocks.c.id, ids)))

    def get(self, ids: Iterable[int]) -> Iterator[BlockRow]:
        """One at a time, since each is large."""
        query = select(blocks).where(blocks.c.id == bindparam("block"))
        for block in ids:
            yield from map(BlockRow._make, self._connection.execute(query, {"block": block}).all())

    def last(self) -> BlockRow | None:
        return next(map(BlockRow._make, self._rows(select(blocks).order_by(blocks.c.id.desc()).limit(1))), None)

    def add(self, members: bytes, vectors: bytes) -> int:
        added = blocks.insert().values(members=members, vectors=vectors).returning(blocks.c.id)
        block: int = self._connection.execute(added).scalar_one()
        return block

    def replace(self, block: BlockRow) -> None:
        self._update(blocks, ["members", "vectors"], [block])

    def remove(self, block: int) -> None:
        self._connection.execute(blocks.delete().where(blocks.c.id == block))
