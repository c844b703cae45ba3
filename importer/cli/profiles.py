"""Define the commands `profile list` and `profile forget`."""

import json

import click

from importer.cli.terminal import in_app, list_as_json_option, operator, printable
from importer.mount import mount
from importer.profiles import actions as profile_actions
from importer.profiles.descriptions import describe_profile
from importer.profiles.queries import Profiles
from importer.uploads.receive import check_resource

tenant_option = click.option("--tenant", metavar="ID", help="Whose profiles. Without it, those of no tenant.")


@click.group()
def profile() -> None:
    """See and forget how files are read."""


@profile.command("list")
@click.argument("only", metavar="[RESOURCE]", required=False)
@list_as_json_option
@tenant_option
@in_app
def list_profiles(only: str | None, json_list: bool, tenant: str | None) -> None:
    """Show each profile, and what it does."""
    mount().require_upgraded()
    services = mount().services
    if only:
        check_resource(services, only)
    entries = [
        (
            name,
            stored.name,
            describe_profile(services.binding_for_actor(name, operator(None, tenant)), stored),
        )
        for name in ([only] if only else services.resources)
        for stored in Profiles(services.connection, name, tenant).all()
    ]
    if json_list:
        click.echo(
            json.dumps([dict(zip(("resource", "name", "does"), entry, strict=True)) for entry in entries])
        )
        return
    for resource, name, does in entries:
        for line in (f"{resource}: {name}", *(f"  {sentence}" for sentence in does)):
            click.echo(printable(line))
    if not entries:
        click.echo("There are no profiles.")


@profile.command()
@click.argument("resource")
@click.argument("name")
@tenant_option
@in_app
def forget(resource: str, name: str, tenant: str | None) -> None:
    """Forget a profile. Uploads that were read with it stay as they are."""
    mount().require_upgraded()
    check_resource(mount().services, resource)
    profile_actions.forget(mount().services_without_jobs(), resource, tenant, name)
    click.echo(printable(f"Forgot the profile '{name}'."))
