"""Set up the session cookie, the security headers, and trust in a reverse proxy."""

from flask import Flask, Request, Response, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from werkzeug.middleware.proxy_fix import ProxyFix

from importer.standalone.admins.sign_in import SESSION_LIFETIME
from importer.standalone.settings import Settings

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class CookieSessions(SecureCookieSessionInterface):
    """Cookie sessions that are Secure over HTTPS, and ignored when a request has a Bearer token."""

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        """Give a Bearer request an empty session: only its token counts, so it needs no CSRF check."""
        has_token = request.headers.get("Authorization", "").strip().lower().startswith("bearer")
        return self.session_class() if has_token else super().open_session(app, request)

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure or super().get_cookie_secure(app)


def protect(app: Flask, settings: Settings) -> None:
    https_only = settings.flag("IMPORTER_SECURE_COOKIES", False)
    app.session_interface = CookieSessions()
    app.config.update(
        SECRET_KEY=settings.secret_key(),
        SESSION_COOKIE_NAME="importer_session",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=https_only,
        PERMANENT_SESSION_LIFETIME=SESSION_LIFETIME,
        # Otherwise a slow response, such as a stream, could put an old cookie back over a new one.
        SESSION_REFRESH_EACH_REQUEST=False,
        # A form may stay open for hours. Its token still ends with the session.
        WTF_CSRF_TIME_LIMIT=None,
    )
    if proxies := settings.number("IMPORTER_PROXIES", 0):
        # Each proxy adds to X-Forwarded-For, but replaces the other headers.
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=proxies, x_proto=1, x_host=1, x_prefix=1)  # type: ignore[method-assign]

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        if https_only:
            response.headers.setdefault("Strict-Transport-Security", "max-age=31536000")
        return response
