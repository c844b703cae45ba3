"""A command validates a large file on a second core, and gets on without that help if it must."""

import os

import pytest

from importer import Integer
from importer.worker import loop
from importer.worker.runners import fork, forked_validation
from importer.worker.runners.forked_validation import validation_helper
from importer.worker.session import Caller
from tests.support.host import counts
from tests.support.processes import wait_until
from tests.support.real_tables import ITEMS, mount

# pytest's workers have threads of their own, which hold none of our locks.
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

FILE = "sku,stock\nA,many\n" + "".join(f"K{number},{number}\n" for number in range(59))
FIRST_CHUNK = "SELECT state, attempts, worker FROM importer_chunks WHERE kind = 'validate' AND first_row = 2"


@pytest.fixture(autouse=True)
def _help_with_any_file(monkeypatch):
    monkeypatch.setattr("importer.uploads.context.BATCH_ROWS", 10)
    monkeypatch.setattr(fork, "SMALLEST_FILE_BYTES", 0)
    monkeypatch.setattr(fork, "can_fork", lambda services: True)


def hand_over_one_batch(host, upload):
    answers = iter([False])
    loop.work(host.services, upload.id, Caller("test", stopping=lambda: next(answers, True)))


def test_the_child_validates_a_batch_and_ends_with_the_block(host):
    upload = mount(host, ITEMS).receive(FILE)
    with validation_helper(host.services, upload):
        hand_over_one_batch(host, upload)
        wait_until(lambda: host.sql(FIRST_CHUNK)[0][0] == "done")
        upload = host.work(upload)
    child = int(host.sql(FIRST_CHUNK)[0][2].rpartition(":")[2])
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)
    assert counts(host.accept(upload)) == {"total": 60, "valid": 59, "invalid": 1, "created": 59, "failed": 1}


def test_a_batch_that_fails_in_the_child_is_validated_by_the_command(host, monkeypatch):
    monkeypatch.setattr(forked_validation, "validate_chunk", lambda worker: 1 / 0)
    upload = mount(host, ITEMS).receive(FILE)
    with validation_helper(host.services, upload):
        hand_over_one_batch(host, upload)
        wait_until(lambda: host.sql(FIRST_CHUNK)[0][:2] == ("waiting", 1))
        upload = host.work(upload)
    assert upload.tally.verdicts == {"valid": 59, "invalid": 1}


@pytest.mark.parametrize(
    "options",
    [
        {"concurrency": 1},
        {"check": lambda rows, context: None},
        {"transform": lambda values, context: values},
        {"fields": ["sku", Integer("stock", validators=[bool])]},
    ],
    ids=["concurrency", "check", "transform", "validator"],
)
def test_nothing_is_forked_for_a_resource_that_does_not_allow_it(sqlite_host, monkeypatch, options):
    monkeypatch.setattr(os, "fork", lambda: pytest.fail("It forked."))
    upload = mount(sqlite_host, ITEMS, **options).receive(FILE)
    with validation_helper(sqlite_host.services, upload):
        assert sqlite_host.work(upload).total == 60
