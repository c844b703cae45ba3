"""Find the resources that IMPORTER_RESOURCES names."""

import importlib
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from flask import current_app

from importer import Resource, SetupError
from importer.standalone.settings import SAMPLES

IMPORT_PATH = re.compile(r"\w+(\.\w+)*:\w+")


def load_resources(source: str, home: Path) -> Sequence[Resource]:
    """Load the resources from `source`, which is "samples", `module:attribute` or the path of a TOML file."""
    if source == SAMPLES:
        from importer.standalone.samples.resources import sample_resources

        return sample_resources(home)
    with errors_naming_source(source):
        if IMPORT_PATH.fullmatch(source):
            return _import_resources(*source.split(":"))

        from importer.standalone.toml import read_resources

        return read_resources(Path(source).expanduser())


def check_resources() -> None:
    """Compare the resources with the database's tables."""
    with errors_naming_source(current_app.config["IMPORTER_RESOURCES"]):
        current_app.extensions["importer"].check()


@contextmanager
def errors_naming_source(source: str) -> Iterator[None]:
    """Prefix a set-up error with the file that caused it and, for TOML, with the heading."""
    try:
        yield
    except SetupError as error:
        if source == SAMPLES:
            raise
        message = str(error)
        if not IMPORT_PATH.fullmatch(source):
            message = re.sub(r"^Resource '([^']*)': ", r"[\1] ", message)
        raise SetupError(f"{source}: {message}") from error


def _import_resources(module_name: str, attribute: str) -> Sequence[Resource]:
    # Search the current folder, as flask and gunicorn do, so that every command finds the same module.
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise SetupError(f"There is no module {error.name!r} in this folder or on PYTHONPATH.") from error
    resources = getattr(module, attribute, None)
    if not isinstance(resources, list | tuple) or not all(isinstance(item, Resource) for item in resources):
        raise SetupError(f"The module needs a list of resources, like {attribute} = [Resource(...)].")
    return resources
