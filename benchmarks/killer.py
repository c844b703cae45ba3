"""Three real workers, and what the soak does to them and to their servers."""

import multiprocessing
import os
import random
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Container
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from benchmarks.rig import Installation

WORKERS = 3
VICTIMS = ("a child", "a child", "the worker", "both")
KILLS_BETWEEN_RESTARTS = 25

# Forked from a server that has done the importing, a worker starts in a tenth of the time.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    [
        "__main__",
        "importer.standalone.commands",
        "importer.worker.runners.rq_worker",
        "psycopg",
        "pymysql",
        "chardet",
    ]
)


def _work(environ: dict[str, str], log: Path) -> None:
    from importer.standalone.cli import main

    os.setsid()
    os.chdir(log.parent)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
    os.environ.clear()
    os.environ.update(environ)
    main(["worker"])


def children_of(pid: int) -> dict[int, str]:
    """Say what each child process runs. Only a job's work-horse leads a process group of its own."""
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,pgid=,stat="], text=True)
    return {
        int(child): "job" if group == child else "background task"
        for child, parent, group, state in map(str.split, listing.splitlines())
        if int(parent) == pid and state[0] != "Z"
    }


class Killer:
    def __init__(self, install: Installation, seed: int, database: Any = None) -> None:
        """`database` is its server, if that may be restarted."""
        self.made, self.restarts = Counter[str](), Counter[str]()
        self.log = install.rig.folder / "workers.log"
        self._install, self._chance = install, random.Random(seed)
        self._servers = {"Redis": install.rig.redis} | ({"database": database} if database else {})
        self._engine = sa.create_engine(install.url, isolation_level="AUTOCOMMIT", pool_pre_ping=True)
        self._workers = [self._start() for _ in range(WORKERS)]

    def _start(self) -> BaseProcess:
        environ = self._install.environ | {"REDIS_URL": self._install.rig.redis.url}
        (worker := _processes.Process(target=_work, args=(environ, self.log))).start()
        return worker

    def sql(self, query: str) -> list[Any]:
        with self._engine.connect() as connection:
            return list(connection.exec_driver_sql(query))

    def strike(
        self,
        doing: str = "",
        *,
        within: float = 0.6,
        spare: Container[str] = (),
        background_tasks: bool = False,
    ) -> str | None:
        """Wait up to `within` seconds, then kill a worker that holds a chunk or runs a background task.

        Return the kind of work that was hit, or None if no worker was doing a kind that is not in `spare`.
        """
        time.sleep(self._chance.uniform(0, within))
        if not (background_tasks or self._held_kinds(spare)):
            return None
        children = [children_of(worker.pid or 0) for worker in self._workers]
        held = self._held_kinds(spare)  # again, because a chunk may end while the processes are listed
        busy = [
            (index, child, held[worker.pid] if task == "job" else task)
            for index, worker in enumerate(self._workers)
            for child, task in children[index].items()
            if (worker.pid in held if task == "job" else background_tasks)
        ]
        if not busy:
            return None
        (index, child, kind), victim = self._chance.choice(busy), self._chance.choice(VICTIMS)
        if victim != "a child":
            self._workers[index].kill()
        if victim != "the worker":
            with suppress(ProcessLookupError):
                os.kill(child, signal.SIGKILL)
        if victim != "a child":
            self._workers[index].join()
            self._workers[index] = self._start()
        self.made[f"import ({doing})" if kind == "import" and doing else kind] += 1
        if self.made.total() % KILLS_BETWEEN_RESTARTS == 0:
            name = list(self._servers)[self.restarts.total() % len(self._servers)]
            self._servers[name].restart()
            self.restarts[name] += 1
        return kind

    def _held_kinds(self, spare: Container[str]) -> dict[int | None, str]:
        """Find the kind of each running chunk, by its worker's process id."""
        running = self.sql("SELECT worker, kind FROM importer_chunks WHERE state = 'running'")
        return {int(worker.rpartition(":")[2]): kind for worker, kind in running if kind not in spare}

    def close(self) -> None:
        for worker in self._workers:
            worker.terminate()
        for worker in self._workers:
            worker.join(15)
            worker.kill()
        self._engine.dispose()
