"""Tests write their SQL as SQLite and PostgreSQL both take it. This respells it for MySQL."""

import re

_TEXT_KEY = r"\bTEXT(?=(?: NOT NULL)? (?:UNIQUE|PRIMARY KEY|REFERENCES))"
_REFERENCE = re.compile(
    r"(?<=[(,])(?P<column>\s*(?!FOREIGN|CONSTRAINT)(?P<name>\w+) (?:[^,()]|\([^()]*\))*?) "
    r"REFERENCES (?P<table>[\w.]+)(?P<key> ?\(\w+\))?(?P<action>(?: ON \w+ (?:CASCADE|RESTRICT|SET NULL))*)"
)
_STRING_OR_NAME = re.compile(r"""('(?:[^']|'')*')|"((?:[^"]|"")*)\"""")


def spelt_for(database, statement):
    """`database` is the name of an engine."""
    if database != "mysql":
        return statement
    statement = _STRING_OR_NAME.sub(lambda found: found[1] or _quoted(found[2]), statement)
    statement = re.sub(_TEXT_KEY, "VARCHAR(190)", statement.replace(" AS TEXT)", " AS CHAR)"))
    if not statement.lstrip().startswith("CREATE TABLE"):
        return statement
    # Before version 9, MySQL reads a column's REFERENCES and ignores it.
    return _REFERENCE.sub(
        lambda found: (
            f"{found['column']}, FOREIGN KEY ({found['name']}) "
            f"REFERENCES {found['table']}{found['key'] or ' (id)'}{found['action']}"
        ),
        statement,
    )


def _quoted(name):
    return "`" + name.replace('""', '"') + "`"
