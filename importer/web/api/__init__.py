"""Serve the JSON API. It calls the same upload actions as the pages do.

Each route is one `Route`, which both checks the route's requests and is written out in `/api/openapi.json`.

| To add | Do this |
|---|---|
| A route | Write its view, and list a `Route` for it in that module's `ROUTES`. |
| An option | Add an `Option` to the route. For an upload option, add its sentence to `upload_options.py`. |
| A key of an answer | Describe it in `schemas.py`. |
"""

from typing import Any

from flask import Blueprint, request

from importer.web.access import resources
from importer.web.api import monitoring, openapi, records, similar, uploads
from importer.web.api.route import Route, json_answer
from importer.web.permissions import needs

_DESCRIPTION_PATH = "/api/openapi.json"


@needs()
def describe_api() -> dict[str, Any]:
    """Describe this API in OpenAPI 3.1."""
    base_path = request.script_root + request.path.removesuffix(_DESCRIPTION_PATH)
    return openapi.document(ROUTES, base_path, list(resources()))


ROUTES = [
    *uploads.ROUTES,
    *similar.ROUTES,
    *records.ROUTES,
    *monitoring.ROUTES,
    Route("GET", _DESCRIPTION_PATH, describe_api, json_answer("This document.", {"type": "object"})),
]


def register(blueprint: Blueprint) -> None:
    for route in ROUTES:
        route.add_to(blueprint)
