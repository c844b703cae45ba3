"""A database, a Redis, and real worker processes. The test's own process plays the web server."""

import os
import signal
from contextlib import suppress

from importer.uploads import actions
from tests.recovery import app
from tests.recovery.traps import Traps
from tests.support.forks import FORKSERVER
from tests.support.host import ANA, Host, counts
from tests.support.processes import wait_until


def items(count, prefix="c"):
    return [(f"{prefix}{number:05}", number) for number in range(count)]


def csv(rows):
    return "code,amount\n" + "".join(f"{code},{amount}\n" for code, amount in rows)


class Cluster:
    def __init__(self, database_url, redis_server, folder):
        self.database_url = database_url
        self.redis = redis_server
        self.traps = Traps(folder)
        self.host = None
        self._started = []

    def start(self, workers=1, *, lease=15, config=(), **resource):
        """A test that waits for a lease to end asks for a short one. The others must not depend on it."""
        self._resource = resource
        self._config = {
            "REDIS_URL": self.redis.url,
            "IMPORTER_LEASE_SECONDS": lease,
            "IMPORTER_SWEEP_SECONDS": 0.2,
            **dict(config),
        }
        self.host = Host(self.database_url, **self._config)
        declared, mounting = app.declare(self.host, self.traps, **resource)
        self.services = self.host.mount(declared, pages=False, **mounting).services
        self.jobs = self.host.app.extensions["importer"].jobs
        return self.add_workers(workers)

    def command(self, *words):
        arguments = (
            list(map(str, words)),
            self.traps.folder,
            self.database_url,
            self._config,
            self._resource,
        )
        self._started.append(process := FORKSERVER.Process(target=app.run_command, args=arguments))
        process.start()
        return process

    def add_workers(self, count=1):
        workers = [self.command("worker") for _ in range(count)]
        for worker in workers:
            wait_until(lambda worker=worker: "is taking jobs" in self.log(worker), "a worker to start")
        return workers

    def log(self, process=None):
        paths = self.traps.folder.glob(f"log {process.pid if process else '*'}")
        return "".join(path.read_text() for path in paths)

    def worker_of(self, horse):
        return next(process for process in self._started if process.pid == os.getsid(horse))

    def exit_code(self, process):
        process.join(60)
        return process.exitcode

    def kill(self, horse):
        """The horse and its worker. Another worker takes their place."""
        self.worker_of(horse).kill()
        os.kill(horse, signal.SIGKILL)
        self.add_workers()

    def thaw(self, horse):
        """Let a frozen horse go on, and wait until its job has ended."""

        def ended():
            try:
                os.kill(horse, signal.SIGCONT)
            except ProcessLookupError:
                return True
            return False

        wait_until(ended, "the thawed job to end")

    def reload(self, upload):
        try:
            return self.services.load_upload(getattr(upload, "id", upload))
        finally:
            self.services.session().rollback()

    def wait(self, upload, *statuses):
        """Until it has one of these statuses. Coming to rest in any other is a failure."""

        def arrived():
            current = self.reload(upload)
            assert current.working or current.status in statuses, (current.status, current.message)
            return current.status in statuses and current

        return wait_until(arrived, f"the upload to be {statuses}", interval=0.03)

    def stage(self, rows, **options):
        return self.wait(self.host.receive(csv(rows), **options), "staged")

    def move(self, name, upload, **options):
        getattr(actions, name)(self.services, upload, ANA, **options)
        return self.reload(upload)

    def begin(self, rows, **tuning):
        return self.move("accept", self.stage(rows), tuning=tuning)

    def sql(self, statement, **values):
        return self.host.sql(statement, **values)

    def records(self):
        return self.sql("SELECT code, amount FROM items ORDER BY code")

    def chunks(self, columns, where="kind = 'import'"):
        return self.sql(f"SELECT {columns} FROM importer_chunks WHERE {where} ORDER BY id")

    def history(self, upload):
        query = "SELECT action FROM importer_history WHERE upload_id = :id ORDER BY id"
        return [action for (action,) in self.sql(query, id=upload.id)]

    def assert_imported_once(self, upload, rows):
        upload = self.wait(upload, "processed")
        assert self.records() == rows
        assert counts(upload) == {"total": len(rows), "valid": len(rows), "created": len(rows)}
        assert upload.done == upload.goal == len(rows)
        assert self.history(upload).count("finish") == 1

    def kill_all(self):
        """A horse has a process group of its own, but stays in its worker's session."""
        for process in self._started:
            process.kill()
            process.join()
        sessions = {process.pid for process in self._started}
        for horse in self.traps.noted("horses"):
            with suppress(ProcessLookupError):
                if os.getsid(horse) in sessions:
                    os.kill(horse, signal.SIGKILL)

    def close(self):
        self.kill_all()
        print(self.log())  # shown if the test has failed
        if self.host:
            self.jobs.stop()
            self.host.close()
