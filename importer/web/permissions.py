"""Declare what each route needs, and check it before the view runs.

Every view of the pages and of the API is marked with `needs`, under its route:

    @blueprint.post("/uploads/<int:upload_id>/undo")
    @needs("undo")
    def undo(upload_id: int) -> Response: ...

`check` finds the resource from the URL's `upload_id`, `name` or `resource`. A view with no mark is refused.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from importer.resources.permissions import Action

View = TypeVar("View", bound=Callable[..., Any])


def needs(*actions: Action) -> Callable[[View], View]:
    """Mark a view as needing all of these actions. With none, it is open to whoever may see its subject."""

    def mark(view: View) -> View:
        view.needs = actions  # type: ignore[attr-defined]
        return view

    return mark


def needs_for_move(argument: str) -> Callable[[View], View]:
    """Mark a view whose URL names one of `uploads.actions.BY_NAME`, in this argument."""

    def mark(view: View) -> View:
        view.move_argument = argument  # type: ignore[attr-defined]
        return view

    return mark
