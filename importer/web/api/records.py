"""Serve `/api/records`: what the imports did to one record."""

from importer.web.api.options import Json, text
from importer.web.api.route import Route, json_answer
from importer.web.api.schemas import reference
from importer.web.permissions import needs
from importer.web.record_history import find_history

_PARAMS = text("param.NAME", "The value of the resource's parameter NAME, if its scope needs that.")


@needs("records")
def record_history(resource_name: str, record_id: str, options: Json) -> list[Json]:
    """List the imports that wrote a record, newest first, within retention.

    An id of several columns is written as a JSON list.
    """
    params = _PARAMS.values_in(options)
    return [entry.as_json() for entry in find_history(resource_name, record_id, params).entries]


ROUTES = [
    Route(
        "GET",
        "/api/records/<resource_name>/<path:record_id>/history",
        record_history,
        json_answer("The record's history.", {"type": "array", "items": reference("HistoryEntry")}),
        query=[_PARAMS],
    )
]
