"""Serve the pages on which an owner adds and removes admins, and gives them roles."""

from collections.abc import Mapping
from typing import Any

from flask import abort, current_app, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from importer import Refused
from importer.i18n.messages import Message
from importer.standalone.admins import accounts
from importer.standalone.admins.accounts import OWNER, Admin, add_admin, all_admins, remove_admin
from importer.standalone.admins.provider_settings import provider_settings
from importer.standalone.admins.sign_in import signed_in_admin
from importer.standalone.pages.forms import EmailForm, Form, NewAdminForm, new_blueprint, owner_required

blueprint = new_blueprint("admins")


@blueprint.route("/admins", methods=["GET", "POST"])
@owner_required
def index(me: Admin) -> ResponseReturnValue:
    form = EmailForm() if provider_settings() else NewAdminForm()
    if form.is_valid_submission():
        password = form.data.get("password")
        try:
            email = add_admin(form.email.data or "", password, request.form.getlist("roles")).email
        except Refused as refusal:
            form.refuse(refusal)
        else:
            flash(
                Message("{email} is now an admin. Give them the password: no email is sent.", email=email)
                if password
                else Message("{email} is now an admin. Tell them yourself: no email is sent.", email=email)
            )
            return redirect(url_for(".index"), 303)
    page = render_template("standalone/admins.html", me=me, admins=all_admins(), form=form, **_role_choices())
    return page, form.status


@blueprint.route("/admins/<int:admin_id>/roles", methods=["GET", "POST"])
@owner_required
def roles(me: Admin, admin_id: int) -> ResponseReturnValue:
    admin, form = _find(admin_id), Form()
    if form.is_valid_submission():
        try:
            accounts.set_roles(admin, request.form.getlist("roles"))
        except Refused as refusal:
            form.refuse(refusal)
        else:
            flash(Message("The roles of {email} are saved.", email=admin.email))
            still_owner = (changed := signed_in_admin()) and changed.is_owner
            return redirect(url_for(".index" if still_owner else "account.show"), 303)
    page = render_template("standalone/admin_roles.html", admin=admin, form=form, **_role_choices())
    return page, form.status


@blueprint.route("/admins/<int:admin_id>/remove", methods=["GET", "POST"])
@owner_required
def remove(me: Admin, admin_id: int) -> ResponseReturnValue:
    admin, form, settings = _find(admin_id), Form(), provider_settings()
    if form.is_valid_submission():
        try:
            remove_admin(admin)
        except Refused as refusal:
            form.refuse(refusal)
        else:
            flash(Message("{email} is no longer an admin.", email=admin.email))
            return redirect(url_for("sign_in.form" if admin == me else ".index"), 303)
    role_admits = settings and not settings.admitted_roles.isdisjoint(admin.provider_roles)
    page = render_template(
        "standalone/remove_admin.html", me=me, admin=admin, form=form, role_admits=role_admits
    )
    return page, form.status


def _find(admin_id: int) -> Admin:
    return next((admin for admin in all_admins() if admin.id == admin_id), None) or abort(404)


def _role_choices() -> dict[str, Any]:
    """Return the context of the role inputs, which offer each role that a resource names or an admin has."""
    if accounts.roles_come_from_provider():
        return {"known_roles": [OWNER], "from_provider": True}
    rules = [resource.can for resource in current_app.extensions["importer"].services.resources.values()]
    named = {role for rule in rules if isinstance(rule, Mapping) for names in rule.values() for role in names}
    given = {role for admin in all_admins() for role in admin.given_roles}
    return {"known_roles": [OWNER, *sorted((named | given) - {OWNER})], "from_provider": False}
