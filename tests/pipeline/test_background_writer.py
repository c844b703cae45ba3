"""On a database server, a batch is stored by a second thread while the next is judged."""

import threading

import pytest
from flask import g

from importer.db import rows as row_store
from importer.pipeline import stage
from importer.uploads import actions
from importer.worker.runners.inline import work_until_idle

NAMES = ["Ana", "tab\there", "back\\slash\\N", "it's", "two\nlines", "100%s", "\\.", "Zoë"]
FILE = "email,name\n" + "".join(f'p{number}@x.com,"{name}"\n' for number, name in enumerate(NAMES))


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(stage, "BATCH_ROWS", 2)


def test_the_hosts_code_stays_in_its_thread_and_context(people, monkeypatch):
    checkers, writers, append = set(), set(), row_store.append

    def noting(*arguments):
        writers.add(threading.current_thread())
        append(*arguments)

    monkeypatch.setattr(row_store, "append", noting)
    host = people(bulk=True, check=lambda *_: checkers.add((threading.current_thread(), g.mark)))
    g.mark = "ours"
    upload = work_until_idle(host.services, host.receive(FILE).id, threads=2)
    assert checkers == {(threading.current_thread(), "ours")}
    assert (threading.current_thread() not in writers) == host.services.backend.allows_concurrent_writers
    assert host.accept(upload).created == len(NAMES)
    assert host.sql("SELECT name FROM person ORDER BY email") == list(zip(NAMES))


def test_nothing_is_stored_or_checkpointed_past_a_batch_that_failed(people, monkeypatch):
    calls, append = [], row_store.append

    def failing_once(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            raise RuntimeError("The disk is full.")
        append(*arguments)

    monkeypatch.setattr(row_store, "append", failing_once)
    host = people()
    upload = work_until_idle(host.services, host.receive(FILE).id, threads=2)
    assert (upload.status, len(calls)) == ("failed", 2)
    actions.retry(host.services, upload, upload.actor)
    upload = work_until_idle(host.services, upload.id, threads=2)
    assert (upload.status, upload.total) == ("staged", len(NAMES))
