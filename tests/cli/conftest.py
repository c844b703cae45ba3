import json
from functools import partial

import pytest

from tests.support.commands import run_sql


@pytest.fixture
def run(cli, tmp_path, upgraded):
    """`importer run RESOURCE FILE --json` on some content. The summary gains `exit`, the exit code."""

    def run(resource, content, *flags, **environ):
        (tmp_path / "file.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        result = cli("run", resource, "file.csv", "--json", *flags, **environ)
        assert result.exit_code in (0, 1), result.stderr
        return json.loads(result.stdout) | {"exit": result.exit_code}

    return run


@pytest.fixture
def sql(tmp_path):
    """On the database in the home folder."""
    return partial(run_sql, f"sqlite:///{tmp_path / 'home' / 'importer.sqlite3'}")
