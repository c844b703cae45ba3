"""A request for every route in the URL map, so that a test cannot miss a new one."""

import io
import re
import zipfile
from itertools import product

OPEN_TO_ALL = {"importer.static", "importer.health"}
_CSRF_TOKEN = re.compile(r'(?<=name="csrf_token" value=")[^"]*')


def requests_for(app, upload_id=1, resource_name="people"):
    """Yield each rule with a method and a path. A part such as `<any(csv, xlsx):suffix>` takes each value."""
    adapter = app.url_map.bind("localhost")
    known = dict.fromkeys(("resource_name", "resource", "feed_name"), resource_name)
    known |= {"upload_id": upload_id, "profile_id": 1, "record_id": 1}
    for rule in app.url_map.iter_rules():
        if rule.endpoint.startswith("importer.") and rule.endpoint not in OPEN_TO_ALL:
            choices = {
                name: sorted(getattr(converter, "items", ())) or [known[name]]
                for name, converter in rule._converters.items()
            }
            for method, *values in product(sorted(rule.methods - {"OPTIONS", "HEAD"}), *choices.values()):
                yield (
                    rule,
                    method,
                    adapter.build(rule.endpoint, dict(zip(choices, values, strict=True)), method),
                )


def readable(response):
    """Return a response's text, to be searched.

    A workbook is unpacked. A page loses its CSRF tokens, whose random letters may spell a short marker.
    """
    if not response.data.startswith(b"PK"):
        return _CSRF_TOKEN.sub("", response.text)
    with zipfile.ZipFile(io.BytesIO(response.data)) as book:
        return "".join(book.read(name).decode() for name in book.namelist())
