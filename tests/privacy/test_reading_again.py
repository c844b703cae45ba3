"""Reading a file in another way must not show a colleague its sensitive cells."""

import re

import pytest

from importer import Actor, Text
from importer.privacy.masks import MASK
from importer.privacy.viewing import CANNOT_READ_AGAIN
from tests.support.real_tables import ITEMS, mount

BO = Actor("bo", "Bo", sees_all=True)
PAYROLL = Actor("cy", "Cy", sees_all=True, roles=["payroll"])


def test_only_the_sender_and_those_who_may_reveal_can_match_a_hidden_column_to_another_field(sqlite_host):
    fields = ["sku", Text("name", sensitive=True)]
    host = mount(sqlite_host, ITEMS, fields=fields, can={"reveal": ["payroll"]})
    upload = host.stage("sku,name\nA,SECRET\n")
    swapped = {"map": {"sku": "name", "name": "sku"}}

    assert host.api("POST", f"/{upload.id}/reading", BO, **swapped).status_code == 403
    host.work(upload)
    rows = host.api("GET", f"/{upload.id}/rows", BO)
    assert (rows.status_code, "SECRET" in rows.text) == (200, False)
    for actor in (PAYROLL, upload.actor):
        assert host.api("POST", f"/{upload.id}/reading", actor, **swapped).status_code == 200
        host.work(upload)


def test_fixed_values_and_translations_are_kept_from_a_colleague_who_is_told_why(sqlite_host, mount_staff):
    host = mount_staff(sqlite_host)
    host.app.config["WTF_CSRF_ENABLED"] = False
    reading = {"fixed": ["faith=Markfixed"], "translate": ["tax_code:MARK-FROM=MARK-TO"]}
    staged = host.stage("badge,tax_code,grade\nB1,MARK-FROM,1\nB2,,bad\n", reading=reading)
    asking = host.stage("badge,born\nB1,03/04/1961\n", reading={"fixed": ["faith=Markfixed"]})
    assert (staged.status, asking.status) == ("staged", "mapping")
    colleague = host.client(BO)
    for upload in (staged, asking):
        page, api = f"/imports/uploads/{upload.id}", f"/imports/api/bulk_uploads/{upload.id}"
        assert "Markfixed" in host.client(PAYROLL).get(f"{page}/columns").text
        overview = colleague.get(page).text
        assert CANNOT_READ_AGAIN in overview
        assert f"{page}/columns" not in overview
        for refused in (colleague.get(f"{page}/columns"), colleague.post(f"{page}/columns")):
            assert (refused.status_code, CANNOT_READ_AGAIN in refused.text) == (403, True)
        for path in (page, f"{page}?tab=all", f"{page}/details", api, f"{api}/status", f"{api}/rows"):
            assert not re.search("Markfixed|MARK-", colleague.get(path).text), path

    host.accept(staged)
    corrections = f"/imports/resources/staff?parent={staged.id}"
    for actor, may_correct in ((PAYROLL, True), (BO, False)):
        assert (corrections in host.client(actor).get(f"/imports/uploads/{staged.id}").text) == may_correct
        assert host.client(actor).get(corrections).status_code == (200 if may_correct else 403)


def test_a_profile_from_before_a_field_was_sensitive_shows_none_of_its_values(sqlite_host, mount_staff):
    host = mount_staff(sqlite_host, sensitive=False)
    reading = {
        "fixed": ["born=1961-04-13"],
        "translate": ["tax_code:MARK-A=MARK-B"],
        "save_profile": "Weekly",
    }
    upload = host.stage("badge,tax_code\nB1,MARK-A\n", reading=reading | {"only": ["tax_code=MARK-A"]})
    for name in ("born", "tax_code"):
        host.services.binding_for_upload(upload).fields[name].sensitive = True
    profiles = "/imports/resources/staff/profiles"
    assert "MARK-B" in host.client(PAYROLL).get(profiles).text
    assert f"Sets Born to &#39;{MASK}&#39;" in host.client(BO).get(profiles).text
    assert "saving removes them" in host.client(BO).get(f"{profiles}/1").text
    for page in map(host.client(BO).get, (profiles, f"{profiles}/1")):
        assert (page.status_code, re.findall("MARK-|1961", page.text)) == (200, [])


OLD_VALUES = {"fixed": ["born=1961-04-13"], "translate": ["tax_code:MARK-A=MARK-B"]}
FILE = "badge,tax_code\nB1,MARK-A\n"


@pytest.fixture
def marked_later(sqlite_host, mount_staff):
    """A host whose profile Weekly has `OLD_VALUES`. `mark(False)` makes their fields plain again."""
    host = mount_staff(sqlite_host, sensitive=False)
    upload = host.confirm(host.stage(FILE, reading=OLD_VALUES), save_profile="Weekly")

    def mark(sensitive):
        for name in ("born", "tax_code"):
            host.services.binding_for_upload(upload).fields[name].sensitive = sensitive

    mark(True)
    host.mark = mark
    return host


def asked(upload):
    return [(question.option, question.field) for question in upload.questions]


@pytest.mark.parametrize(
    ("options", "questions"),
    [
        ({"reading": {"profile": "Weekly"}}, [("fixed", "born"), ("translate", "tax_code")]),
        ({"channel": "page"}, [("fixed", "born"), ("translate", "tax_code")]),
        ({}, [("translate", "tax_code")]),  # a script repeats a fixed value only if it names the profile
    ],
)
def test_an_old_profiles_sensitive_values_are_asked_for_and_never_reach_the_sender(
    marked_later, options, questions
):
    upload = marked_later.stage(FILE, actor=BO, **options)
    assert (upload.status, asked(upload)) == ("mapping", questions)
    assert not re.search("MARK-B|1961-04", repr(upload))
    for path in (f"/imports/uploads/{upload.id}/columns", f"/imports/api/bulk_uploads/{upload.id}"):
        answer = marked_later.client(BO).get(path)
        assert "which is now sensitive" in answer.text
        assert not re.search("MARK-B|1961-04", answer.text)


def test_the_question_about_an_old_profiles_values_outlasts_the_values(marked_later):
    host = marked_later
    own = {"profile": "Weekly", "fixed": ["born=1970-01-02"], "translate": ["tax_code:MARK-A=OWN"]}
    assert host.run(FILE, reading=own).status == "processed"
    assert host.tax_codes() == {"B1": "OWN"}
    assert not re.search("MARK-|1961-04|1970-01", str(host.sql("SELECT * FROM importer_mappings")))
    for sensitive in (True, False):
        host.mark(sensitive)
        assert len(asked(host.stage(FILE, reading={"profile": "Weekly"}))) == 2


def test_a_person_may_do_without_an_old_profiles_sensitive_values(marked_later):
    host = marked_later
    upload = host.confirm(host.stage(FILE, channel="page"), save_profile="Weekly")
    host.accept(upload)
    assert host.tax_codes() == {"B1": "MARK-A"}
    assert host.stage(FILE, reading={"profile": "Weekly"}).status == "staged"
