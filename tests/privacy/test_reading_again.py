"""Reading a file in another way must not show a colleague its sensitive cells."""

from importer import Actor, Text
from tests.support.real_tables import ITEMS, mount


def test_only_the_sender_and_those_who_may_reveal_can_match_a_hidden_column_to_another_field(sqlite_host):
    fields = ["sku", Text("name", sensitive=True)]
    host = mount(sqlite_host, ITEMS, fields=fields, can={"reveal": ["payroll"]})
    upload = host.stage("sku,name\nA,SECRET\n")
    bo, cy = Actor("bo", "Bo", sees_all=True), Actor("cy", "Cy", sees_all=True, roles=["payroll"])
    swapped = {"map": {"sku": "name", "name": "sku"}}

    assert host.api("POST", f"/{upload.id}/reading", bo, **swapped).status_code == 403
    host.work(upload)
    rows = host.api("GET", f"/{upload.id}/rows", bo)
    assert (rows.status_code, "SECRET" in rows.text) == (200, False)
    for actor in (cy, upload.actor):
        assert host.api("POST", f"/{upload.id}/reading", actor, **swapped).status_code == 200
        host.work(upload)
