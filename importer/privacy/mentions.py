"""Find and remove a value where it is not a row's: in options, profiles, comments, history and notifications.

Each function that takes `erasing` reports what it finds, and changes something only if that is true.
"""

import json
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, select, true

from importer.db import documents, tagged_json
from importer.db.backends import backend_of
from importer.db.column_types import dump_message, load_message
from importer.db.tables import deliveries, feeds, history, profiles, uploads
from importer.notifications.queries import WEBHOOK
from importer.privacy.masks import MASK
from importer.privacy.options import ROW_RULES
from importer.privacy.search import Wanted
from importer.profiles.queries import Profiles
from importer.services import Services
from importer.similar.queries import NearDuplicate
from importer.uploads.upload import Upload

_WEBHOOK_TEXTS = ("filename", "comment", "owner", "message")


def _changed_options(options: dict[str, Any], wanted: Wanted) -> dict[str, Any]:
    """Return, without the value, those options of an upload, a mapping or a profile that hold it."""

    def without_pairs(table: dict[str, str]) -> dict[str, str]:
        return {old: new for old, new in table.items() if not wanted.is_among([old, new])}

    cleaned: dict[str, Any] = {}
    for name, option in options.items():
        if name in ("fixed", "offered_fixed"):
            cleaned[name] = {field: text for field, text in option.items() if not wanted.equals(text)}
        elif name in ("translate", "translations"):
            cleaned[name] = {field: without_pairs(table) for field, table in option.items()}
        elif name == "null":
            cleaned[name] = [word for word in option if not wanted.equals(word)]
        elif name in ROW_RULES:  # without its value, a rule would let every row through
            cleaned[name] = _masked(option, wanted)
        elif name == "parts":  # a bundle's options as they were typed, for the parts that it has yet to add
            is_quoted = wanted.is_quoted_in
            cleaned[name] = {
                part: own
                for part, own in option.items()
                if not is_quoted(json.dumps(own, ensure_ascii=False))
            }
        elif name == "pinned" and option:
            cleaned[name] = option | _changed_options(option, wanted)
    return {name: option for name, option in cleaned.items() if option != options[name]}


def _masked(stored: Any, wanted: Wanted) -> Any:
    """Return JSON with a mask in place of each text that is the value."""
    if isinstance(stored, dict):
        return {key: _masked(item, wanted) for key, item in stored.items()}
    if isinstance(stored, list):
        return [_masked(item, wanted) for item in stored]
    return MASK if isinstance(stored, str) and wanted.equals(stored) else stored


def in_profiles(
    connection: Connection, wanted: Wanted, tenant: str | None, *, erasing: bool
) -> list[dict[str, Any]]:
    """Search the profiles, and list those that hold the value."""
    if erasing:
        backend_of(connection).lock_table(profiles, exclusive=True)
    of_tenant = true() if tenant is None else profiles.c.tenant == tenant
    found = []
    for stored in connection.execute(profiles.select().where(of_tenant)).all():
        memory = stored.memory if isinstance(stored.memory, dict) else {}
        changed, name = _changed_options(memory, wanted), stored.name and wanted.hide(stored.name)
        # If a row of data was once taken for the header, the whole profile is that row.
        is_a_row = wanted.is_among(memory.get("headers")) and not any(memory.get("columns", {}).values())
        if not (changed or is_a_row or name != stored.name):
            continue
        found.append({"resource": stored.resource, "tenant": stored.tenant, "name": name})
        this = profiles.c.id == stored.id
        if erasing and is_a_row:
            connection.execute(profiles.delete().where(this))
        elif erasing:
            connection.execute(profiles.update().where(this).values(memory=memory | changed, name=name))
    return found


def forget_choices(connection: Connection, upload: Upload, digests: Collection[str]) -> None:
    """Make the profiles of an upload's resource forget their choices about the rows with these digests."""
    own = Profiles(connection, upload.resource, upload.tenant)
    own.lock()
    for profile in own.all():
        choices = profile.near_duplicates.items()
        kept = {
            pair: choice
            for pair, choice in choices
            if set(NearDuplicate(0, None, None, pair).digests).isdisjoint(digests)
        }
        if kept != profile.near_duplicates:
            own.save(replace(profile, near_duplicates=kept))


def without_value(upload: Upload, wanted: Wanted) -> Upload:
    """Return an upload without the value in its options, fixes, totals and messages."""
    hide, tally, layout = wanted.hide, upload.tally, upload.layout
    groups = [
        replace(
            group,
            message=hide(group.message),
            value=group.value and hide(group.value),
            suggestion=hide(group.suggestion),
            besides=_masked(group.besides, wanted),
        )
        for group in tally.groups
    ]
    mapping = replace(upload.mapping, **_changed_options(vars(upload.mapping), wanted))
    # A field with a fixed value stays among those that the upload filled, since undo compares those.
    mapping.fixed = dict.fromkeys(upload.mapping.fixed, "") | mapping.fixed
    return replace(
        upload,
        message=hide(upload.message),
        returned=upload.returned and hide(upload.returned),
        notices=list(map(hide, upload.notices)),
        questions=[replace(question, message=hide(question.message)) for question in upload.questions],
        fixes=[fix for fix in upload.fixes if not wanted.is_among([fix.value, fix.text, fix.besides])],
        tally=replace(
            tally,
            groups=groups,
            columns=_masked(tally.columns, wanted),
            kept_parents=list(map(hide, tally.kept_parents)),
        ),
        reading=replace(upload.reading, **_changed_options(vars(upload.reading), wanted)),
        mapping=mapping,
        layout=layout
        and replace(layout, headers=_masked(layout.headers, wanted), heading=_masked(layout.heading, wanted)),
    )


def in_documents(upload: Upload, wanted: Wanted) -> bool:
    """Say whether `without_value` would change an upload."""
    return without_value(upload, wanted) != upload


def around_upload(connection: Connection, upload: Upload, wanted: Wanted, *, erasing: bool) -> bool:
    """Search what people wrote about an upload, who they were, and what was sent about it."""
    texts = {
        name: getattr(upload, name)
        for name in ("filename", "comment", "feed_path", "owner_name", "deleted_by")
    }
    changed: dict[str, Any] = {
        name: wanted.hide(text) for name, text in texts.items() if wanted.is_quoted_in(text)
    }
    actor = upload.actor
    if wanted.is_quoted_in(actor.name) or wanted.equals(actor.email or ""):
        email = None if wanted.equals(actor.email or "") else actor.email
        changed["actor"] = documents.dump(replace(actor, name=wanted.hide(actor.name), email=email))
    if upload.ended and wanted.is_among([upload.params, upload.param_texts, upload.param_labels]):
        changed["params"] = tagged_json.dump(_masked(upload.params, wanted))
        changed |= {name: _masked(getattr(upload, name), wanted) for name in ("param_texts", "param_labels")}
    if changed and erasing:
        connection.execute(uploads.update().where(uploads.c.id == upload.id).values(changed))
    in_history = _in_history(connection, upload.id, wanted, erasing)
    in_deliveries = _in_deliveries(connection, deliveries.c.upload_id == upload.id, wanted, erasing)
    return bool(changed) or in_history or in_deliveries


def _in_history(connection: Connection, upload_id: int, wanted: Wanted, erasing: bool) -> bool:
    is_found = False
    for entry in connection.execute(history.select().filter_by(upload_id=upload_id)).all():
        detail, name = load_message(entry.detail, entry.wording), entry.actor_name
        if wanted.is_quoted_in(detail) or wanted.is_quoted_in(name):
            is_found, (text, wording) = True, dump_message(wanted.hide(detail))
            if erasing:
                values = {"detail": text, "wording": wording, "actor_name": name and wanted.hide(name)}
                connection.execute(history.update().filter_by(id=entry.id).values(values))
    return is_found


def _in_deliveries(
    connection: Connection, chosen: ColumnElement[bool], wanted: Wanted, erasing: bool
) -> bool:
    """Search mails and webhooks. One that is still waiting is then sent with the mask in it."""
    is_found = False
    for delivery in connection.execute(deliveries.select().where(chosen)).all():
        texts = {name: getattr(delivery, name) for name in ("subject", "body", "error")}
        hidden = {name: text and wanted.hide(text) for name, text in texts.items()}
        if delivery.kind == WEBHOOK:
            body = json.loads(delivery.body)
            quoting = [name for name in _WEBHOOK_TEXTS if wanted.is_quoted_in(body["data"].get(name))]
            body["data"] |= {name: wanted.hide(body["data"][name]) for name in quoting}
            hidden["body"] = json.dumps(body) if quoting else delivery.body
        recipients = (delivery.recipient or "").split(",")
        others = [address for address in recipients if not wanted.equals(address)]
        if hidden == texts and others == recipients:
            continue
        is_found, this = True, deliveries.c.id == delivery.id
        if erasing and not others:
            connection.execute(deliveries.delete().where(this))
        elif erasing:
            connection.execute(
                deliveries.update().where(this).values(recipient=",".join(others) or None, **hidden)
            )
    return is_found


def in_feeds(services: Services, wanted: Wanted, tenant: str | None, *, erasing: bool) -> list[str]:
    """Search each feed's last message and its notifications, and list the feeds that have the value."""
    connection, found = services.connection, []
    own = [name for name, (_, feed) in services.feeds.items() if feed.tenant_text == tenant]
    query = select(feeds.c.name, feeds.c.message, feeds.c.wording).where(
        true() if tenant is None else feeds.c.name.in_(own)
    )
    for name, text, wording in connection.execute(query).all():
        message = load_message(text or "", wording)
        about_feed = deliveries.c.upload_id.is_(None) & deliveries.c.body.contains(name, autoescape=True)
        if _in_deliveries(connection, about_feed, wanted, erasing) or wanted.is_quoted_in(message):
            found.append(name)
        if erasing and wanted.is_quoted_in(message):
            text, wording = dump_message(wanted.hide(message))
            connection.execute(feeds.update().filter_by(name=name).values(message=text, wording=wording))
    return found
