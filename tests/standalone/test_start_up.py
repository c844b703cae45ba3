import re
import sys

import pytest
from openpyxl import Workbook

# Each is slow to load, and an import of a plain file has no use for it.
UNUSED = (
    *("alembic", "flask_migrate", "wtforms", "flask_wtf", "gunicorn", "redis", "rq", "openpyxl", "xlrd"),
    *("aiohttp", "requests", "fsspec", "paramiko", "smtplib", "email_validator", "chardet"),
    *("rapidfuzz", "psycopg", "pymysql", "sqlalchemy.dialects.postgresql", "sqlalchemy.dialects.mysql"),
    *("importer.web", "importer.standalone.pages", "importer.standalone.serve", "importer.formats.ods"),
)


@pytest.mark.parametrize("name", ["users.csv", "users.xlsx"])
def test_run_loads_only_what_it_uses(shell, tmp_path, name):
    (tmp_path / "users.csv").write_text("email,name\nana@example.com,Ana\n")
    book = Workbook()
    book.active.append(["email", "name"])
    book.active.append(["ana@example.com", "Ana"])
    book.save(tmp_path / "users.xlsx")
    assert shell("importer", "upgrade").returncode == 0
    ran = shell(sys.executable, "-v", "-m", "importer.standalone", "run", "users", name)
    loaded = set(re.findall(r"^import '([\w.]+)'", ran.stderr, re.MULTILINE))
    assert "1 created" in ran.stdout
    assert "importer.pipeline.stage" in loaded
    assert loaded.isdisjoint(UNUSED), loaded.intersection(UNUSED)
