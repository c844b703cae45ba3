"""Run Importer as an app of its own, with settings from the environment, sign-in, and resources from TOML."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flask import Flask

__all__ = ["create_app"]


def create_app() -> "Flask":
    """Build the app that `flask --app importer.standalone` finds."""
    from importer.standalone.app import flask_command_app  # `cli.py` must start before this is loaded

    return flask_command_app()
