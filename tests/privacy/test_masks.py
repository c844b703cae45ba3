"""Who is shown a sensitive value, on the pages, in the API and in downloads."""

import pytest

from importer import Actor
from importer.i18n.languages import find_language
from importer.i18n.messages import Message, counted
from importer.privacy.masks import MASK, Secrets, without_values
from tests.support.host import ANA

BEN = Actor("ben", "Ben", sees_all=True)
PAYROLL = Actor("pat", "Pat", sees_all=True, roles=["payroll"])
FILE = "badge,name,tax_code,born,Medical note\n"
FILE += "B1,Uma,FILE-NEW,1961-04-13,file asthma\nB2,Vik,FILE-BAD,file never,\n"


@pytest.fixture
def staff(sqlite_host, mount_staff):
    host = mount_staff(sqlite_host)
    host.app.config["WTF_CSRF_ENABLED"] = False
    host.run("badge,tax_code\nB1,STORED-OLD\nB9,STORED-GONE\n")
    return host


def everything_shown(host, actor, upload):
    page, api = f"/imports/uploads/{upload.id}", f"/imports/api/bulk_uploads/{upload.id}"
    paths = [
        *(page + end for end in ("", "?tab=all", "?tab=all&edit=2-2", "/missing", "/changes", "/details")),
        *(api + end for end in ("", "/status", "/rows", "/missing", "/rows.csv", "/errors.csv")),
        *(f"/imports/resources/staff/{end}" for end in ("records", "export.csv", "records/1/history")),
        "/imports/api/records/staff/1/history",
    ]
    responses = [host.client(actor).get(path) for path in paths]
    assert [response.status_code for response in responses] == [200] * len(paths)
    return "\n".join(response.text for response in responses)


def test_a_records_value_needs_reveal_and_a_files_cell_is_shown_to_its_sender(staff):
    upload = staff.stage(FILE, sync=True)
    staff.review(upload).edit_cell(3, 2, "FILE-EDIT")
    cells, stored = (
        {"FILE-NEW", "FILE-BAD", "FILE-EDIT", "file never", "file asthma", "1961-04"},
        {"STORED-OLD", "STORED-GONE"},
    )
    for actor, expected in ((PAYROLL, cells | stored), (ANA, cells), (BEN, set())):
        shown = everything_shown(staff, actor, upload)
        assert {marker for marker in cells | stored if marker in shown} == expected, actor.name
        assert "Uma" in shown


def test_a_hidden_cell_cannot_be_found_or_edited(staff):
    page = f"/imports/uploads/{staff.stage(FILE).id}"
    for actor, search, is_found in ((ANA, "FILE-NEW", True), (BEN, "FILE-NEW", False), (BEN, "uma", True)):
        assert ('id="line-2"' in staff.client(actor).get(f"{page}?tab=all&search={search}").text) == is_found
    refused = staff.client(BEN).post(
        f"{page}/cell", data={"number": 2, "column": 2, "text": "X", "was": "Y", "revision": 1}
    )
    assert (refused.status_code, "FILE-NEW" in refused.text) == (403, False)
    upload = staff.stage(FILE)
    fix = {"group": upload.tally.groups[0].id, "action": "clear", "revision": upload.revision}
    for actor, status in ((BEN, 422), (ANA, 303)):
        assert staff.client(actor).post(f"/imports/uploads/{upload.id}/fix", data=fix).status_code == status


def test_what_was_downloaded_without_reveal_overwrites_nothing(staff):
    export = staff.client(BEN).get("/imports/resources/staff/export.csv").text
    assert export.splitlines()[0].lstrip("\ufeff") == "import_row,Badge,Name,Grade"
    assert staff.run(export).unchanged == 2
    report = staff.client(BEN).get(f"/imports/uploads/{staff.stage(FILE).id}/errors.csv").text
    (row,) = staff.rows(staff.stage(report)).values()
    assert {(problem.field, problem.code) for problem in row.problems} == {
        ("tax_code", "masked"),
        ("born", "masked"),
    }


def test_a_revealed_history_has_every_value_that_can_still_be_known(staff):
    staff.run("badge,tax_code\nB1,SECOND\n")
    staff.run("badge,tax_code\nB1,THIRD\n")

    def codes(**reader):
        return [
            tuple(entry["changes"]["tax_code"].values())
            for entry in staff.importer.history("staff", 1, **reader)
        ]

    assert codes() == codes(actor=BEN) == [(MASK, MASK), (MASK, MASK), ("", MASK)]
    assert codes(actor=PAYROLL) == [("SECOND", "THIRD"), ("STORED-OLD", "SECOND"), ("", "STORED-OLD")]
    staff.sql("UPDATE staff SET tax_code = NULL")
    assert codes(actor=PAYROLL)[0] == ("SECOND", MASK)


def test_a_masked_message_keeps_its_wording():
    required = Message("{label} is required. Fill it in.", label="Born")
    assert without_values(required) is required
    masked = without_values(Message("Row {number}: {reason}", number=3, reason="'ab c' or 'Sheet'"))
    assert (masked, find_language("de").text(masked)) == (f"Row 3: {MASK}", f"Zeile 3: {MASK}")
    assert (
        without_values(counted(2, "{count} is {text}", "{count} are {text}", text="'a', 'b'"), {"b"})
        == f"2 are '{MASK}', 'b'"
    )


@pytest.mark.parametrize(
    ("value", "sentence", "hidden"),
    [
        ("QQ 12 34 56 C", "qq123456c is taken.", f"{MASK} is taken."),
        ("Ann", "Anna is not Ann.", f"Anna is not {MASK}."),
        ("山田", "山田さんは不明", f"{MASK}さんは不明"),
        ("one\ntwo", r"'one\ntwo' is odd", f"'{MASK}' is odd"),
        ("long " * 20 + "end", f"'{'long ' * 11}…' is long", f"'{MASK}' is long"),
    ],
)
def test_a_value_is_found_in_a_sentence(value, sentence, hidden):
    assert Secrets([value]).hide(sentence) == hidden
