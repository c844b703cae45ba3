from dataclasses import replace

CLEAN = "email,name\nana@example.com,Ana\n"


def refused(response, code, cause=""):
    assert response.status_code == code, response.text
    assert response.json["message"]
    assert cause in response.json["message"]


def test_401_with_no_actor_and_404_for_anothers_upload(sqlite_api):
    path = sqlite_api.stage(CLEAN)
    stranger = sqlite_api.host.app.test_client().get(f"/imports/api/bulk_uploads{path}")
    refused(stranger, 401)
    assert stranger.headers["WWW-Authenticate"] == "Bearer"
    refused(sqlite_api("GET", path, headers={"Authorization": "Bearer bo"}), 404)


def test_404_for_an_id_of_any_size(api):
    for number in (0, 2, 2**31, 10**30):
        refused(api.get(f"/{number}"), 404)


def test_422_names_what_is_wrong_with_an_upload_and_keeps_nothing(api):
    greetings = {"resource_type": "greetings"}
    for content, form, cause in [
        ("", {}, "empty"),
        (b"\x89PNG\r\n\x1a\n\x00\x00", {}, "image"),
        (CLEAN, {"file": []}, "one file"),
        (CLEAN, {"resource_type": "pets"}, "Choose from: people, greetings"),
        (CLEAN, {"resource_type": "\0"}, "no resource"),
        (CLEAN, {"mode": "update"}, "no mode"),
        (CLEAN, {"comment": "x" * 2001}, "too long"),
        (CLEAN, {"delimeter": ";"}, "no option 'delimeter'"),
        (CLEAN, {"header_row": "-1"}, "whole number"),
        (CLEAN, {"map": "email=id"}, "'id'"),
        (CLEAN, {"sheet": "a\0"}, "hidden character"),
        (CLEAN, {"encoding": "rot13"}, "no encoding"),
        (CLEAN, {"chunk_size": "0"}, "whole number"),
        (CLEAN, {"param.job_id": "1"}, "no parameter"),
        (CLEAN, greetings, "required"),
        (CLEAN, greetings | {"param.job_id": "first"}, "job_id"),
    ]:
        refused(api.post(content, **form), 422, cause)
    assert api.get().json["items"] == []


def test_413_whether_the_file_is_just_or_far_past_the_limit(sqlite_api):
    services = sqlite_api.host.services
    services.settings = replace(services.settings, limits=replace(services.settings.limits, file_bytes=1000))
    refused(sqlite_api.post(CLEAN.ljust(1001, "\n")), 413, "larger")
    far_past = {"data": b"x" * 5_000_000, "content_type": "multipart/form-data; boundary=b"}
    refused(sqlite_api("POST", **far_past), 413, "larger")
    assert sqlite_api.post(CLEAN.ljust(1000, "\n")).status_code == 201


def test_invalid_rows_need_an_opt_in_that_the_resource_allows(sqlite_api):
    path = sqlite_api.stage(CLEAN + "nobody,X\n")
    for body in ({}, {"allow_invalid_data": False}, {"allow_invalid_data": "false"}):
        refused(sqlite_api("PATCH", path, json=body), 422, "allow_invalid_data")
    strict = sqlite_api.stage(
        "name\nAna\nMuch too long\n", resource_type="greetings", **{"param.job_id": "1"}
    )
    refused(sqlite_api("PATCH", strict, json={"allow_invalid_data": True}), 422, "every row is valid")
    as_curl_sends_it = {
        "data": '{"allow_invalid_data": true}',
        "content_type": "application/x-www-form-urlencoded",
    }
    assert sqlite_api("PATCH", path, **as_curl_sends_it).status_code == 200


def test_422_for_a_body_or_query_that_makes_no_sense(api):
    path = api.stage(CLEAN)
    for body in (
        "[]",
        "{",
        "[" * 100_000,
        b"\xff",
        '{"allow_invalid": true}',
        '{"allow_invalid_data": "perhaps"}',
        '{"revision": "new"}',
        '{"chunk_size": 1.5}',
        '{"concurrency": 0}',
        '{"max_attempts": [1]}',
    ):
        refused(api("PATCH", path, data=body, content_type="application/json"), 422)
    for body in (
        {"map": 3},
        {"map": {"email": ["a"]}},
        {"sheet": {}},
        {"fixed": {"name": "\ud800"}},
        {"size": 1},
    ):
        refused(api("POST", f"{path}/reading", json=body), 422)
    for query in (
        "?limit=0",
        "?limit=1001",
        "?before=x",
        "?status=%00",
        "?resource_type=pets",
        "/1/rows?verdict=bad",
        "/1/rows?after=-1",
        "/1/rows?verdict=valid&outcome=created",
    ):
        refused(api.get(query), 422)
    refused(api("POST", f"{path}/cancel", json={"force": True}), 422, "force")
    assert api.get(path).json["status"] == "staged"


def test_409_for_a_move_that_the_status_forbids(sqlite_api):
    sqlite_api.post(CLEAN)
    for method, path in [("PATCH", ""), ("DELETE", ""), ("GET", "/errors.csv"), ("POST", "/reading")]:
        refused(sqlite_api(method, f"/1{path}"), 409)
    sqlite_api.work("/1")
    for move in ("pause", "resume", "retry", "undo"):
        refused(sqlite_api("POST", f"/1/{move}"), 409, "staged")
    assert [sqlite_api("PATCH", "/1").status_code for _ in range(2)] == [200, 409]


def test_409_for_a_stale_revision(sqlite_api):
    path = sqlite_api.stage(CLEAN)
    seen = {"revision": sqlite_api.get(path).json["revision"]}
    sqlite_api("POST", f"{path}/reading", json=seen | {"fixed": {"born": "2000-01-01"}})
    sqlite_api.work(path)
    for method, move in [("PATCH", ""), ("POST", "/reading"), ("POST", "/cancel")]:
        refused(sqlite_api(method, path + move, json=seen), 409, "has changed")
