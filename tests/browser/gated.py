"""Resources for the served app. Each hundred rows wait until the test makes a file that lets them in."""

import os
import time
from pathlib import Path

import sqlalchemy as sa

from importer import Email, Integer, Rejected, Resource

ALL_GATES = "all-gates"
TABLE = "CREATE TABLE people (email text, number int)"
PEOPLE = "email,number\n" + "".join(f"p{number}@example.com,{number}\n" for number in range(400))


def add_person(values, context):
    gate = Path(f"gate-{values['number'] // 100}")
    while not (gate.exists() or Path(ALL_GATES).exists()):
        Path(f"waiting-{os.getpid()}").touch()
        time.sleep(0.02)
    context.session.execute(sa.text("INSERT INTO people VALUES (:email, :number)"), values)


def add_shakily(values, context):
    """A row's number is how often it times out first. A negative one is refused."""
    if values["number"] < 0:
        raise Rejected("The directory has no room for it.")
    tries = Path(f"tries-{values['email']}")
    with tries.open("a") as file:
        file.write(".")
    if tries.stat().st_size <= values["number"]:
        raise TimeoutError("The directory timed out.")
    add_person(values, context)


def gated(name, handler=add_person, concurrency=1, **options):
    fields = [Email("email"), Integer("number")]
    options |= {"key": ["email"], "chunk_size": 100, "concurrency": concurrency}
    return Resource(name, label="People", handler=handler, fields=fields, **options)


resources = [
    gated("people"),
    gated("side_by_side", concurrency=3),
    gated("atomic", atomic=True),
    gated("shaky", add_shakily),
]
