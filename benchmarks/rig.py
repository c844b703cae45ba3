"""Throwaway databases and servers, and Importer run against them as its users run it."""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import Request, urlopen

from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from benchmarks import files
from benchmarks.releases import CHECKOUT, ROOT, Release, install_baseline, make_environment
from benchmarks.resources import create_tables
from tests.support.mysql import mysql_server
from tests.support.processes import Process, wait_until
from tests.support.services import Postgres, Redis

DATABASES = ("SQLite", "PostgreSQL", "MariaDB")  # TEST_MYSQL may put MySQL in the last one's place
PASSWORD = "for the benchmark"
# On Linux a child's peak counts its parent's memory at the fork, so a small process starts the measured one.
_MEASURE = """
import os, subprocess, sys, time
began = time.perf_counter()
_, _, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
megabytes = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes)
"""


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float  # of our process, without a database server's
    megabytes: float
    summary: dict[str, Any]


class Rig(ExitStack):
    def __init__(self, databases: Sequence[str] = DATABASES, scale: float = 1) -> None:
        super().__init__()
        self.databases, self._scale = databases, scale
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="importer-bench-")))
        self._numbers = itertools.count()

    @cached_property
    def postgres(self) -> Postgres:
        return self.enter_context(Postgres(fsync=True))

    @cached_property
    def mysql(self) -> Any:
        return self.enter_context(mysql_server(fsync=True))

    @cached_property
    def redis(self) -> Redis:
        return self.enter_context(Redis())

    @cached_property
    def baseline(self) -> Release:
        return install_baseline(self.folder)

    def scaled(self, rows: int) -> int:
        """Scale a count of rows, to a multiple of 100 so that a file's shares of bad rows stay exact."""
        return max(1, round(rows * self._scale / 100)) * 100

    def users(self, count: int, suffix: str = "csv", **options: Any) -> Path:
        path = self.folder / f"users-{count}-{'-'.join(map(str, options.items()))}.{suffix}"
        if path.exists():
            return path
        return files.USER_WRITERS[suffix](path, files.users(count, **options))

    def server(self, kind: str) -> Any:
        return None if kind == "SQLite" else self.postgres if kind == "PostgreSQL" else self.mysql

    @contextmanager
    def database(self, kind: str) -> Iterator[str]:
        if server := self.server(kind):
            yield (url := server.create_database())
            server.drop_database(url)
        else:
            (folder := self.folder / str(next(self._numbers))).mkdir()
            yield f"sqlite:///{folder}/bench.sqlite3"
            shutil.rmtree(folder)

    @contextmanager
    def install(
        self, kind: str = "SQLite", *, samples: bool = True, release: Release = CHECKOUT, **settings: str
    ) -> Iterator["Installation"]:
        """An upgraded database with the sample resources, or with the benchmarks' own."""
        with self.database(kind) as url:
            install = Installation(self, url, release, settings)
            install.command("upgrade")
            if not samples:
                create_tables(url)
                install.environ["IMPORTER_RESOURCES"] = "benchmarks.resources:resources"
            yield install

    @cached_property
    def _peers_python(self) -> Path:
        return make_environment(
            ROOT / ".venv/peer", "--requirement", ROOT / "benchmarks/peer-requirements.txt"
        )

    def peer(self, file: Path, kind: str, mode: str, created: int) -> float:
        with self.database(kind) as url:
            command = [self._peers_python, "-P", ROOT / "benchmarks/peer.py", file, url, mode]
            result = json.loads(subprocess.check_output(command))
        assert result["created"] == created, result
        return float(result["seconds"])


class Installation:
    def __init__(self, rig: Rig, url: str, release: Release, settings: dict[str, str]) -> None:
        self.rig, self.url, self._program = rig, url, release.command
        self.launcher: list[str] = []
        outside = ("IMPORTER_", "REDIS_URL")
        self.environ = {name: value for name, value in os.environ.items() if not name.startswith(outside)}
        self.environ |= {
            "DATABASE_URL": url,
            "IMPORTER_HOME": str(rig.folder),
            "PYTHONPATH": str(release.python_path),
        } | settings

    def command(self, *words: str, given: str = "") -> str:
        return subprocess.check_output(
            [self._program, *words], env=self.environ, cwd=self.rig.folder, input=given, text=True
        )

    def run(self, resource: str, file: Path, *flags: object, **expected: int) -> Measured:
        """The whole `importer run` process. A figure counts only if the outcomes are as `expected`."""
        command = [self._program, "run", resource, str(file), "--allow-invalid", "--json", *map(str, flags)]
        output = subprocess.check_output(
            [*self.launcher, sys.executable, "-c", _MEASURE, *command],
            env=self.environ,
            cwd=self.rig.folder,
            text=True,
        )
        printed, _, figures = output.strip().rpartition("\n")
        summary = json.loads(printed)
        assert expected.items() <= summary["counts"].items(), summary
        seconds, cpu_seconds, megabytes = map(float, figures.split())
        return Measured(seconds, cpu_seconds, megabytes, summary)

    def start(self, *words: str) -> Process:
        environ = self.environ | {"REDIS_URL": self.rig.redis.url}
        return Process(
            [self._program, *words],
            self.rig.folder / f"log-{time.monotonic_ns()}",
            env=environ,
            cwd=self.rig.folder,
        )

    def start_worker(self) -> Process:
        worker = self.start("worker")
        worker.wait_for(lambda: "is taking jobs" in worker.output())
        return worker

    @contextmanager
    def served(self, workers: int = 1) -> Iterator["Server"]:
        self.command("admin", "add", "ana@example.com", "--password-stdin", given=PASSWORD)
        token = self.command("admin", "token", "ana@example.com").strip()
        with ExitStack() as stack:
            stack.callback((web := self.start("serve", "--port", "0", "--no-worker")).end)
            for _ in range(workers):
                stack.callback(self.start_worker().end)
            server = Server(web.wait_for(lambda: re.search(r"is at (\S+)/", web.output()))[1], token)
            server.get("/")
            yield server


class Server(NamedTuple):
    url: str
    token: str

    def open(
        self, path: str, method: str = "GET", body: bytes | None = None, kind: str = "application/json"
    ) -> Any:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        return urlopen(Request(self.url + path, body, headers, method=method), timeout=600)

    def get(self, path: str) -> str:
        with self.open(path) as response:
            return str(response.read().decode())

    def upload(self, resource: str, file: Path, **form: str) -> int:
        with file.open("rb") as content:
            boundary, body = encode_multipart(
                {"resource_type": resource, "file": FileStorage(content, file.name), **form}
            )
        with self.open(
            "/api/bulk_uploads", "POST", body, f"multipart/form-data; boundary={boundary}"
        ) as response:
            return int(json.load(response)["id"])

    def summary(self, upload_id: int) -> Any:
        return json.loads(self.get(f"/api/bulk_uploads/{upload_id}"))

    def wait(self, upload_id: int, status: str) -> Any:
        def arrived() -> Any:
            summary = self.summary(upload_id)
            assert summary["status"] not in ("failed", "mapping"), summary
            return summary["status"] == status and summary

        return wait_until(arrived, status, timeout=900, interval=0.1)

    def move(self, upload_id: int, name: str) -> None:
        self.open(f"/api/bulk_uploads/{upload_id}/{name}", "POST", b"{}").close()

    def accept(self, upload_id: int, **options: int) -> None:
        body = json.dumps({"allow_invalid_data": True} | options).encode()
        self.open(f"/api/bulk_uploads/{upload_id}", "PATCH", body).close()
