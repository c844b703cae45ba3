"""Importer as an app of its own: settings from the environment, a login, and resources from TOML."""

from importer.standalone.app import create_app

__all__ = ["create_app"]
