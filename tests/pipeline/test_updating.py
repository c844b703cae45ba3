import pytest
import sqlalchemy as sa

from tests.support.host import counts

PEOPLE = "SELECT name, role, pay, note FROM person ORDER BY id"


@pytest.fixture
def stocked(people, bulk):
    host = people(bulk=bulk)
    host.sql(
        "INSERT INTO person (email, name, role, pay, note, team_id) VALUES "
        "('A@x.com', 'Ana', 'manager', 1.5, 'n', 1), "
        "('b@x.com', 'Bo', 'member', 2, NULL, NULL), ('c@x.com', 'Cy', 'member', 3, NULL, NULL)"
    )
    return host


def test_review_shows_what_will_change_and_only_that_changes(stocked):
    upload = stocked.stage(
        "email,name,pay,team\na@x.com,,9,études\nb@x.com,Bo,2.00,\nn@x.com,New,,\n", mode="upsert"
    )
    assert [upload.tally.count(plan) for plan in ("update", "unchanged", "create")] == [1, 1, 1]
    assert stocked.rows(upload)[2].changes == {"pay": ("1.500", "9.000"), "team": ("Sales", "Études")}
    assert (upload.tally.changed, upload.tally.absent) == ({"pay": 1, "team": 1}, 1)
    assert counts(stocked.accept(upload)) == {
        "total": 3,
        "valid": 3,
        "created": 1,
        "updated": 1,
        "unchanged": 1,
    }
    assert stocked.sql(PEOPLE)[:3] == [
        ("Ana", "manager", 9, "n"),
        ("Bo", "member", 2, None),
        ("Cy", "member", 3, None),
    ]


def test_blanks_clear_only_the_chosen_fields(stocked):
    upload = stocked.stage("email,pay,team\na@x.com,,\n", mode="update")
    stocked.review(upload).choose(blanks_clear=["pay"])
    assert stocked.services.load_upload(upload.id).tally.cleared == {"pay": 1}
    stocked.accept(upload)
    assert stocked.sql("SELECT pay, team_id FROM person WHERE id = 1") == [(None, 1)]


def test_the_mode_can_change_in_review(stocked):
    upload = stocked.stage("email,name\na@x.com,Anna\nn@x.com,New\nm@x.com,\n")
    found = {}
    for mode in ("update", "upsert", "create"):
        stocked.review(upload).choose(mode=mode)
        found[mode] = [row.bucket for row in stocked.rows(upload).values()]
    assert found == {
        "update": ["update", "invalid", "invalid"],
        "upsert": ["update", "create", "invalid"],
        "create": ["duplicate", "create", "invalid"],
    }


def test_an_unchanged_row_writes_nothing(stocked):
    statements = []
    sa.event.listen(stocked.db.engine, "before_cursor_execute", lambda *given: statements.append(given[2]))
    assert stocked.run("email,name,pay\na@x.com,Ana,1.50\n", mode="update").unchanged == 1
    assert not [each for each in statements if each.startswith(("UPDATE person", "INSERT INTO person"))]


def test_the_preview_binds(stocked):
    stocked.sql("INSERT INTO person (email, name, role, pay) VALUES ('d@x.com', 'Di', 'member', 4)")
    upload = stocked.stage(
        "email,name,pay\na@x.com,Ana,9\nb@x.com,Bo,9\nc@x.com,Cy,9\nd@x.com,Di,9\n", mode="update"
    )
    stocked.sql("UPDATE person SET pay = 7 WHERE id = 1")
    stocked.sql("UPDATE person SET name = 'Bob' WHERE id = 2")
    stocked.sql("DELETE FROM person WHERE id = 3")
    stocked.sql("UPDATE person SET pay = 9 WHERE id = 4")
    rows = stocked.rows(stocked.accept(upload))
    assert [row.outcome for row in rows.values()] == ["failed", "updated", "failed", "unchanged"]
    assert "Pay was edited by someone else" in rows[2].problems[0].message
    assert stocked.sql("SELECT name, pay FROM person ORDER BY id") == [("Ana", 7), ("Bob", 9), ("Di", 9)]


def test_a_key_that_several_records_share_updates_none(stocked):
    stocked.sql("INSERT INTO person (email, name, role) VALUES ('a@X.COM', 'Twin', 'member')")
    upload = stocked.run("email,name\na@x.com,Which\n", mode="upsert")
    assert stocked.rows(upload)[2].problems[0].code == "several_matches"
    assert upload.updated == 0
