"""Save an admin's choice of language. It has a cookie of its own, so that it outlasts signing out."""

from datetime import timedelta

from flask import current_app, redirect, request, url_for
from flask.typing import ResponseReturnValue

from importer.i18n.languages import Language, language_codes
from importer.standalone.admins.sign_in import LANGUAGE_COOKIE
from importer.standalone.pages.forms import new_blueprint, require_csrf_token

blueprint = new_blueprint("language")


def languages() -> list[tuple[str, str, str]]:
    """List each language's code, its HTML tag, and its name for itself."""
    return [(language.code, language.tag, language.own_name) for language in map(Language, language_codes())]


@blueprint.post("/account/language")
def choose() -> ResponseReturnValue:
    require_csrf_token()
    response = redirect(url_for("account.show"), 303)
    if (code := request.form.get("language")) in language_codes():
        response.set_cookie(
            LANGUAGE_COOKIE,
            code,
            max_age=timedelta(days=400),  # the most that browsers allow
            secure=current_app.session_interface.get_cookie_secure(current_app),
            httponly=True,
            samesite="Lax",
        )
    else:
        response.delete_cookie(LANGUAGE_COOKIE)
    return response
