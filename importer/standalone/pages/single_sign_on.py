"""Serve single sign-on: the address that leads to the provider, and the one that it returns to."""

from flask import abort, current_app, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from importer import Refused
from importer.i18n.messages import Message
from importer.logs import log
from importer.standalone.admins import identities
from importer.standalone.admins.accounts import any_admin
from importer.standalone.admins.provider_settings import provider_settings
from importer.standalone.admins.sign_in import end_session, signed_in_admin, start_session
from importer.standalone.pages.forms import new_blueprint
from importer.standalone.pages.sign_in import destination

_DESTINATION_KEY = "after_sign_in"
_LONGEST_DESTINATION = 1000  # it is kept in the session's cookie
_UNREACHABLE = Message(
    "The provider cannot be used just now. Try again. If it recurs, tell whoever runs this site: its log has "
    "the cause."
)
_UNFINISHED = Message(
    "The sign-in was cancelled, had expired or could not be verified. Try again. If it recurs, tell whoever "
    "runs this site: its log has the cause."
)

blueprint = new_blueprint("single_sign_on")


@blueprint.get("/login/provider")
def start() -> ResponseReturnValue:
    settings = provider_settings() or abort(404)
    from importer.standalone.admins import provider

    target = destination()
    session[_DESTINATION_KEY] = target if len(target) <= _LONGEST_DESTINATION else None
    try:
        return redirect(provider.authorization_url(settings, _callback_url()))
    except provider.ProviderError as error:
        return _failed(error, _UNREACHABLE, 502)


@blueprint.get("/login/callback")
def callback() -> ResponseReturnValue:
    settings = provider_settings() or abort(404)
    from importer.standalone.admins import provider

    target = session.get(_DESTINATION_KEY) or url_for("importer.index")
    try:
        person = provider.person_from_callback(settings)
    except provider.ProviderUnreachable as error:
        return _failed(error, _UNREACHABLE, 502)
    except provider.ProviderError as error:
        # Back and a second tab both repeat a sign-in that is over.
        return redirect(target, 303) if signed_in_admin() else _failed(error, _UNFINISHED, 400)
    try:
        start_session(identities.admit(person, settings))
    except Refused as refusal:
        end_session()
        log.info("Single sign-on refused the subject %r.", person.subject[:255])
        return _sign_in_page(str(refusal)), 403
    return redirect(target, 303)


def _callback_url() -> str:
    """Return the address that is registered at the provider. IMPORTER_BASE_URL fixes it behind any proxy."""
    if base_url := current_app.config.get("IMPORTER_BASE_URL"):
        return f"{base_url.strip().rstrip('/')}{url_for('.callback').removeprefix(request.script_root)}"
    return url_for(".callback", _external=True)


def _failed(error: Exception, message: str, status: int) -> ResponseReturnValue:
    log.warning("Single sign-on failed: %r", str(error)[:500])  # quoted, since a visitor can choose its text
    return _sign_in_page(message), status


def _sign_in_page(refusal: str) -> str:
    return render_template("standalone/sign_in.html", refusal=refusal, any_admin=any_admin())
