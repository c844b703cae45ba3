"""Serve the pages that sign in, sign out, and create the first admin."""

import re

from flask import abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from importer import Refused
from importer.i18n.messages import Message
from importer.standalone.admins.accounts import add_admin, any_admin, is_setup_code
from importer.standalone.admins.provider_settings import provider_settings
from importer.standalone.admins.sign_in import authenticate, end_session, signed_in_admin, start_session
from importer.standalone.pages.forms import (
    NewAdminForm,
    SignInForm,
    new_blueprint,
    refuse_password_form,
    require_csrf_token,
)

blueprint = new_blueprint("sign_in")


@blueprint.route("/login", methods=["GET", "POST"])
def form() -> ResponseReturnValue:
    if request.method == "GET" and signed_in_admin():
        return redirect(destination(), 303)
    refuse_password_form()
    form = SignInForm()
    if form.is_valid_submission():
        try:
            admin = authenticate(form.email.data or "", form.password.data or "", request.remote_addr or "")
            if admin is None:
                raise Refused(Message("That email and password do not match. Check both and try again."))
        except Refused as refusal:
            form.refuse(refusal)
        else:
            start_session(admin)
            return redirect(destination(), 303)
    return render_template("standalone/sign_in.html", form=form, any_admin=any_admin()), form.status


@blueprint.post("/logout")
def sign_out() -> ResponseReturnValue:
    if signed_in_admin():
        require_csrf_token()
        end_session()
    return redirect(url_for(".form"), 303)


@blueprint.route("/setup/<code>", methods=["GET", "POST"])
def setup(code: str) -> ResponseReturnValue:
    if provider_settings() or not is_setup_code(code):
        abort(404)
    if any_admin():
        return render_template("standalone/setup_used.html"), 410
    form = NewAdminForm()
    if form.is_valid_submission():
        try:
            start_session(add_admin(form.email.data or "", form.password.data or "", only_if_first=True))
        except Refused as refusal:
            form.refuse(refusal)
        else:
            return redirect(url_for("importer.index"), 303)
    return render_template("standalone/setup.html", form=form), form.status


def destination() -> str:
    """Return the URL in `next` if it is on this site, and otherwise the first page."""
    target = request.args.get("next", "")
    if target.startswith(request.host_url):
        target = target.removeprefix(request.host_url[:-1])
    # Browsers read a backslash as a slash and drop tabs and line breaks: "/\host" is another site.
    if re.fullmatch(r"/(?!/)[^\\]*", target) and target.isprintable():
        return target
    return url_for("importer.index")
