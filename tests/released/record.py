"""Record a release: `python -m tests.released.record VERSION PYTHON`, where PYTHON has it installed."""

import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.mysql import mysql_server
from tests.support.services import Postgres

HERE = Path(__file__).parent


def record(version, python):
    folder = HERE / version
    folder.mkdir(exist_ok=True)

    def save(name, script, **environ):
        with (folder / name).open("w") as out:
            subprocess.run([python, script], stdout=out, cwd=HERE, env=os.environ | environ, check=True)

    save("surface.txt", "surface.py")
    with tempfile.TemporaryDirectory() as home:
        save("sqlite.json", "fill.py", DATABASE_URL=f"sqlite:///{home}/filled.sqlite3")
        with closing(sqlite3.connect(f"{home}/filled.sqlite3")) as connection:
            (folder / "sqlite.sql").write_text("\n".join(connection.iterdump()) + "\n", "utf-8")
    with Postgres() as server:
        save("postgresql.json", "fill.py", DATABASE_URL=server.url)
        dump = server.dump(server.url)
    # Without pg_dump's comments, and the backslash commands that only psql understands.
    (folder / "postgresql.sql").write_text(re.sub(r"(?m)^(--.*|\\.*|)\n", "", dump), "utf-8")
    with mysql_server() as server:
        url = server.create_database()
        save("mysql.json", "fill.py", DATABASE_URL=url)
        (folder / "mysql.sql").write_text(server.dump(url), "utf-8")


if __name__ == "__main__":
    record(*sys.argv[1:])
