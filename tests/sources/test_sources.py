"""Feeds from HTTP, SFTP and S3. No part of a file is ever taken for the whole, and no secret gets out."""

import logging
import threading
from email.utils import formatdate

import paramiko
import pytest

from importer import Actor
from tests.support.feeds import command, drop, run_feed, skus, with_feed
from tests.support.host import Host
from tests.support.processes import free_port
from tests.support.receivers import http_server

WHOLE = skus("ABC").encode()


@pytest.fixture
def host(sqlite_url, caplog):
    """Afterwards, nothing that it showed, stored or logged may hold the password."""
    caplog.set_level(logging.DEBUG, "importer")
    with Host(sqlite_url, IMPORTER_MAX_FILE_BYTES=10_000) as host:
        yield host
        page = host.client(Actor("bo", "Bo", sees_all=True)).get("/imports/feeds").text
        stored = [host.sql(f"SELECT * FROM importer_{name}") for name in ("feeds", "feed_files", "uploads")]
        logged = [record.getMessage() for record in caplog.get_records("call") if record.name != "werkzeug"]
        said = (page, stored, logged, host.last_command.stderr, command(host, "feed", "list").stdout)
        assert "hunter2" not in str(said)


def failure(host):
    assert (run_feed(host, exit_code=1), host.sql("SELECT * FROM importer_uploads")) == ([], [])
    return host.last_command.stderr


def test_a_url_is_asked_once_a_run_with_its_credentials(host):
    asked, served = [], [WHOLE, WHOLE, skus("D").encode()]

    def answer(request):
        asked.append((request.path, request.headers["Authorization"]))
        request.reply(200, served.pop(0))

    with http_server(answer) as url:
        with_feed(host, url.replace("//", "//hr:hunter2@") + "/out/staff list.csv?key=hunter2%2F*")
        assert [run_feed(host) for _ in range(3)] == [
            [("staff list.csv", "processed")],
            [],
            [("staff list.csv", "processed")],
        ]
    assert asked == [("/out/staff%20list.csv?key=hunter2%2F*", "Basic aHI6aHVudGVyMg==")] * 3


def chunked_and_cut_off(request):
    request.protocol_version = "HTTP/1.1"
    request.reply(
        200, b"%x\r\n%s\r\n" % (len(WHOLE), WHOLE), Content_Length=None, Transfer_Encoding="chunked"
    )
    request.close_connection = True


def dripping(request):
    request.reply(200, WHOLE, Content_Length=9000)
    for _ in range(500):
        request.wfile.write(b"\n")
        threading.Event().wait(0.05)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (lambda request: request.reply(200, WHOLE, Content_Length=999), "cut off"),
        (chunked_and_cut_off, "cut off"),
        (lambda request: request.reply(206, WHOLE), "status 206"),
        (lambda request: request.reply(503, WHOLE), "status 503"),
        (lambda request: request.reply(401), "refused access"),
        (lambda request: request.reply(404), "no such file"),
        (dripping, "longer than 2 seconds"),
    ],
)
def test_a_bad_answer_is_no_file(host, answer, said):
    with http_server(answer) as url:
        with_feed(host, f"{url}/staff.csv?key=hunter2", timeout_seconds=2 if answer is dripping else 60)
        assert said in failure(host)


def test_a_server_that_is_away(host):
    assert "Connection refused" in failure(
        with_feed(host, f"http://hr:hunter2@127.0.0.1:{free_port()}/a.csv")
    )


def test_a_download_with_no_end_stops_at_the_size_limit(host):
    def endless(request):
        request.reply(200, WHOLE, Content_Length=None)
        while True:
            request.wfile.write(b"A,1\n" * 1000)

    with http_server(endless) as url:
        assert run_feed(with_feed(host, f"{url}/hunter2"), exit_code=1) == [("download", "failed")]
        assert run_feed(host) == []


def test_a_file_that_the_server_says_is_young_is_left(host):
    with http_server(lambda request: request.reply(200, WHOLE, Last_Modified=formatdate(usegmt=True))) as url:
        assert run_feed(with_feed(host, f"{url}/a.csv", settle_seconds=3600)) == []


def test_sftp(host, sftp):
    with_feed(host, f"sftp://hr:hunter2%2F%40@127.0.0.1:{sftp.port}/out/week-?.csv", options=sftp.trusting())
    assert "no such file or folder" in failure(host)
    drop(sftp.root / "out/week-1.csv", WHOLE)
    drop(sftp.root / "elsewhere.csv", skus("D"))
    (sftp.root / "out/week-2.csv").symlink_to(sftp.root / "elsewhere.csv")
    drop(sftp.root / "out/week-3.csv", skus("E"), age=0)
    assert [run_feed(host), run_feed(host)] == [
        [("week-1.csv", "processed"), ("week-2.csv", "processed")],
        [],
    ]


@pytest.mark.parametrize(
    ("key", "said"), [(None, "host key is not known"), (paramiko.ECDSAKey.generate(), "is not the one")]
)
def test_sftp_sends_no_password_to_a_host_that_it_cannot_trust(host, sftp, key, said):
    with_feed(host, f"sftp://hr:hunter2@127.0.0.1:{sftp.port}/*.csv", options=sftp.trusting(key))
    assert (said in failure(host), sftp.tried) == (True, [])


def test_sftp_with_a_wrong_password(host, sftp):
    with_feed(
        host, f"sftp://hr@127.0.0.1:{sftp.port}/a.csv", options=sftp.trusting() | {"password": "hunter2"}
    )
    assert "refused access" in failure(host)


@pytest.mark.slow
def test_s3(host, s3):
    with_feed(host, "s3://exports/hr/week-*.csv", options=s3.options, settle_seconds=0)
    assert "no such file or folder" in failure(host)
    s3.client.create_bucket(Bucket="exports")
    assert run_feed(host) == []
    for key, body in (("hr/week-2.csv", skus("D")), ("hr/week-1.csv", WHOLE), ("hr/old/week-0.csv", WHOLE)):
        s3.client.put_object(Bucket="exports", Key=key, Body=body)
    assert [run_feed(host), run_feed(host)] == [
        [("week-1.csv", "processed"), ("week-2.csv", "processed")],
        [],
    ]
    s3.client.put_object(Bucket="exports", Key="hr/week-2.csv", Body=skus("E"))
    assert run_feed(host) == [("week-2.csv", "processed")]
