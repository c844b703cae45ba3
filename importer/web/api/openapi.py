"""Write the API's routes as an OpenAPI 3.1 document."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from urllib.parse import quote

from importer.web.api.options import Json, Option
from importer.web.api.route import Answer, Route
from importer.web.api.schemas import SCHEMAS, reference

_ARGUMENT = re.compile(r"<(?:(?P<converter>\w+)(?:\((?P<word>\w+)\))?:)?(?P<name>\w+)>")
_ERRORS = {
    400: "A write that is authenticated by cookie lacks the CSRF token.",
    401: "Nobody is signed in.",
    403: "The caller may not do this, or the upload needs a second person.",
    404: "It does not exist, or belongs to someone else.",
    409: "The upload's status does not allow this, or `revision` is out of date.",
    413: "The file or the body is over the size limit.",
    422: "An option is bad or unknown, or the request cannot be met. The message says why.",
    503: "The database cannot be reached, or Importer is not set up correctly.",
}


def document(routes: Sequence[Route], base_path: str, resource_names: Sequence[str]) -> Json:
    """Describe the routes, as served under `base_path` to somebody who may use these resources."""
    paths: dict[str, Json] = {}
    for route in routes:
        # `<any(undo):name>` matches one word, so it is no parameter.
        path = _ARGUMENT.sub(lambda argument: argument["word"] or f"{{{argument['name']}}}", route.path)
        paths.setdefault(path, {})[route.method.lower()] = _operation(route)
    resource_name = {"type": "string"} | ({"enum": list(resource_names)} if resource_names else {})
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Importer",
            "version": version("importer"),
            "description": "Upload a file, wait until it is `staged`, accept it, and read what became of "
            "each row.",
        },
        "servers": [{"url": quote(base_path) or "/"}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": SCHEMAS | {"ResourceName": resource_name},
            "securitySchemes": {
                "token": {
                    "type": "http",
                    "scheme": "bearer",
                    "description": "The standalone app's API token. A host app may sign in by other means.",
                }
            },
        },
    }


def _operation(route: Route) -> Json:
    summary, _, details = route.description.partition("\n\n")
    answers = [route.answer, *route.other_answers, *_error_answers(route)]
    operation: Json = {
        "operationId": route.operation_id,
        "summary": summary,
        "description": details,
        "parameters": [*_path_parameters(route), *map(_query_parameter, route.query)],
        "requestBody": _request_body(route),
        "responses": {str(answer.status): _response(answer) for answer in answers},
    }
    operation = {key: value for key, value in operation.items() if value}
    return operation | {"security": []} if route.is_public else operation


def _path_parameters(route: Route) -> list[Json]:
    number, text = {"type": "integer", "minimum": 1}, {"type": "string", "minLength": 1}
    return [
        {
            "name": argument["name"],
            "in": "path",
            "required": True,
            "schema": number if argument["converter"] == "int" else text,
        }
        for argument in _ARGUMENT.finditer(route.path)
        if not argument["word"]
    ]


def _query_parameter(option: Option) -> Json:
    return {"name": option.name, "in": "query", "description": option.description, "schema": option.schema}


def _request_body(route: Route) -> Json | None:
    if not (options := route.multipart or route.body):
        return None
    media_type = "multipart/form-data" if route.multipart else "application/json"
    is_required = any(option.required for option in options)
    return {"required": is_required, "content": {media_type: {"schema": _object_of(options)}}}


def _object_of(options: Sequence[Option]) -> Json:
    """Describe a body that has these options and no others."""
    schema: Json = {"type": "object", "properties": {}, "additionalProperties": False}
    for option in options:
        described = option.schema | {"description": option.description}
        if option.prefix:
            schema.setdefault("patternProperties", {})[f"^{re.escape(option.prefix)}"] = described
        else:
            schema["properties"][option.name] = described
        if option.required:
            schema.setdefault("required", []).append(option.name)
    return schema


def _error_answers(route: Route) -> list[Answer]:
    """List the errors that a route can give, which follow from its method and its path."""
    if route.is_public:
        return []
    writes, names_something = route.method != "GET", "<" in route.path
    applies = {400: writes, 413: writes, 404: names_something, 409: writes or names_something}
    return [
        Answer(description, {"application/json": reference("Error")}, status)
        for status, description in _ERRORS.items()
        if applies.get(status, True)
    ]


def _response(answer: Answer) -> Json:
    response = {
        "description": answer.description,
        "content": {media_type: {"schema": schema} for media_type, schema in answer.content.items()},
        "headers": {
            name: {"description": description, "required": True, "schema": {"type": "string"}}
            for name, description in answer.headers.items()
        },
    }
    return {key: value for key, value in response.items() if value}
