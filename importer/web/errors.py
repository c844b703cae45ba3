"""Turn errors into responses: JSON for a program, a notice for htmx, and a page for a browser."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlencode, urlsplit

from flask import (
    Blueprint,
    Flask,
    Response,
    current_app,
    jsonify,
    make_response,
    redirect,
    render_template,
    request,
    url_for,
)
from flask.typing import ResponseReturnValue
from sqlalchemy.exc import OperationalError, ProgrammingError, SQLAlchemyError, TimeoutError
from werkzeug.exceptions import HTTPException

from importer.db.backends.missing_tables import describe_missing_table
from importer.errors import Conflict, Forbidden, Refused, SetupError, TooLarge
from importer.formats import too_large
from importer.i18n.messages import Message
from importer.logs import log, log_failure
from importer.mount import mount
from importer.uploads.available_actions import ActionUnavailable
from importer.web.access import is_api

_STATUSES = {Forbidden: 403, Conflict: 409, TooLarge: 413}
_TITLES = {
    401: Message("Please sign in"),
    403: Message("Not allowed"),
    404: Message("Not found"),
    409: Message("This upload has moved on"),
    413: Message("The file is too large"),
    500: Message("Something went wrong"),
    503: Message("Not available just now"),
}
_MESSAGES = {
    401: Message("You are not signed in, or your sign-in has expired. Sign in, and try again."),
    403: Message("Your account may not do this."),
    404: Message("There is nothing here. It may have been deleted, or belong to someone else."),
    500: Message(
        "Nothing is lost. Try again. If it recurs, tell whoever runs this site: its log has the cause."
    ),
}


def register(blueprint: Blueprint) -> None:
    # Register by code as well as by class. Otherwise Flask prefers a host's handler for that code.
    for code in (400, 401, 403, 404, 413, 500):
        blueprint.register_error_handler(code, _on_http_error)
    blueprint.register_error_handler(HTTPException, _on_http_error)
    blueprint.register_error_handler(Refused, _on_refusal)
    blueprint.register_error_handler(SetupError, _on_setup_error)
    blueprint.register_error_handler(ProgrammingError, _on_bad_statement)
    handle_lost_database(blueprint)


def handle_lost_database(scope: Blueprint | Flask) -> None:
    """Answer 503 when the database is unreachable, or its pool has no free connection."""
    for error_class in (OperationalError, TimeoutError):
        scope.register_error_handler(error_class, _on_database_error)


def status_of(refusal: Refused) -> int:
    """Return the HTTP status for a refusal."""
    return next((status for kind, status in _STATUSES.items() if isinstance(refusal, kind)), 422)


def _on_refusal(refusal: Refused) -> Response:
    status = is_api() and isinstance(refusal, ActionUnavailable) and refusal.status
    return error_response(
        status_of(refusal), f"{refusal} Its status is {status}." if status else str(refusal)
    )


def _on_setup_error(error: SetupError) -> Response:
    log.error("%s", error)
    return error_response(503, str(error))


def _on_bad_statement(error: ProgrammingError) -> Response:
    if message := describe_missing_table(error):
        return _on_setup_error(SetupError(message))
    raise error


def _on_database_error(error: Exception) -> Response:
    if message := describe_missing_table(error):  # SQLite counts that as an operational error
        return _on_setup_error(SetupError(message))
    log_failure((request.view_args or {}).get("upload_id"), "a request could not use the database", error)
    return error_response(
        503, Message("The database is busy or out of reach. Nothing is lost: try again in a moment.")
    )


def _on_http_error(error: HTTPException) -> ResponseReturnValue:
    code = error.code or 500
    if code == 401 and not is_api() and (login := _login_url()):
        if is_htmx():
            return Response(status=401, headers={"HX-Redirect": login})
        if _typed_text() is None:
            return redirect(login)
    if code == 413 and request.endpoint == "importer.send" and _is_within_size_limit():
        return error_response(code, Message("That is too much to paste. Save it as a file, and upload that."))
    if code == 413:
        return error_response(code, str(too_large(mount().services.settings.limits)))
    return error_response(code, _MESSAGES.get(code) or description_of(error))


def description_of(error: HTTPException) -> str:
    """Describe an HTTP error.

    On a page, Werkzeug's default sentence is replaced, because it is untranslated and meant for programmers.
    """
    if error.description == type(error).description and not is_api():
        return Message("The server could not use this request. Go back, reload the page and try again.")
    return error.description or error.name


def _is_within_size_limit() -> bool:
    return 0 < (request.content_length or 0) <= mount().services.settings.limits.file_bytes


def _login_url() -> str | None:
    """Return the host's sign-in URL, or else Flask-Login's, with `next` set to the person's current page."""
    login = mount().login_url or getattr(getattr(current_app, "login_manager", None), "login_view", None)
    if login is None:
        return None
    url = login() if callable(login) else login if "/" in login else url_for(login)
    came_from = request.url if request.method == "GET" else request.referrer
    page = urlsplit(request.headers.get("HX-Current-URL") or came_from or url_for("importer.index"))
    next_path = "/" + page.path.lstrip("/\\") + (f"?{page.query}" if page.query else "")
    return f"{url}{'&' if '?' in url else '?'}{urlencode({'next': next_path})}"


def _typed_text() -> str | None:
    """Return the text that a Review form was to save, so that the error page can show it for copying."""
    if request.endpoint not in ("importer.edit_cell", "importer.fix_group"):
        return None
    try:
        return request.form.get("text")
    except HTTPException:  # the form is too large to read
        return None


def is_htmx() -> bool:
    return "HX-Request" in request.headers


def error_response(code: int, message: str, title: str = "", page: str = "importer/error.html") -> Response:
    """Roll back, and build the response to any failed request: JSON, a notice above the page, or a page."""
    with suppress(SQLAlchemyError):  # the connection may be lost
        mount().services.session().rollback()
    if is_api():
        challenge = {"WWW-Authenticate": "Bearer"} if code == 401 else {}
        return make_response(jsonify(message=message), code, challenge)
    context = {
        "title": title or _TITLES.get(code, Message("That could not be done")),
        "message": message,
        "code": code,
    }
    if is_htmx():
        swap = {
            "HX-Retarget": "#importer-flash",
            "HX-Reswap": "innerHTML",
            "HX-Reselect": "unset",
            "HX-Push-Url": "false",
        }
        return make_response(_render("importer/_flash.html", context), code, swap)
    recovery = {"typed": _typed_text(), "login_url": _login_url() if code == 401 else None}
    return make_response(_render(page, context | recovery), code)


def _render(template: str, context: dict[str, Any]) -> str:
    try:
        return render_template(template, **context)
    # The host's layout or context processors need the database. Render without them.
    except SQLAlchemyError:
        return current_app.jinja_env.get_template(template).render(context, bare=True)
