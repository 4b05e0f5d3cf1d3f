"""Copies all rows from one database to another of the same revision, and of either kind."""

from typing import Any

import sqlalchemy as sql

from adaptd.store.tables import UtcTime

_ROWS_AT_ONCE = 1000


def read_schema(connection: sql.Connection) -> sql.MetaData:
    """The tables as they are, which need not be as this version declares them."""
    schema = sql.MetaData()
    sql.event.listen(schema, "column_reflect", _make_portable)
    schema.reflect(connection)
    return schema


def replace_rows(schema: sql.MetaData, source: sql.Connection, destination: sql.Connection) -> None:
    for table in reversed(schema.sorted_tables):
        destination.execute(table.delete())
    for table in schema.sorted_tables:
        query = table.select().order_by(*table.primary_key)
        rows = source.execute(query.execution_options(yield_per=_ROWS_AT_ONCE))
        for batch in rows.mappings().partitions():
            destination.execute(table.insert(), [dict(row) for row in batch])
        counter = table.autoincrement_column
        if counter is not None and destination.dialect.name == "postgresql":
            sequence = sql.func.pg_get_serial_sequence(table.name, counter.name)
            destination.execute(sql.select(sql.func.setval(sequence, sql.func.max(counter))))


def _make_portable(_inspector: object, _table: sql.Table, column: dict[str, Any]) -> None:
    if isinstance(column["type"], sql.DateTime):
        column["type"] = UtcTime()
    elif isinstance(column["type"], sql.JSON):
        column["type"] = sql.JSON(none_as_null=column["nullable"])
    elif isinstance(column["type"], sql.Integer):  # SQLite's has 64 bits
        column["type"] = sql.BigInteger()
