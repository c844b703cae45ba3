"""Throwaway PostgreSQL and Redis servers, for tests and benchmarks.

Run as a module, it installs the programs that the tests need, or names those that are missing.
"""

import fcntl
import itertools
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import redis

from tests.support.processes import Process, free_port

# Each Debian package, and the programs of which any one will do.
PROGRAMS = {
    "postgresql": ["initdb"],
    "pgbouncer": ["pgbouncer"],
    "mariadb-server": ["mariadbd"],
    "redis-server": ["redis-server", "valkey-server"],
    # It opens a page with a third less work than the whole browser, which builds a window even when headless.
    "chromium-headless-shell": ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"],
    "libreoffice-calc-nogui": ["soffice"],
}


class MissingProgram(Exception):
    pass


def find_program(package):
    """Return the path of a package's program. As root with apt, install it if need be."""
    _install_missing(package)
    if path := _locate(package):
        return path
    raise MissingProgram(f"{package} is not installed. On Debian: sudo apt-get install {package}")


def _locate(package):
    # Debian keeps PostgreSQL's server programs off PATH.
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    search = os.pathsep.join([*os.get_exec_path(), *map(str, versions), "/usr/sbin"])
    return next(filter(None, (shutil.which(name, path=search) for name in PROGRAMS[package])), None)


def _install_missing(*packages):
    if all(map(_locate, packages)) or os.geteuid() != 0 or not shutil.which("apt-get"):
        return
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Parallel test workers take turns.
        if missing := [package for package in packages if not _locate(package)]:
            env = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
            for action in (["update"], ["install", "--yes", "--no-install-recommends", *missing]):
                subprocess.run(["apt-get", "-qq", *action], env=env, stdin=subprocess.DEVNULL, check=False)


def memory_folder():
    """Return a folder that is kept in memory, where files are quick to make, if there is a roomy one."""
    shared = Path("/dev/shm")
    is_roomy = os.access(shared, os.W_OK) and shutil.disk_usage(shared).free > 4 * 1024**3
    return shared if is_roomy and not os.statvfs(shared).f_flag & os.ST_NOEXEC else None


class _Server:
    """As a context manager, it starts, and at the end stops and removes its files."""

    stop_signal = signal.SIGTERM

    def __init__(self, *, on_disk=True):
        # Not pytest's folder: a socket's path must be short, and the postgres user must get in.
        parent = "/tmp" if on_disk else memory_folder() or "/tmp"
        self.folder = Path(tempfile.mkdtemp(prefix="importer-", dir=parent))
        self.process = None

    def start(self):
        if self.process is None:
            self.process = self._launch()
            self.process.wait_for(self._answers, "its first answer", interval=0.01)
        return self

    def stop(self):
        if self.process is not None:
            self.process.end(self.stop_signal, grace=60)
            self.process = None

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *error):
        self.close()


def _as_postgres(folder):
    """Popen's options for a server that refuses to run as root."""
    if os.geteuid() != 0:
        return {"cwd": folder}
    user = pwd.getpwnam("postgres")
    os.chown(folder, user.pw_uid, user.pw_gid)
    return {"cwd": folder, "user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}


class Postgres(_Server):
    """A cluster on a socket. It keeps its data and its URLs across `stop` and `start`."""

    stop_signal = signal.SIGINT  # "Fast" shutdown, which does not wait for clients.

    def __init__(self, *, fsync=False):
        self._programs = Path(find_program("postgresql")).resolve().parent
        super().__init__(on_disk=fsync)
        self._numbers = itertools.count(1)
        self._settings = ["listen_addresses=", "max_connections=200"]
        if not fsync:
            self._settings += ["fsync=off", "synchronous_commit=off", "full_page_writes=off"]
            self._settings += ["autovacuum=off", "wal_level=minimal", "max_wal_senders=0"]
        self._run_as = _as_postgres(self.folder)

    @property
    def url(self):
        return self.url_of("postgres")

    def url_of(self, database):
        return f"postgresql+psycopg://postgres@/{database}?host={self.folder}&port=5432"

    def create_database(self, template=None):
        """Return the URL of a new database: an empty one, or a copy of the one at the URL `template`."""
        name = f"db{next(self._numbers)}"
        with self._connect() as connection:
            # From version 15, the default is to write each page through the log, which is slower here.
            strategy = "STRATEGY file_copy" if connection.info.server_version >= 150000 else ""
            source = self._name(template or "template1")
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {source} {strategy}")
        return self.url_of(name)

    def drop_database(self, url):
        with self._connect() as connection:
            connection.execute(f"DROP DATABASE {self._name(url)} WITH (FORCE)")

    def dump(self, url):
        command = [self._programs / "pg_dump", "--inserts", "--no-owner", url.replace("+psycopg", "")]
        return subprocess.check_output(command, encoding="utf-8")

    @staticmethod
    def _name(url):
        return url.rpartition("@/")[2].partition("?")[0]

    def _connect(self):
        return psycopg.connect(self.url.replace("+psycopg", ""), autocommit=True)

    def _launch(self):
        data = self.folder / "data"
        if not data.exists():
            # Under the plain C locale, lower() would leave accented letters alone, unlike in production.
            locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
            options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", f"--locale={locale}"]
            command = [self._programs / "initdb", "--no-sync", *options, data]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._run_as)
        command = [self._programs / "postgres", "-D", data, "-k", self.folder, "-p", "5432"]
        command += [f"--{setting}" for setting in self._settings]
        return Process(command, self.folder / "log", **self._run_as)

    def _answers(self):
        try:
            self._connect().close()
        except psycopg.OperationalError:
            return False
        return True


class PgBouncer(_Server):
    """In transaction mode before a `Postgres`. Clients take turns on its connections."""

    def __init__(self, postgres):
        self._program = find_program("pgbouncer")
        super().__init__()
        self._postgres = postgres
        self._run_as = _as_postgres(self.folder)

    def url_for(self, url):
        return url.replace(str(self._postgres.folder), str(self.folder))

    def _launch(self):
        (self.folder / "users").write_text('"postgres" ""')
        (self.folder / "ini").write_text(
            f"[databases]\n* = host={self._postgres.folder} port=5432\n"
            f"[pgbouncer]\nunix_socket_dir = {self.folder}\nlisten_port = 5432\n"
            "auth_type = trust\nauth_file = users\npool_mode = transaction\nserver_round_robin = 1\n"
        )
        return Process([self._program, "ini"], self.folder / "log", **self._run_as)

    def _answers(self):
        return "process up" in self.process.output()


class Redis(_Server):
    """A server on a free port. It saves nothing, so it comes back from `restart` empty."""

    def __init__(self):
        self._program = find_program("redis-server")
        super().__init__()
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def client(self):
        return redis.Redis.from_url(self.url)

    def _launch(self):
        command = [self._program, "--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        return Process(command, self.folder / "log", cwd=self.folder)

    def _answers(self):
        return "Ready to accept connections" in self.process.output()


def main():
    _install_missing(*PROGRAMS)  # at one go, which is quicker
    for package in PROGRAMS:
        try:
            find_program(package)
        except MissingProgram as missing:
            if os.environ.get("CI") == "true":
                sys.exit(str(missing))
            print(f"Some tests will be skipped: {missing}")


if __name__ == "__main__":
    main()
