"""Define `Submission`, everything that arrives with a file, and check it against its resource."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from importer.db import tagged_json
from importer.db.column_types import storable
from importer.errors import Refused
from importer.i18n.messages import Message, joined
from importer.mapping.opening import pin_named_profile
from importer.mapping.option_parsing import check_upload_options, parse_text, parse_whole_number
from importer.mapping.options import UploadOptions
from importer.profiles.matching import pinned_profiles
from importer.resources import permissions
from importer.resources.binding import Binding
from importer.resources.context import Actor
from importer.resources.resource import TUNING_LIMITS
from importer.services import Services
from importer.uploads import queries as upload_queries
from importer.uploads.parameters import labels_of, resolve_params
from importer.uploads.upload import ReviewChoices

LONGEST_COMMENT = 2000


def check_mode(binding: Binding, mode: str | None, sync: bool = False) -> str:
    """Return the upload's mode: `mode`, or the resource's default. Refuse a mode or sync that it lacks."""
    modes = binding.resource.modes
    if sync and not binding.missing:
        message = Message(
            "{label} cannot be synced: it does not say what becomes of missing records.",
            label=binding.resource.label,
        )
        raise Refused(message, "sync")
    if sync and mode == "create":
        raise Refused(Message("A sync updates records, so it cannot be in create mode."), "sync")
    if mode and mode not in modes:
        raise Refused(
            Message(
                "{label} has no mode {mode}. Choose {modes}.",
                label=binding.resource.label,
                mode=repr(mode),
                modes=joined(modes, " or "),
            ),
            "mode",
        )
    if sync and {"upsert", "update"} & set(modes):
        return mode or ("upsert" if "upsert" in modes else "update")
    return mode or modes[0]


def check_tuning(binding: Binding, tuning: Mapping[str, Any]) -> dict[str, int]:
    """Parse an upload's chunk size, concurrency and attempts. Concurrency may be lowered, never raised."""
    checked = {}
    for name, most in TUNING_LIMITS.items():
        if tuning.get(name) not in (None, ""):
            checked[name] = parse_whole_number(tuning[name], name, most)
    if "concurrency" in checked:
        checked["concurrency"] = min(checked["concurrency"], binding.resource.concurrency)
    return checked


@dataclass
class Submission:
    """Everything that arrives with a file: who sent it, by which channel, and with which options."""

    resource: str
    actor: Actor
    filename: str
    channel: str  # page, api, command, python or feed; only on a page is there somebody to ask
    comment: str = ""
    mode: str | None = None
    params: Mapping[str, str] = field(default_factory=dict)
    reading: UploadOptions = field(default_factory=UploadOptions)
    tuning: Mapping[str, Any] = field(default_factory=dict)
    auto_accept: str | None = None  # "clean" accepts a file with no invalid row, "partial" any
    parent_id: int | None = None  # the upload whose rows this file corrects
    sync: bool = False
    feed: str | None = None
    feed_path: str | None = None
    feed_modified: float | None = None
    language: str = ""


def check_submission(services: Services, submission: Submission) -> Submission:
    """Refuse bad options, and return the submission with its profile applied."""
    check_permissions(services, submission)
    if len(submission.comment) > LONGEST_COMMENT:
        raise Refused(
            Message("The comment is too long. Keep it to {most:,} characters.", most=LONGEST_COMMENT),
            "comment",
        )
    parse_text(f"{submission.actor.id}{submission.actor.tenant}", "The actor or tenant")
    binding = services.binding_for_actor(submission.resource, submission.actor)
    if not binding.parts:  # each part checks its own
        check_upload_options(binding, submission.reading)
    return _apply_profile(services, submission)


def check_permissions(services: Services, submission: Submission) -> None:
    """Raise Forbidden if the submission asks for more than its actor may do.

    A feed does what its declaration says. A command is checked only if it was given roles, because whoever
    runs it holds the database's password.
    """
    if submission.channel == "feed" or (submission.channel == "command" and not submission.actor.roles):
        return
    asked: dict[permissions.Action, object] = {
        "upload": True,
        "accept": submission.auto_accept,
        "profiles": submission.reading.save_profile,
    }
    for action in filter(asked.get, asked):
        permissions.require(submission.actor, action, services.resources[submission.resource])


def upload_columns(services: Services, submission: Submission) -> dict[str, Any]:
    """Build the new upload's column values, except for the file's size and hash."""
    binding, actor = services.binding_for_actor(submission.resource, submission.actor), submission.actor
    chosen = {
        "mode": check_mode(binding, submission.mode, submission.sync),
        "choices": _choices(services, submission),
        **check_tuning(binding, submission.tuning),
    }
    params = resolve_params(services, binding, actor, submission.params)
    copied = ("resource", "channel", "auto_accept", "parent_id", "feed", "feed_path", "feed_modified")
    return chosen | {
        **{name: getattr(submission, name) for name in copied},
        "filename": storable(submission.filename.replace("\\", "/").rpartition("/")[2][-200:]) or "upload",
        "comment": storable(submission.comment.strip()),
        "owner_id": str(actor.id),
        "owner_name": storable(actor.name),
        "tenant": upload_queries.tenant_text(actor),
        "actor": actor,
        "is_bundle": bool(binding.parts),
        "params": tagged_json.dump(params),
        "param_texts": dict(submission.params),
        "param_labels": labels_of(
            binding, services.host_context(submission.resource, actor, params), submission.params
        ),
        "reading": submission.reading,
    }


def _choices(services: Services, submission: Submission) -> ReviewChoices:
    """Return the upload's first Review choices.

    Corrected rows inherit those of their original upload, so that a blank that cleared a value there still
    does.
    """
    if submission.parent_id is None:
        return ReviewChoices(sync=submission.sync, language=submission.language)
    original, binding = (
        services.load_upload(submission.parent_id).choices,
        services.binding_for_actor(submission.resource, submission.actor),
    )
    clears = [name for name in original.blanks_clear if name in binding.fields and binding.can_clear(name)]
    return replace(original, blanks_clear=clears, sync=False, language=submission.language)


def _apply_profile(services: Services, submission: Submission) -> Submission:
    reading = pin_named_profile(services, submission.resource, submission.actor, submission.reading)
    profile_mode = next((profile.mode for profile in pinned_profiles(reading)), None)
    # Left from its first file, when there was nothing to update.
    if submission.sync and profile_mode == "create":
        profile_mode = None
    return replace(submission, reading=reading, mode=submission.mode or profile_mode)
