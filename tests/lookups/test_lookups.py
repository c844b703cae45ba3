import pytest
import sqlalchemy as sa

from importer import Email, Lookup, Resource
from importer.undo import preview as undo_preview
from tests.support.real_tables import refuse_at_import

TEAMS = "SELECT person.name, team.name FROM person LEFT JOIN team ON team.id = team_id ORDER BY person.id"
BOSSES = "SELECT a.email, b.email FROM staff a LEFT JOIN staff b ON b.id = a.boss_id ORDER BY a.email"
TAGS = """SELECT title, name FROM post
    JOIN post_tag ON post.id = post_id JOIN tag ON tag.id = tag_id ORDER BY 1, 2"""


def test_a_name_is_found_ignoring_case_and_a_miss_suggests_the_nearest(people, bulk):
    host = people(bulk=bulk)
    host.sql("INSERT INTO team (name) VALUES ('Twin'), ('twin')")
    lines = ["a@x.com,A,SALES", "b@x.com,B,études", "c@x.com,C,Slaes", "d@x.com,D,TWIN", "e@x.com,E,"]
    rows = host.rows(host.run("\n".join(["email,name,team", *lines])))
    assert (rows[4].problems[0].suggestion, rows[5].problems[0].code) == ("Sales", "ambiguous")
    assert host.sql(TEAMS) == [("A", "Sales"), ("B", "Études"), ("E", None)]


def test_a_related_record_deleted_since_review_fails_its_row(people):
    host = people()
    upload = host.stage("email,name,team\na@x.com,A,Sales\nb@x.com,B,\n")
    host.sql("DELETE FROM team WHERE name = 'Sales'")
    assert "There is no team 'Sales'" in host.rows(host.accept(upload))[2].problems[0].message
    assert host.sql(TEAMS) == [("B", None)]


def test_missing_ones_are_shown_in_review_made_once_at_import_and_undone(people, bulk):
    host = people(create_teams=True, bulk=bulk, chunk_size=2)
    lines = [
        "a@x.com,A,New",
        "b@x.com,B,NEW",
        "c@x.com,C,new",
        "bad,D,Never",
        f"e@x.com,E,{'x' * 21}",
        "f@x.com,F,Kept",
    ]
    upload = host.stage("\n".join(["email,name,team", *lines]))
    assert sum(group.count for group in upload.tally.groups if group.code == "will_create") == 4
    assert host.sql("SELECT count(*) FROM team") == [(2,)]
    upload = host.accept(upload)
    assert host.sql("SELECT name FROM team WHERE id > 2 ORDER BY id") == [("New",), ("Kept",)]
    host.sql("INSERT INTO person (email, name, role, team_id) SELECT 'z', 'Z', 'member', max(id) FROM team")
    host.undo(upload)
    assert host.sql("SELECT name FROM team WHERE id > 2") == [("Kept",)]


@pytest.fixture
def staff(host):
    class Staff(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        email = sa.Column(sa.String(200), nullable=False, unique=True)
        age = sa.Column(sa.Integer, sa.CheckConstraint("age > 0"))
        boss_id = sa.Column(sa.ForeignKey("staff.id", ondelete="CASCADE"))
        boss = host.db.relationship("Staff", remote_side=id)

    def mount(**options):
        fields = [Email("email"), "age", Lookup("boss", by="email")]
        modes = ["create", "upsert"]
        return host.mount(
            Resource("staff", model=Staff, key=["email"], fields=fields, modes=modes, chunk_size=2, **options)
        )

    return mount


@pytest.mark.parametrize("options", [{}, {"bulk": True}, {"atomic": True}])
def test_a_row_may_name_any_valid_row_of_the_file(staff, options):
    host = staff(**options)
    lines = [
        "a@x.com,,E@x.com",
        "b@x.com,,a@x.com",
        "c@x.com,,c@x.com",
        "d@x.com,,a@x.com",
        "e@x.com,,d@x.com",
    ]
    upload = host.run("\n".join(["email,age,boss", *lines]))
    assert [(a[0], b[0]) for a, b in host.sql(BOSSES)] == [
        tuple(pair) for pair in ("ae", "ba", "cc", "da", "ed")
    ]
    assert undo_preview.preview(host.services, upload).deleted == 5
    assert (host.undo(upload).deleted, host.sql(BOSSES)) == (5, [])


def test_rows_that_name_an_invalid_row_follow_it(staff):
    host = staff()
    upload = host.stage("email,age,boss\na@x.com,,b@x.com\nb@x.com,,c@x.com\nc@x.com,old,\n")
    assert upload.counts["invalid"] == 3
    host.review(upload).edit_cell(4, 1, "40")
    assert host.services.load_upload(upload.id).counts["valid"] == 3
    host.review(upload).leave_out([3])
    assert list(host.rows(upload, "invalid")) == [2]


def test_a_named_row_that_fails_at_import_is_reported(staff):
    host = refuse_at_import(staff(), "NEW.age = 99", "staff")
    upload = host.run("email,age,boss\na@x.com,,b@x.com\nb@x.com,99,\n")
    assert "Row 2: Imported without its boss" in upload.notices[-1]
    assert host.sql(BOSSES) == [("a@x.com", None)]


def test_an_update_may_point_at_a_new_row_and_undo_turns_it_back(staff):
    host = staff()
    host.run("email,boss\na@x.com,b@x.com\nb@x.com,\n")
    before = host.sql(BOSSES)
    upload = host.run("email,boss\na@x.com,c@x.com\nc@x.com,\n", mode="upsert")
    assert host.sql(BOSSES)[0] == ("a@x.com", "c@x.com")
    assert undo_preview.preview(host.services, upload).kept == {}
    host.undo(upload)
    assert host.sql(BOSSES) == before


def test_undo_keeps_the_whole_chain_above_an_outsider(staff):
    host = staff()
    upload = host.run("email,boss\na@x.com,\nd@x.com,a@x.com\nb@x.com,a@x.com\nc@x.com,b@x.com\n")
    host.sql("INSERT INTO staff (email, boss_id) SELECT 'z@x.com', id FROM staff WHERE email = 'c@x.com'")
    assert (host.undo(upload).kept, [email[0] for email, _ in host.sql(BOSSES)]) == (3, list("abcz"))


def test_a_name_that_a_record_and_a_new_row_share_is_ambiguous(host):
    table = host.db.Table(
        "unit",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("code", sa.Integer),
        sa.Column("parent_id", sa.ForeignKey("unit.id")),
    )
    host.mount(Resource("units", table=table, fields=["code", Lookup("parent", by="code")]))
    host.sql("INSERT INTO unit (code) VALUES (7)")
    rows = host.rows(host.stage("code,parent\n7,\n8,7\n9,8\n"))
    assert [[each.code for each in row.problems] for row in rows.values()] == [
        [],
        ["ambiguous"],
        ["not_found"],
    ]


@pytest.fixture
def posts(host, bulk):
    db = host.db
    ends = [
        sa.Column(f"{name}_id", sa.ForeignKey(f"{name}.id"), primary_key=True) for name in ("post", "tag")
    ]
    links = db.Table("post_tag", *ends)

    class Tag(db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        name = sa.Column(sa.Text, nullable=False)

    class Post(db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        title = sa.Column(sa.String(200), nullable=False, unique=True)
        tags = db.relationship(Tag, secondary=links)

    def mount(create):
        fields = ["title", Lookup("tags", by="name", separator=";", create=create)]
        host.mount(
            Resource("posts", model=Post, key=["title"], fields=fields, modes=["create", "upsert"], bulk=bulk)
        )
        host.sql("INSERT INTO tag (name) VALUES ('red'), ('blue')")
        return host

    return mount


def test_a_list_fills_a_many_to_many(posts):
    host = posts(create=True)
    first = host.run("title,tags\nA,red; Blue;red\nB,green\nC,\n")
    before = host.sql(TAGS)
    assert before == [("A", "blue"), ("A", "red"), ("B", "green")]
    second = host.run("title,tags\nA,blue;red\nB,red;pink\nC,blue\n", mode="upsert")
    assert (second.unchanged, host.rows(second)[3].changes) == (1, {"tags": ("green", "red; pink")})
    host.undo(second)
    assert host.sql(TAGS) == before
    host.undo(first)
    assert (host.sql("SELECT * FROM post"), host.sql("SELECT count(*) FROM tag")) == ([], [(2,)])


def test_a_group_fix_mends_only_the_name_at_fault(posts):
    host = posts(create=False)
    upload = host.stage("title,tags\nA,red;bleu\n")
    host.review(upload).fix_group(upload.tally.groups[0].id, "replace", "blue")
    host.accept(upload)
    assert host.sql(TAGS) == [("A", "blue"), ("A", "red")]


def test_a_lookup_may_be_part_of_the_key(people):
    host = people(key=["team", "name"], create_teams=True)
    file = "email,name,team\na@x.com,A,Sales\nb@x.com,A,sales\nc@x.com,A,New\nd@x.com,A,new\n"
    assert (host.run(file).created, host.run(file).created) == (2, 0)
