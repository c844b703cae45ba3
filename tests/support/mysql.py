"""MariaDB or MySQL for tests and benchmarks.

TEST_MYSQL chooses which. Unset, it is a throwaway MariaDB. It may be the path of another mysqld to start,
or the URL of a running server on which its user may create databases.
"""

import os
import secrets
import subprocess
from contextlib import contextmanager, suppress
from functools import cache, cached_property

import pymysql
import sqlalchemy as sa

from tests.support.processes import Process
from tests.support.services import _Server, find_program


def mysql_server(*, fsync=False):
    chosen = os.environ.get("TEST_MYSQL", "")
    return (
        GivenMySQL(chosen) if "://" in chosen else OwnMySQL(chosen or find_program("mariadb-server"), fsync)
    )


class _Databases:
    url: str

    def create_database(self, template=None):
        """Return the URL of a new database: an empty one, or a copy of the one at the URL `template`."""
        name = f"importer_test_{secrets.token_hex(6)}"
        with self.cursor() as cursor:
            cursor.execute(f"CREATE DATABASE {name} CHARACTER SET utf8mb4")
        url = sa.make_url(self.url).set(database=name).render_as_string(hide_password=False)
        if template:
            self.restore(url, self._dump_once(template))
        return url

    @cached_property
    def _dump_once(self):
        return cache(self.dump)

    def drop_database(self, url):
        name = sa.make_url(url).database
        with self.cursor() as cursor:
            cursor.execute("SELECT id FROM information_schema.processlist WHERE db = %s", [name])
            for (left_open,) in cursor.fetchall():
                with suppress(pymysql.OperationalError):
                    cursor.execute(f"KILL {left_open}")
            cursor.execute(f"DROP DATABASE {name}")

    def dump(self, url):
        """Return the SQL that makes a database's tables and rows again, for `restore`."""
        statements = []
        with self.cursor(database=sa.make_url(url).database) as cursor:
            cursor.execute("SHOW TABLES")
            for (table,) in cursor.fetchall():
                cursor.execute(f"SHOW CREATE TABLE `{table}`")
                statements.append(cursor.fetchone()[1])
                cursor.execute(f"SELECT * FROM `{table}`")
                for row in cursor.fetchall():
                    values = [
                        f"X'{v.hex()}'" if isinstance(v, bytes) else cursor.connection.escape(v) for v in row
                    ]
                    statements.append(f"INSERT INTO `{table}` VALUES ({','.join(values)})")
        return "".join(f"{statement};\n" for statement in statements)

    def restore(self, url, dump):
        with self.cursor(database=sa.make_url(url).database) as cursor:
            for statement in ("SET foreign_key_checks = 0", *dump.split(";\n")[:-1]):
                cursor.execute(statement)

    @contextmanager
    def cursor(self, **options):
        url = sa.make_url(self.url)
        given = url.translate_connect_args(username="user") | dict(url.query) | options
        with pymysql.connect(**given, autocommit=True) as connection, connection.cursor() as cursor:
            yield cursor


class GivenMySQL(_Databases):
    can_restart = False

    def __init__(self, url):
        self.url = "mysql+pymysql://" + url.partition("://")[2]

    def start(self):
        return self

    __enter__ = start

    def __exit__(self, *error):
        pass


class OwnMySQL(_Databases, _Server):
    """On a socket, at the server's defaults but for the disk. It keeps its data across `stop` and `start`."""

    can_restart = True

    def __init__(self, program, fsync):
        self._is_mariadb = "MariaDB" in subprocess.check_output([program, "--version"], text=True)
        super().__init__(on_disk=fsync)
        # Unless TLS is off, PyMySQL loads the system's certificates for each connection, which takes 20 ms.
        self.url = f"mysql+pymysql://root@localhost/?ssl_disabled=true&unix_socket={self.folder}/socket"
        self._options = ["--no-defaults", f"--datadir={self.folder}/data", f"--tmpdir={self.folder}"]
        self._options += ["--user=root"] if os.geteuid() == 0 else []
        if not fsync:
            self._options += ["--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0"]
            self._options += ["--innodb-file-per-table=0", "--skip-log-bin", "--loose-debug-no-sync"]
        self._program = program

    def _launch(self):
        if not (self.folder / "data").exists():
            command = [self._program, *self._options, "--initialize-insecure"]
            if self._is_mariadb:
                installer = ["mariadb-install-db", *self._options, "--skip-test-db"]
                command = [*installer, "--auth-root-authentication-method=normal"]
            subprocess.run(command, check=True, capture_output=True)
        local = [f"--socket={self.folder}/socket", "--skip-networking", "--loose-mysqlx=off"]
        return Process([self._program, *self._options, *local], self.folder / "log")

    def _answers(self):
        return "ready for connections" in self.process.output()
