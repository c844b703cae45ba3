"""Stopping another process at an exact moment. A test lays traps in a folder, and the app walks into them."""

import ctypes
import fcntl
import json
import os
import signal
import time
from pathlib import Path

from tests.support.processes import wait_until

HOG_SECONDS = 6


class Traps:
    def __init__(self, folder):
        self.folder = Path(folder)

    def lay(self, point, *actions, after=0):
        """Each visit to the point, by any process, takes the next action."""
        draft = self.folder / "draft"
        draft.write_text(json.dumps(["pass"] * after + list(actions)))
        draft.replace(self.folder / f"trap {point}")

    def clear(self, point):
        self.lay(point)

    def sprung(self, point, count=1):
        """Wait until the point has caught this many, and give the last one's process id."""
        wait_until(
            lambda: len(self.noted(f"sprung {point}")) >= count, f"the trap at '{point}'", interval=0.02
        )
        return self.noted(f"sprung {point}")[count - 1]

    def release(self, point, pid="all"):
        (self.folder / f"release {point} {pid}").touch()

    def note(self, topic, value):
        """An effect outside the database, which no rollback takes back."""
        with (self.folder / f"notes {topic}").open("a") as file:
            file.write(json.dumps(value) + "\n")

    def noted(self, topic):
        path = self.folder / f"notes {topic}"
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []

    def reach(self, point):
        """Called by the app. An action that is not known here is returned, for the caller to take."""
        action = self._take(point)
        if action == "pass":
            return None
        self.note(f"sprung {point}", os.getpid())
        if action == "kill both":
            os.kill(os.getsid(0), signal.SIGKILL)  # the worker leads the session
        if action in ("kill", "kill both"):
            os.kill(os.getpid(), signal.SIGKILL)
        if action == "freeze":
            os.kill(os.getpid(), signal.SIGSTOP)
        if action == "hog":
            ctypes.PyDLL(None).sleep(HOG_SECONDS)  # with the interpreter's lock, so no other thread runs
        if action == "hold":
            gates = [self.folder / f"release {point} {pid}" for pid in ("all", os.getpid())]
            while not any(gate.exists() for gate in gates):
                time.sleep(0.02)
            gates[1].unlink(missing_ok=True)
        return action

    def _take(self, point):
        path = self.folder / f"trap {point}"
        if not path.exists():
            return "pass"
        with path.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            action, *rest = json.load(file) or ["pass"]
            file.seek(0)
            file.truncate()
            json.dump(rest, file)
        return action
