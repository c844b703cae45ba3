"""Serve the Account page, where an admin changes their password and manages their API tokens."""

from flask import flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from importer import Refused
from importer.i18n.messages import Message
from importer.standalone.admins.accounts import Admin, set_password
from importer.standalone.admins.sign_in import (
    api_tokens,
    authenticate,
    issue_token,
    revoke_api_token,
    start_session,
)
from importer.standalone.pages.forms import (
    PasswordForm,
    TokenForm,
    admin_required,
    new_blueprint,
    refuse_password_form,
    require_csrf_token,
)

_FORMS_REMEMBERED = 20

blueprint = new_blueprint("account")


@blueprint.route("/account", methods=["GET", "POST"])
@admin_required
def show(admin: Admin) -> ResponseReturnValue:
    refuse_password_form()
    form = PasswordForm()
    if form.is_valid_submission():
        try:
            if not authenticate(admin.email, form.current.data or "", request.remote_addr or ""):
                raise Refused(Message("That is not your current password."), "current")
            set_password(admin, form.password.data or "")
        except Refused as refusal:
            form.refuse(refusal)
        else:
            start_session(admin)
            flash(Message("Your password is changed, and your other browsers are signed out."))
            return redirect(url_for(".show"), 303)
    return _page(admin, form, TokenForm(formdata=None)), form.status


@blueprint.post("/account/tokens")
@admin_required
def create_token(admin: Admin) -> ResponseReturnValue:
    """Create an API token and show it once.

    Sending the same form again, as a reload does, creates no other.
    """
    form = TokenForm()
    if not form.is_valid_submission():
        return _page(admin, PasswordForm(formdata=None), form), form.status
    used_serials = session.get("token_forms", [])
    if form.serial.data in used_serials:
        flash(Message("That token was made already, and is shown only once. No other was made."))
        return redirect(url_for(".show"), 303)
    if form.serial.data:
        session["token_forms"] = [form.serial.data, *used_serials][:_FORMS_REMEMBERED]
    # The token is shown in this response, because a redirect would have to carry it in the cookie.
    token = issue_token(admin, "api", form.name.data or "")
    return _page(admin, PasswordForm(formdata=None), TokenForm(formdata=None), token), 201


@blueprint.post("/account/tokens/<int(max=2147483647):token_id>/revoke")
@admin_required
def revoke_token(admin: Admin, token_id: int) -> ResponseReturnValue:
    require_csrf_token()
    revoked = revoke_api_token(admin, token_id)
    flash(
        Message("The token is revoked.")
        if revoked
        else Message("You have no such token. It may be revoked already.")
    )
    return redirect(url_for(".show"), 303)


def _page(admin: Admin, password_form: PasswordForm, token_form: TokenForm, new_token: str = "") -> str:
    return render_template(
        "standalone/account.html",
        admin=admin,
        tokens=api_tokens(admin),
        password_form=password_form,
        token_form=token_form,
        new_token=new_token,
    )
