"""Register the admin's pages and the templates' globals.

Each page has a module. `grid`, `mapping_form`, `encoding`, `live` and `upload_frame` build parts that several
pages share, `inputs` reads requests, and `words` formats values for templates.
"""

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
from importer.web.permissions import sees_operations, shows_records, viewer_can


def register(blueprint: Blueprint) -> None:
    blueprint.context_processor(lambda: {"words": words, "say": say, "counted": counted})
    blueprint.context_processor(
        lambda: {"viewer_can": viewer_can, "shows_records": shows_records, "sees_operations": sees_operations}
    )
    # These are globals because some templates are also rendered with no context, or from another blueprint.
    blueprint.add_app_template_global(words, "importer_words")  # type: ignore[arg-type]
    blueprint.add_app_template_global(_sections, "importer_sections")
    blueprint.add_app_template_global(_layout_template, "importer_layout")
    blueprint.add_app_template_global(_draw_layout, "importer_draw_layout")
    upload_pages = (upload, columns, progress, review_forms, accept, missing, undo, details)
    for page in (home, resource, records, profiles, *upload_pages, dashboard, feeds, approvals):
        page.register(blueprint)


def _sections() -> list[tuple[str, str]]:
    """List the navigation's links as (endpoint, label).

    Feeds and Approvals appear only for an actor who has any.
    """
    links = [("importer.index", Message("Import")), ("importer.dashboard", Message("Dashboard"))]
    if any(declared.feeds or declared.approval for declared in mount().services.resources.values()):
        with suppress(Unauthorized):  # on the page that says to sign in
            if visible_feeds():
                links.append(("importer.feeds", Message("Feeds")))
            if approvals.needing_approval():
                links.append(("importer.approvals", Message("Approvals")))
    return list(links)


def _layout_template() -> str:
    """Name the template that pages extend: the host's, or an adapter if the host's layout is a function."""
    layout = mount().layout
    return "importer/_for_layout_function.html" if callable(layout) else layout


def _draw_layout(**parts: str) -> str:
    """Pass a page's title, head and content to the host's layout function."""
    layout = mount().layout
    assert callable(layout)
    return layout(**parts)
