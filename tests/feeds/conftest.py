"""An SFTP server and moto's S3, on this machine."""

import os
import socket
import threading
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import paramiko
import pytest

PASSWORD = "hunter2/@"


class _Login(paramiko.ServerInterface):
    def __init__(self, tried):
        self.tried = tried

    def check_auth_password(self, username, password):
        self.tried.append(password)
        return paramiko.AUTH_SUCCESSFUL if (username, password) == ("hr", PASSWORD) else paramiko.AUTH_FAILED

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED


class _Listed(paramiko.SFTPAttributes):
    def asbytes(self):
        """Return the entry's long name, for which paramiko needs a name in UTF-8."""
        return self.filename


class _Folder(paramiko.SFTPServerInterface):
    def __init__(self, server, root):
        self.root = Path(root)

    def _at(self, path):
        return self.root / (path.lstrip("/") if path.startswith("/") else f"home/hr/{path}")

    def list_folder(self, path):
        if not self._at(path).is_dir():
            return paramiko.SFTP_NO_SUCH_FILE
        return [_Listed.from_stat(each.lstat(), os.fsencode(each.name)) for each in self._at(path).iterdir()]

    def stat(self, path):
        found = self._at(path)
        return (
            paramiko.SFTPAttributes.from_stat(found.stat()) if found.exists() else paramiko.SFTP_NO_SUCH_FILE
        )

    def open(self, path, flags, attr):
        handle = paramiko.SFTPHandle(flags)
        handle.readfile = self._at(path).open("rb")
        return handle


@pytest.fixture
def sftp(tmp_path):
    (root := tmp_path / "sftp").mkdir()
    key, tried, transports = paramiko.ECDSAKey.generate(), [], []

    def serve():
        with suppress(OSError):
            while True:
                transports.append(transport := paramiko.Transport(listener.accept()[0]))
                transport.add_server_key(key)
                transport.set_subsystem_handler("sftp", paramiko.SFTPServer, _Folder, root)
                transport.start_server(threading.Event(), _Login(tried))

    def trusting(trusted=key):
        line = f"[127.0.0.1]:{port} {trusted.get_name()} {trusted.get_base64()}\n" if trusted else ""
        (path := tmp_path / "known_hosts").write_text(line)
        return {"known_hosts": str(path)}

    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        threading.Thread(target=serve, daemon=True).start()
        yield SimpleNamespace(root=root, port=port, key=key, tried=tried, trusting=trusting)
        listener.shutdown(socket.SHUT_RDWR)
    for transport in transports:
        transport.close()


@pytest.fixture
def s3(monkeypatch):
    import boto3
    from moto.server import ThreadedMotoServer

    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    client = boto3.client(
        "s3", "us-east-1", endpoint_url=url, aws_access_key_id="hr", aws_secret_access_key="hunter2"
    )
    yield SimpleNamespace(client=client, options={"endpoint_url": url, "key": "hr", "secret": "hunter2"})
    client.close()
    server.stop()
    server._server.server_close()
