"""The two releases that the benchmarks run: this checkout, and the baseline that it is compared with."""

import compileall
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

BASELINE_COMMIT = "3fe7477"  # release 0.2.0
ROOT = Path(__file__).parents[1]


class Release(NamedTuple):
    python: Path
    python_path: Path  # the value of PYTHONPATH, in which the release finds benchmarks.resources

    @property
    def command(self) -> str:
        return str(self.python.with_name("importer"))


CHECKOUT = Release(Path(sys.executable), ROOT)


def install_baseline(scratch: Path) -> Release:
    """Install the baseline from this repository's history, unless an earlier run has done so."""
    if sys.version_info < (3, 11, 5):
        sys.exit("Use Python 3.11.5 or newer. On an older one, the baseline refuses every email address.")
    folder = ROOT / ".venv" / f"baseline-{BASELINE_COMMIT}"
    python, ready = folder / "bin/python", folder / ".ready"
    if not ready.exists():
        lock, source = scratch / "baseline.lock", scratch / "baseline.tar"
        git = ["git", "-C", str(ROOT)]
        lock.write_bytes(subprocess.check_output([*git, "show", f"{BASELINE_COMMIT}:requirements.lock"]))
        subprocess.run([*git, "archive", "--prefix=baseline/", "-o", source, BASELINE_COMMIT], check=True)
        make_environment(folder, "--no-deps", "--requirement", lock, source)
        ready.touch()

    # The checkout's root on PYTHONPATH would hide the baseline's package, so only benchmarks/ is put there.
    (python_path := scratch / "baseline-path").mkdir()
    (python_path / "benchmarks").symlink_to(ROOT / "benchmarks")
    printed = subprocess.check_output(
        [python, "-c", "import benchmarks.resources, importer; print(importer.__file__)"],
        env=os.environ | {"PYTHONPATH": str(python_path)},
        cwd=scratch,
        text=True,
    )
    package = Path(printed.strip()).resolve().parent
    assert package.is_relative_to(folder.resolve()), f"The baseline imports {package}, not its own package."
    compileall.compile_dir(package, quiet=1)
    return Release(python, python_path)


def make_environment(folder: Path, *pip_arguments: str | Path) -> Path:
    """Create a virtual environment, install packages into it, and return the path of its Python."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", *pip_arguments]
    subprocess.run([folder / "bin/python", *install], check=True, stdout=sys.stderr)
    return folder / "bin/python"
