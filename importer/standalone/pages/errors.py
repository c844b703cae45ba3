"""What a browser or a script sees when no page can answer."""

import sqlalchemy as sa
from flask import Flask, current_app, jsonify, render_template, request
from werkzeug.exceptions import HTTPException, ServiceUnavailable
from werkzeug.wrappers import Response

MESSAGES = {
    404: ("Page not found", "There is nothing at this address. It may have been removed, or mistyped."),
    405: ("That cannot be done here", "This address does not take that kind of request."),
    413: ("Too much was sent", "That is more than this form takes. Go back and shorten it."),
    500: ("Something went wrong", "Try again. If it happens again, the server's log has the cause."),
}


def handle_errors(app: Flask) -> None:
    app.register_error_handler(HTTPException, _show)
    app.register_error_handler(sa.exc.OperationalError, _database_unavailable)
    app.register_error_handler(sa.exc.TimeoutError, _database_unavailable)


def _show(error: HTTPException) -> Response:
    title, message = MESSAGES.get(error.code or 500, (error.name, error.description))
    response = error.get_response()  # It has the status, and headers such as Allow.
    assert isinstance(response, Response)
    if request.path.startswith("/api/"):
        response.data, response.content_type = jsonify(message=message).data, "application/json"
    else:
        response.data = render_template("standalone/error.html", title=title, message=message)
    return response


def _database_unavailable(error: Exception) -> Response:
    current_app.logger.error("The database is not answering: %s", getattr(error, "orig", error))
    return _show(ServiceUnavailable("The database is busy or out of reach. Try again in a moment."))
