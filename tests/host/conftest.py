import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def pip_install(source, target):
    """Only Importer itself. Its dependencies are those of the test environment."""
    options = [
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--no-compile",
        "--target",
        target,
    ]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *options, source], check=True, capture_output=True
    )
    return {"PYTHONPATH": str(target)}


@pytest.fixture(scope="session")
def from_wheel(tmp_path_factory):
    """The environment variables under which `import importer` finds a freshly built wheel."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT]  # by way of the sdist
    subprocess.run(build, check=True, capture_output=True)
    return pip_install(next(folder.glob("*.whl")), folder / "installed")


@pytest.fixture
def from_git(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("This copy is not a git repository.")
    return pip_install(f"git+{ROOT.as_uri()}", tmp_path / "installed")
