"""Answer the errors that happen outside Importer's blueprint, such as an unknown address."""

from flask import Flask, Response
from werkzeug.exceptions import HTTPException

from importer.i18n.messages import Message
from importer.web.errors import description_of, error_response, handle_lost_database

MESSAGES = {
    404: (
        Message("Page not found"),
        Message("There is nothing at this address. It may have been removed, or mistyped."),
    ),
    405: (Message("That cannot be done here"), Message("This address does not take that kind of request.")),
    413: (
        Message("Too much was sent"),
        Message("That is more than this form takes. Go back and shorten it."),
    ),
    500: (
        Message("Something went wrong"),
        Message("Try again. If it happens again, the server's log has the cause."),
    ),
}


def handle_errors(app: Flask) -> None:
    app.register_error_handler(HTTPException, _on_http_error)
    handle_lost_database(app)


def _on_http_error(error: HTTPException) -> Response:
    code = error.code or 500
    title, message = MESSAGES.get(code, ("", description_of(error)))
    response = error_response(code, message, title, "standalone/error.html")
    response.headers.extend(header for header in error.get_headers() if header[0] != "Content-Type")
    return response
