"""The admin's pages, one module a page."""

from contextlib import suppress

from flask import Blueprint
from werkzeug.exceptions import Unauthorized

from importer.i18n.messages import Message
from importer.mount import mount
from importer.web.access import visible_feeds
from importer.web.language import counted, say
from importer.web.pages import (
    accept,
    approvals,
    columns,
    dashboard,
    details,
    feeds,
    home,
    missing,
    profiles,
    progress,
    records,
    resource,
    review_forms,
    undo,
    upload,
    words,
)


def register(blueprint: Blueprint) -> None:
    blueprint.context_processor(lambda: {"words": words, "say": say, "counted": counted})
    # For the templates that are also drawn with no context, or from another blueprint.
    blueprint.add_app_template_global(words, "importer_words")  # type: ignore[arg-type]
    blueprint.add_app_template_global(_sections, "importer_sections")
    blueprint.add_app_template_global(_layout_template, "importer_layout")
    blueprint.add_app_template_global(_draw_layout, "importer_draw_layout")
    of_an_upload = (upload, columns, progress, review_forms, accept, missing, undo, details)
    for page in (home, resource, records, profiles, *of_an_upload, dashboard, feeds, approvals):
        page.register(blueprint)


def _sections() -> list[tuple[str, str]]:
    """The top links. Feeds and Approvals are there only for those who have any."""
    links = [("importer.index", Message("Import")), ("importer.dashboard", Message("Dashboard"))]
    if any(each.feeds or each.approval for each in mount().services.resources.values()):
        with suppress(Unauthorized):  # on the page that says to sign in
            links += [("importer.feeds", Message("Feeds"))] * bool(visible_feeds())
            links += [("importer.approvals", Message("Approvals"))] * bool(approvals.needing_approval())
    return list(links)


def _layout_template() -> str:
    layout = mount().layout
    return "importer/_for_layout_function.html" if callable(layout) else layout


def _draw_layout(**parts: str) -> str:
    layout = mount().layout
    assert callable(layout)
    return layout(**parts)
