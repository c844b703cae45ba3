"""Who is making this request."""

from flask import request, session, url_for

from importer import Actor
from importer.standalone.admins.accounts import Admin
from importer.standalone.admins.tokens import forget_token, issue_token, token_holder

LANGUAGE_COOKIE = "importer_language"


def current_actor() -> Actor | None:
    scheme, _, token = request.headers.get("Authorization", "").strip().partition(" ")
    # A Bearer request is spared the CSRF check, so it must never fall back on the cookie.
    admin = token_holder(token.strip(), "api") if scheme.lower() == "bearer" else signed_in_admin()
    return Actor(str(admin.id), admin.email, sees_all=True, email=admin.email) if admin else None


def signed_in_admin() -> Admin | None:
    token = session.get("admin")
    return token_holder(token, "session") if token else None


def chosen_language() -> str | None:
    return request.cookies.get(LANGUAGE_COOKIE)


def start_session(admin: Admin) -> None:
    end_session()
    session["admin"] = issue_token(admin, "session")
    session.permanent = True


def end_session() -> None:
    if token := session.get("admin"):
        forget_token(token)
    session.clear()


def sign_in_url() -> str:
    return url_for("sign_in.form")
