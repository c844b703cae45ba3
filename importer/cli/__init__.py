"""Collect the commands, which run as `flask importer ...` in a host app and as `importer ...` standalone."""

from pkgutil import resolve_name

import click

from importer.cli.lazy import LazyCommands

# Each command, and the module of this folder that defines it under that name.
_MODULES = {
    "worker": "operations",
    "upgrade": "operations",
    "check": "operations",
    "purge": "operations",
    "run": "run",
    "status": "uploads",
    "accept": "uploads",
    "similar": "similar",
    "undo": "uploads",
    "erase": "privacy",
    "history": "privacy",
    "feed": "feeds",
    "profile": "profiles",
    "scaffold": "scaffold",
}

commands = click.Group(
    "importer",
    LazyCommands(_MODULES, lambda name: resolve_name(f"importer.cli.{_MODULES[name]}:{name}")),
    help="Import spreadsheets, and run the importer's jobs.",
)
