"""Values from a page's address and forms."""

from collections.abc import Mapping
from dataclasses import dataclass

from flask import request

from importer.fields import Field
from importer.mapping.option_parsing import whole_number
from importer.mount import mount
from importer.resources.binding import Binding
from importer.uploads.queries import LARGEST_ID
from importer.uploads.revisions import Seen
from importer.web.access import actor

_LAST_LINE = 2**63 - 1


def number_argument(name: str) -> int | None:
    """An address that has been mistyped still shows its page."""
    number = request.args.get(name, type=int)
    return None if number is None else max(0, min(number, LARGEST_ID))


def form_number(name: str) -> int:
    return whole_number(request.form.get(name, ""), name, LARGEST_ID, 0)


def seen_line() -> int | None:
    """Give the id of the last history line that the form's page had."""
    line = request.form.get("seen", type=int)
    return None if line is None else max(0, min(line, _LAST_LINE))


def seen_by_form() -> Seen:
    return Seen(form_number("revision"), seen_line())


def param_texts(given: Mapping[str, str]) -> dict[str, str]:
    return {name.removeprefix("param."): text for name, text in given.items() if name.startswith("param.")}


@dataclass
class ParamInput:
    name: str
    field: Field
    choices: dict[str, str]
    text: str


def param_inputs(binding: Binding, texts: Mapping[str, str]) -> list[ParamInput]:
    context = mount().services.context(binding.resource.name, actor(), {})
    inputs = []
    for param, field in binding.params:
        choices = param.choices(context) if param.choices else {option: option for option in field.options}
        shown = {str(value): label for value, label in choices.items()}
        inputs.append(ParamInput(f"param.{param.name}", field, shown, texts.get(param.name, "")))
    return inputs
