"""A record's history lists the imports that wrote that very record, for those who may see them."""

import re

import pytest
import sqlalchemy as sa

from importer import Actor, Missing, Refused, Resource
from importer.undo import log as undo_logs
from importer.uploads import deletion
from tests.released.test_stored import before_upgrade, old, settings  # noqa: F401
from tests.support import orders
from tests.support.host import ANA


def mount(host, *others, **options):
    table = host.db.Table(
        "staff",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("firm", sa.Integer),
        sa.Column("badge", sa.String(9)),
        sa.Column("grade", sa.Integer),
        sa.Column("pay", sa.Numeric(8, 2)),
        sa.Column("active", sa.Boolean, server_default=sa.true()),
    )
    usual = {
        "table": table,
        "key": ["badge"],
        "fields": ["badge", "grade"],
        "modes": ["upsert"],
        "chunk_size": 2,
    }
    return host.mount(
        Resource("staff", **usual | options), *(Resource(name, **usual | own) for name, own in others)
    )


def story(host, record_id=1, resource="staff", **reader):
    return [
        (
            entry["upload_id"],
            entry["row"],
            entry["outcome"],
            {name: tuple(pair.values()) for name, pair in entry["changes"].items()},
        )
        for entry in host.importer.history(resource, record_id, **reader)
    ]


def test_the_imports_that_wrote_a_record_are_listed_newest_first(host, monkeypatch):
    mount(
        host,
        ("pay", {"fields": ["badge", "pay", "grade"]}),
        missing=Missing(set={"active": False}, max_share=1),
    )
    created = host.run("badge,grade\nB1,1\n" + "".join(f"B{n},1\n" for n in range(2, 9)))
    host.run("badge,grade\nB1,1\nB2,5\n")
    by_other_resource = host.run("badge,pay,grade\nB8,1,2\nB1,9.50,2\n", resource="pay")
    undone = host.undo(host.run("badge,grade\nB1,3\n"))
    sync = host.run("badge\nB2\n", sync=True)
    host.run("badge,grade\nB2,6\nB4,6\n")
    read, logs_read = undo_logs.read, []
    monkeypatch.setattr(undo_logs, "read", lambda *arguments: logs_read.append(1) or read(*arguments))
    assert story(host) == [
        (sync.id, None, "retired", {"active": ("Yes", "No")}),
        (undone.id, 2, "updated", {"grade": ("2", "3")}),
        (by_other_resource.id, 3, "updated", {"grade": ("1", "2")}),
        (created.id, 2, "created", {"badge": ("", "B1"), "grade": ("", "1")}),
    ]
    assert len(logs_read) == 3
    assert [entry["undone"] for entry in host.importer.history("staff", "1")] == [False, True, False, False]
    page = host.client().get("/imports/resources/staff/records/1/history").text
    assert re.findall(r'class="badge \w+">(\w+)', page) == ["Retired", "Updated", "Updated", "Created"]
    deletion.remove(host.services, by_other_resource, ANA)
    assert [upload_id for upload_id, *_ in story(host)] == [sync.id, undone.id, created.id]
    for no_id in (99, "one", "", 2**40, 2**70, "1\0", None):
        assert story(host, no_id) == []


def test_a_record_that_got_a_deleted_ones_id_has_none_of_its_history(host):
    mount(host, ("keyless", {"key": [], "modes": ["create"]}))
    host.run("badge,grade\nB1,1\n")
    host.run("badge,grade\nB1,2\n")
    host.sql("DELETE FROM staff")
    assert story(host) == []
    host.sql("INSERT INTO staff (id, badge, grade) VALUES (1, 'NEW', 2)")
    assert story(host) == story(host, resource="keyless") == []
    update = host.run("badge,grade\nNEW,3\n")
    assert story(host) == [(update.id, 2, "updated", {"grade": ("2", "3")})]
    upload = host.run("badge,grade\nB5,1\n")
    ((record_id,),) = host.sql("SELECT id FROM staff WHERE badge = 'B5'")
    host.undo(upload)
    host.sql("INSERT INTO staff (id, badge, grade) VALUES (:id, 'B5', 1)", id=record_id)
    assert story(host, record_id) == []


def test_an_id_may_be_text_or_several_columns(host):
    table = host.db.Table(
        "rates",
        sa.Column("code", sa.String(9), primary_key=True),
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("rate", sa.Integer),
    )
    tokens = host.db.Table("tokens", sa.Column("id", sa.Uuid, primary_key=True), sa.Column("note", sa.Text))
    host.mount(
        Resource("rates", table=table, key=["code", "day"], fields=["code", "day", "rate"], modes=["upsert"]),
        Resource("tokens", table=tokens, key=["id"], fields=["id", "note"]),
    )
    host.run('code,day,rate\n"é/?#""",2024-01-31,1\nB,2024-01-31,2\n')
    host.run("id,note\n12345678-1234-5678-1234-567812345678,A\n", resource="tokens")
    for resource, count in (("rates", 2), ("tokens", 1)):
        page = host.client().get(f"/imports/resources/{resource}/records").text
        links = re.findall(r'href="([^"]+/history)"', page)
        assert ["Created" in host.client().get(link.replace("&#34;", '"')).text for link in links] == [
            True
        ] * count
    assert [row for _, row, *_ in story(host, ("B", "2024-01-31"), "rates")] == [3]
    assert story(host, "[1]", "rates") == story(host, "nonsense", "tokens") == []


def test_nobody_is_shown_another_tenants_or_a_colleagues_imports(sqlite_host):
    host = mount(
        sqlite_host,
        ("shared", {"scope": {}}),
        scope={"firm": lambda context: context.tenant},
        can={"records": ["clerk"]},
    )
    ana, ben, rival = (
        Actor(name, name, firm, roles=["clerk"]) for name, firm in (("ana", 1), ("ben", 1), ("eve", 2))
    )
    host.run("badge,grade\nB1,1\n", actor=ana)
    host.run("badge,grade\nB1,2\n", actor=ben)
    host.run("badge,grade\nB1,3\n", actor=rival, resource="shared")

    def ask(actor, resource="staff"):
        response = host.client(actor).get(f"/imports/api/records/{resource}/1/history")
        return (
            [entry["actor"] for entry in response.json]
            if response.status_code == 200
            else response.status_code
        )

    assert ask(ana) == ["ana"]
    assert ask(Actor("boss", "Boss", 1, True, roles=["clerk"])) == ["ben", "ana"]
    assert (ask(rival), ask(rival, "shared"), ask(Actor("cy", "Cy", 1, True))) == (404, ["eve"], 403)
    assert [len(story(host, tenant=tenant)) for tenant in (1, 2, None)] == [2, 0, 0]
    with pytest.raises(Refused):
        story(host, actor=Actor("cy", "Cy", 1, True))


def test_an_order_has_the_history_that_its_lines_imports_gave_it(sqlite_host):
    host = sqlite_host
    orders.create(host, *(sql.replace("$id", "$id NOT NULL") for sql in (orders.ORDERS, orders.LINES)))
    lookup = orders.Lookup("order", by="number", create=True, fields=["customer"])
    host.mount(
        Resource(
            "lines",
            table="order_lines",
            key=["order", "sku"],
            fields=[lookup, "sku", "quantity"],
            modes=["upsert"],
        ),
        Resource("orders", table="orders", key=["number"], fields=["number", "customer"]),
    )
    host.run(orders.HEADER + "A,Uma,X,1\nB,Vik,X,1\nB,Vik,Y,1\n")
    host.run(orders.HEADER + "B,Wes,X,1\n")
    assert story(host, 2, "orders") == [
        (2, 2, "updated", {"customer": ("Vik", "Wes")}),
        (1, 3, "created", {"number": ("", "B"), "customer": ("", "Vik")}),
    ]
    assert story(host, 3, "lines")[0][3]["order"] == ("", "B")


def test_what_an_earlier_release_imported_has_a_history(old):  # noqa: F811
    ((record_id,),) = old.sql("SELECT id FROM people WHERE email = 'cancelled1@example.com'")
    (entry,) = old.client.get(f"/api/records/people/{record_id}/history").json
    assert (entry["upload_id"], entry["row"], entry["changes"]["name"]["new"]) == (
        old.id_of("cancelled"),
        2,
        "Zoë 1",
    )
