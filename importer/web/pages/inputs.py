"""Read values from a page's query string and forms."""

from collections.abc import Mapping
from dataclasses import dataclass

from flask import request

from importer.fields import Field
from importer.mapping.option_parsing import parse_whole_number
from importer.mount import mount
from importer.resources.binding import Binding
from importer.uploads.queries import LARGEST_ID
from importer.uploads.revisions import Seen
from importer.web.access import actor

_MAX_HISTORY_ID = 2**63 - 1


def number_argument(name: str) -> int | None:
    """Read a number from the query string. A bad one is ignored or clamped, so a mistyped URL still works."""
    number = request.args.get(name, type=int)
    return None if number is None else max(0, min(number, LARGEST_ID))


def form_number(name: str) -> int:
    """Read a required whole number from the form, or refuse the request."""
    return parse_whole_number(request.form.get(name, ""), name, LARGEST_ID, 0)


def seen_line() -> int | None:
    """Return the id of the last history line that existed when the form's page was rendered."""
    line = request.form.get("seen", type=int)
    return None if line is None else max(0, min(line, _MAX_HISTORY_ID))


def seen_by_form() -> Seen:
    """Return the version of the upload that the person saw when they sent this form."""
    return Seen(form_number("revision"), seen_line())


def param_texts(values: Mapping[str, str]) -> dict[str, str]:
    """Pick out the `param.NAME` entries of a form or query string, by NAME."""
    return {name.removeprefix("param."): text for name, text in values.items() if name.startswith("param.")}


@dataclass
class ParamInput:
    """The form input for one of a resource's parameters."""

    name: str
    field: Field
    choices: dict[str, str]
    text: str


def param_inputs(binding: Binding, texts: Mapping[str, str]) -> list[ParamInput]:
    context = mount().services.host_context(binding.resource.name, actor(), {})
    inputs = []
    for param, field in binding.params:
        choices = param.choices(context) if param.choices else {option: option for option in field.options}
        labels = {str(value): label for value, label in choices.items()}
        inputs.append(ParamInput(f"param.{param.name}", field, labels, texts.get(param.name, "")))
    return inputs
