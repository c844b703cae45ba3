"""A limit on one request's body, whatever the app's own is."""

from functools import cache

from flask import Request, request


def limit_body(most_bytes: int) -> None:
    """Call it before the body is read."""
    try:
        request.max_content_length = most_bytes
    except AttributeError:  # Flask 3.0 takes the limit from the app's config alone
        real = request._get_current_object()  # type: ignore[attr-defined]
        real.__class__ = _with_a_limit_of_its_own(real.__class__)
        real.max_content_length = most_bytes


@cache
def _with_a_limit_of_its_own(request_class: type[Request]) -> type:
    return type(request_class.__name__, (request_class,), {"max_content_length": None})
