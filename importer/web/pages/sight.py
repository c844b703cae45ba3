"""How far into an upload's history a page has seen.

A page hands that place, `seen`, to each of its links and forms. It moves on only past the page's own
changes, or once the others' have been shown in a refusal or acknowledged. Merely drawing the page again
leaves it where it was.
"""

from typing import NamedTuple

from flask import request

from importer.errors import Refused
from importer.mount import mount
from importer.steps.runtime.revisions import Seen, Unseen
from importer.store import history
from importer.store.upload_state import Upload
from importer.web.pages.inputs import form_number

_LAST_LINE = 2**63 - 1


class Sight(NamedTuple):
    seen: int
    latest: int
    changes: list[history.Line]  # what people have done since the page that led here


def sight_of(upload: Upload, refusal: Refused | None = None) -> Sight:
    connection, seen = mount().site.connection, seen_line()
    latest = history.last_as_of(connection, upload.id, upload.revision, upload.status)
    if isinstance(refusal, Unseen):
        return Sight(latest, latest, refusal.changes)
    if seen is None or seen >= latest:
        return Sight(latest, latest, [])
    changes = history.by_people(connection, upload.id, after_line=seen)
    # Once accepted, the upload has a page of another kind, which cannot pass for the one before.
    return Sight(seen if changes and not upload.has_outcomes else latest, latest, changes)


def seen_line() -> int | None:
    line = (request.form if "seen" in request.form else request.args).get("seen", type=int)
    return None if line is None else max(0, min(line, _LAST_LINE))


def seen_by_form() -> Seen:
    return Seen(form_number("revision"), seen_line())
