"""Define the commands `admin add`, `admin token` and `admin reset-password`."""

import sys

import click

from importer import Refused
from importer.standalone.admins.accounts import Admin, add_admin, find_admin, set_password
from importer.standalone.admins.sign_in import clear_failed_attempts, issue_token

password_stdin = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input instead of asking."
)


@click.command()
@click.argument("email")
@password_stdin
def add(email: str, password_stdin: bool) -> None:
    """Make an admin."""
    admin = add_admin(email, _read_password(password_stdin))
    click.echo(f"{admin.email} is now an admin.")


@click.command()
@click.argument("email")
@click.option("--name", default="", help="What the token is for, shown on the Account page.")
def token(email: str, name: str) -> None:
    """Print a new API token for an admin."""
    click.echo(issue_token(_existing(email), "api", name))


@click.command("reset-password")
@click.argument("email")
@password_stdin
def reset_password(email: str, password_stdin: bool) -> None:
    """Set an admin's password, and sign them out everywhere."""
    admin = _existing(email)
    set_password(admin, _read_password(password_stdin))
    clear_failed_attempts(admin)
    click.echo(f"{admin.email} has a new password and is signed out everywhere. Their API tokens still work.")


def _existing(email: str) -> Admin:
    if admin := find_admin(email):
        return admin
    raise Refused(f"{email!r} is not an admin. Make one with 'importer admin add EMAIL'.")


def _read_password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
