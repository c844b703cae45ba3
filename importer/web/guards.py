"""Check every request before its view: size limit, sign-in, upgraded tables, CSRF and permission."""

from contextlib import ExitStack
from functools import cache
from typing import Any

from flask import Blueprint, Request, Response, abort, current_app, request, session
from flask_wtf.csrf import generate_csrf, validate_csrf
from wtforms import ValidationError

from importer.errors import SetupError
from importer.i18n.messages import Message
from importer.mount import mount
from importer.web import permissions
from importer.web.access import actor, is_api

_PUBLIC_ENDPOINTS = ("importer.static", "importer.health")
_SESSION_STACK_KEY = "importer.set_aside"
FORM_BYTES = 4 * 1024**2
PASTED_BYTES = 20 * 1024**2
# A CSRF token lasts as long as the session. Flask-WTF's default of one hour is shorter than a review may
# take, and that setting belongs to the host, so the limit is passed with each check.
_TOKEN_SECONDS = 10 * 365 * 86400


def register(blueprint: Blueprint) -> None:
    @blueprint.url_value_preprocessor
    def prepare(endpoint: str | None, values: Any) -> None:
        """Set the size limits, and exempt the blueprint from the host's CSRFProtect.

        A URL preprocessor runs before CSRFProtect reads the body, whichever extension was set up first.
        """
        limits = mount().services.settings.limits
        limit_body(limits.file_bytes + FORM_BYTES)
        # Without scripts, pasted rows come as a form's field, which is held in memory.
        request.max_form_memory_size = PASTED_BYTES if endpoint == "importer.send" else FORM_BYTES
        request.max_form_parts = 1000 + 4 * limits.columns
        if host_csrf := current_app.extensions.get("csrf"):
            host_csrf.exempt(blueprint)

    blueprint.before_request(_guard)
    blueprint.after_request(_restore_host_session)
    blueprint.teardown_request(_restore_host_session)
    blueprint.after_request(_add_headers)
    blueprint.context_processor(lambda: {"csrf_token": generate_csrf if current_app.secret_key else str})


def limit_body(max_bytes: int) -> None:
    """Limit the size of this request's body, whatever the app's own limit is.

    Call it before the body is read.
    """
    try:
        request.max_content_length = max_bytes
    except AttributeError:  # Flask 3.0 takes the limit from the app's config alone
        real_request = request._get_current_object()  # type: ignore[attr-defined]
        real_request.__class__ = _with_settable_limit(real_request.__class__)
        real_request.max_content_length = max_bytes


@cache
def _with_settable_limit(request_class: type[Request]) -> type:
    """Subclass a request class so that `max_content_length` can be set on one request."""
    return type(request_class.__name__, (request_class,), {"max_content_length": None})


def _guard() -> None:
    if request.endpoint in _PUBLIC_ENDPOINTS:
        return
    actor()
    mount().require_upgraded()
    if not (current_app.secret_key or is_api()):
        raise SetupError("The import pages need the app's SECRET_KEY, to protect their forms. Set it.")
    mount().start_jobs()
    if request.method not in ("GET", "HEAD", "OPTIONS"):
        if _needs_csrf_token():
            _check_csrf_token()
        request.environ[_SESSION_STACK_KEY] = stack = ExitStack()
        stack.enter_context(mount().services.set_aside_host_work())
    permissions.check()


def _restore_host_session(response_or_error: Any) -> Any:
    """Give the host its database session back, by leaving the `set_aside` block that `_guard` entered.

    This runs before the host's own `after_request` functions, and again at teardown, because an error skips
    those.
    """
    request.environ.pop(_SESSION_STACK_KEY, ExitStack()).close()
    return response_or_error


def _needs_csrf_token() -> bool:
    """Tell whether this write needs a CSRF token.

    Another site can make a browser send its cookies. It cannot make it send a Bearer token, or leave out the
    Origin header.
    """
    if current_app.testing and not current_app.config.get("WTF_CSRF_ENABLED", True):
        return False
    if not is_api():
        return True
    if request.authorization and request.authorization.type == "bearer":
        return bool(request.cookies and session)
    return bool(request.cookies or request.origin or "Sec-Fetch-Site" in request.headers)


def _check_csrf_token() -> None:
    token = request.headers.get("X-CSRFToken") or request.headers.get("X-CSRF-Token")
    try:
        validate_csrf(token or request.form.get("csrf_token"), time_limit=_TOKEN_SECONDS)
    except ValidationError:
        if is_api():
            abort(
                400,
                Message(
                    "A write that is authenticated by cookie needs the CSRF token in the X-CSRFToken header."
                ),
            )
        abort(400, Message("This page is from an earlier sign-in. Reload it, and try again."))


def _add_headers(response: Response) -> Response:
    response.headers.setdefault("X-Content-Type-Options", "nosniff")
    if request.endpoint != "importer.static":
        response.headers["Cache-Control"] = "no-store"
    return response
