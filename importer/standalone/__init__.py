"""Run Importer as an app of its own, with settings from the environment, sign-in, and resources from TOML."""

from importer.standalone.app import create_app

__all__ = ["create_app"]
