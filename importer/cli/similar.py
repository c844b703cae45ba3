"""Define the command `similar`, which lists and settles an upload's near-duplicates."""

import json
from collections.abc import Collection, Iterator
from dataclasses import asdict

import click

from importer.cli import importing
from importer.cli.terminal import (
    actor_option,
    in_app,
    list_as_json_option,
    operator,
    printable,
    require_of_roles,
    role_option,
)
from importer.cli.uploads import find_upload, tenant_option, upload_id_argument
from importer.errors import Refused
from importer.review.edits import Review
from importer.similar import choices
from importer.similar.choices import ShownPair
from importer.similar.queries import NEW, SAME
from importer.uploads.context import UploadContext
from importer.uploads.receive import check_resource
from importer.worker.runners.inline import work_until_idle

_PAGE_SIZE = 500
_CHOSEN = {SAME: "the same record as", NEW: "a new record, though it looks like"}


@click.command()
@upload_id_argument
@click.option(
    "--same", type=int, multiple=True, metavar="ROW", help="This row is the same record. May be repeated."
)
@click.option(
    "--new", type=int, multiple=True, metavar="ROW", help="This row is a new record. May be repeated."
)
@click.option(
    "--remember", is_flag=True, help="Once the upload is accepted, its profile remembers these choices."
)
@list_as_json_option
@actor_option
@role_option
@tenant_option
@in_app
def similar(
    upload_id: int,
    same: tuple[int, ...],
    new: tuple[int, ...],
    remember: bool,
    json_list: bool,
    actor: str | None,
    roles: tuple[str, ...],
    tenant: str | None,
) -> None:
    """List an upload's rows that look like another record, and say which are the same and which new."""
    services = importing.inline_services()
    upload = find_upload(services, upload_id, tenant)
    check_resource(services, upload.resource)
    acting, resource = operator(actor, tenant, roles), services.resources[upload.resource]
    require_of_roles(acting, resource, "records")
    if both := set(same) & set(new):
        raise Refused(f"Row {min(both)} cannot be both the same record and a new one.")
    with importing.work_session(json_list) as interrupted:
        for choice, rows in ((SAME, same), (NEW, new)):
            if rows:
                require_of_roles(acting, resource, "upload", *(("profiles",) if remember else ()))
                Review(services, upload, acting).choose_similar(
                    _numbers_of(UploadContext(services, upload), rows), choice, remember=remember
                )
                upload = work_until_idle(services, upload.id, stopping=interrupted)
    pairs = _all_pairs(UploadContext(services, upload))
    if json_list:
        click.echo(json.dumps(list(map(asdict, pairs))))
        return
    for pair in pairs:
        other = f"row {pair.earlier_row}" if pair.earlier_row else "a stored record"
        click.echo(f"Row {pair.row} {f'is {_CHOSEN[pair.choice]}' if pair.choice else 'looks like'} {other}:")
        for values in filter(None, (pair.row_values, pair.other_values)):
            click.echo(printable(f"  {' | '.join(values.values())}"))


def _numbers_of(ctx: UploadContext, rows: Collection[int]) -> list[int]:
    """Return the numbers of these rows' near-duplicates. An unpivoted row may have several."""
    pairs = [pair for pair in _all_pairs(ctx) if pair.row in rows]
    if others := set(rows).difference(pair.row for pair in pairs):
        raise Refused(f"Row {min(others)} does not look like another record.")
    return [pair.number for pair in pairs]


def _all_pairs(ctx: UploadContext) -> Iterator[ShownPair]:
    after = 0
    while pairs := choices.page(ctx, after, _PAGE_SIZE):
        yield from pairs
        after = pairs[-1].number
