"""Stored documents carry a version, and a renamed attribute needs one upgrade step."""

import json
import zlib
from dataclasses import fields, is_dataclass

import pytest

from importer import Actor
from importer.db import documents
from importer.db.documents import FROM_NEWER_RELEASE, Kind, NewerDocument, rename
from importer.pipeline.checkpoint import Checkpoint, EditsDownState
from importer.pipeline.validate_chunk import ValidateTask
from importer.profiles.profile import Profile
from importer.review.group_fixes import Fix, FixReversal
from importer.undo.log import UndoLog
from importer.uploads.upload import ProblemGroup
from tests.support.real_tables import ITEMS, mount

PINNED_VERSION = 1
PINNED_KEYS = {
    "reading": "sheet header_row delimiter encoding columns fixed date_order decimal confirmed quotes"
    " split join translate fill_down profile pinned save_profile remember complete "
    "from_dicts seen hidden_rows two_digit_years null keep may_replace mode_from_profile seen_filled"
    " only remove_when unpivot unpivot_fields source parts part_sheets skip_part",
    "layout": "format sheet sheets filled_sheets header_row delimiter encoding headers notices doubt"
    " doubt_option written_by_us container member headerless header_guessed heading room "
    "full_rows cut_off ends_its_line accented hidden_sheets source",
    "mapping": "sources fixed ignored suggested offered_fixed chosen remembered conventions profile "
    "proved unknown splits joins rigid translations filled_down two_digit_years null keep "
    "blank were_blank findings linked source only remove_when unpivoted unpivot_fields unpivot_headers",
    "question": "message option field columns part",
    "choices": "last_wins keep_total blanks_clear sync language",
    "group": "id field code value besides message suggestion warning count first last",
    "absent": "found among keyless first_keyless deletes in_use is_sync unfilled",
    "tally": "verdicts buckets changed cleared groups columns sampled absent edited missing parents"
    " kept_parents in_order compared_records left_out_by",
    "made_fix": "revision action field value text count first last always code besides",
    "evidence": "only ambiguous short_year year_last years far_ahead",
    "column_counts": "signs dates words has_codes",
    "actor": "id name tenant sees_all email roles",
    "profile": "columns fixed conventions sheet encoding headers headerless sheets filled_sheets "
    "header_row delimiter quotes split join translate fill_down blank hidden_rows "
    "two_digit_years null keep mode confirmed named name id suggestion upload_id"
    " near_duplicates only remove_when unpivot unpivot_fields source part_sheets skip_part",
    "undo_log": "fields created updated related links others outside is_whole parents through_parent "
    "related_marks unlinked vanished kept erased id_width",
    "fix": "group action text revision made",
    "declaration": "verdicts key values doubted",
    # A staging checkpoint, and the tasks of a `validate` chunk and of an undo.
    "task": "phase revision because remember fix edited cursor rows_done batch_limit values_above edits_down "
    "evidence column_counts conventions_used findings_used width examples undo_log conventions findings "
    "loosen",
}
KINDS = {kind.name: kind for kind in vars(documents).values() if isinstance(kind, Kind)}
CLASSES = {name: [kind.build] for name, kind in KINDS.items() if is_dataclass(kind.build)} | {
    "actor": [Actor],
    "profile": [Profile],
    "undo_log": [UndoLog],
    "fix": [Fix, FixReversal],
}
TASK_KEYS = {*Checkpoint.__annotations__, "undo_log", *ValidateTask.__annotations__}
FILE = "sku,stock\nA,1\nB,many\n"
NEWER = json.dumps({"$version": documents.current_version() + 1})


def check_keys(name, keys):
    pinned = dict.fromkeys(PINNED_KEYS[name].split())
    for version, steps in sorted(documents.UPGRADES.items()):
        for step in steps:
            if version > PINNED_VERSION and step.kind is KINDS[name]:
                step.apply(pinned)
    gone, new = sorted(pinned.keys() - keys), sorted(keys - pinned.keys())
    assert not gone, (
        f"Stored {name} documents have the keys {gone}, which the code no longer has. Add "
        f"rename({name.upper()}, old, new) or remove({name.upper()}, key) to UPGRADES in "
        f"{documents.__name__}, under a version that has not been released. Leave PINNED_KEYS as it is."
    )
    assert not new, f"Give {new} a default, for older documents, and add them to PINNED_KEYS[{name!r}]."


@pytest.mark.parametrize("name", CLASSES)
def test_classes_keep_their_stored_keys(name):
    check_keys(name, {field.name for stored in CLASSES[name] for field in fields(stored)})


def test_the_staging_checkpoint_keeps_its_stored_keys():
    check_keys("task", TASK_KEYS)
    assert list(EditsDownState.__annotations__) == ["cursor", "above"]


def test_plain_dicts_keep_their_stored_keys(sqlite_host, monkeypatch):
    monkeypatch.setattr("importer.review.edits.INLINE_ROWS", 0)  # so that a worker makes the fix
    upload = mount(sqlite_host, ITEMS).stage(FILE)
    sqlite_host.review(upload).fix_group(upload.tally.groups[0].id, "replace", "2")
    assert sqlite_host.undo(sqlite_host.accept(sqlite_host.work(upload))).deleted == 2
    tasks = [json.loads(task) for (task,) in sqlite_host.sql("SELECT task FROM importer_chunks")]
    assert {task.pop("$version") for task in tasks} == {documents.current_version()}
    assert {key for task in tasks for key in task} <= TASK_KEYS
    check_keys("declaration", set(upload.declaration))


def test_one_step_renames_a_key_wherever_its_document_is_nested(monkeypatch):
    group = ProblemGroup("id", "stock", "number", None, ["x"], "Not a number.", "", False, 1, 2, 2)
    stored = documents.dump(group)
    version = stored.pop("$version")
    stored["others"] = stored.pop("besides")
    steps = [rename(documents.GROUP, "others", "besides"), rename(documents.TALLY, "causes", "groups")]
    monkeypatch.setitem(documents.UPGRADES, version + 1, steps)
    tally = documents.load(documents.TALLY, {"$version": version, "causes": [stored]})
    task = documents.load(documents.TASK, {"$version": version, "fix": {"group": stored}})
    assert tally.groups == [task["fix"]["group"]] == [group]
    assert documents.load(documents.TALLY, documents.dump(tally)) == tally


def test_a_task_with_no_version_gets_the_keys_that_its_release_lacked():
    task = documents.load(documents.TASK, {"phase": "read", "evidence": {}})
    assert task["width"] > 1_000_000


@pytest.mark.parametrize(("old", "new"), [("read", "read"), ("judge", "validate"), ("settle", "finalise")])
def test_a_checkpoint_with_no_version_keeps_its_place(old, new):
    stored = {
        "phase": old,
        "cursor": 9,
        "count": 8,
        "limit": 4,
        "used": {"day": ["dmy"]},
        "above": {"0": "A"},
    }
    assert documents.load(documents.TASK, stored) == {
        "phase": new,
        "cursor": 9,
        "rows_done": 8,
        "batch_limit": 4,
        "conventions_used": {"day": ["dmy"]},
        "values_above": {"0": "A"},
    }


@pytest.mark.parametrize(("table", "column"), [("importer_uploads", "reading"), ("importer_chunks", "task")])
def test_an_upload_from_a_newer_release_says_so_and_is_left_as_stored(sqlite_host, table, column):
    upload = mount(sqlite_host, ITEMS).receive(FILE)
    sqlite_host.sql(f"UPDATE {table} SET {column} = :newer", newer=NEWER)
    failed = sqlite_host.work(upload)
    assert (failed.status, failed.message) == ("failed", FROM_NEWER_RELEASE)
    assert sqlite_host.sql(f"SELECT {column} FROM {table}") == [(NEWER,)]


def test_an_undo_log_from_a_newer_release_undoes_nothing(sqlite_host):
    upload = mount(sqlite_host, ITEMS).run("sku\nA\n")
    sqlite_host.sql("UPDATE importer_ledgers SET content = :newer", newer=zlib.compress(NEWER.encode()))
    page = sqlite_host.client().get(f"/imports/uploads/{upload.id}/undo", follow_redirects=True)
    assert FROM_NEWER_RELEASE in page.text
    assert sqlite_host.undo(upload).message == FROM_NEWER_RELEASE
    assert sqlite_host.sql("SELECT sku FROM items") == [("A",)]


def test_no_file_is_read_without_a_profile_that_a_newer_release_stored(sqlite_host):
    mount(sqlite_host, ITEMS).stage(FILE, reading={"save_profile": "stock"})
    sqlite_host.sql("UPDATE importer_mappings SET memory = :newer", newer=NEWER)
    with pytest.raises(NewerDocument):
        sqlite_host.receive(FILE)
