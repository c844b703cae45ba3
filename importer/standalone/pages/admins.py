"""Serve the pages that add and remove admins."""

from flask import abort, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from importer import Refused
from importer.i18n.messages import Message
from importer.standalone.admins.accounts import Admin, add_admin, all_admins, remove_admin
from importer.standalone.pages.forms import Form, NewAdminForm, admin_required, new_blueprint

blueprint = new_blueprint("admins")


@blueprint.route("/admins", methods=["GET", "POST"])
@admin_required
def index(me: Admin) -> ResponseReturnValue:
    form = NewAdminForm()
    if form.is_valid_submission():
        try:
            added = add_admin(form.email.data or "", form.password.data or "")
        except Refused as refusal:
            form.refuse(refusal)
        else:
            flash(
                Message(
                    "{email} is now an admin. Give them the password: no email is sent.", email=added.email
                )
            )
            return redirect(url_for(".index"), 303)
    return render_template("standalone/admins.html", me=me, admins=all_admins(), form=form), form.status


@blueprint.route("/admins/<int:admin_id>/remove", methods=["GET", "POST"])
@admin_required
def remove(me: Admin, admin_id: int) -> ResponseReturnValue:
    admin = next((admin for admin in all_admins() if admin.id == admin_id), None) or abort(404)
    form = Form()
    if form.is_valid_submission():
        try:
            remove_admin(admin)
        except Refused as refusal:
            form.refuse(refusal)
        else:
            flash(Message("{email} is no longer an admin.", email=admin.email))
            return redirect(url_for("sign_in.form" if admin == me else ".index"), 303)
    return render_template("standalone/remove_admin.html", me=me, admin=admin, form=form), form.status
