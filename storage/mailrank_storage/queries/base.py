"""What the queries share: ways to read and write many rows at the driver's speed."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import Any

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Connection,
    Delete,
    Dialect,
    Select,
    Table,
    Update,
    bindparam,
    func,
    select,
)

Query = Select[*tuple[Any, ...]]

CHUNK = 5000  # well under either database's limit on parameters
STATEMENTS = 64  # that are kept compiled

_AMONG: BindParameter[Any] = bindparam("among", expanding=True)


def chunks(values: Iterable[Any]) -> Iterator[list[Any]]:
    remaining = iter(values)
    while chunk := list(islice(remaining, CHUNK)):
        yield chunk


class Queries:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def _rows(self, query: Query) -> Sequence[Any]:
        return self._connection.execute(query).all()

    def _values(self, query: Query) -> list[Any]:
        return list(self._connection.scalars(query).all())

    def _count(self, table: Table, *conditions: ColumnElement[bool]) -> int:
        return self._connection.execute(select(func.count()).select_from(table).where(*conditions)).scalar_one()

    def _exists(self, query: Query) -> bool:
        return bool(self._rows(query.limit(1)))

    def _stream(self, query: Query) -> Iterator[Any]:
        with self._connection.execute(query.execution_options(yield_per=CHUNK)) as result:
            for rows in result.partitions():
                yield from rows

    def _among(self, query: Query, column: ColumnElement[Any], values: Iterable[Any]) -> Iterator[Any]:
        """The query's rows where the column has one of the values."""
        for chunk in chunks(values):
            yield from self._connection.execute(query.where(column.in_(_AMONG)), {"among": chunk}).all()

    def _change_among(self, change: Update | Delete, column: ColumnElement[Any], values: Iterable[Any]) -> None:
        for chunk in chunks(values):
            self._connection.execute(change.where(column.in_(_AMONG)), {"among": chunk})

    def _insert(
        self, table: Table, rows: Iterable[tuple[Any, ...]], columns: Sequence[str] = (), *, replacing: bool = False
    ) -> None:
        """Rows hold the columns in the table's order: all of them, unless some are named."""
        for chunk in chunks(rows):
            statement = _insertion(self._connection.dialect, table, tuple(columns), replacing)
            self._connection.exec_driver_sql(statement, chunk)

    def _update(self, table: Table, columns: Sequence[str], rows: Iterable[tuple[Any, ...]]) -> None:
        """Rows hold the primary key, then new values for the named columns."""
        for chunk in chunks(rows):
            statement, in_order = _updating(self._connection.dialect, table, tuple(columns))
            self._connection.exec_driver_sql(statement, list(map(in_order, chunk)))


@lru_cache(STATEMENTS)
def _insertion(dialect: Dialect, table: Table, columns: tuple[str, ...], replacing: bool) -> str:
    statement = str(table.insert().inline().compile(dialect=dialect, column_keys=columns or table.c.keys()))
    if not replacing:
        return statement
    # Both databases spell this alike. SQLAlchemy has it only in their dialects, and PostgreSQL's is slow to import.
    key = ", ".join(f'"{column.name}"' for column in table.primary_key)
    values = ", ".join(f'"{column.name}" = excluded."{column.name}"' for column in table.c if not column.primary_key)
    return f"{statement} ON CONFLICT ({key}) DO UPDATE SET {values}"


@lru_cache(STATEMENTS)
def _updating(dialect: Dialect, table: Table, columns: tuple[str, ...]) -> "tuple[str, itemgetter[Any]]":
    """Give the statement, and what puts a row's values in its order."""
    keys = [f"old_{column.name}" for column in table.primary_key]
    matches = (column == bindparam(key) for column, key in zip(table.primary_key, keys, strict=True))
    statement = table.update().where(*matches).compile(dialect=dialect, column_keys=columns)
    return str(statement), itemgetter(*map([*keys, *columns].index, statement.positiontup or ()))
