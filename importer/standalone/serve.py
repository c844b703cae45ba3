"""Run `importer serve`: gunicorn, a worker and a private Redis, started and stopped together."""

import ctypes
import errno
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from importer import SetupError
from importer.standalone.admins.accounts import setup_path
from importer.standalone.app import build_app
from importer.standalone.database import db, explained_database_errors, upgrade
from importer.standalone.resources import check_resources
from importer.standalone.samples.resources import fill_inbox
from importer.standalone.settings import SAMPLES, Settings

SECONDS_BETWEEN_STARTS = 3
SECONDS_TO_STOP = 25
PR_SET_PDEATHSIG = 1
PYTHON_MODULE = [sys.executable, "-P", "-m"]


class Child:
    """A process that `importer serve` starts, restarts and stops."""

    def __init__(
        self, name: str, command: Sequence[str], env: Mapping[str, str], pass_fds: Sequence[int] = ()
    ) -> None:
        self.name = name
        self._command, self._env, self._pass_fds = command, env, pass_fds
        self._start()

    def _start(self) -> None:
        self._started = time.monotonic()
        # The child gets its own session, so that Ctrl-C does not reach it and the children can be stopped in
        # order.
        self._process = subprocess.Popen(
            self._command,
            env=self._env,
            pass_fds=self._pass_fds,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=_end_with_parent,
        )

    def is_running(self) -> bool:
        return self._process.poll() is None

    def restart_if_ended(self) -> None:
        if not self.is_running() and time.monotonic() - self._started > SECONDS_BETWEEN_STARTS:
            click.echo(f"The {self.name} stopped. Starting it again.", err=True)
            self._kill_group()
            self._start()

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def wait_or_kill(self, should_kill: Callable[[], bool]) -> None:
        """Wait for the process to stop, until time runs out or `should_kill()`. Then kill what remains."""
        deadline = time.monotonic() + SECONDS_TO_STOP
        while self.is_running() and time.monotonic() < deadline and not should_kill():
            time.sleep(0.02)
        self._kill_group()

    def _kill_group(self) -> None:
        """Kill the process and all that it forked. A chunk that is cut short rolls back and is done again."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()


def stop_together(children: Sequence[Child], should_kill: Callable[[], bool]) -> None:
    for child in children:
        child.ask_to_stop()
    for child in children:
        child.wait_or_kill(should_kill)


def _end_with_parent() -> None:
    """Have Linux stop the child if `serve` is killed outright."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


class Server:
    """The supervisor of `importer serve`.

    A first signal stops its children gracefully, and a second kills them.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._env = dict(os.environ)
        self._stop_requests = 0
        self._cleanup = ExitStack()
        self._stopped_first: list[Child] = []  # the web server and the worker, which need Redis
        self._kept_running: list[Child] = []  # restarted if they end

    def run(self, host: str, port: int, *, worker: bool) -> None:
        with self._cleanup, _listen(host, port) as listener:
            first_admin_path = self._prepare()
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, self._request_stop)
            try:
                jobs_message = self._start_jobs() if worker else self._disable_jobs()
                web = self._start_web(listener)
                _announce(host, listener.getsockname()[1], jobs_message, first_admin_path)
                listener.close()  # gunicorn has its own copy, and visitors queue until it is ready.
                self._watch(web)
            finally:
                stop_together(self._stopped_first, self._asked_twice)

    def _prepare(self) -> str | None:
        """Upgrade and check the database, and return the setup link's path if there is no admin.

        A set-up mistake is reported here once, before there are children that would each report it too.
        """
        self._settings.log_level()
        with build_app(self._settings).app_context(), explained_database_errors(), ExitStack() as stack:
            stack.callback(db.engine.dispose)
            stack.callback(db.session.close)
            upgrade()
            check_resources()
            if self._settings.resources == SAMPLES:
                fill_inbox(self._settings.home)
            return setup_path()

    def _start_jobs(self) -> str:
        """Start a worker, or arrange for a job thread if there is no Redis.

        Return a sentence that says which.
        """
        redis = "REDIS_URL" if self._settings.redis_url else self._start_private_redis()
        if not redis:
            self._env["IMPORTER_JOB_THREAD"] = "true"
            return (
                "There is no Redis, so jobs run on a thread of the web process. "
                "For an RQ worker, install redis-server or set REDIS_URL."
            )
        worker = Child("worker", [*PYTHON_MODULE, "importer.standalone", "worker"], self._env)
        self._stopped_first.append(worker)
        self._kept_running.append(worker)
        return f"Jobs run in an RQ worker, on {redis}."

    def _disable_jobs(self) -> str:
        """Turn off the job thread, for `--no-worker`. Return a sentence that says so."""
        self._env["IMPORTER_JOB_THREAD"] = "false"
        message = "No jobs run here. Uploads wait until you start 'importer worker'."
        return (
            message
            if self._settings.redis_url
            else f"{message} It needs REDIS_URL, and so does this process."
        )

    def _start_private_redis(self) -> str | None:
        """Start Redis on a Unix socket, and return words that name it. Return None if that cannot be done."""
        program = shutil.which("redis-server") or shutil.which("valkey-server")
        if not program:
            return None
        # A socket's path is limited to about 100 bytes.
        parent = None if len(os.fsencode(tempfile.gettempdir())) < 60 else "/tmp"
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="importer-", dir=parent))
        path = Path(folder, "redis.sock")
        command = [program, "--port", "0", "--unixsocket", str(path), "--unixsocketperm", "700"]
        command += ["--save", "", "--dir", folder, "--logfile", "redis.log"]
        redis = Child("private Redis", command, self._env)
        self._cleanup.callback(stop_together, [redis], self._asked_twice)  # Redis stops after its clients.
        while redis.is_running() and not path.exists() and not self._stop_requests:
            time.sleep(0.01)
        if not redis.is_running():
            click.echo(f"{program} would not start.", err=True)
            return None
        self._kept_running.append(redis)
        self._env["REDIS_URL"] = f"unix://{path}"
        return f"a private {Path(program).name}"

    def _start_web(self, listener: socket.socket) -> Child:
        command = [*PYTHON_MODULE, "gunicorn", "--config", "python:importer.standalone.gunicorn_config"]
        command += ["--workers", "1", "--log-level", "warning"]
        command += ["--bind", f"fd://{listener.fileno()}", "importer.standalone.app:web_app()"]
        web = Child("web server", command, self._env, pass_fds=[listener.fileno()])
        self._stopped_first.append(web)
        return web

    def _watch(self, web: Child) -> None:
        while not self._stop_requests:
            if not web.is_running():
                raise click.ClickException("The web server stopped.")
            for child in self._kept_running:
                child.restart_if_ended()
            time.sleep(0.1)

    def _request_stop(self, *signal_and_frame: object) -> None:
        self._stop_requests += 1

    def _asked_twice(self) -> bool:
        return self._stop_requests > 1


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(
                f"Port {port} is in use. Stop what is using it, or choose another with --port or PORT."
            ) from None
        raise SetupError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None


def _announce(host: str, port: int, jobs_message: str, first_admin_path: str | None) -> None:
    host = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(host, host)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    lines = [jobs_message, f"Importer is at {url}/ (Ctrl-C stops it)."]
    if first_admin_path:
        lines += [
            "",
            "To create the first admin, open this link. It works once.",
            f"  {url}{first_admin_path}",
            "",
        ]
    click.echo("\n".join(lines))
