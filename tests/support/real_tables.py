"""Tables written in SQL, as real teams have them, imported into through the ORM or in bulk."""

import warnings

import pytest
import sqlalchemy as sa

from importer import Actor, Resource
from importer.db.backends import backend_of
from tests.support.host import Host

EAST, WEST = Actor("ana", "Ana", "east"), Actor("bo", "Bo", "west")
BY_TENANT = {"tenant": lambda context: context.tenant}
ITEMS = "CREATE TABLE items (id $id, sku VARCHAR(20) NOT NULL UNIQUE, name VARCHAR(40), stock INTEGER)"
_IDS = {"sqlite": "INTEGER PRIMARY KEY", "postgresql": "SERIAL PRIMARY KEY"}


def only_on(*databases):
    return pytest.mark.parametrize("database_url", databases, indirect=True)


def is_mysql_itself(host):
    """Say whether the database is MySQL, and not MariaDB."""
    with host.db.engine.connect() as connection:
        return backend_of(connection).title == "MySQL"


def create(host, *statements):
    """`$id` is a primary key that counts up."""
    host.db.session.rollback()
    with host.db.engine.begin() as connection:
        counter = _IDS.get(connection.dialect.name, "INTEGER PRIMARY KEY AUTO_INCREMENT")
        for statement in statements:
            connection.execute(sa.text(statement.replace("$id", counter).replace(":", r"\:")))


def reflected(host, name):
    with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning):
        table = sa.Table(name, host.db.metadata, autoload_with=host.db.engine)
    with host.db.engine.connect() as connection:
        backend_of(connection).correct_types(table)
    return table


def mount(host, *statements, table="items", bulk=True, **options):
    """Run the statements, and mount a resource on the table. A function as `scope` is given its columns."""
    create(host, *statements)
    found = reflected(host, table)
    target = {"table": found} if bulk else {"model": type("Model", (host.db.Model,), {"__table__": found})}
    if "filter" in options:
        options["scope"] = options.pop("filter")(found.c)
    usual = {"key": ["sku"], "fields": ["sku", "name", "stock"], "modes": ["create", "update", "upsert"]}
    return host.mount(Resource(table, **usual | target | options))


def trigger(event, body, table="items", when="BEFORE"):
    """For PostgreSQL."""
    name = f"{table}_{when}_{event.replace(' ', '_')}"
    return (
        f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} RETURN NEW; END $$;"
        f"CREATE TRIGGER {name} {when} {event} ON {table} FOR EACH ROW EXECUTE FUNCTION {name}()"
    )


def refusing_triggers(database, condition, table="items"):
    """Give statements that make a table refuse rows in a way that Review cannot foresee, as it does a CHECK.

    The condition calls the row NEW.
    """
    if database == "postgresql":
        return [trigger("INSERT OR UPDATE", f"IF {condition} THEN RAISE 'Not allowed'; END IF;", table)]
    body = {
        "sqlite": f"WHEN {condition} BEGIN SELECT RAISE(ABORT, 'Not allowed'); END",
        "mysql": f"IF {condition} THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'Not allowed'; END IF",
    }[database]
    return [
        f"CREATE TRIGGER {table}_refuses_{event} BEFORE {event} ON {table} FOR EACH ROW {body}"
        for event in ("INSERT", "UPDATE")
    ]


def refuse_at_import(host, condition, table="items"):
    create(host, *refusing_triggers(host.db.engine.name, condition, table))
    return host


def reasons(host, upload):
    return {number: row.problems[0].message for number, row in host.rows(upload, "report").items()}


def kept(host, upload):
    return {number: row.kept_because for number, row in host.rows(upload, "kept").items()}


def taken_back(upload):
    return upload.deleted, upload.restored, upload.kept


@pytest.fixture
def ordinary_host(postgres, postgres_url):
    """On PostgreSQL as a user who is no superuser, so that row security applies. `admin` is the superuser."""
    with Host(postgres_url) as admin:
        if not admin.sql("SELECT 1 FROM pg_roles WHERE rolname = 'ordinary'"):
            admin.sql("CREATE ROLE ordinary LOGIN")
        admin.sql("GRANT ALL ON SCHEMA public TO ordinary")
        with Host(postgres_url.replace("postgres@", "ordinary@")) as host:
            host.admin = lambda *statements: [_as(admin, statement) for statement in statements][-1]
            yield host


def _as(admin, statement):
    with admin.app.app_context():
        return admin.sql(statement)
