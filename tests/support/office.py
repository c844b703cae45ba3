"""LibreOffice, to save files as people's own spreadsheet program does."""

import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.services import find_program

# Commas, double quotes and UTF-8.
_CSV = "Text - txt - csv (StarCalc):44,34,76"


@contextmanager
def libreoffice():
    """Gives a function that opens files and saves each into a folder. It is slow to start: give it many."""
    program = find_program("libreoffice-calc-nogui")
    with TemporaryDirectory(prefix="importer-") as profile:

        def save_as(suffix, files, folder):
            command = [program, f"-env:UserInstallation={Path(profile).as_uri()}", "--headless"]
            if all(file.suffix == ".csv" for file in files):
                command.append(f"--infilter={_CSV}")
            command += [
                "--convert-to",
                f"csv:{_CSV}" if suffix == "csv" else suffix,
                "--outdir",
                folder,
                *files,
            ]
            subprocess.run(command, check=True, capture_output=True, timeout=180)
            return [folder / f"{file.stem}.{suffix}" for file in files]

        yield save_as
