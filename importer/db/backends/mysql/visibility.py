"""Find out whether a MySQL user can see everything that a DELETE would cascade to.

The catalog hides each table on which the user has no privilege, and with it that table's foreign keys.
InnoDB still follows those keys, from any database on the server, and reports nothing of it.
"""

import re
from collections import defaultdict

import sqlalchemy as sa
from sqlalchemy import Connection, Table

from importer.db.backends.mysql.errors import ACCESS_DENIED, NO_SUCH_TABLE
from importer.i18n.messages import Message

TableName = tuple[str, str]  # database and table

# Any one of these, granted on *.*, puts every table in the catalog.
_REVEALING = {"ALL PRIVILEGES", "SELECT", "REFERENCES", "SHOW VIEW", "INSERT", "UPDATE"}
_DELETE_RULES = """
SELECT unique_constraint_schema, referenced_table_name, constraint_schema, table_name, delete_rule
FROM information_schema.referential_constraints
"""
_TABLES_OPENED = """
SHOW SESSION STATUS WHERE variable_name IN ('Table_open_cache_hits', 'Table_open_cache_misses')
"""


def why_delete_is_unsafe(connection: Connection, table: Table, unreadable: list[TableName]) -> str | None:
    """Say why a DELETE might change records that this user cannot see, and which grant would cure that.

    `unreadable` are the tables that are known to refer to this one, but that the user may not read.
    """
    name = (table.schema or connection.dialect.default_schema_name or "", table.name)
    if not (_sees_all_tables(connection) or _cascades_are_all_visible(connection, name, table)):
        return Message(
            "A table that the database hides from this application may refer to it. "
            "Have the application's database user granted REFERENCES ON *.*, then undo again."
        )
    rules = _delete_rules(connection)[name] if unreadable else {}
    # The database itself refuses a DELETE that a key without a cascade forbids.
    for referrer in unreadable:
        if rules.get(referrer, True):
            return Message(
                "A record in {table} may refer to it, and this application cannot read that table. "
                "Have the application's database user granted SELECT on it, then undo again.",
                table=".".join(referrer),
            )
    return None


def _rows(connection: Connection, statement: str) -> list[list[str]]:
    rows = connection.exec_driver_sql(statement)
    return [[value.decode() if type(value) is bytes else value for value in row] for row in rows]


def _sees_all_tables(connection: Connection) -> bool:
    """Read the grants, which include those of the active roles. A partial revoke hides a database again."""
    grants = [grant for (grant,) in _rows(connection, "SHOW GRANTS")]
    matches = [re.match(r"GRANT ([A-Z_, ]+) ON \*\.\* TO ", grant) for grant in grants]
    privileges = {name.strip() for match in matches if match for name in match[1].split(",")}
    return bool(privileges & _REVEALING) and not any(grant.startswith("REVOKE") for grant in grants)


def _delete_rules(connection: Connection) -> defaultdict[TableName, dict[TableName, bool]]:
    """Map each table to its visible referrers, and say of each whether a DELETE would change its rows."""
    rules: defaultdict[TableName, dict[TableName, bool]] = defaultdict(dict)
    for schema, name, referrer_schema, referrer_name, rule in _rows(connection, _DELETE_RULES):
        referrers, referrer = rules[schema, name], (referrer_schema, referrer_name)
        referrers[referrer] = referrers.get(referrer, False) or rule not in ("RESTRICT", "NO ACTION")
    return rules


def _cascades_are_all_visible(connection: Connection, name: TableName, table: Table) -> bool:
    """Check, for a user who sees the table's whole database, that no cascade leads into a hidden one.

    Before a DELETE, MariaDB opens each table that it could cascade to, hidden or not. So a DELETE of no rows
    must open exactly the tables that the catalog predicts. MySQL gives no such sign.
    """
    if not (getattr(connection.dialect, "is_mariadb", False) and _can_read_database(connection, name[0])):
        return False
    rules, reached, pending = _delete_rules(connection), set[TableName](), [name]
    while pending:
        referrers = {referrer for referrer, cascades in rules[pending.pop()].items() if cascades} - reached
        reached |= referrers
        pending += referrers
    # The first statement on a table also opens the server's own tables of statistics.
    return any(_tables_opened_by_delete(connection, table) == 1 + len(reached) for _ in range(2))


def _can_read_database(connection: Connection, schema: str) -> bool:
    """Ask for a table that does not exist. Only a grant on the whole database lets the server say so."""
    absent = sa.table("importer_no_such_table", schema=schema)
    return _refusal(connection, sa.select(1).select_from(absent)) not in ACCESS_DENIED


def _tables_opened_by_delete(connection: Connection, table: Table) -> int | None:
    def opened() -> int:
        return sum(int(count) for _, count in _rows(connection, _TABLES_OPENED))

    before = opened()
    return None if _refusal(connection, table.delete().where(sa.false())) else opened() - before


def _refusal(connection: Connection, statement: sa.Executable) -> int | None:
    """Run a statement, and return the error number if the table is forbidden or absent."""
    try:
        connection.execute(statement)
    except sa.exc.DBAPIError as error:
        if error.orig is None or error.orig.args[0] not in (*ACCESS_DENIED, NO_SUCH_TABLE):
            raise
        return int(error.orig.args[0])
    return None
