import pytest

from importer import Actor
from importer.errors import Refused
from importer.pipeline import stage
from importer.uploads import available_actions, summary
from tests.support.host import counts
from tests.support.real_tables import only_on


def verdicts(host, upload):
    return {number: row.verdict for number, row in host.rows(upload).items()}


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(stage, "BATCH_ROWS", 2)


def test_every_row_gets_a_verdict_and_then_an_outcome(people, bulk):
    host = people(bulk=bulk)
    host.sql("INSERT INTO person (email, name, role) VALUES ('Old@Example.com', 'Old', 'member')")
    upload = host.stage(
        "email,name,role\n"
        "a@example.com,,\n"  # invalid, so it claims no key
        "A@example.com,Ana,\n"
        "\n"
        "a@example.com,Again,manager\n"
        "old@example.com,Old,\n"
        "old@example.com,Old,boss\n"
    )
    assert verdicts(host, upload) == {2: "invalid", 3: "valid", 5: "duplicate", 6: "duplicate", 7: "invalid"}
    assert [host.rows(upload)[number].problems[0].code for number in (5, 6)] == ["repeats", "exists"]
    assert host.sql("SELECT count(*) FROM person") == [(1,)]

    upload = host.accept(upload)
    assert counts(upload) == {
        "total": 5,
        "valid": 1,
        "invalid": 2,
        "duplicate": 2,
        "created": 1,
        "skipped": 2,
        "failed": 2,
    }
    assert host.sql("SELECT email, name, role FROM person WHERE id > 1") == [
        ("a@example.com", "Ana", "member")
    ]
    listed = {name: list(host.rows(upload, f"outcome:{name}")) for name in ("created", "skipped", "failed")}
    assert listed == {"created": [3], "skipped": [5, 6], "failed": [2, 7]}


def test_the_same_file_again_changes_nothing_and_says_so(people):
    host, file = people(scope={}), "email,name\na@example.com,Ana\n"
    host.run(file)
    again = host.stage(file)
    assert "imported before" in summary.notices(host.services, again)[0]
    assert counts(host.accept(again)) == {"total": 1, "duplicate": 1, "skipped": 1}
    assert summary.notices(host.services, host.stage(file, actor=Actor("bo", "Bo", "other"))) == []


def test_without_a_key_nothing_is_a_duplicate(people):
    host = people(key=[], modes=["create"])
    assert counts(host.run("email,name\na@example.com,Ana\na@example.com,Ana\n"))["created"] == 2


def test_evidence_in_the_last_row_settles_the_whole_column(people, small_batches):
    host = people()
    rows = [f"p{number}@example.com,P,01/02/2020,1.000" for number in range(6)]
    host.run("\n".join(["email,name,born,pay", *rows, 'z@example.com,Z,02/13/2020,"2,5"']))
    assert host.sql("SELECT count(*) FROM person WHERE born = '2020-01-02' AND pay = 1000") == [(6,)]


def test_a_doubt_is_asked_once_and_remembered_but_evidence_beats_memory(people):
    host = people(scope={})
    upload = host.stage("email,name,born\na@example.com,A,01/02/2020\n", channel="page")
    assert (upload.status, upload.questions[0].option) == ("mapping", "date_order")
    host.accept(host.confirm(upload, date_order="dmy"))
    host.run("email,name,born\nb@example.com,B,03/04/2020\n")
    host.run("email,name,born\nc@example.com,C,05/06/2020\nd@example.com,D,05/26/2020\n")
    born = [str(day) for (day,) in host.sql("SELECT born FROM person ORDER BY email")]
    assert born == ["2020-02-01", "2020-04-03", "2020-05-06", "2020-05-26"]
    other = host.stage("email,name,born\ne@example.com,E,01/02/2020\n", actor=Actor("bo", "Bo", "other"))
    assert other.status == "mapping"


def test_a_confirmed_mapping_is_reused_and_new_columns_are_still_matched(people):
    host = people()
    upload = host.stage("Liste\nCourriel;Prénom;Nom\na@example.com;Ana;Berg\n", channel="page")
    assert upload.status == "mapping"
    host.accept(host.confirm(upload, map=["Courriel=email", "Prénom=name", "Nom=name"]))
    wider = "Liste\nrole;Prénom;Nom;Courriel\nmanager;Bo;Chen;b@example.com\n"
    assert "only lent its matches" in " ".join(host.stage(wider).notices)
    host.accept(host.confirm(host.stage(wider, channel="page")))
    assert host.sql("SELECT name, role FROM person ORDER BY id") == [
        ("Ana Berg", "member"),
        ("Bo Chen", "manager"),
    ]


def test_a_fixed_value_is_confirmed_each_time(people):
    host, file = people(), "email,name\na@example.com,Ana\n"
    upload = host.confirm(host.stage(file, channel="page"), fixed="role=manager")
    host.accept(upload)
    assert host.sql("SELECT role FROM person") == [("manager",)]
    assert host.stage(file, channel="page").mapping.offered_fixed == {"role": "manager"}
    unasked = host.stage(file)
    assert (unasked.status, unasked.mapping.fixed) == ("staged", {})
    assert "was not repeated" in unasked.notices[1]


def test_a_near_match_is_a_question_on_a_page_and_a_notice_elsewhere(people):
    host, file = people(), "email,name,roles\na@example.com,Ana,manager\n"
    assert host.stage(file, channel="page").status == "mapping"
    upload = host.run(file)
    assert "'roles' looks like Role" in upload.notices[0]
    assert host.sql("SELECT role FROM person") == [("member",)]


@pytest.mark.parametrize(
    ("file", "reading", "said"),
    [
        ("email,name,Name\na@example.com,A,B", {}, "could each be Name"),
        ("email,name\na@example.com,A", {"map": "nick=name"}, "No column is called 'nick'"),
        ("email,name,x,x\na@example.com,A,1,2", {"map": "x=pay"}, "Several columns are called 'x'"),
        ("email,name,x,y\na@example.com,A,1,2", {"map": ["x=pay", "y=pay"]}, "only text can be joined"),
        (
            "email,name\na@example.com,A",
            {"map": "name=name", "fixed": "name=B"},
            "both a column and a fixed value",
        ),
        ("email,name\na@example.com,A", {"fixed": "role=boss"}, "The fixed value for Role"),
        ("email,name\na@example.com,A", {"header_row": 2}, "is required"),
        (b"email,name\na@example.com,\xe9", {"encoding": "utf-8"}, "UTF-8"),
    ],
)
@only_on("sqlite")
def test_a_reading_that_cannot_work_is_a_question(people, file, reading, said):
    upload = people().stage(file, reading=reading)
    assert upload.status == "mapping"
    assert said in summary.message(upload, "command")


def test_another_layout_reads_the_file_again(people):
    host = people()
    upload = host.stage("email,name\na@example.com,Ana\nemail,name\nb@example.com,Bo\n")
    assert upload.total == 3
    assert verdicts(host, host.confirm(upload, header_row=3)) == {4: "valid"}


@only_on("sqlite")
def test_a_stray_cell_and_a_total_row_are_held(people):
    host = people()
    rows = host.rows(host.stage("email,name,pay\na@example.com,Berg, Ana,1\nb@example.com,Bo,2,\nTotal,,3\n"))
    assert "stray_cell" in [problem.code for problem in rows[2].problems]
    assert rows[3].verdict == "valid"
    assert [problem.code for problem in rows[4].problems] == ["total_row"]


def test_a_fault_deep_in_the_file_fails_the_upload_and_names_the_row(people, small_batches):
    host = people()
    good = "".join(f"p{number}@example.com,P\n" for number in range(70))
    upload = host.stage(f'email,name\n{good}q@example.com,"open\nr@example.com,R\n')
    assert upload.status == "failed"
    assert "row 72" in upload.message.lower()
    assert "retry" not in available_actions.available_now(host.services, upload)


def test_a_nul_breaks_neither_database(people):
    host = people()
    upload = host.run("email,name,role\na@example.com,A\0na,\nb@example.com,Bo,bo\0ss\nc@example.com,Cy,\n")
    assert upload.status == "processed"
    assert host.rows(upload)[3].cells[2] == "bo\0ss"
    assert ("Cy",) in host.sql("SELECT name FROM person")


def test_large_rows_are_taken_fewer_at_a_time(people, monkeypatch):
    monkeypatch.setattr(stage, "BATCH_BYTES", 100)
    host = people()
    upload = host.run("email,name,other\n" + "".join(f"p{n}@example.com,P,{'x' * 40}\n" for n in range(7)))
    assert (upload.batch_limit, upload.created) == (2, 7)


@pytest.mark.parametrize("file", ["", "email,name\n", "\n\n"])
def test_a_file_with_no_rows_is_refused_at_once(people, file):
    with pytest.raises(Refused, match=r"empty|no data rows"):
        people().receive(file)


@pytest.mark.parametrize("stored", ["Ana@x.com", "liZ@x.com", "Émile@x.com", "émile@x.com"])
def test_a_stored_email_is_found_in_any_case(people, stored):
    host = people()
    host.sql("INSERT INTO person (email, name, role) VALUES (:stored, 'Old', 'member')", stored=stored)
    assert verdicts(host, host.stage(f"email,name\n{stored.upper()},New\n")) == {2: "duplicate"}
