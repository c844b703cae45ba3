"""Load resources from a TOML file, or from whatever IMPORTER_RESOURCES names."""

import importlib
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from flask import current_app

from importer import Resource, SetupError
from importer.standalone.settings import SAMPLES

IMPORT_PATH = re.compile(r"\w+(\.\w+)*:\w+")


def load_resources(path: str | PathLike[str]) -> list[Resource]:
    """Read the resources of a TOML file, for a host app to pass to `Importer`."""
    from importer.standalone.toml import read_resources

    try:
        return read_resources(Path(path).expanduser())
    except SetupError as error:
        raise SetupError(f"{path}: {_under_heading(str(error))}") from error


def resources_named_by(source: str, home: Path) -> Sequence[Resource]:
    """Load the resources from `source`, which is "samples", `module:attribute` or the path of a TOML file."""
    if source == SAMPLES:
        from importer.standalone.samples.resources import sample_resources

        return sample_resources(home)
    if IMPORT_PATH.fullmatch(source):
        with errors_naming_source(source):
            return _import_resources(*source.split(":"))
    try:
        return load_resources(source)
    except SetupError as error:
        if Path(source).expanduser().is_file():
            raise
        cure = "Set IMPORTER_RESOURCES to a TOML file, to module:attribute, or to samples."
        raise SetupError(f"{error} {cure}") from error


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
        message = str(error) if IMPORT_PATH.fullmatch(source) else _under_heading(str(error))
        raise SetupError(f"{source}: {message}") from error


def _under_heading(message: str) -> str:
    return re.sub(r"^Resource '([^']*)': ", r"[\1] ", message)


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
