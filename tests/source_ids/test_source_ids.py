"""Finding records by the ids that another system has for them."""

import csv
import io
import zlib

import pytest
import sqlalchemy as sa

from importer import Actor, Lookup, Missing, Resource, SetupError, Text
from importer.review.export import Listing
from importer.uploads import deletion
from tests.support.host import ANA, counts

EAST, WEST = (Actor("ana", "Ana", tenant) for tenant in ("east", "west"))
COMPANIES = "Id,Name,City\n3,Anvils,Oslo\n007,Bolts,Oslo\n7,Cogs,Oslo\n"
NAMES = "SELECT name FROM companies ORDER BY id"
PAIRS = "SELECT p.name, c.name FROM people p JOIN companies c ON c.id = company_id ORDER BY 1"


def mount(host, **options):
    def table(name, *columns):
        shared = [sa.Column("tenant", sa.String(9)), sa.Column("name", sa.String(40), nullable=False)]
        return host.db.Table(name, sa.Column("id", sa.Integer, primary_key=True), *shared, *columns)

    companies = table("companies", sa.Column("city", sa.String(40)), sa.Column("gone", sa.Boolean))
    people = table(
        "people",
        sa.Column("company_id", sa.ForeignKey("companies.id")),
        sa.Column("boss_id", sa.ForeignKey("people.id")),
    )
    shared = {
        "source_id": True,
        "modes": ["upsert", "create", "update"],
        "scope": {"tenant": lambda c: c.tenant},
    }
    lookups = [Lookup("company", by="source_id"), Lookup("boss", by="source_id")]
    return host.mount(
        Resource("companies", table=companies, **{"fields": ["name", "city"]} | shared | options),
        Resource("people", table=people, fields=["name", *lookups], **shared),
    )


def codes(host, upload):
    rows = host.rows(upload).items()
    return {number: [problem.code for problem in row.problems] for number, row in rows if row.problems}


def exported(host, resource):
    text = b"".join(Listing(host.services, resource, ANA, {}).as_csv()).decode("utf-8-sig")
    return text, list(csv.DictReader(io.StringIO(text)))


def test_ids_find_renamed_records_for_one_tenant_and_source_and_outlive_their_upload(host):
    mount(host)
    deletion.remove(host.services, host.run(COMPANIES, actor=EAST), EAST)
    again = host.run("Id,Name\n7,Cogs Ltd\n3,Anvils\nA,New\na,Newer\n3,Anvils again\n", actor=EAST)
    assert (again.created, again.updated, again.unchanged, again.counts["duplicate"]) == (2, 1, 1, 1)
    assert host.run(COMPANIES, actor=WEST).created == 3
    assert host.run(COMPANIES, actor=EAST, reading={"source": "other crm"}).created == 3

    people = host.run(
        "Id,Name,Company,Boss\n1,Al,7,2\n2,Bo,007,\n3,Cy,07,\n4,Di,3,3\n", resource="people", actor=EAST
    )
    assert codes(host, people) == {4: ["not_found"], 5: ["not_found"]}
    assert host.sql(PAIRS) == [("Al", "Cogs Ltd"), ("Bo", "Bolts")]
    assert host.sql("SELECT p.name, b.name FROM people p JOIN people b ON b.id = p.boss_id") == [("Al", "Bo")]

    host.sql("UPDATE companies SET tenant = 'west' WHERE name = 'Anvils' AND tenant = 'east'")
    moved = host.stage("Id,Name,Company\n5,Ed,3\n", resource="people", actor=EAST)
    assert codes(host, moved) == {2: ["not_found"]}


def test_a_key_finds_the_record_once_and_then_its_id_may_change_the_key(host):
    mount(host, key=["name"])
    host.run("Name,City\nAnvils,Oslo\nBolts,Oslo\n")
    linked = host.run("Id,Name\n1,Anvils\n2,Bolts\n3,Cogs\n4,Cogs\n,Dyes\n")
    assert (linked.created, linked.unchanged, codes(host, linked)) == (2, 2, {5: ["not_unique"]})

    second = host.run("Id,Name,City\n1,Anvils Ltd,\n2,,Rome\n3,Dyes,\n9,Bolts,\n")
    assert codes(host, second) == {4: ["key_taken"], 5: ["linked_elsewhere"]}
    assert host.sql("SELECT name, city FROM companies ORDER BY id")[:2] == [
        ("Anvils Ltd", "Oslo"),
        ("Bolts", "Rome"),
    ]

    assert host.undo(second).restored == 2
    host.sql("UPDATE companies SET city = 'Bern' WHERE name = 'Cogs'")
    assert host.undo(linked).kept == 1
    assert host.sql("SELECT source_id FROM importer_source_ids") == [("3",)]


def test_of_two_uploads_with_the_same_new_id_the_second_makes_no_record(host):
    mount(host)
    first, second = host.stage(COMPANIES), host.stage(COMPANIES)
    assert host.accept(first).created == 3
    assert (host.accept(second).failed, len(host.sql(NAMES))) == (3, 3)


@pytest.mark.parametrize(("city", "problems"), [("Rome", {}), ("Oslo", {4: ["replaced_record"]})])
def test_a_link_never_reaches_the_record_that_got_a_deleted_ones_id(sqlite_host, city, problems):
    host = mount(sqlite_host)
    host.run(COMPANIES)
    host.sql("UPDATE companies SET name = 'Renamed', city = 'Bern' WHERE name = 'Anvils'")
    host.sql("DELETE FROM companies WHERE name = 'Cogs'")
    host.sql("INSERT INTO companies (name, city) VALUES ('Stranger', :city)", city=city)

    assert codes(host, host.stage("Id,Name,Company\n1,Al,7\n2,Bo,3\n", resource="people")) == {
        2: ["not_found"]
    }
    assert codes(host, host.stage(COMPANIES)) == problems
    host.run(COMPANIES, reading={"keep": "replaced_record"})
    assert host.sql(NAMES) == [("Anvils",), ("Bolts",), ("Stranger",), ("Cogs",)]
    assert host.run(COMPANIES).unchanged == 3


def test_links_are_not_followed_into_a_table_that_was_emptied_and_filled_again(host):
    mount(host).run(COMPANIES)
    host.sql("DELETE FROM companies")
    host.sql("INSERT INTO companies (id, name) VALUES (1, 'X'), (2, 'Y'), (3, 'Z')")
    assert counts(host.stage(COMPANIES)) == {"total": 3, "invalid": 3}


def test_an_undone_rename_of_the_newest_record_leaves_it_linked(sqlite_host):
    host = mount(sqlite_host)
    host.run(COMPANIES)
    host.undo(host.run("Id,Name\n7,Cogs Ltd\n"))
    assert host.run(COMPANIES).unchanged == 3


def test_an_export_gives_every_record_an_id_that_it_keeps(host):
    mount(host).run("Id,Name\n3,Anvils\n")
    host.sql("INSERT INTO companies (name) VALUES ('By hand')")
    host.sql("INSERT INTO people (name, company_id) SELECT 'Al', id FROM companies WHERE name = 'By hand'")
    _, (person,) = exported(host, "people")
    text, companies = exported(host, "companies")
    assert [company["Source id"] for company in companies] == ["3", person["Company"]]
    assert host.run(text.replace("By hand", "Renamed")).updated == 1
    assert exported(host, "companies")[0] == text.replace("By hand", "Renamed")


def test_a_sync_retires_only_records_that_its_source_brought(host):
    mount(host, missing=Missing(set={"gone": True}, max_share=1)).run(COMPANIES)
    host.run("Id,Name\n1,Other\n", reading={"source": "other crm"})
    host.sql("INSERT INTO companies (name) VALUES ('By hand')")
    exported(host, "companies")
    assert host.run("Id,Name\n3,Anvils Ltd\n7,Cogs\n", sync=True).retired == 1
    assert host.sql("SELECT name FROM companies WHERE gone") == [("Bolts",)]


def test_the_classes_of_an_inheriting_model_share_their_links(host):
    db = host.db

    class Party(db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        kind, name = sa.Column(sa.String(9)), sa.Column(sa.String(40))
        __mapper_args__ = {"polymorphic_on": kind, "polymorphic_identity": "party"}  # noqa: RUF012

    class Firm(Party):
        id = sa.Column(sa.ForeignKey("party.id"), primary_key=True)
        vat = sa.Column(sa.String(9))
        __mapper_args__ = {"polymorphic_identity": "firm"}  # noqa: RUF012

    class Deal(db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        party_id = sa.Column(sa.ForeignKey("party.id"))
        party = db.relationship(Party)

    host.mount(
        Resource("firms", model=Firm, fields=["name", "vat"], source_id=True, modes=["upsert"]),
        Resource("deals", model=Deal, fields=[Lookup("party", by="source_id")]),
    )
    host.run("Id,Name,Vat\nf1,Anvils,1\n")
    assert host.run("Id,Name,Vat\nf1,Anvils Ltd,2\n").updated == 1
    assert host.run("Party\nf1\n", resource="deals").created == 1


def test_a_table_without_a_primary_key_is_refused(sqlite_host):
    table = sqlite_host.db.Table("notes", sa.Column("text", sa.Text))
    with pytest.raises(SetupError, match="source_id needs a model or a table with a primary key"):
        sqlite_host.mount(Resource("notes", table=table, fields=["text"], source_id=True))


def test_a_row_with_a_records_id_and_a_row_with_its_key_are_duplicates(sqlite_host):
    host = mount(sqlite_host, key="name")
    host.run(COMPANIES)
    done = host.run("Id,Name,City\n3,Anvils Ltd,Bergen\n,Anvils,Pune\n,Cogs,Pune\n")
    assert counts(done) == {"total": 3, "valid": 2, "duplicate": 1, "updated": 2, "skipped": 1}
    assert host.sql("SELECT name, city FROM companies WHERE id = 1") == [("Anvils Ltd", "Bergen")]


def test_a_sensitive_name_is_not_shown_or_kept_for_the_rows_that_refer_to_its_record(sqlite_host):
    host = mount(sqlite_host, fields=[Text("name", sensitive=True), "city"])
    host.run(COMPANIES)
    staged = host.stage("Id,Name,Company\n1,Ana,3\n", resource="people")
    pages = [host.client().get(f"/imports/uploads/{staged.id}").text]
    host.accept(staged)
    pages += [host.client().get("/imports/resources/people/records").text]
    assert [("Ana" in page, "Anvils" in page) for page in pages] == [(True, False)] * 2
    assert f"{zlib.crc32(b'Anvils'):08x}" not in str(host.sql("SELECT * FROM importer_source_ids"))


def test_a_link_follows_its_record_when_an_import_and_its_undo_change_the_primary_key(host):
    rates = host.db.Table(
        "rates", sa.Column("code", sa.String(3), primary_key=True), sa.Column("rate", sa.Integer)
    )
    host.mount(Resource("rates", table=rates, fields=["code", "rate"], source_id=True, modes=["upsert"]))
    first = "Id,Code,Rate\n1,DEM,2\n"
    host.run(first)
    changed = host.run("Id,Code,Rate\n1,EUR,1\n")
    assert (changed.updated, host.undo(changed).restored, host.run(first).unchanged) == (1, 1, 1)


def test_a_sensitive_name_tells_a_stranger_from_its_record_also_after_the_key_changes(sqlite_host):
    host = mount(sqlite_host, fields=[Text("name", sensitive=True), "city"])
    host.run(COMPANIES)
    host.app.config.update(SECRET_KEY="new", SECRET_KEY_FALLBACKS=["test"])
    assert counts(host.stage(COMPANIES)) == {"total": 3, "valid": 3}
    host.sql("DELETE FROM companies WHERE name = 'Cogs'")
    host.sql("INSERT INTO companies (name, city) VALUES ('Stranger', 'Oslo')")
    assert codes(host, host.stage(COMPANIES)) == {4: ["replaced_record"]}


def test_a_streamed_export_stores_the_ids_that_it_gives_out(host):
    mount(host).sql("INSERT INTO companies (name) VALUES ('By hand')")
    exported = host.client().get("/imports/resources/companies/export.csv").data
    assert (b"By hand" in exported, host.run(exported).unchanged) == (True, 1)


def test_a_whole_number_is_the_same_id_with_the_decimals_that_pandas_adds(host):
    mount(host, missing=Missing(set={"gone": True}, max_share=1)).run("Id,Name\n17,Anvils\n4.0,Bolts\n")
    again = host.run("Id,Name\n17.0,Anvils Ltd\n4,Bolts\n17.00,Again\n4.10,Cogs\n4.1,Dyes\n", sync=True)
    assert (again.updated, again.unchanged, again.created, again.retired) == (1, 1, 2, 0)
    assert again.counts["duplicate"] == 1
    assert [company["Source id"] for company in exported(host, "companies")[1]] == ["17", "4", "4.10", "4.1"]

    host.run("Id,Name,Company,Boss\n1,Al,17.0,2.0\n2,Bo,4.0,\n", resource="people")
    assert host.sql(PAIRS) == [("Al", "Anvils Ltd"), ("Bo", "Bolts")]
    assert host.sql("SELECT p.name, b.name FROM people p JOIN people b ON b.id = p.boss_id") == [("Al", "Bo")]
    assert codes(host, host.stage("Id,Name\n9007199254740992.0,Rounded\n")) == {2: ["lost_digits"]}


def test_links_that_were_stored_with_decimals_still_find_their_records(sqlite_host):
    host = mount(sqlite_host, missing=Missing(set={"gone": True}, max_share=1))
    host.run("Id,Name\n17,Anvils\n18,Anvils twice\n4,Bolts\n")
    host.sql("UPDATE importer_source_ids SET source_id = '17.0' WHERE source_id = '18'")
    host.sql("UPDATE importer_source_ids SET source_id = '4.0' WHERE source_id = '4'")
    for bolts in ("4", "4.0"):
        again = host.run(f"Id,Name\n17,Anvils\n17.0,Anvils twice\n{bolts},Bolts\n", sync=True)
        assert (again.unchanged, again.retired) == (3, 0)
    host.sql("DELETE FROM companies WHERE name = 'Anvils twice'")
    assert host.run("Id,Name\n17.0,Anvils\n").unchanged == 1


def test_an_export_has_the_ids_of_a_named_source_and_comes_back_under_that_name(host):
    mount(host).run("Id,Name\n3,Anvils\n", actor=EAST, reading={"source": "another tenant's"})
    host.run("Id,Name\n3,Bolts\n", reading={"source": "=erp"})
    host.run("Id,Name,Company\n1,Al,3\n", resource="people", reading={"source": "=erp"})
    host.run("Id,Name\n3,Cogs\n", reading={"source": "shop"})
    text, companies = exported(host, "companies")
    assert (companies[0]["Source id"], exported(host, "people")[1][0]["Company"]) == ("3", "3")
    assert counts(host.run(text)) == {"total": 2, "valid": 2, "unchanged": 2}
    of_shop = host.client().get("/imports/resources/companies/export.csv?source=shop").data
    assert b",3,Cogs,,shop" in of_shop
    assert host.run(of_shop).unchanged == 2
    assert (
        "export.csv?source=shop" in host.client().get("/imports/resources/companies/records?source=shop").text
    )
