"""Feeds from HTTP, SFTP and S3. No part of a file is ever taken for the whole, and no secret gets out."""

import gzip
import logging
import os
import ssl
import threading
from email.utils import formatdate

import paramiko
import pytest

from importer import Actor
from tests.support.feeds import command, drop, run_feed, skus, with_feed
from tests.support.host import Host
from tests.support.processes import free_port
from tests.support.receivers import http_server, self_signed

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
        (lambda request: request.reply(200, gzip.compress(WHOLE)[:-9], Content_Encoding="gzip"), "cut off"),
        (lambda request: request.reply(302, Location="/again"), "redirected too many times"),
        (lambda request: request.reply(302, Location="file:///staff.csv"), "not http or https"),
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


def test_secrets_follow_a_redirect_only_within_their_origin(host):
    signed, seen = "/a/../%7Eb//c%2fd.csv?sig=a%2Fb%3d%2B+c&e=%7E", []

    def answer(request):
        secrets = [request.headers[name] for name in ("X-Api-Key", "Authorization", "Cookie")]
        seen.append((request.path, secrets, request.headers["Accept"]))
        onward = {"/staff.csv?key=hunter2": "/moved", "/moved": storage + signed, signed: f"{url}/back"}
        if request.path in onward:
            request.reply(302, Location=onward[request.path])
        else:
            request.reply(200, WHOLE)

    options = {
        "headers": {"X-Api-Key": "hunter2", "Accept": "text/csv"},
        "params": {"key": "hunter2"},
        "cookies": {"session": "hunter2"},
    }
    with http_server(answer) as url, http_server(answer) as storage:
        with_feed(host, url.replace("//", "//hr:hunter2@") + "/staff.csv", options=options)
        assert run_feed(host) == [("staff.csv", "processed")]
    secrets, none = ["hunter2", "Basic aHI6aHVudGVyMg==", "session=hunter2"], [None] * 3
    assert seen == [
        ("/staff.csv?key=hunter2", secrets, "text/csv"),
        ("/moved", secrets, "text/csv"),
        (signed, none, "text/csv"),
        ("/back", none, "text/csv"),
    ]


def test_https_is_not_redirected_to_http(host, tmp_path):
    tls, asked = self_signed(tmp_path / "server.pem"), []
    trusting = {"ssl": ssl.create_default_context(cafile=tmp_path / "server.pem")}
    with (
        http_server(asked.append) as plain,
        http_server(lambda request: request.reply(301, Location=plain), tls) as secure,
    ):
        assert "from https to http" in failure(with_feed(host, secure, options=trusting))
    assert asked == []


def test_an_unknown_certificate_is_refused(host, tmp_path):
    with http_server(lambda request: request.reply(200, WHOLE), self_signed(tmp_path / "server.pem")) as url:
        assert "cannot be trusted" in failure(with_feed(host, url))


def test_an_answer_with_no_length_is_checked_against_a_second_one(host):
    served = [skus("AB").encode(), WHOLE, WHOLE, WHOLE]
    with http_server(lambda request: request.reply(200, served.pop(0), Content_Length=None)) as url:
        assert "cut off" in failure(with_feed(host, f"{url}/staff.csv"))
        assert run_feed(host) == [("staff.csv", "processed")]
    assert host.sql("SELECT count(*) FROM items") == [(3,)]


def test_a_compressed_answer_is_unpacked_and_named_by_its_server(host):
    headers = {"Content_Encoding": "gzip", "Content_Disposition": "attachment; filename*=UTF-8''Zo%C3%AB.csv"}
    with http_server(lambda request: request.reply(200, gzip.compress(WHOLE), **headers)) as url:
        assert run_feed(with_feed(host, url)) == [("Zoë.csv", "processed")]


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


def test_sftp_reads_a_home_folder_past_odd_names_and_odd_known_hosts(host, sftp, tmp_path, monkeypatch):
    name, key = f"[127.0.0.1]:{sftp.port}", f"{sftp.key.get_name()} {sftp.key.get_base64()}"
    lines = ["# Caf\xe9", f"@cert-authority *.example.com {key}", f"{name} ssh-rsa damaged!", "short"]
    lines.append(f"{paramiko.HostKeys.hash_host(name)} {key} a comment")
    (tmp_path / "hosts").write_text("\n".join(lines), "latin-1")
    monkeypatch.setenv("HOME", str(tmp_path))
    (folder := sftp.root / "home/hr/to do").mkdir(parents=True)
    drop(folder / "staff.csv", WHOLE)
    drop(folder / os.fsdecode(b"caf\xe9.txt"), "not UTF-8 by name")
    (folder / "gone.csv").symlink_to("nowhere")
    url = f"sftp://hr:hunter2%2F%40@127.0.0.1:{sftp.port}/~/to%20do/*.csv"
    assert run_feed(with_feed(host, url, options={"known_hosts": "~/hosts"})) == [("staff.csv", "processed")]


def test_sftp_does_not_trust_a_revoked_key(host, sftp, tmp_path):
    with_feed(host, f"sftp://hr:hunter2@127.0.0.1:{sftp.port}/*.csv", options=sftp.trusting())
    with (tmp_path / "known_hosts").open("a") as known_hosts:
        known_hosts.write(f"@revoked * {sftp.key.get_name()} {sftp.key.get_base64()}\n")
    assert "host key is not known" in failure(host)
    assert sftp.tried == []


def test_a_local_name_that_is_not_utf8_is_taken_once(host, tmp_path):
    drop(tmp_path / "inbox" / os.fsdecode(b"caf\xe9.csv"), WHOLE)
    assert run_feed(with_feed(host, tmp_path / "inbox")) == [("caf?.csv", "processed")]
    assert run_feed(host) == []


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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bucket", "key"), [("spaces", "to do/week 1.csv"), ("percents", "to%20do/week%201.csv")]
)
def test_an_s3_path_may_be_escaped(host, s3, bucket, key):
    s3.client.create_bucket(Bucket=bucket)
    s3.client.put_object(Bucket=bucket, Key=key, Body=WHOLE)
    with_feed(host, f"s3://{bucket}/to%20do/week%20*.csv", options=s3.options, settle_seconds=0)
    assert run_feed(host) == [(key.partition("/")[2], "processed")]
