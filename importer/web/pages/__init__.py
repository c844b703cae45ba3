"""The admin's pages, one module a page."""

from flask import Blueprint

from importer.messages import counted
from importer.web.pages import (
    columns,
    dashboard,
    details,
    home,
    progress,
    records,
    resource,
    review_changes,
    undo,
    upload,
    words,
)


def register(blueprint: Blueprint) -> None:
    blueprint.context_processor(lambda: {"words": words, "counted": counted})
    pages = (home, resource, records, upload, columns, progress, review_changes, undo, dashboard, details)
    for page in pages:
        page.register(blueprint)
