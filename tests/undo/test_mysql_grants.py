"""MySQL hides the tables on which a user has no privilege, though a DELETE still cascades to them."""

import pytest
import sqlalchemy as sa

from importer import Resource
from importer.undo.preview import preview
from tests.support.host import Host
from tests.support.real_tables import kept

ITEMS = "CREATE TABLE items (id INTEGER PRIMARY KEY AUTO_INCREMENT, sku VARCHAR(9))"
NOTES = "CREATE TABLE {0} (item INTEGER, FOREIGN KEY (item) REFERENCES {1}.items (id) ON DELETE {2})"


class Server:
    """An app whose user has no privilege yet, with a second database beside its own."""

    def __init__(self, url):
        self.url = sa.make_url(url)
        self.database = self.url.database
        self.other = f"{self.database}_b"
        self.user = self.database[-30:]
        self.root = sa.create_engine(self.url.set(drivername="mysql+pymysql"), isolation_level="AUTOCOMMIT")

    def sql(self, statement):
        with self.root.connect() as connection:
            result = connection.execute(sa.text(statement))
            return result.all() if result.returns_rows else None

    def grant(self, privileges):
        self.sql(f"GRANT {privileges} TO {self.user}@localhost")

    def app(self):
        """Connect afresh, since a global grant reaches only new sessions."""
        host = Host(self.url.set(username=self.user, password=None).render_as_string())
        return host.mount(Resource("items", table="items", fields=["sku"]))

    def refer(self, table, rule="CASCADE"):
        self.sql(NOTES.format(table, self.database, rule))
        self.sql(f"INSERT INTO {table} SELECT id FROM items WHERE sku = 'A'")


@pytest.fixture
def server(mysql_url):
    server = Server(mysql_url)
    for statement in (f"CREATE DATABASE {server.other}", f"CREATE USER {server.user}@localhost", ITEMS):
        server.sql(statement)
    server.grant(f"ALL ON {server.database}.*")
    with server.app() as host:
        server.upload = host.run("sku\nA\nB\n")
    yield server
    server.sql(f"DROP DATABASE {server.other}")
    server.sql(f"DROP USER {server.user}@localhost")
    server.root.dispose()


def undo(server):
    with server.app() as host:
        foreseen = preview(host.services, host.services.load_upload(server.upload.id))
        reasons = kept(host, host.undo(server.upload))
        assert foreseen.kept.items() <= reasons.items()
        return reasons


def test_a_cascade_into_a_hidden_database_stops_deletes_until_the_grants_are_given(server):
    server.refer(f"{server.other}.notes")
    assert ["granted REFERENCES ON *.*" in reason for reason in undo(server).values()] == [True, True]
    server.grant("REFERENCES ON *.*")
    assert [f"{server.other}.notes may refer" in reason for reason in undo(server).values()] == [True, True]
    server.grant(f"SELECT ON {server.other}.notes")
    assert undo(server) == {2: "A record in notes now refers to it."}
    assert server.sql(f"SELECT sku FROM items JOIN {server.other}.notes ON item = id") == [("A",)]


def test_a_user_with_grants_on_single_tables_deletes_nothing(server):
    server.sql(f"REVOKE ALL ON {server.database}.* FROM {server.user}@localhost")
    for (table,) in server.sql("SHOW TABLES"):
        server.grant(f"ALL ON {server.database}.{table}")
    server.refer("notes")
    assert list(undo(server)) == [2, 3]
    assert server.sql("SELECT count(*) FROM notes") == [(1,)]


def test_on_mariadb_a_grant_on_the_database_is_enough_if_no_cascade_leaves_it(server):
    if "MariaDB" not in server.sql("SELECT version()")[0][0]:
        server.grant("REFERENCES ON *.*")
    server.refer("notes")
    server.sql(NOTES.format(f"{server.other}.stock", server.database, "RESTRICT"))
    assert undo(server) == {2: "A record in notes now refers to it."}
    assert server.sql("SELECT sku FROM items") == [("A",)]
