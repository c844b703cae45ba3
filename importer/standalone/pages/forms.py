"""Define the standalone app's forms, and the checks that each of its pages makes first."""

import secrets
from collections.abc import Callable
from functools import wraps
from typing import Any

from flask import Blueprint, abort, current_app, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_wtf import FlaskForm
from wtforms import EmailField, HiddenField, PasswordField, StringField
from wtforms.validators import InputRequired, Length, ValidationError

from importer import Refused
from importer.i18n.messages import Message
from importer.standalone.admins.accounts import SHORTEST_PASSWORD, Admin
from importer.standalone.admins.provider_settings import provider_settings
from importer.standalone.admins.sign_in import Throttled, signed_in_admin
from importer.web.guards import limit_body

LARGEST_FORM_BYTES = 64 * 1024
_LONGEST_TOKEN_NAME = 100


class Form(FlaskForm):  # type: ignore[misc]
    """The base of every form, which also chooses the response's `status`.

    Used on its own, it is the form of a single button: a CSRF token and nothing else.
    """

    status = 200

    def is_valid_submission(self) -> bool:
        """Tell whether the form was submitted and is valid. If it is invalid, set `status` and its errors."""
        if self.is_submitted() and not self.validate():
            self.status = 400 if self.csrf_token.errors else 422
            if self.csrf_token.errors:
                self.form_errors.append(Message("This form had expired, so nothing was changed. Try again."))
        return bool(self.is_submitted()) and self.status == 200

    def refuse(self, refusal: Refused) -> None:
        """Show a refusal beside the field that it names, or else above the form."""
        (self[refusal.field].errors if refusal.field else self.form_errors).append(str(refusal))
        self.status = 429 if isinstance(refusal, Throttled) else 422


def _email() -> EmailField:
    return EmailField(
        Message("Email"),
        [InputRequired(Message("Enter an email address."))],
        render_kw={"autocomplete": "username"},
    )


def _current_password(label: str) -> PasswordField:
    required = InputRequired(Message("Enter your password."))
    return PasswordField(label, [required], render_kw={"autocomplete": "current-password"})


def _new_password(label: str) -> PasswordField:
    return PasswordField(
        label,
        [InputRequired(Message("Choose a password."))],
        description=Message("At least {count} characters.", count=SHORTEST_PASSWORD),
        render_kw={"autocomplete": "new-password", "minlength": SHORTEST_PASSWORD},
    )


# These two replace WTForms' EqualTo and Length, which format their message and so lose its translation.
def _same_as_password(form: Form, field: StringField) -> None:
    if field.data != form["password"].data:
        raise ValidationError(Message("The two passwords differ. Type them again."))


def _short_enough(form: Form, field: StringField) -> None:
    if len(field.data or "") > _LONGEST_TOKEN_NAME:
        raise ValidationError(Message("Keep this to {count} characters.", count=_LONGEST_TOKEN_NAME))


def _repeated_password(label: str) -> PasswordField:
    return PasswordField(
        label, [_same_as_password], render_kw={"autocomplete": "new-password", "required": True}
    )


class SignInForm(Form):
    email = _email()
    password = _current_password(Message("Password"))


class EmailForm(Form):
    email = _email()


class NewAdminForm(Form):
    email = _email()
    password = _new_password(Message("Password"))
    confirm = _repeated_password(Message("Repeat the password"))


class PasswordForm(Form):
    current = _current_password(Message("Current password"))
    password = _new_password(Message("New password"))
    confirm = _repeated_password(Message("Repeat the new password"))


class TokenForm(Form):
    name = StringField(
        Message("What is it for?"),
        [_short_enough],
        render_kw={"maxlength": _LONGEST_TOKEN_NAME},
        description=Message("Optional. It tells your tokens apart."),
    )
    # A random value that tells a new form from one that is sent again, as by a reload.
    serial = HiddenField(default=lambda: secrets.token_hex(8), validators=[Length(max=16)])


def new_blueprint(name: str) -> Blueprint:
    """Make a blueprint whose views limit the body's size and need an upgraded database."""
    blueprint = Blueprint(name, __name__)

    @blueprint.before_request
    def check_request() -> None:
        limit_body(LARGEST_FORM_BYTES)
        if not current_app.extensions["importer"].is_upgraded():
            abort(503, Message("The database is not up to date. On the server, run 'importer upgrade'."))

    return blueprint


def admin_required(view: Callable[..., ResponseReturnValue]) -> Callable[..., ResponseReturnValue]:
    """Pass the signed-in admin to a view, or redirect to sign-in. An API token cannot manage accounts."""

    @wraps(view)
    def guarded(**arguments: Any) -> ResponseReturnValue:
        if admin := signed_in_admin():
            return view(admin, **arguments)
        back = request.script_root + request.path if request.method == "GET" else None
        return redirect(url_for("sign_in.form", next=back), 303)

    return guarded


def owner_required(view: Callable[..., ResponseReturnValue]) -> Callable[..., ResponseReturnValue]:
    """Pass the signed-in admin to a view if they are an owner, and otherwise refuse."""

    @admin_required
    @wraps(view)
    def guarded(admin: Admin, **arguments: Any) -> ResponseReturnValue:
        if not admin.is_owner:
            abort(403, Message("Only an owner may manage admins."))
        return view(admin, **arguments)

    return guarded


def refuse_password_form() -> None:
    """Refuse a form that takes a password, if single sign-on is on."""
    if request.method == "POST" and provider_settings():
        abort(403, Message("Single sign-on is on, so there are no passwords."))


def require_csrf_token() -> None:
    if not Form().is_valid_submission():
        abort(
            400, Message("That page had expired, so nothing was changed. Go back, reload it and try again.")
        )
