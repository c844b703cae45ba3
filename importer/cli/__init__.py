"""Collect the commands, which run as `flask importer ...` in a host app and as `importer ...` standalone."""

import click

from importer.cli import feeds, operations, profiles, run, scaffold, uploads

commands = click.Group(
    "importer",
    [
        operations.worker,
        operations.upgrade,
        operations.purge,
        run.run,
        uploads.status,
        uploads.accept,
        uploads.undo,
        feeds.feed,
        profiles.profile,
        scaffold.scaffold,
    ],
    help="Import spreadsheets, and run the importer's jobs.",
)
