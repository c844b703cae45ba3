"""Define the commands `erase` and `history`."""

import json
from typing import Any

import click
from sqlalchemy import true

from importer.cli.terminal import (
    count_of,
    in_app,
    list_as_json_option,
    operator,
    printable,
    require_of_roles,
    role_option,
    stdout_kept_for_json,
)
from importer.mapping.option_parsing import parse_named_values
from importer.mount import mount
from importer.privacy import erase as erasure
from importer.record_history.lookup import Entry, history_of
from importer.uploads.receive import check_resource


@click.command()
@click.argument("value")
@click.option("--yes", is_flag=True, help="Erase what is found. Without this, only list it.")
@click.option("--tenant", metavar="ID", help="Search only this tenant's data.  [default: every tenant's]")
@click.option("--json", "json_report", is_flag=True, help="Print the report as JSON, and nothing else.")
@in_app
def erase(value: str, yes: bool, tenant: str | None, json_report: bool) -> None:
    """Find the rows that have VALUE as a whole cell, and with --yes erase them.

    That also deletes their uploads' files, and cannot be undone. The application's own tables are never
    touched.
    """
    mount().require_upgraded()
    with stdout_kept_for_json(json_report):
        report = erasure.erase(mount().services_without_jobs(), value, tenant, erasing=yes)
    for line in [json.dumps(report)] if json_report else map(printable, _report_lines(report)):
        click.echo(line)
    if yes and report["busy"]:
        raise click.exceptions.Exit(1)


def _report_lines(report: dict[str, Any]) -> list[str]:
    lines = [
        f"Upload {upload['id']} ({upload['resource']}): {_places(upload)}" for upload in report["uploads"]
    ]
    lines += [f"Profile '{profile['name']}' ({profile['resource']})" for profile in report["profiles"]]
    lines += [f"Feed {name}: its last message" for name in report["feeds"]]
    if count := report["source_ids"]:
        lines.append(count_of(count, "source id"))
    if not lines:
        return ["Importer has not stored this value."]
    if not report["erased"]:
        return [*lines, "Nothing has been erased. To erase all this, add --yes."]
    if busy := ", ".join(map(str, report["busy"])):
        return [
            *lines,
            f"Erased, except from the uploads that are at work: {busy}. Run this again when they stop.",
        ]
    return [*lines, "Erased. The application's own tables and any backups are as they were."]


def _places(upload: dict[str, Any]) -> str:
    places = []
    if count := upload["rows"]:
        first = upload["first_rows"][:10]
        more = f" and {count - len(first):,} more" if count > len(first) else ""
        places.append(f"row{'s' * (count > 1)} {', '.join(map(str, first))}{more}")
    if count := upload["missing_records"]:
        places.append(count_of(count, "missing record"))
    if upload["file"]:
        places.append("its file")
    return "; ".join(places) or "its messages or options"


@click.command()
@click.argument("resource")
@click.argument("record_id")
@click.option("--tenant", metavar="ID", help="The tenant whose record it is.")
@click.option("--param", metavar="NAME=VALUE", multiple=True, help="A parameter that the scope needs.")
@role_option
@list_as_json_option
@in_app
def history(
    resource: str,
    record_id: str,
    tenant: str | None,
    param: tuple[str, ...],
    roles: tuple[str, ...],
    json_list: bool,
) -> None:
    """List the imports that wrote a record, newest first."""
    mount().require_upgraded()
    services, actor = mount().services_without_jobs(), operator(None, tenant, roles)
    check_resource(services, resource)
    require_of_roles(actor, services.resources[resource], "records")
    with stdout_kept_for_json(json_list):
        found = history_of(services, resource, record_id, actor, parse_named_values(param, "param"), true())
    if json_list:
        click.echo(json.dumps([entry.as_json() for entry in found.entries] if found else []))
    elif not (found and found.entries):
        click.echo("No import within retention wrote this record." if found else "There is no such record.")
    else:
        for line in (line for entry in found.entries for line in _entry_lines(entry)):
            click.echo(printable(line))


def _entry_lines(entry: Entry) -> list[str]:
    row = f", row {entry.row}" if entry.row else ""
    outcome = f"{entry.outcome}, and undone" if entry.undone else entry.outcome
    source = f"upload {entry.upload.id}{row}, from {entry.upload.owner_name}"
    heading = f"{entry.at:%Y-%m-%d %H:%M} UTC  {outcome}: {source}"
    if entry.outcome == "created":
        return [heading, *(f"  {name}: {new}" for name, (_, new) in entry.changes.items())]
    return [
        heading,
        *(
            f"  {name}: {old or '(blank)'} -> {new or '(blank)'}"
            for name, (old, new) in entry.changes.items()
        ),
    ]
