"""The options of Review, such as which of two repeated rows wins, as its form sends them."""

from typing import Any

from flask import request

from importer.uploads.upload import Upload

# The name of each pair of radio buttons: its attribute of `Choices`, and the values for False and True.
_SWITCHES = {
    "wins": ("last_wins", ("first", "last")),
    "total": ("keep_total", ("hold", "keep")),
    "sync": ("sync", ("no", "yes")),
}


def ticked_boxes(upload: Upload) -> list[str]:
    """List the boxes that Review shows ticked, as `name=value`. The form sends them back as `shown`."""
    choices = upload.choices
    return [
        f"mode={upload.mode}",
        *(f"{name}={values[getattr(choices, option)]}" for name, (option, values) in _SWITCHES.items()),
        *(f"blanks_clear={field}" for field in choices.blanks_clear),
    ]


def changed_options(upload: Upload) -> dict[str, Any]:
    """Give the options that the person has changed on their page, as arguments for `Review.choose`.

    A box that they left as it was shown is no choice of theirs, so it never undoes a colleague's.
    """
    form, shown = request.form, request.form.getlist("shown")
    changed: dict[str, Any] = {}
    if "mode" in form and f"mode={form['mode']}" not in shown:
        changed["mode"] = form["mode"]
    for name, (option, values) in _SWITCHES.items():
        if name in form and f"{name}={form[name]}" not in shown:
            changed[option] = form[name] == values[True]
    if "blanks" in form:
        ticked, stored = form.getlist("blanks_clear"), upload.choices.blanks_clear
        added = [field for field in ticked if f"blanks_clear={field}" not in shown and field not in stored]
        removed = [field for field in stored if f"blanks_clear={field}" in shown and field not in ticked]
        changed["blanks_clear"] = [field for field in stored if field not in removed] + added
    current = vars(upload.choices) | {"mode": upload.mode}
    return {option: value for option, value in changed.items() if value != current[option]}
