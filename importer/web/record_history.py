"""Find a record's history for the actor of a request, for both its page and its route of the API."""

from collections.abc import Mapping

from flask import abort

from importer.mount import mount
from importer.record_history.lookup import History, history_of
from importer.web.access import actor, find_resource, visible_uploads


def find_history(resource_name: str, record_id: str, param_texts: Mapping[str, str]) -> History:
    """Return a record's history, or answer 404. A record that the actor may not see does not exist."""
    resource = find_resource(resource_name)
    if resource.handler or not resource.show_records:
        abort(404)
    return history_of(
        mount().services, resource.name, record_id, actor(), param_texts, visible_uploads()
    ) or abort(404)
