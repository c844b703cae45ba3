"""Query the staged rows of a file whose rows may name each other."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from importer.db.row_types import Plan
from importer.db.tables import rows


class NamingRow(NamedTuple):
    """The columns of a staged row that decide whether it blocks other rows, or is blocked by them."""

    number: int
    key: str | None
    plan: Plan
    left_out: bool
    blocked: bool
    dependencies: str | None  # its `References`


def naming_rows(
    connection: Connection, upload_id: int, batch_rows: int, *, reverse: bool
) -> Iterator[Sequence[NamingRow]]:
    """Yield the rows that have `References` or are blocked, in batches and in the file's order.

    The connection is busy until the last batch has been read.
    """
    query = select(*(rows.c[name] for name in NamingRow._fields))
    query = query.where(rows.c.upload_id == upload_id, rows.c.dependencies.is_not(None) | rows.c.blocked)
    query = query.order_by(rows.c.number.desc() if reverse else rows.c.number)
    with connection.execute(query.execution_options(yield_per=batch_rows)) as result:
        for batch in result.partitions():
            yield list(map(NamingRow._make, batch))
