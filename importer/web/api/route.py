"""Define `Route`, which says what a route of the API takes and gives, and read a request by it."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from inspect import getdoc
from typing import Any, NamedTuple

from flask import Blueprint, current_app, request
from werkzeug.exceptions import RequestEntityTooLarge

from importer.errors import Refused, TooLarge
from importer.i18n.messages import Message
from importer.web.access import find_upload
from importer.web.api.options import Json, Option, parse_options
from importer.web.guards import FORM_BYTES, limit_body

# A host commonly reads the language from the query string, on every route.
_LANGUAGE_PARAMETERS = ("lang", "language", "locale")


class Answer(NamedTuple):
    """What a route gives when it succeeds."""

    description: str
    content: Mapping[str, Json]  # a JSON Schema for each media type
    status: int = 200
    headers: Mapping[str, str] = {}  # the description of each


def json_answer(description: str, schema: Json) -> Answer:
    return Answer(description, {"application/json": schema})


@dataclass(frozen=True)
class Route:
    """One method on one path.

    The view gets the path's arguments, with `upload` in place of `upload_id`. If the route takes options, it
    also gets `options`, a dict of the checked values.
    """

    method: str
    path: str  # as Flask writes it
    view: Callable[..., Any]
    answer: Answer
    query: Sequence[Option] = ()
    body: Sequence[Option] = ()  # as JSON or a form
    multipart: Sequence[Option] = ()  # as a form with a file
    name: str = ""  # by default the view's name
    summary: str = ""  # by default the view's docstring
    is_public: bool = False  # it needs no sign-in, and ignores its query string
    other_answers: Sequence[Answer] = ()

    @property
    def operation_id(self) -> str:
        return self.name or self.view.__name__

    @property
    def description(self) -> str:
        return self.summary or getdoc(self.view) or ""

    def add_to(self, blueprint: Blueprint) -> None:
        """Add this route to the blueprint, with a view that checks each request first."""
        if self.is_public:
            blueprint.add_url_rule(self.path, self.operation_id, self.view, methods=[self.method])
            return

        @wraps(self.view)  # which keeps the view's `needs`
        def checked_view(**arguments: Any) -> Any:
            options = parse_options(self._read_query(), self.query)
            if "upload_id" in arguments:
                arguments["upload"] = find_upload(arguments.pop("upload_id"))
            if self.body:
                options |= parse_options(_read_body(self.body), self.body)
            if self.multipart:
                options |= parse_options(_read_form(self.multipart), self.multipart)
            if self.query or self.body or self.multipart:
                arguments["options"] = options
            return self.view(**arguments)

        blueprint.add_url_rule(self.path, f"api_{self.operation_id}", checked_view, methods=[self.method])

    def _read_query(self) -> Json:
        """Return the query parameters, without those that are the host's."""
        hosts = _hosts_parameters() - {option.name for option in self.query}
        query = {name: values for name, values in request.args.lists() if name not in hosts}
        for name, values in query.items():
            if not self.query:
                message = Message(
                    "This route takes nothing in its query string, so {name} is not understood.",
                    name=repr(name),
                )
                raise Refused(message)
            if len(set(values)) > 1:
                raise Refused(Message("Give {name} only once.", name=name))
        return {name: values[0] for name, values in query.items()}


def _hosts_parameters() -> set[str]:
    """Name the query parameters that are for the host: the language, and what its `url_defaults` add."""
    if not request.args:
        return set()
    values = dict(request.view_args or {})
    current_app.inject_url_defaults(str(request.endpoint), values)
    return {*_LANGUAGE_PARAMETERS, *values.keys() - (request.view_args or {})}


def _read_form(options: Sequence[Option]) -> Json:
    """Return the request's form. A name may have hyphens, as the command's flag does."""
    prefixes = tuple(option.prefix for option in options if option.prefix)
    repeatable = {option.name for option in options if option.repeatable}
    form: Json = {}
    for written, values in request.form.lists():
        name = written if written.startswith(prefixes) else written.replace("-", "_")
        form[name] = values if name in repeatable else values[-1]
    form.pop("csrf_token", None)
    return form


def _read_body(options: Sequence[Option]) -> Json:
    """Return the request's body, which is JSON or a form.

    JSON is accepted under any content type, because `curl -d` labels it as a form.
    """
    limit_body(FORM_BYTES)
    try:
        content = request.get_data().strip()
    except RequestEntityTooLarge:
        raise TooLarge(
            Message("This request takes a few options, and its body is too large for that.")
        ) from None
    if not content or ("form" in request.mimetype and not content.startswith(b"{")):
        return _read_form(options)
    try:
        body = json.loads(content)
    except RecursionError:
        raise Refused(Message("The body has lists or objects nested too deeply to be read.")) from None
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise Refused(Message("The body must be a JSON object."))
    return {name.replace("-", "_"): value for name, value in body.items()}
