"""Build the conditions of an UPDATE that must find its rows by their ids."""

from sqlalchemy import ColumnElement, and_, case, literal_column, true


def unindexed(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    """Join conditions in a form that no index can serve, so that the database goes by the id beside them.

    MariaDB may otherwise lock the row's entry in the index on its status, and then wait for the row. That
    deadlocks with whoever has locked the row in order to change its status.
    """
    if not conditions:
        return true()
    return case((and_(*conditions), literal_column("1"))).is_not(None)
