"""Serve a read-only list of a resource's records, and their export."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from importer.bundles import workbooks
from importer.bundles.declaration import Bundle
from importer.errors import Refused
from importer.formats.writers import write_workbook
from importer.mapping.option_parsing import parse_text
from importer.mount import mount
from importer.review.export import Listing, needs_params
from importer.review.rows import id_as_text
from importer.web.access import actor, find_resource
from importer.web.downloads import csv_download, xlsx_download, zip_download
from importer.web.pages.inputs import number_argument, param_inputs, param_texts
from importer.web.permissions import needs
from importer.web.record_history import find_history

_PAGE_SIZE = 50


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/resources/<resource_name>/records", view_func=records)
    blueprint.add_url_rule("/resources/<resource_name>/export.<any(csv, xlsx):suffix>", view_func=export)
    blueprint.add_url_rule(
        "/resources/<resource_name>/records/<path:record_id>/history", view_func=record_history
    )


def _source() -> str | None:
    """Return the source whose ids the query string asks for, if it names one."""
    return parse_text(request.args["source"], "source") if "source" in request.args else None


@needs("records")
def records(resource_name: str) -> ResponseReturnValue:
    services, resource, texts = mount().services, find_resource(resource_name), param_texts(request.args)
    if resource.handler or not resource.show_records:
        abort(404)
    asks_for_params = needs_params(services, resource.name, actor())
    context: dict[str, Any] = {
        "resource": resource,
        "params": param_inputs(services.binding_for_actor(resource.name, actor()), texts)
        if asks_for_params
        else [],
        "arguments": {f"param.{name}": text for name, text in texts.items()},
    }
    if (source := _source()) is not None:
        context["arguments"]["source"] = source
    empty_context: dict[str, Any] = context | {"refusal": None, "labels": [], "records": [], "total": 0}
    if asks_for_params and not texts:
        return render_template("importer/records.html", **empty_context)
    try:
        listing = Listing(services, resource.name, actor(), texts, source)
    except Refused as refusal:
        return render_template("importer/records.html", **empty_context | {"refusal": refusal}), 422
    total = listing.count()
    pages = max(1, -(-total // _PAGE_SIZE))
    page = min(number_argument("page") or 1, pages)
    return render_template(
        "importer/records.html",
        **context,
        refusal=None,
        labels=listing.labels,
        has_ids=listing.has_ids,
        has_masks=listing.has_masks,
        id_as_text=id_as_text,
        records=listing.page((page - 1) * _PAGE_SIZE, _PAGE_SIZE),
        first=(page - 1) * _PAGE_SIZE + 1,
        total=total,
        page=page,
        pages=pages,
    )


@needs("records")
def record_history(resource_name: str, record_id: str) -> str:
    """Show the imports that wrote one record."""
    texts = param_texts(request.args)
    return render_template(
        "importer/record_history.html",
        history=find_history(resource_name, record_id, texts),
        resource=find_resource(resource_name),
        binding=mount().services.binding_for_actor(resource_name, actor()),
        record_id=record_id,
        arguments={f"param.{name}": text for name, text in texts.items()},
    )


@needs("export")
def export(resource_name: str, suffix: str) -> Response:
    resource = find_resource(resource_name)
    if resource.handler or not resource.export:
        abort(404)
    arguments = (mount().services, resource.name, actor(), param_texts(request.args), _source())
    if isinstance(resource, Bundle):
        parts = workbooks.listings(*arguments)
        if suffix == "xlsx":
            sheets = {part: listing.as_sheet() for part, listing in parts.items()}
            return xlsx_download(lambda out: write_workbook(out, sheets), resource.name)
        return zip_download({part: listing.as_csv() for part, listing in parts.items()}, resource.name)
    new_listing = partial(Listing, *arguments)
    listing = new_listing()  # which may refuse, while there is still a page to say so on
    if suffix == "xlsx":
        return xlsx_download(listing.as_xlsx, resource.name)

    def chunks() -> Iterator[bytes]:
        """Read the records in the session that is current while they are sent. The view's has ended."""
        yield from new_listing().as_csv()

    return csv_download(chunks(), resource.name)
