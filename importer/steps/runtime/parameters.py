"""An upload's parameters as a person knows them: by the labels of their choices."""

from collections.abc import Mapping

from importer.messages import Message, joined
from importer.schema.binding import Binding
from importer.schema.context import Context
from importer.steps.runtime.upload_work import Run


def labels_of(binding: Binding, context: Context, texts: Mapping[str, str]) -> dict[str, str]:
    """For the parameters whose text names one of their choices."""
    labels = {}
    for param, typed in binding.params:
        if param.choices and param.name in texts:
            (value,), _ = typed.convert([texts[param.name]])
            offered = {str(choice): str(label) for choice, label in param.choices(context).items()}
            if str(value) in offered:
                labels[param.name] = offered[str(value)]
    return labels


def lost_choices(run: Run) -> str:
    """Names what was chosen for the upload and has gone since. Blank if nothing has."""
    chosen = run.upload.param_labels
    present = labels_of(run.binding, run.context, run.upload.param_texts) if chosen else {}
    return joined(
        Message(
            "{label} '{choice}' has been deleted or withdrawn since this file was uploaded. "
            "Upload the file again, and choose another.",
            label=typed.label,
            choice=chosen[param.name],
        )
        for param, typed in run.binding.params
        if param.choices and param.name in chosen.keys() - present.keys()
    )
