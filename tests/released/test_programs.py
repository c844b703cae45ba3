"""A program written against a release keeps working."""

import pkgutil
from pathlib import Path

import pytest

from tests.released.surface import surface

RECORDS = sorted(Path(__file__).parent.glob("*/surface.txt"))


@pytest.mark.parametrize("record", RECORDS, ids=lambda path: path.parent.name)
def test_all_that_a_release_offered_is_still_there(record):
    released = set(record.read_text().splitlines())
    assert len(released) > 800
    # `set` has become optional, since `delete` can take its place. Every earlier call still works.
    assert sorted(released.difference(surface(), {"call Missing.__init__ requires (self, set)"})) == []


@pytest.mark.parametrize(
    "path",
    [
        "importer.standalone:create_app",
        "importer.standalone.cli:main",
        "importer.standalone.gunicorn_config:post_worker_init",
    ],
)
def test_what_is_named_outside_python_has_not_moved(path):
    assert callable(pkgutil.resolve_name(path))
