"""Define the `admin` commands, which manage people from the server."""

import sys

import click

from importer import Refused
from importer.cli.terminal import printable
from importer.standalone.admins import accounts, identities
from importer.standalone.admins.accounts import OWNER, Admin, add_admin, find_admin, set_password
from importer.standalone.admins.provider_settings import provider_settings
from importer.standalone.admins.sign_in import clear_failed_attempts, issue_token

password_stdin = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input instead of asking."
)


@click.command()
@click.argument("email")
@click.option("--role", "roles", metavar="NAME", multiple=True, help="May be repeated.  [default: owner]")
@password_stdin
def add(email: str, roles: tuple[str, ...], password_stdin: bool) -> None:
    """Make an admin. With single sign-on, they get no password."""
    password = None if provider_settings() else _read_password(password_stdin)
    admin = add_admin(email, password, roles or [OWNER])
    click.echo(f"{admin.email} is now an admin.")
    _note_unused_roles(admin)


@click.command("list")
def list_admins() -> None:
    """List the admins, each with their roles."""
    for admin in accounts.all_admins():
        click.echo(f"{printable(admin.email)}\t{printable(', '.join(admin.roles))}")


@click.command("set-roles")
@click.argument("email")
@click.argument("roles", metavar="[ROLE]...", nargs=-1)
def set_roles(email: str, roles: tuple[str, ...]) -> None:
    """Replace an admin's roles."""
    accounts.set_roles(_existing(email), roles)
    admin = _existing(email)
    click.echo(printable(f"The roles of {admin.email} are now: {', '.join(admin.roles) or 'none'}."))
    _note_unused_roles(admin)


@click.command()
@click.argument("email")
def remove(email: str) -> None:
    """Remove an admin, with their sessions and API tokens."""
    accounts.remove_admin(admin := _existing(email))
    click.echo(f"{admin.email} is no longer an admin.")


@click.command()
@click.argument("email")
def unlink(email: str) -> None:
    """Forget an admin's account at the provider, as when the provider has changed."""
    identities.unlink(admin := _existing(email))
    click.echo(f"{admin.email} is signed out. Their next sign-in with this verified email links them again.")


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
    if provider_settings():
        raise Refused("Single sign-on is on, so there are no passwords.")
    admin = _existing(email)
    set_password(admin, _read_password(password_stdin))
    clear_failed_attempts(admin)
    click.echo(f"{admin.email} has a new password and is signed out everywhere. Their API tokens still work.")


COMMANDS = [add, list_admins, set_roles, remove, unlink, token, reset_password]


def _note_unused_roles(admin: Admin) -> None:
    if set(admin.given_roles) - set(admin.roles):
        click.echo(
            "Note: IMPORTER_OIDC_ROLES_CLAIM is set, so only the provider gives roles other than owner."
        )


def _existing(email: str) -> Admin:
    if admin := find_admin(email):
        return admin
    raise Refused(f"{email!r} is not an admin. Make one with 'importer admin add EMAIL'.")


def _read_password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
