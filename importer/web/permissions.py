"""Declare what each route needs, and check it before the view runs.

Every view of the pages and of the API is marked with `needs`, under its route:

    @blueprint.post("/uploads/<int:upload_id>/undo")
    @needs("undo")
    def undo(upload_id: int) -> Response: ...

`check` finds the resource from the URL. It refuses a view with no mark, so none can be left open by mistake.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from flask import abort, current_app, request

from importer.errors import SetupError
from importer.mount import mount
from importer.resources import permissions
from importer.resources.permissions import Action
from importer.resources.resource import Resource
from importer.uploads import available_actions
from importer.uploads.upload import Upload
from importer.web.access import actor, find_resource, find_upload, resources, visible_feeds

View = TypeVar("View", bound=Callable[..., Any])


def needs(*actions: Action) -> Callable[[View], View]:
    """Mark a view as needing all of these actions. With none, it is open to whoever may see its subject."""

    def check_actions() -> None:
        for resource in _resources_of_request() if actions else ():
            for action in actions:
                permissions.require(actor(), action, resource)

    return _checked_by(check_actions)


def needs_for_move(argument: str) -> Callable[[View], View]:
    """Mark a view whose URL names one of `uploads.actions.BY_NAME`, in this argument.

    What it needs depends on the upload: Retry may read the file again, import rows, or go on with an undo.
    """

    def check_move() -> None:
        arguments = request.view_args or {}
        upload = find_upload(arguments["upload_id"])
        available_actions.require_permission(mount().services, upload, arguments[argument], actor())

    return _checked_by(check_move)


def _checked_by(check: Callable[[], None]) -> Callable[[View], View]:
    def mark(view: View) -> View:
        view.check_permission = check  # type: ignore[attr-defined]  # functools.wraps copies it
        return view

    return mark


def check() -> None:
    """Raise Forbidden unless the actor may do what the request's view needs."""
    view = current_app.view_functions[request.endpoint or ""]
    if not hasattr(view, "check_permission"):
        raise SetupError(f"The view {request.endpoint} does not say what it needs. Mark it with @needs.")
    view.check_permission()


def _resources_of_request() -> list[Resource]:
    """Find what the request is about. A subject that the actor may not see is a 404, as it is in the view."""
    arguments = request.view_args or {}
    if "upload_id" in arguments:
        return [available_actions.deciding_resource(mount().services, find_upload(arguments["upload_id"]))]
    if "feed_name" in arguments:
        feed = visible_feeds().get(arguments["feed_name"]) or abort(404)
        return [mount().services.feeds[feed.name][0]]
    for name in arguments.keys() & {"resource_name", "resource", "name"}:
        return [find_resource(arguments[name])]
    if request.endpoint != "importer.api_create":
        raise SetupError(f"The view {request.endpoint} needs a permission, but its URL names no resource.")
    # The view refuses a name that is unknown, and says which it knows.
    named = {*request.form.getlist("resource_type"), *request.form.getlist("resource-type")}
    return [resource for name, resource in resources().items() if name in named]


def viewer_can(action: Action, resource: Resource) -> bool:
    """Tell a template whether to show the button for an action."""
    return mount().services.viewer_can(action, resource.name)


def viewer_can_change(upload: Upload) -> bool:
    """Say whether the viewer may change an upload's rows and options."""
    return viewer_can("upload", available_actions.deciding_resource(mount().services, upload))


def shows_records(resource: Resource) -> bool:
    """Tell a template whether it may show stored values, or link to them."""
    return mount().services.shows_records(resource.name)


def sees_operations() -> bool:
    """Tell whether to show chunks, passes, workers and advice about Redis.

    An actor with a tenant is a customer's employee, who can do nothing about any of them.
    """
    return actor().tenant is None
