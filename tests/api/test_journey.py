import io

import openpyxl

from tests.support.real_tables import only_on

CLEAN = "email,name\nana@example.com,Ana\nbo@example.com,Bo\n"
MIXED = CLEAN + "nobody,=Cy\nANA@example.com,Ana again\n"


def test_upload_review_accept_and_undo(api):
    created = api.post(MIXED, comment="Nightly")
    assert (created.status_code, created.location) == (201, "/imports/api/bulk_uploads/1")
    assert created.json.keys() >= {"id", "resource", "status", "revision", "message", "notices", "counts"}
    assert (created.json["status"], created.json["comment"]) == ("uploaded", "Nightly")

    staged = api.work("/1")
    assert [staged["counts"][name] for name in ("total", "valid", "invalid", "duplicate")] == [4, 2, 1, 1]
    assert api.host.sql("SELECT * FROM people") == []
    [row] = api.get("/1/rows?verdict=invalid").json["items"]
    assert [row[name] for name in ("number", "verdict", "outcome")] == [4, "invalid", None]
    assert row["cells"] == ["nobody", "=Cy"]
    assert [(each["field"], each["value"]) for each in row["problems"]] == [("email", "nobody")]

    accepted = api("PATCH", "/1", json={"allow_invalid_data": True, "revision": staged["revision"]})
    assert (accepted.status_code, accepted.json["status"]) == (200, "accepted")
    message = api.work("/1")["message"]
    assert api.get("/1/status").json == {
        "status": "processed",
        "message": message,
        "processed": 4,
        "total": 4,
    }
    assert [row["outcome"] for row in api.get("/1/rows").json["items"]] == [
        "created",
        "created",
        "failed",
        "skipped",
    ]
    assert [row["number"] for row in api.get("/1/rows?outcome=created").json["items"]] == [2, 3]

    api.host.sql("UPDATE people SET name = 'Bob' WHERE name = 'Bo'")
    assert api("POST", "/1/undo").json["status"] == "undoing"
    assert api.work("/1")["undo"] == {"deleted": 1, "restored": 0, "kept": 1}
    [kept] = api.get("/1/rows?undo=kept").json["items"]
    assert (kept["number"], bool(kept["kept_because"])) == (3, True)
    assert api.host.sql("SELECT name FROM people") == [("Bob",)]


def test_the_error_report(api):
    path = api.stage(MIXED.replace(",", ";"))
    report = api.get(f"{path}/errors.csv")
    assert (report.mimetype, report.data[:3]) == ("text/csv", b"\xef\xbb\xbf")
    header, row = report.data.decode("utf-8-sig").splitlines()
    assert header == "import_row;import_status;import_problems;email;name"
    assert row.startswith("4;invalid;") and row.endswith(";nobody;'=Cy")
    sheet = openpyxl.load_workbook(io.BytesIO(api.get(f"{path}/errors.xlsx").data)).active
    assert [row[3] for row in sheet.values] == ["email", "nobody"]


def test_an_upsert_shows_what_it_would_change(sqlite_api):
    sqlite_api.run(CLEAN)
    path = sqlite_api.stage(CLEAN.replace("Bo", "Bob"), mode="upsert")
    assert sqlite_api.get(path).json["planned"] == {"create": 0, "update": 1, "unchanged": 1, "left_out": 0}
    changes = [row["changes"] for row in sqlite_api.get(f"{path}/rows").json["items"]]
    assert changes == [{}, {"name": {"old": "Bo", "new": "Bob"}}]


@only_on("sqlite")
def test_a_doubt_waits_in_mapping_for_the_parameter_that_it_names(api):
    path = api.stage("email,Who,born\nana@example.com,Ana,01/02/2000\n")
    for option, answer in (("map", {"Who": "name"}), ("date_order", "dmy")):
        asked = api.get(path).json
        assert (asked["status"], f"parameter {option}" in asked["message"]) == ("mapping", True)
        assert api("PATCH", path).status_code == 409
        assert api("POST", f"{path}/reading", json={option: answer}).status_code == 200
        api.work(path)
    assert api("PATCH", path).status_code == 200
    api.work(path)
    assert api.host.sql("SELECT name, CAST(born AS TEXT) FROM people") == [("Ana", "2000-02-01")]


def test_reading_options_come_with_the_file(sqlite_api):
    content = "Staff\nA|B|C\nzoe@example.com|Зоя|01/02/2000\n".encode("cp1251")
    layout = {"encoding": "cp1251", "delimiter": "|", "header-row": "2"}
    sqlite_api.run(content, map=["A=email", "#2=name", "C=born"], date_order="mdy", **layout)
    assert sqlite_api.host.sql("SELECT name, born FROM people") == [("Зоя", "2000-01-02")]


def test_pause_resume_and_cancel(api):
    path = api.stage("email,name\n" + "".join(f"p{n}@example.com,P\n" for n in range(6)))
    api("PATCH", path, json={"chunk_size": 2, "concurrency": 1, "max_attempts": 1})

    def imported():
        with api.host.db.engine.connect() as connection:
            return connection.exec_driver_sql("SELECT count(*) FROM people").scalar()

    api.work(path, stopping=lambda: imported() >= 2)
    assert api("POST", f"{path}/pause").status_code == 200
    assert api.work(path)["status"] == "paused"
    assert api("POST", f"{path}/resume").json["status"] == "processing"
    assert api("DELETE", path).status_code == 409
    api.work(path, stopping=lambda: imported() >= 4)
    assert api("POST", f"{path}/cancel").status_code == 200
    ended = api.work(path)
    assert (ended["status"], ended["counts"]["created"], ended["counts"]["skipped"]) == ("cancelled", 4, 2)
    assert imported() == 4


def test_failed_rows_can_be_retried(api):
    api.refuse.add("Bo")
    path = api.run("name\nAna\nBo\n", resource_type="greetings", **{"param.job_id": "3"})
    [row] = api.get(f"{path}/rows?outcome=failed").json["items"]
    assert "Not today." in row["problems"][0]["message"]
    api.refuse.clear()
    assert api("POST", f"{path}/retry").json["status"] == "accepted"
    assert api.work(path)["counts"]["created"] == 2


def test_deleting_an_upload_keeps_its_records(api):
    path = api.run(CLEAN)
    assert api("DELETE", path).status_code == 204
    assert api("DELETE", path).status_code == 204
    summary = api.get(path).json
    assert (summary["owner"], summary["deleted_by"], summary["counts"]["created"]) == ("Ana", "Ana", 2)
    assert api.host.sql("SELECT (SELECT count(*) FROM people), (SELECT count(*) FROM importer_blocks)") == [
        (2, 0)
    ]


def test_lists_come_in_pages(api):
    def pages(path, name):
        page = api.get(path).json
        yield [item[name] for item in page["items"]]
        while page["next"]:
            page = api.client.get(page["next"]).json
            yield [item[name] for item in page["items"]]

    assert api.get().json == {"items": [], "next": None}
    api.stage(CLEAN + "x,X\n" * 4)
    for _ in range(2):
        api.post(CLEAN)
    assert list(pages("/1/rows?verdict=invalid&limit=2", "number")) == [[4, 5], [6, 7]]
    assert list(pages("/2/rows", "number")) == [[]]
    assert list(pages("?limit=2", "id")) == [[3, 2], [1]]
    assert list(pages("?limit=1&status=uploaded", "id")) == [[3], [2]]
    assert list(pages("?resource_type=greetings", "id")) == [[]]
