"""A resource for the served app. Each hundred rows wait until the test makes a file that lets them in."""

import time
from pathlib import Path

import sqlalchemy as sa

from importer import Email, Integer, Resource


def add_person(values, context):
    while not Path(f"gate-{values['number'] // 100}").exists():
        time.sleep(0.02)
    context.session.execute(sa.text("INSERT INTO people VALUES (:email, :number)"), values)


resources = [
    Resource(
        "people",
        handler=add_person,
        key=["email"],
        fields=[Email("email"), Integer("number")],
        chunk_size=100,
        concurrency=1,
    )
]
