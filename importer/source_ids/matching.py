"""Match rows to records by source id first and by key second, and link the rows that are imported."""

from collections.abc import Collection, Iterable, Sequence

from importer.fields.problems import Problem
from importer.i18n.messages import Message
from importer.pipeline.convert import blocking_unless_kept, is_own_export
from importer.resources.resource import Row
from importer.source_ids.declaration import SOURCE_ID
from importer.source_ids.links import Linking
from importer.source_ids.spellings import plain_spelling
from importer.targets.records import Record
from importer.targets.scoped import Identity
from importer.uploads.context import UploadContext

_HIDDEN = Message("This row's source id belongs to a record that you cannot see, perhaps a deleted one.")
_KEY_TAKEN = Message("Another record than the one with this source id already has this row's key.")
_LINKED_ELSEWHERE = Message(
    "The record with this row's key has another source id. Give the row that id, or another key."
)
_UNSURE = Message(
    "The record with this source id has been renamed, or was deleted and another has its place. If it was "
    "renamed, give it back its name and upload again. Otherwise keep the row as it is, as a new record."
)


def key_text(source_id: str) -> str:
    """Return a source id in the place of a key's text, which never starts with a tab."""
    return f"\tid {source_id}"


def match_by_source_id(
    ctx: UploadContext,
    rows: Sequence[Row],
    key_texts: list[str | None],
    records: dict[int, list[Record]],
    fields: Sequence[str],
    *,
    lock: bool,
    bad_keys: Collection[int],
) -> None:
    """Change the key texts and the records that matching by key gave, where there is a source id.

    Each row's source id takes the spelling of its link. A row whose source id and key disagree gets a
    problem.
    """
    assert ctx.target is not None and ctx.source_links is not None
    links, stored = ctx.source_links, ctx.target.records
    skipped = set(bad_keys)
    wanted = {
        position: source_id
        for position, row in enumerate(rows)
        if (source_id := row.values.get(SOURCE_ID)) is not None and position not in skipped
    }
    identities, unsure, linked_as = links.find(set(wanted.values()))
    matches = (
        stored.by_identity(list(identities.values()), stored.with_key(fields), lock=lock)
        if identities
        else []
    )
    linked = dict(zip(identities, matches, strict=True))
    by_key_alone = {
        found[0].identity for position, found in records.items() if wanted.get(position) not in linked
    }
    other_ids = links.source_ids_of(by_key_alone, exported_too=False)
    for position in records.keys() - wanted.keys():  # so that it repeats a row which has its record's id
        if len(records[position]) == 1 and (other_id := other_ids.get(records[position][0].identity)):
            key_texts[position] = key_text(other_id)
    for position, source_id in wanted.items():
        row, by_key = rows[position], records.get(position, [])
        has_link = source_id in linked or source_id in unsure
        spelling = linked_as.get(source_id, source_id) if has_link else plain_spelling(source_id)
        row.values[SOURCE_ID], key_texts[position] = spelling, key_text(spelling)
        if own := linked.get(source_id):
            if by_key and all(record.identity != own[0].identity for record in by_key):
                _add_problem(row, Problem("key_taken", _KEY_TAKEN))
            records[position] = own
        elif source_id in linked:
            _add_problem(row, Problem("hidden_record", _HIDDEN, SOURCE_ID))
        elif by_key and (other_id := other_ids.get(by_key[0].identity)):
            _add_problem(row, Problem("linked_elsewhere", _LINKED_ELSEWHERE))
            key_texts[position] = key_text(other_id)  # so that a sync spares the record
        elif source_id in unsure and not by_key:
            doubt = Problem("replaced_record", _UNSURE, SOURCE_ID, source_id)
            _add_problem(row, blocking_unless_kept(ctx.upload, doubt))


def _add_problem(row: Row, problem: Problem) -> None:
    """Add a problem once, though a row may be matched several times."""
    if problem not in row.problems:
        row.problems += (problem,)


def link_rows(ctx: UploadContext, imported: Iterable[tuple[Row, Record | None, Identity]]) -> None:
    """Link rows to their records. Each row comes with the record that it matched, and its identity now."""
    if ctx.source_links:
        ctx.source_links.link(
            [
                Linking(row.number, source_id, identity, record.identity if record else None)
                for row, record, identity in imported
                if (source_id := row.values.get(SOURCE_ID)) is not None
            ]
        )


def source_id_key_texts(ctx: UploadContext, records: Sequence[Record]) -> list[str | None]:
    """Return the key text of a row that would name each record by its source id, for a sync.

    A record that this source never brought has none. An id that an export made up counts only in an export.
    """
    assert ctx.source_links is not None
    identities = [record.identity for record in records]
    source_ids = ctx.source_links.source_ids_of(identities, exported_too=is_own_export(ctx))
    return [key_text(source_ids[identity]) if identity in source_ids else None for identity in identities]
