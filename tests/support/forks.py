"""Start Importer's processes by forking one that has already imported everything.

A new interpreter takes a second or more to import the product, and `importer serve` starts three.
"""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from tests.support.processes import ProcessGroup

FORKSERVER = multiprocessing.get_context("forkserver")
FORKSERVER.set_forkserver_preload(["tests.support.preloaded"])


class _Child:
    """A `multiprocessing` process, with as much of `subprocess.Popen`'s interface as is needed."""

    def __init__(self, context, target, *arguments):
        self._process = context.Process(target=target, args=arguments)
        self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)


class ForkedCommand(ProcessGroup, _Child):
    """An `importer` command, in place of a `Process`. It and its children take the shortcuts."""

    def __init__(self, command, log, *, env, cwd):
        self.args = list(map(str, command))
        self._begin_log(log)
        super().__init__(FORKSERVER, _run_importer, self.args[1:], self.log, dict(env), cwd)


def _run_importer(arguments, log, env, cwd):
    from importer.standalone import serve

    os.setsid()
    with Path(log).open("ab") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    os.chdir(cwd)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    serve.subprocess = SimpleNamespace(Popen=_fork_if_python, DEVNULL=subprocess.DEVNULL)
    _run_module("importer.standalone", arguments, env)


def _fork_if_python(command, **options):
    """Start a child of `importer serve`: gunicorn or the worker by forking, and Redis as usual."""
    if command[0] != sys.executable:
        return subprocess.Popen(command, **options)

    def run():
        os.setsid()
        options["preexec_fn"]()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        module, *arguments = command[command.index("-m") + 1 :]
        _run_module(module, arguments, options["env"])

    return _Child(multiprocessing.get_context("fork"), run)


def _run_module(module, arguments, env):
    """Do what `python -m` does."""
    os.environ.clear()
    os.environ.update(env)
    sys.argv = [module, *arguments]
    runpy.run_module(module, run_name="__main__")
