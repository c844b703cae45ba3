"""Store and load Importer's JSON documents, and upgrade those of older versions.

A document's keys are the attribute names of its class. So to rename or remove an attribute, add a step to
`UPGRADES` under a new version number:

    2: [rename(GROUP, "besides", "except_values")],

The step applies wherever that kind of document is stored, also inside another. A new attribute with a default
needs no step. Documents are upgraded each time they are read, and always written in the current version.
"""

import sys
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, NamedTuple

import orjson

from importer.db import tagged_json
from importer.db.compression import compress, decompress, is_compressed
from importer.errors import Conflict, SetupError
from importer.formats import Layout
from importer.formats.layout import is_unicode
from importer.i18n.messages import Message
from importer.mapping.conventions import ColumnCounts, Evidence
from importer.mapping.options import ColumnMapping, Question, UploadOptions
from importer.profiles.profile import Profile
from importer.resources.context import Actor
from importer.uploads.upload import DAMAGED, AppliedFix, MissingCounts, ProblemGroup, ReviewChoices, Tally

VERSION_KEY = "$version"  # Releases 0.1 and 0.2 stored none. Their documents count as version 0.
FROM_NEWER_RELEASE = Message(
    "This needs data that a newer release of Importer stored. "
    "Try again once whoever runs the application has upgraded it."
)
# What reading a document of the wrong shape can raise.
SHAPE_ERRORS = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, SetupError)


class UnreadableDocument(Conflict):
    """A stored document cannot be used. The message tells a person why."""


class NewerDocument(UnreadableDocument):
    """A newer release stored the document, so its keys may mean something else."""


@dataclass(eq=False)
class Kind:
    """One kind of document: how to build its object, and which of its keys hold other documents."""

    name: str
    build: Callable[..., Any] = dict  # called with the upgraded keys as keyword arguments
    # The keys that hold one document, and those that hold a list or a dict of them, by their current names.
    one: dict[str, "Kind"] = field(default_factory=dict)
    many: dict[str, "Kind"] = field(default_factory=dict)


def _build_actor(**stored: Any) -> Actor:
    return Actor(**{name: tagged_json.load(value) for name, value in stored.items()})


ACTOR = Kind("actor", _build_actor)
PROFILE = Kind("profile")  # a dict, which is how `Reading.pinned` holds it; see `load_profile`
READING = Kind("reading", UploadOptions, one={"pinned": PROFILE})
LAYOUT = Kind("layout", Layout)
MAPPING = Kind("mapping", ColumnMapping)
QUESTION = Kind("question", Question)
CHOICES = Kind("choices", ReviewChoices)
GROUP = Kind("group", ProblemGroup)
ABSENT = Kind("absent", MissingCounts)
TALLY = Kind("tally", Tally, one={"missing": ABSENT}, many={"groups": GROUP})
MADE_FIX = Kind("made_fix", AppliedFix)
DECLARATION = Kind("declaration")
QUESTIONS = Kind("questions", lambda items: items, many={"items": QUESTION})
FIXES = Kind("fixes", lambda items: items, many={"items": MADE_FIX})
FIX = Kind("fix", one={"group": GROUP, "made": MADE_FIX})
EVIDENCE = Kind("evidence", Evidence)
COLUMN_COUNTS = Kind("column_counts", ColumnCounts)
# A chunk's task. For a `stage` chunk, `pipeline.checkpoint` lists the keys.
TASK = Kind("task", one={"fix": FIX}, many={"evidence": EVIDENCE, "column_counts": COLUMN_COUNTS})
UNDO_LOG = Kind("undo_log")
UNDO_LOG.one["parents"] = UNDO_LOG

# The versioned columns of importer_uploads. Its other JSON columns hold only the host's names and plain text.
UPLOAD_COLUMNS = {
    "actor": ACTOR,
    "reading": READING,
    "layout": LAYOUT,
    "mapping": MAPPING,
    "questions": QUESTIONS,
    "choices": CHOICES,
    "tally": TALLY,
    "fixes": FIXES,
    "declaration": DECLARATION,
}


class Step(NamedTuple):
    """A change to one kind of document. `apply` edits a document of the previous version in place."""

    kind: Kind
    apply: Callable[[dict[str, Any]], object]


def rename(kind: Kind, old: str, new: str) -> Step:
    """Return the step that renames a key."""
    return Step(kind, lambda document: old in document and document.update({new: document.pop(old)}))


def remove(kind: Kind, key: str) -> Step:
    """Return the step that drops a key."""
    return Step(kind, lambda document: document.pop(key, None))


def _unwrap_actor(actor: dict[str, Any]) -> None:
    """Lift the attributes out of their wrapper, without those of a host's subclass, which 0.1 stored too."""
    stored = actor.pop("dict")
    actor.update({key: stored[key] for key in ("id", "name", "tenant", "sees_all", "email") if key in stored})


def _complete_profile(profile: dict[str, Any]) -> None:
    """Work out the headers, which 0.1 did not store, and forget a Unicode encoding, which is detected."""
    if not profile.get("headers"):
        profile["headers"] = [signature.rpartition("#")[0] for signature in profile.get("columns", ())]
    if is_unicode(profile.get("encoding") or "utf"):
        profile["encoding"] = None


def _assume_any_width(task: dict[str, Any]) -> None:
    """Assume that rows may have any number of columns, where staging began without counting them."""
    if "evidence" in task:
        task.setdefault("width", sys.maxsize)


def _rename_phase(task: dict[str, Any]) -> None:
    """Give a staging checkpoint the present name of its phase."""
    if phase := task.get("phase"):
        task["phase"] = {"judge": "validate", "settle": "finalise"}.get(phase, phase)


# The steps that lead to each version from the one before. Never change those of a released version.
UPGRADES: dict[int, list[Step]] = {
    1: [
        Step(ACTOR, _unwrap_actor),
        Step(PROFILE, _complete_profile),
        Step(TASK, _assume_any_width),
        Step(FIX, lambda fix: "group" in fix and fix.setdefault("revision", 0)),
        remove(MAPPING, "from_memory"),  # migration 0006 made a notice of it
        rename(TASK, "ledger", "undo_log"),
        Step(TASK, _rename_phase),
        rename(TASK, "count", "rows_done"),
        rename(TASK, "limit", "batch_limit"),
        rename(TASK, "used", "conventions_used"),
        rename(TASK, "above", "values_above"),
    ],
}


def current_version() -> int:
    return max(UPGRADES)


def dump(value: Any) -> dict[str, Any]:
    """Return a dataclass, a dict or a list as a document of the current version."""
    if isinstance(value, Actor):  # without the attributes of a host's subclass
        content = {
            attribute.name: tagged_json.dump(getattr(value, attribute.name)) for attribute in fields(Actor)
        }
    else:
        content = _to_json({"items": value} if isinstance(value, list) else value)
    return {VERSION_KEY: current_version(), **content}


def _to_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json(item) for item in value]
    if is_dataclass(value):
        return {attribute.name: _to_json(getattr(value, attribute.name)) for attribute in fields(value)}
    return value


def load(kind: Kind, stored: Any) -> Any:
    """Upgrade a stored document and build its object. Raise `UnreadableDocument` if that cannot be done."""
    try:
        # Version 0 stored a list bare, with no place for a version.
        document: dict[str, Any] = {"items": stored} if isinstance(stored, list) else {**stored}
        version = document.pop(VERSION_KEY, 0)
        if version > current_version():
            raise NewerDocument(FROM_NEWER_RELEASE)
        steps = [step for number in sorted(UPGRADES) if number > version for step in UPGRADES[number]]
        return _build(kind, document, steps)
    except SHAPE_ERRORS as error:
        raise UnreadableDocument(DAMAGED) from error


def _build(kind: Kind, stored: Mapping[str, Any], steps: list[Step]) -> Any:
    """Upgrade the outer document first, so that the inner ones are found under their current keys."""
    document = {**stored}
    for step in steps:
        if step.kind is kind:
            step.apply(document)
    for key, inner in kind.one.items():
        if document.get(key):
            document[key] = _build(inner, document[key], steps)
    for key, inner in kind.many.items():
        if isinstance(items := document.get(key), dict):
            document[key] = {name: _build(inner, item, steps) for name, item in items.items()}
        elif key in document:
            document[key] = [_build(inner, item, steps) for item in document[key]]
    return kind.build(**document)


def dump_upload_columns(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return values for importer_uploads, with the objects for its versioned columns as documents."""
    return {
        name: dump(value) if name in UPLOAD_COLUMNS and value is not None else value
        for name, value in values.items()
    }


def dump_profile(profile: Profile) -> dict[str, Any]:
    """Return a profile's document.

    Its id and name have columns of their own, and `upload_id` is set only on the copy that an upload pins.
    """
    return {key: value for key, value in dump(profile).items() if key not in ("id", "name", "upload_id")}


def load_profile(stored: Any, profile_id: int, name: str) -> Profile:
    """Upgrade a stored profile and build it. Raise `UnreadableDocument` if that cannot be done."""
    try:
        return Profile(**load(PROFILE, stored), id=profile_id, name=name)
    except TypeError as error:
        raise UnreadableDocument(DAMAGED) from error


def pack_undo_log(undo_log: Any) -> bytes:
    """Return an undo log as compressed JSON. It is large, so orjson walks its entries and `dump` does not."""
    return compress(orjson.dumps({VERSION_KEY: current_version(), **vars(undo_log)}, default=str))


def unpack_undo_log(content: bytes) -> dict[str, Any]:
    """Return the upgraded attributes of an undo log."""
    attributes: dict[str, Any] = load(UNDO_LOG, orjson.loads(undo_log_json(content)))
    return attributes


def undo_log_json(content: bytes) -> bytes:
    """Decompress a stored undo log. Releases 0.1 and 0.2 compressed it with zlib."""
    return decompress(content) if is_compressed(content) else zlib.decompress(content)
