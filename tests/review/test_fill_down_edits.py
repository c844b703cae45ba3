"""An edit in a filled-down column reaches the blank cells below it."""

import pytest

from importer.review import edits

FILE = """email,name,role
a@x.com,A,boss
b@x.com,B,
c@x.com,C,
d@x.com,D,manager
e@x.com,E,
"""
ROLE = 2


@pytest.fixture(params=["at once", "as a job"])
def staged(request, people, monkeypatch):
    if request.param == "as a job":
        monkeypatch.setattr(edits, "INLINE_ROWS", 2)
    host = people()
    return host, host.stage(FILE, reading={"fill_down": ["role"]})


def edit(host, upload, number, text):
    host.review(upload).edit_cell(number, ROLE, text)
    return host.work(upload)


def imported_roles(host, upload):
    host.accept(upload, allow_invalid=False)
    return [role for (role,) in host.sql("SELECT role FROM person ORDER BY email")]


def test_the_top_cell_mends_its_block_and_no_other(staged):
    host, upload = staged
    assert list(host.rows(upload, "invalid")) == [2, 3, 4]
    upload = edit(host, upload, 2, "member")
    assert list(host.rows(upload, "edited")) == [2]
    assert imported_roles(host, upload) == ["member", "member", "member", "manager", "manager"]


def test_restoring_the_top_cell_restores_its_block(staged):
    host, upload = staged
    upload = edit(host, edit(host, upload, 2, "member"), 2, None)
    assert list(host.rows(upload, "invalid")) == [2, 3, 4]


def test_a_value_typed_inside_a_block_starts_a_new_one(staged):
    host, upload = staged
    upload = edit(host, edit(host, upload, 3, "manager"), 2, "member")
    assert imported_roles(host, upload) == ["member", "manager", "manager", "manager", "manager"]


def test_a_cleared_top_cell_leaves_its_block_blank(staged):
    host, upload = staged
    upload = edit(host, edit(host, upload, 2, "manager"), 5, "")
    assert imported_roles(host, upload) == ["manager", "manager", "manager", "member", "member"]


def test_a_block_still_follows_its_top_cell_after_a_group_fix(staged):
    host, upload = staged
    host.review(upload).fix_group(upload.tally.groups[0].id, "replace", "member")
    upload = edit(host, host.work(upload), 2, "manager")
    assert imported_roles(host, upload) == ["manager"] * 5


def test_clearing_a_group_clears_the_block_and_can_be_taken_back(staged):
    host, upload = staged
    host.review(upload).fix_group(upload.tally.groups[0].id, "clear")
    upload = host.work(upload)
    assert list(host.rows(upload, "invalid")) == []
    host.review(upload).take_back(upload.fixes[0].revision)
    assert list(host.rows(host.work(upload), "invalid")) == [2, 3, 4]


def test_the_block_keeps_the_edit_when_the_columns_are_changed(staged):
    host, upload = staged
    upload = host.confirm(edit(host, upload, 2, "manager"), date_order=[])
    assert imported_roles(host, upload) == ["manager"] * 5
